import json
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr import StreamasrError
from streamasr.archive.scoring.files import MAX_WORDS
from streamasr.archive.scoring.hypotheses import read_hypotheses
from streamasr.archive.scoring.references import Reference, read_references
from streamasr.cli.app import app
from streamasr.events import Final, Ready, Sound, Topic, Word, encode
from tests.cli.speech import WEATHER, spoken_wav


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("streamasr.cli.batch.stop_on_signals", threading.Event)  # leave pytest its Ctrl-C

    def run(command, status=0):
        assert app(["score", *command.split()]) == status
        output = capsys.readouterr().out
        return json.loads(output) if "--format json" in command else output

    return run


def write_manifest(*rows):
    Path("manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def stream(name, text, *others):
    words = [Word(word, at, at + 1, 1) for at, word in enumerate(text.split())]
    events = [Ready(version="", started=""), *others, Final(utterance=0, text=text, words=words)]
    for event in events:
        event.stream = name
    return b"".join(encode(event) + b"\n" for event in events)


def test_a_manifest_is_recognized_and_an_unreadable_file_is_reported(score, caplog):
    Path("a.wav").write_bytes(spoken_wav(WEATHER))
    write_manifest({"audio": "absent.wav", "text": "lost"}, {"audio": "a.wav", "text": WEATHER})
    report = score(". --second-pass none --threads 2 --format json", status=1)
    assert report["words"] == 7 and report["wer"] < 30
    assert list(report["by_snr"]) == ["30 and over"]
    assert report["unread"] == ["absent.wav"] and "absent.wav: No such file" in caplog.text


def test_saved_events_are_paired_by_the_ends_of_their_paths(score, caplog):
    write_manifest(
        {"audio": "one/a.wav", "text": "red wine", "topics": [[0, 1, "drink"], [1, 2, "art"]]},
        {"audio": "two/a.wav", "text": "blue sky"},
    )
    topic = Topic(topic="drink", score=1, time=0, keywords=[])
    Path("run").write_bytes(stream("/far/two/a.wav", "blue pie") + stream("one/a.wav", "red wine", topic))
    report = score("manifest.jsonl run --format json")
    assert [row["wer"] for row in report["recordings"]] == [0, 50]
    assert (report["topics"]["error"], report["by_snr"]) == (50, {})
    assert "No SNR for 2 of 2" in caplog.text


def test_names_count_as_keywords_and_seek_no_topics(score):
    write_manifest({"audio": "a.wav", "text": "Kane scores", "topics": [[0, 1, "sport"]]})
    Path("run").write_bytes(stream("a.wav", "cane scores"))
    Path("names").write_text("Harry Kane")
    report = score("manifest.jsonl run --names names --format json")
    assert (report["by_word_class"]["keyword"]["wer"], report["topics"]) == (100, None)


def test_an_interrupted_run_gives_no_figures(score, monkeypatch, capsys):
    stop = threading.Event()
    stop.set()
    monkeypatch.setattr("streamasr.cli.batch.stop_on_signals", lambda: stop)
    Path("a.wav").write_bytes(spoken_wav(WEATHER))
    write_manifest({"audio": "a.wav", "text": WEATHER})
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        score(". --second-pass none")
    assert not capsys.readouterr().out


def test_text_files_score_the_same_however_they_were_saved(score):
    Path("ref").write_text("the cat sat\non the mat\n")
    Path("windows").write_bytes(b"\xef\xbb\xbfTHE CAT SAT\r\nON THE MAT.")
    Path("hyp").write_text("the cat\nsat on the hat\n")
    assert score("ref hyp") == score("windows hyp")
    assert score("ref hyp").splitlines()[1].split() == ["All", "6", "1", "0", "0", "16.7"]
    assert score("windows hyp --by-line --format json")["wer"] == 50


@pytest.mark.parametrize(
    "saved",
    [
        "1\r\n00:00:01,000 --> 00:00:02,000\r\nS1: Red\r\n\r\n2\r\n0:00:03,0 --> 0:00:04,0\r\nwine.",
        "WEBVTT\n\n00:01.000 --> 00:02.000\n<v S1>Red wine.\n",
        "S1: Red\nS2: wine.\n",
    ],
)
def test_times_and_speakers_are_not_scored_as_words(score, saved):
    Path("plain").write_text("red wine")
    Path("saved").write_text(saved)
    assert [score(f"{pair} --format json")["wer"] for pair in ("plain saved", "saved plain")] == [0, 0]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (";; a comment\ntalk 1 0.50 0.20 red 0.98\n", "is CTM"),
        pytest.param("1" * 5_000, "a word of over 1,000 characters", id="digits"),
        ('[\n  {\n    "audio": "a.wav", "text": "red"\n  }\n]', "line 1 is not .* one a line"),
        ('[{"audio": "a.wav", "text": "red"}]', "line 1 is not .* one a line"),
        ('// exported\n{"audio": "a.wav", "text": "red"}', "line 1 is not .* one a line"),
    ],
)
def test_other_formats_are_not_scored_as_words(score, saved, cause):
    Path("plain").write_text("red wine")
    Path("saved").write_text(saved)
    for pair in ("plain saved", "saved plain"):
        with pytest.raises(StreamasrError, match=cause):
            score(pair)


