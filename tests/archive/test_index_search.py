import random
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from streamasr import StreamasrError
from streamasr.archive.index import MAX_QUERY_CHARACTERS
from streamasr.archive.index.hits import search
from tests.archive.made_up import add_recording, utterance

SAID = (
    "In 1969, Dr. Müller paid $25 for the X-ray.",
    "we counted one hundred and five fossils",
    "O'Brien said cats and dogs, not near Luther's café.",
    "A fine goal by Gill Crest today.",
)
FILLER = "the people in this room have been talking about many different things all day long"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    misheard = utterance(4, "Then Thompson scored.", "then vander pool scored", speaker="S2")
    add_recording(folder / "index.db", folder / "talk.wav", *SAID, misheard, utterance(5, "", "ballet"))
    return folder / "index.db"


@pytest.mark.parametrize(
    ("query", "text", "start"),
    [
        ("1969", "1969,", 1),
        ("nineteen sixty-nine", "1969,", 1),
        ("1,969", "1969,", 1),
        ("doctor MULLER", "Dr. Müller", 2),
        ("twenty five dollars", "$25", 5),
        ("x ray", "X-ray.", 8),
        ("105 fossils", "one hundred and five fossils", 102),
        ("obrien", "O'Brien", 200),
        ("cats AND dogs", "cats and dogs,", 202),
        ("cats & dogs", "cats and dogs,", 202),
        ("NOT NEAR(Luther", "not near Luther's", 205),
        ('"cafe\N{COMBINING ACUTE ACCENT}*', "café.", 208),
    ],
)
def test_words_match_however_they_are_written(db, query, text, start):
    hit = search(db, query)[0]
    assert (hit.match, hit.text, hit.start, hit.end) == ("word", text, start, start + len(text.split()))
    assert " ".join([hit.before, hit.text, hit.after]).strip() in SAID


def test_a_name_is_found_by_its_sound_across_words(db):
    (hit,) = search(db, "Gilchrist")
    assert (hit.match, hit.text, hit.start, hit.end, hit.speaker) == ("sound", "Gill Crest", 304, 306, None)


def test_a_search_does_not_wait_for_numba(db):
    assert search(db, "Gilchryst")  # letter-to-sound is now in the cache
    command = [sys.executable, "-X", "importtime", "-m", "streamasr", "search", "Gilchryst", "--db", db]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "[Gill Crest]" in result.stdout and "numpy" in result.stderr and "numba" not in result.stderr


def test_a_name_that_only_the_first_pass_heard_is_found(db):
    (hit,) = search(db, "Vanderpoole")
    assert (hit.match, hit.start, hit.end, hit.speaker, hit.before) == ("sound", 401, 403, "S2", "Then")


@pytest.mark.parametrize("query", ["photosynthesis", "ballet", "*", '""', "\udcff", "§"])
def test_what_was_not_said_is_not_found(db, query):
    assert search(db, query) == []


def test_a_phrase_is_found_across_a_short_pause_and_only_once(tmp_path):
    said = [(0, "We went to New"), (5, "York in 1969."), (10, "$5 was a lot"), (30, "of money")]
    add_recording(tmp_path / "db", tmp_path / "a", *(utterance(0, text, start=at) for at, text in said))
    add_recording(tmp_path / "db", tmp_path / "b", utterance(0, "today", start=32))
    (hit,) = search(tmp_path / "db", "to New York")
    assert (hit.match, hit.start, hit.end) == ("word", 2, 6)
    assert (hit.before, hit.text, hit.after) == ("We went", "to New York", "in 1969.")
    assert search(tmp_path / "db", "1,969 five dollars")[0].text == "1969. $5"
    for query in ("a lot of money", "money today", "went to York", "New in"):
        assert all(hit.match == "sound" for hit in search(tmp_path / "db", query))


