import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.errors import StreamasrError
from streamasr.language import corpus as corpus_module
from streamasr.language import prose
from streamasr.language.corpus import for_training, hold_out, read_corpus
from streamasr.language.lexicon import Lexicon
from streamasr.language.prose import passages
from tests.language.reference_model import corpus, spelled

TEXT = """Sea dragons

Mary Anning dug up a well-preserved ichthyosaurus in 1811. It cost $2 million, and its length in feet \
was 17. Dr. Home told us about it! Who knew?

Bones

Teeth
"""
MARKDOWN = """---
title: Notes
---
# Sea dragons
> [Mary Anning](https://example.org/Mary_(fossils)) dug up a **well-preserved** _ichthyosaurus_ in 1811.[^1]
> It cost $2&nbsp;million, and its length in `feet` was 17. ![a skull](skull.png)
> Dr. Home told <em>us</em> about it! Who knew? <!-- check -->

```python
print("code")
```
1. Bones
2. Teeth

---
"""
SAID = (
    "<s> sea dragons </s> <s> mary anning dug up a well_preserved ichthyosaurus in eighteen eleven </s> "
    "<s> it cost two million dollars and its length in feet was seventeen </s> "
    "<s> dr home told us about it </s> <s> who knew </s> <s> bones </s> <s> teeth </s>"
)


def wrapped(width):
    return "\n".join(textwrap.fill(line, width, break_long_words=False) for line in TEXT.split("\n"))


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "notes.txt").write_bytes(content)
        return read_corpus([tmp_path / "notes.txt"], Lexicon())

    return read


@pytest.mark.parametrize(
    "saved",
    [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), TEXT.upper(), MARKDOWN],
    ids=["plain", "bom", "crlf", "cr", "upper", "markdown"],
)
def test_how_a_text_is_saved_does_not_matter(read, saved):
    assert spelled(read(saved.encode())) == SAID


@given(st.integers(12, 100))
def test_where_lines_are_wrapped_does_not_matter(width):
    assert spelled(corpus(*passages(wrapped(width)))) == SAID


def test_lines_without_stops_are_sentences(read):
    assert spelled(read(b"lights on\nlights off\n")) == "<s> lights on </s> <s> lights off </s>"


def test_a_fence_that_is_never_closed_hides_nothing(read):
    assert spelled(read(b"Bones\n```\n\nTeeth")) == "<s> bones </s> <s> teeth </s>"


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("the 21st of 3.5 km", "the twenty first of three point five kilometers"),
        ("1914\u20131918", "nineteen fourteen to nineteen eighteen"),
        ("No. 5 at 10:00", "number five at ten"),
        ("NASA and the U.S. use HTK", "nasa and the u_s use h_t_k"),
        ("'doin' .5 of it'", "doin' point five of it"),
        ("the US told us", "the u_s told us"),
        ("Henry VIII and World War II", "henry the eighth and world war two"),
        ("T. rex\N{EM DASH}a dino-\nsaur", "t rex a dinosaur"),
        ("\u201cDalí\u2019s\u201d e-mail", "dali's e-mail"),
        ("fossil🦖 東京 and/or 50%", "fossil and or fifty percent"),
        ("\x1b[1;32mOld\x1b[0m bones", "old bones"),
        ("\u2116 5 at 20\u2103", "number five at twenty degrees c"),
        ("1\n0:00:01,5 --> 0:00:03,0\n{\\an8}<i>Old</i>\nbones.\n", "old bones"),
    ],
)
def test_text_is_read_as_it_is_said(read, written, said):
    assert spelled(read(written.encode())) == f"<s> {said} </s>"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.encode("utf-16"), "not plain text in UTF-8"),
        (b"{\\rtf1 Bones}", "not plain text"),
        ("Art\nDalí".encode("cp1252"), "line 2 is not UTF-8"),
        (b"", "no English words"),
        ("東京 ...".encode(), "no English words"),
        (b"bones " * 200, "a text may be up to"),
    ],
)
def test_what_is_not_usable_text_is_refused(read, monkeypatch, content, cause):
    monkeypatch.setattr(prose, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(StreamasrError, match=f"notes.txt.*{cause}"):
        read(content)


def test_the_limit_is_for_all_the_texts_together(tmp_path, monkeypatch):
    monkeypatch.setattr(prose, "MAX_TEXT_BYTES", 1000)
    for name in "ab":
        (tmp_path / name).write_text("bones " * 100)
    with pytest.raises(StreamasrError, match="b: the texts come to over"):
        list(prose.read_texts([tmp_path / "a", tmp_path / "b"]))


@given(st.lists(st.sampled_from([*"ab AB'.-_\n#*[]()<>$1089,:|é東", "<s>", "</s>", "```"]) | st.characters()))
def test_any_text_gives_whole_sentences_of_sayable_words(pieces):
    text = for_training(corpus(*passages("Bones. " + "".join(pieces))))
    *sentences, rest = spelled(text).split("</s>")
    assert sentences and not rest
    for start, *words in map(str.split, sentences):
        assert start == "<s>" and words
        assert all(word[0].isalpha() and word.isascii() and word.islower() for word in words)


def test_only_frequent_compounds_stay_whole():
    text = for_training(corpus(*["sea-level"] * 3, "sea-green rock"))
    assert spelled(text) == "<s> sea_level </s> " * 3 + "<s> sea green rock </s>"
    assert text.words == 9


def test_only_so_many_compounds_stay_whole(monkeypatch):
    monkeypatch.setattr(corpus_module, "MAX_COMPOUNDS", 1)
    text = for_training(corpus(*["sea-green"] * 3, *["sea-level"] * 4))
    assert text.counts() == {"sea_level": 4, "sea": 3, "green": 3}


def test_a_word_beyond_the_vocabulary_breaks_its_sentence(monkeypatch):
    monkeypatch.setattr(corpus_module, "MAX_VOCABULARY", 2)
    assert (
        spelled(for_training(corpus("red fox", "red old fox")))
        == "<s> red fox </s> <s> red </s> <s> fox </s>"
    )


def test_held_out_words_are_not_in_the_rest():
    rest, held = hold_out(corpus("red", "fox", "old"), 2)
    assert (rest.counts(), spelled(held)) == ({"red": 1, "old": 1}, "<s> fox </s>")
