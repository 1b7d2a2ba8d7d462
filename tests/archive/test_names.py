import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr import Engine, Recognizer, StreamasrError
from streamasr.events import Keyword, Topic, Word
from streamasr.language.lexicon import Lexicon
from streamasr.topics.file import load_topics
from streamasr.topics.names import MAX_NAMES, with_names
from streamasr.topics.spotter import Spotter
from streamasr.topics.vocabulary import keyword_phrases
from tests.synthesis import say, track


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "names.txt"


@pytest.mark.parametrize(
    ("line", "full", "surname"),
    [
        ("  Harry\N{NO-BREAK SPACE}Kane\N{ZERO WIDTH SPACE} ", "Harry Kane", "Kane"),
        ("10. Kylian Mbappe\N{COMBINING ACUTE ACCENT} (c)", "Kylian Mbappé", "Mbappé"),
        ("#4\tVirgil van Dijk\t32", "Virgil van Dijk", "van Dijk"),
        ('"De Bruyne, Kevin",', "Kevin De Bruyne", "De Bruyne"),
        ("• Jane Doe, treasurer", "Jane Doe", "Doe"),
        ("- Martin Luther King, Jr.", "Martin Luther King", "King"),
        ("Ben Stokes - captain", "Ben Stokes", "Stokes"),
        ("Dr. Ann Lloyd-O'Neil <ann@example.org>", "Dr. Ann Lloyd-O'Neil", "Lloyd-O'Neil"),
        ("Pelé", "Pelé", "Pelé"),
    ],
)
def test_a_list_is_read_as_people_save_it(sheet, line, full, surname):
    sheet.write_bytes(f"\ufeff# Saturday\r\nHome team:\r\n-----\r\n\r\n{line}\r{line}".encode())
    assert with_names(None, sheet).names == {full: full, surname: full}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n# nobody\n", "no names"),
        ("Kane\nMüller".encode("cp1252"), "line 2 is not UTF-8"),
        ("Kane".encode("utf-16-le"), "not plain text in UTF-8"),
        (b"Kane, " * 200, "line 1 has 1,200 characters"),
        (b"Kane\n" * 2**19, "up to 2 MiB"),
        ("Kane\n孫興慜".encode(), "line 2: cannot tell how"),
        (b"Kane " * 30, "line 1 has a name of over"),
        ("".join(f"Guest{number}x\n" for number in range(MAX_NAMES + 1)).encode(), "over 10,000 names"),
    ],
    ids=range(8),
)
def test_a_wrong_list_is_refused_with_its_cause(sheet, content, cause):
    sheet.write_bytes(content)
    with pytest.raises(StreamasrError, match=f"names.txt: .*{cause}"):
        with_names(None, sheet)


@pytest.mark.parametrize(
    ("said", "keywords"),
    [
        ("harry kane scores", [("Harry Kane", [])]),
        ("kane's shot beats kane", [("Harry Kane", []), ("Harry Kane", [])]),
        ("phil neville to neville", [("Phil Neville", []), ("Neville", [])]),
        ("charles darwin", [("Charles Darwin", []), ("Darwin", ["science"])]),
        ("newton", [("Newton", ["science"])]),
    ],
)
def test_names_are_keywords_of_no_topic(sheet, said, keywords):
    sheet.write_text("Harry Kane\nGary Neville\nPhil Neville\nCharles Darwin\nNewton")
    sheet.with_name("topics.toml").write_text('[topics.science]\nkeywords = ["Darwin", "Newton"]')
    topic_file = with_names(load_topics(sheet.with_name("topics.toml")), sheet)
    spotter = Spotter(topic_file, keyword_phrases(topic_file, Lexicon()), lambda _: -20.0)
    events = spotter.hear(0, [Word(word, at, at + 1, 1) for at, word in enumerate(said.split())], True, 5)
    assert [(event.keyword, event.topics) for event in events if isinstance(event, Keyword)] == keywords
    assert any(isinstance(event, Topic) for event in events) == any(topics for _, topics in keywords)


def test_a_listed_name_that_is_in_no_dictionary_is_heard(sheet):
    sheet.write_text("Tom Brindlewick\n")
    assert "brindlewick" not in Lexicon()
    recognizer = Recognizer(engine=Engine(names=sheet, second_pass="none").with_topics(None))
    events = recognizer.feed(track(0.3, say("The ball goes to Brindlewick again."))) + recognizer.finish()
    assert [event.keyword for event in events if event.type == "keyword" and event.final] == [
        "Tom Brindlewick"
    ]
    assert not any(event.type == "topic" for event in events)


pieces = st.sampled_from(["van", "Kane", "Pelé", "Jr.", "O'", "9", *" ,;:-#()<\n\t"]) | st.text(max_size=3)


@given(st.lists(pieces, max_size=10).map("".join))
def test_any_list_is_refused_in_a_line_or_every_name_can_be_said(tmp_path_factory, text):
    sheet = tmp_path_factory.getbasetemp() / "any.txt"
    sheet.write_bytes(text.encode())
    try:
        listed = with_names(None, sheet)
    except StreamasrError as error:
        assert str(error).startswith(str(sheet)) and "\n" not in str(error)
    else:
        assert {phrase.keyword for phrase in keyword_phrases(listed, Lexicon())} == set(listed.names)
