import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.language.background import kept_background
from streamasr.topics.suggestions import as_toml, suggest_keywords
from tests.language.reference_model import corpus

DINOSAURS = """The gallery has an ichthyosaurus. Two ichthyosauruses were found in 1913. The fossil record is
thin, and the fossil record of the sea is thinner. A trilobite is here. Trilobites were scanned by XRF."""
ART = "The gallery has a fresco. People like the fresco, and they look at it for the whole of the day."


@pytest.fixture(scope="module")
def suggest():
    english, texts = kept_background(), {"dinosaurs": corpus(DINOSAURS), "art": corpus(ART)}
    return lambda *listed: suggest_keywords(texts, english, listed)


def test_what_marks_a_topic_out_is_suggested(suggest):
    found = suggest()
    assert found["art"] == ["fresco"]
    assert set(found["dinosaurs"][:4]) == {"ichthyosaurus", "fossil record", "trilobite", "XRF"}
    assert not {"fossil", "trilobites", "thirteen", "gallery"} & set(found["dinosaurs"])


def test_listed_keywords_are_not_suggested_again(suggest):
    listed = ["Trilobite", "Fossil Record", "XRF", "東京"]
    assert set(suggest()["dinosaurs"]) - set(suggest(*listed)["dinosaurs"]) == {
        "trilobite",
        "fossil record",
        "XRF",
    }


@given(st.dictionaries(st.text(), st.lists(st.text() | st.just('"]\n\\\x1b\x7f\x9b'))))
def test_any_name_stays_text_in_toml(suggestions):
    printed = as_toml(suggestions)
    assert printed.replace("\n", "").isprintable()
    topics = tomllib.loads(printed).get("topics", {})
    assert {name: topic["keywords"] for name, topic in topics.items()} == suggestions
