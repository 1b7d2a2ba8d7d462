import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.errors import StreamasrError
from streamasr.language.lexicon import Lexicon
from streamasr.toml_file import MAX_FILE_BYTES
from streamasr.topics.file import MAX_KEYWORDS, TopicEntry, load_topics
from streamasr.topics.vocabulary import keyword_phrases

EXAMPLE = """\
[topics.dinosaurs]
keywords = ["ichthyosaurus", "fossil record", "T. rex"]
title = "Dinosaurs"
image = "pictures/dinosaurs.jpg"
text = ["notes.txt"]

[topics.art]
keywords = ["Dalí"]

[sounds_like]
ichthyosaurus = "ick thee oh sore us"
"""
FOSSILS = '[topics.a]\nkeywords = ["fossil"]\n'


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("topics") / "topics.toml"


def load(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_topics(path)


def said(path, keyword, sounds_like=""):
    """Each phrase's words, with the likeliest phones of all of them."""
    listed = json.dumps(keyword, ensure_ascii=False)
    topic_file = load(path, f"[topics.a]\nkeywords = [{listed}]\n[sounds_like]\n{sounds_like}")
    return {
        " ".join(phrase.words): " ".join(phone for variants in phrase.pronunciations for phone in variants[0])
        for phrase in keyword_phrases(topic_file, Lexicon())
    }


def test_reads_every_key_and_warns_of_a_missing_file(path, caplog):
    (path.parent / "notes.txt").touch()
    topic_file = load(path, EXAMPLE)
    assert topic_file.topics["dinosaurs"] == TopicEntry(
        keywords=("ichthyosaurus", "fossil record", "T. rex"),
        title="Dinosaurs",
        image=path.parent / "pictures/dinosaurs.jpg",
        text=(path.parent / "notes.txt",),
    )
    assert topic_file.sounds_like == {"ichthyosaurus": "ick thee oh sore us"}
    (warning,) = caplog.messages
    assert "dinosaurs.jpg" in warning


@pytest.mark.parametrize(
    "content",
    [
        EXAMPLE.encode("utf-8-sig"),
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace('"Dalí"', '" Dalí", "Dalí",'),
    ],
    ids=["bom", "crlf", "padded-and-repeated"],
)
def test_as_people_save_it(path, content):
    assert load(path, content) == load(path, EXAMPLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there are no topics. Add"),
        (EXAMPLE.encode("cp1252"), "line 8 is not UTF-8"),
        (EXAMPLE.encode("utf-16"), "not plain text in UTF-8"),
        ("[topics.a]\nkeywords = [“fossil”]", "line 2.*straight quotes"),
        ('[topics.a]\nkeywords = ["a" "b"]', "line 2.*commas"),
        (FOSSILS.replace("\n", "\r"), "line 1.*line ends"),
        (FOSSILS.replace(" ", "\N{NO-BREAK SPACE}"), "line 2.*no-break space"),
        (f"```toml\n{FOSSILS}```", "line 1.*Remove the ```"),
        (FOSSILS.replace("fossil", "...") + '[sounds_like]\n"..." = "dots"', "is not a keyword"),
        (FOSSILS * 2, "line 3.*Merge"),
        (FOSSILS + 'keywords = ["bone"]\n', "line 3.*each key once"),
        (FOSSILS + r'image = "C:\Users\a.jpg"', "line 3.*paths with /"),
        (FOSSILS + r'image = "pictures\dino.jpg"', "line 3.*paths with /"),
        (FOSSILS + r'image = "pictures\trex.jpg"', "image in .*paths with /"),
        (FOSSILS.replace("topics", "topic"), "Did you mean 'topics'"),
        (FOSSILS.replace("keywords", "Keyword"), "Did you mean 'keywords'"),
        (FOSSILS.replace(".a", ".T.rex"), "quote a name that has a dot"),
        (FOSSILS.replace(".a", '.""'), "has no name"),
        ('[[topics]]\nkeywords = ["fossil"]', "topics must be a table"),
        ('[topics.a]\nkeywords = "fossil, bone"', r"keywords in \[topics.a\] must be a list"),
        ("[topics.a]\nkeywords = [1969]", "list of quoted words"),
        ("[topics.a]\nkeywords = []", "has no keywords"),
        ('[topics.a]\nkeywords = ["fossil", " "]', "keyword 2 .* is empty"),
        (FOSSILS.replace("fossil", "x" * 101), "Shorten it"),
        (FOSSILS.replace("fossil", "東京"), r"topic 'a'.*'東京'.*\[sounds_like\]"),
        (FOSSILS + '[sounds_like]\nfosil = "foss ill"', "Did you mean 'fossil'"),
        (FOSSILS + '[sounds_like]\nfossil = "F AA1 S"', "'fossil' in .*Use English letters"),
        (FOSSILS + '[sounds_like]\nfossil = "foss ill"\nFossil = "foe sill"', "respelled twice"),
        (FOSSILS + '[sounds_like]\nT.rex = "tee wrecks"', "quoted on both sides"),
        (FOSSILS + f'[sounds_like]\nfossil = "{"x" * 201}"', "Shorten it to 200"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * (MAX_FILE_BYTES + 1), "up to 2 MiB"),
        (f"[topics.a]\nkeywords = {[str(n) for n in range(MAX_KEYWORDS + 1)]}", "Keep at most 20,000"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_mistake_gets_one_line_of_advice(path, content, message):
    with pytest.raises(StreamasrError, match=rf"^[^\n]*topics\.toml: [^\n]*{message}[^\n]*$"):
        keyword_phrases(load(path, content), Lexicon())


@pytest.mark.parametrize(("keyword", "warnings"), [("fossil, bone", 1), ("fossil;bone", 1), ("1,200", 0)])
def test_warns_of_a_list_inside_one_pair_of_quotes(path, caplog, keyword, warnings):
    assert load(path, FOSSILS.replace("fossil", keyword)).topics["a"].keywords == (keyword,)
    assert len(caplog.messages) == warnings


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StreamasrError, match=r"absent\.toml: .*No such file"):
        load_topics(tmp_path / "absent.toml")


@given(place=st.integers(0, len(EXAMPLE)), damage=st.text("[]\"'=.,#\\\n a1é", max_size=3))
def test_a_damaged_file_keeps_all_its_keywords_or_is_refused(path, place, damage):
    try:
        topic_file = load(path, EXAMPLE[:place] + damage + EXAMPLE[place + 1 :])
        phrases = keyword_phrases(topic_file, Lexicon())
    except StreamasrError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert {phrase.keyword for phrase in phrases} == set(topic_file.topics_by_keyword())
        assert all(variants and all(variants) for phrase in phrases for variants in phrase.pronunciations)


@pytest.mark.parametrize(
    ("keyword", "words", "phones"),
    [
        ("Dalí", "dali's", "D AA L IY Z"),
        ("R2-D2", "r two d twos", "AA R T UW D IY T UW Z"),
        ("NASA", "nasa's", "N AE S AH Z"),
        ("1969", "nineteen sixty nine", "N AY N T IY N S IH K S T IY N AY N"),
        ("T. rex", "t rexes", "T IY R EH K S IH Z"),
        ("tooth", "teeth", "T IY TH"),
    ],
)
def test_keywords_are_pronounced_and_inflected(path, keyword, words, phones):
    assert said(path, keyword)[words] == phones


def test_a_plural_is_not_inflected_again(path):
    assert list(said(path, "reptiles")) == ["reptiles"]


@pytest.mark.parametrize(
    ("keyword", "sounds_like", "words", "phones"),
    [
        ("Nguyen", 'nguyen = "win"', "nguyen's", "W IH N Z"),
        ("Lake Nguyen", 'Nguyen = "win"', "lake nguyen", "L EY K W IH N"),
        ("東京", '"東京" = "toe kyoh"', "東京", "T OW K Y OW"),
        ("Van Gogh", '"Van Gogh" = "van goff"', "van gogh", "V AE N G AA F"),
        ("Le Mans", '"Le Mans" = "luh mah nuh"', "le-mans", "L AH M AA N AH"),
    ],
)
def test_sounds_like(path, keyword, sounds_like, words, phones):
    assert said(path, keyword, sounds_like)[words] == phones