def test_labels_stay_text_in_tables_and_plots(score):
    Path("ref").write_text("red wine")
    Path("run").write_bytes(stream("a", "red vine", Sound(sound="$\\oops{$ <b>\x1b[2J", time=0)))
    assert "$\\oops{$ <b> [2J" in score("ref run --plot errors.SVG")
    assert ElementTree.parse("errors.SVG").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("absent text", "absent: cannot read"),
        ("text", "names no audio"),
        ("empty text", "has no words"),
        ("utf16 text", "not plain text in UTF-8"),
        ("long text", "over 200,000 words"),
        ("text long", "over 200,000 words"),
        ("run text", "run: line 1 is not a JSON object with"),
        ("text manifest.jsonl", "line 1 is not an event"),
        ("manifest.jsonl text", "1 lines for 2 references"),
        ("manifest.jsonl run", "no events for b.wav"),
        ("text run", "Cannot pair the 2 streams"),
        ("text text --plot a.bmp", ".png"),
        ("text text --plot absent/a.png", "no folder absent"),
        ("text text --plot a.png", r"streamasr\[plots\]"),
    ],
)
def test_a_mistake_is_named(score, monkeypatch, command, cause):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    write_manifest({"audio": "a.wav", "text": "red"}, {"audio": "b.wav", "text": "wine"})
    Path("run").write_bytes(stream("a.wav", "red") + stream("c.wav", "wine"))
    Path("utf16").write_text("red wine", "utf-16")
    for name, text in {"text": "red wine", "empty": " [music]\n", "long": "a " * (MAX_WORDS + 1)}.items():
        Path(name).write_text(text)
    with pytest.raises(StreamasrError, match=cause):
        score(command)


@given(st.lists(st.text(), min_size=1, max_size=4), st.sampled_from(["\n", "\r\n", "\n\n"]), st.booleans())
def test_a_manifest_keeps_any_text(tmp_path_factory, texts, line_end, has_bom):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    rows = (json.dumps({"audio": "a.wav", "text": text}, ensure_ascii=False) for text in texts)
    path.write_bytes(line_end.join(rows).encode("utf-8-sig" if has_bom else "utf-8"))
    assert [reference.text for reference in read_references(path, Reference)] == texts


@given(st.integers(0, 250), st.integers(0, 9), st.binary(max_size=4))
def test_damaged_events_are_read_or_refused_in_a_line(tmp_path_factory, at, lost, added):
    path, whole = tmp_path_factory.getbasetemp() / "damaged", stream("a.wav", "red wine")
    path.write_bytes(whole[:at] + added + whole[at + lost :])
    try:
        assert len(read_hypotheses(path, [Reference("a.wav", "red wine")])) == 1
    except StreamasrError as error:
        assert str(path) in str(error)