def test_a_phrase_across_a_pause_is_found_by_its_rarer_side(tmp_path, monkeypatch):
    monkeypatch.setattr("streamasr.archive.index.by_word._RANKED_PASSAGES", 3)
    said = ["the zebra", "the end of the", "giraffe", *["the end of the"] * 5]
    add_recording(
        tmp_path / "db", tmp_path / "a", *(utterance(0, t, start=5 * n) for n, t in enumerate(said))
    )
    assert [search(tmp_path / "db", query, 1)[0].start for query in ("zebra the", "the giraffe")] == [1, 8]
    assert {search(tmp_path / "db", query, 1)[0].match for query in ("zebra the", "the giraffe")} == {"word"}


def test_words_do_not_join_out_of_order_or_across_readings(db):
    for query in ("dogs cats", "x-ray in", "cats OR dogs"):
        assert all(hit.match == "sound" for hit in search(db, query))


@given(st.text(min_size=1, max_size=30) | st.text("\"'*^:()-+{}, ANDORT1.$é\0", min_size=1, max_size=30))
@example("9" * MAX_QUERY_CHARACTERS)
@example("w" * MAX_QUERY_CHARACTERS)
def test_any_query_is_plain_text(db, query):
    hits = search(db, query + "?" * query.isspace())
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(0 < hit.score <= 1 and hit.start < hit.end for hit in hits)


@given(st.sampled_from(SAID), st.data())
def test_any_run_of_words_finds_itself_under_any_decoration(db, said, data):
    words = said.split()
    first = data.draw(st.integers(0, len(words) - 1))
    run = words[first : data.draw(st.integers(first + 1, len(words)))]
    marks, case = st.text('"()*^:', max_size=2), st.sampled_from([str.upper, str.lower, str.title])
    query = " ".join(data.draw(marks) + data.draw(case)(word) + data.draw(marks) for word in run)
    assert " ".join(run) in [hit.text for hit in search(db, query) if hit.match == "word"]


@pytest.mark.parametrize(
    ("query", "limit", "cause"),
    [(" ", 1, "empty"), ("a" * 201, 1, "201 characters"), ("a", 0, "limit"), ("a", 10_001, "limit")],
)
def test_limits_are_refused(db, query, limit, cause):
    with pytest.raises(StreamasrError, match=cause):
        search(db, query, limit)


def test_hits_rank_by_confidence_then_by_likeness(tmp_path):
    said = [("Marcus", 0), ("Markham", 0.5), ("Barkham", 0.5), ("Markham", 0.8)]
    utterances = [utterance(n, text, confidence=confidence) for n, (text, confidence) in enumerate(said)]
    add_recording(tmp_path / "db", tmp_path / "talk", *utterances)
    assert [hit.start for hit in search(tmp_path / "db", "Markham")] == [300, 100, 200, 0]
    assert [hit.start for hit in search(tmp_path / "db", "Markham", 1)] == [300]


def test_a_rough_likeness_counts_only_where_the_recognizer_was_unsure(tmp_path):
    add_recording(
        tmp_path / "db", tmp_path / "talk", *(utterance(n, "minutes", confidence=n) for n in (0, 1))
    )
    assert [hit.start for hit in search(tmp_path / "db", "denotes")] == [0]
    assert [hit.start for hit in search(tmp_path / "db", "minits")] == [0, 100]


def test_the_scan_finds_a_name_in_any_block_of_a_crowded_index(tmp_path, monkeypatch):
    monkeypatch.setattr("streamasr.archive.index.by_sound._COMPARED_PASSAGES", 5)
    monkeypatch.setattr("streamasr.archive.index.scan._BATCH_PHONES", 4_000)
    shuffled = random.Random(0)
    places = [0, 127, 128, 299]
    texts = [
        "kill Christ" if number in places else " ".join(shuffled.sample(FILLER.split(), 8))
        for number in range(300)
    ]
    add_recording(tmp_path / "db", tmp_path / "talk", *texts)
    assert [hit.start for hit in search(tmp_path / "db", "Gilchrist", 5)] == [100 * at for at in places]
