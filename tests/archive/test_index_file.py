import gzip
import os
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from streamasr import StreamasrError
from streamasr.archive.index.database import VERSION, check_every_page, writing
from streamasr.archive.index.hits import search
from streamasr.archive.index.indexing import Collector
from streamasr.archive.index.recordings import find_recordings
from streamasr.archive.index.writer import Writer
from tests.archive.made_up import add_recording, utterance


@pytest.fixture
def talk(tmp_path):
    return tmp_path / "talk.wav"


@pytest.fixture
def db(tmp_path, talk):
    add_recording(tmp_path / "an index?.db", talk, "In 1969 the dinosaurs left.")
    return tmp_path / "an index?.db"


def alter(db, statement):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(statement)


def scribble(db):
    content = db.read_bytes()
    db.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda db: db.write_text("my notes\n" * 100), "no SQLite database"),
        (lambda db: db.write_text("\n"), "not a streamasr index"),
        (lambda db: alter(db, "PRAGMA application_id = 0"), "another program"),
        (lambda db: alter(db, f"PRAGMA user_version = {VERSION + 1}"), "newer"),
        (lambda db: os.truncate(db, 10_000), "damaged"),
        (scribble, "damaged"),
    ],
)
def test_a_wrong_file_is_refused_and_left_alone(db, spoil, cause):
    spoil(db)
    content = db.read_bytes()
    with pytest.raises(StreamasrError, match=cause):
        search(db, "dinosaurs")
    with pytest.raises(StreamasrError, match=cause), writing(db) as connection:
        check_every_page(connection, db)
    assert db.read_bytes() == content


def test_a_search_makes_no_file(tmp_path):
    with pytest.raises(StreamasrError, match="does not exist"):
        search(tmp_path / "db", "dinosaurs")
    assert not list(tmp_path.iterdir())


def test_the_index_is_one_private_file(db, talk):
    assert set(db.parent.iterdir()) == {db, talk}
    assert db.stat().st_mode & 0o777 == 0o600


def test_a_changed_file_replaces_its_passages(db, talk):
    talk.write_text("another take")
    add_recording(db, talk, "The weather is cold.")
    assert search(db, "dinosaurs") == []
    assert [hit.text for hit in search(db, "weather")] == ["weather"]
    with closing(sqlite3.connect(db)) as connection:
        assert not connection.execute("SELECT rowid FROM words('dinosaurs OR 1969 OR thousand')").fetchall()


def test_the_words_of_a_changed_file_are_overwritten_as_they_are_removed(db, talk):
    talk.write_text("a redacted take")
    with writing(db) as connection:
        Writer(connection).begin(talk)
        assert b"left" not in db.read_bytes()  # as a kill leaves it


def test_an_index_that_0_1_0_wrote_opens_whole_and_pruning_overwrites_what_its_kill_left(
    tmp_path, monkeypatch
):
    """It has talk.wav, and the search terms of a recording about a zeppelin that a killed run removed."""
    monkeypatch.chdir(tmp_path)
    db = Path("index.db")
    db.write_bytes(gzip.decompress(Path(__file__).with_name("version-1.db.gz").read_bytes()))
    Path("talk.wav").touch()
    assert b"zeppelin" in db.read_bytes()
    queries = ("nineteen sixty-nine", "Gilchrist", "left. A fine", "zeppelin")
    found = [search(db, query) for query in queries]
    assert [[(hit.text, hit.start, hit.speaker) for hit in hits] for hits in found] == [
        [("1969", 1, "S1")],
        [("Gill Crest.", 10, "S2")],
        [("left. A fine", 4, "S1")],
        [],
    ]
    with writing(db) as connection:
        check_every_page(connection, db)
        assert Writer(connection).prune() == 0
    assert b"zeppelin" not in db.read_bytes()
    assert [search(db, query) for query in queries] == found
    Path("talk.wav").unlink()
    with writing(db) as connection:
        assert Writer(connection).prune() == 1
    assert b"left" not in db.read_bytes()


def test_a_touched_or_moved_file_is_not_recognized_again_but_a_copy_is(db, talk):
    with writing(db) as connection:
        writer = Writer(connection)
        os.utime(talk, (0, 0))
        assert not writer.is_up_to_date(talk)
        assert writer.begin(talk) is None
        assert writer.is_up_to_date(talk)
        moved = talk.rename(talk.with_name(os.fsdecode(b"caf\xe9.wav")))
        assert writer.begin(moved) is None
        talk.write_bytes(moved.read_bytes())
        assert writer.begin(talk).passages == 0
    assert [hit.file for hit in search(db, "dinosaurs")] == [f"{db.parent}/caf\ufffd.wav"]


def test_pruning_removes_only_what_is_gone(db, talk):
    add_recording(db, talk.with_name("kept.wav"), "More dinosaurs.")
    talk.unlink()
    assert b"left" in db.read_bytes()
    with writing(db) as connection:
        assert Writer(connection).prune() == 1
        assert not any(trace in db.read_bytes() for trace in (b"left", b"talk.wav"))  # as a kill leaves it
    assert [hit.before for hit in search(db, "dinosaurs")] == ["More"]


def test_two_writers_of_one_recording_double_nothing(db, talk):
    with writing(db) as one, writing(db) as other:
        writers = Writer(one), Writer(other)
        bookmarks = writers[0].begin(talk, afresh=True), writers[1].begin(talk)
        first, second = (Collector(*pair, threading.Event()) for pair in zip(writers, bookmarks, strict=True))
        first(utterance(0, "dinosaurs"))
        with pytest.raises(StreamasrError, match="Another process"):
            second(utterance(0, "dinosaurs"))
    assert len(search(db, "dinosaurs")) == 1


def test_a_final_that_a_stop_cut_short_is_left_for_the_next_run(db, talk):
    stop = threading.Event()
    with writing(db) as connection:
        writer = Writer(connection)
        collect = Collector(writer, writer.begin(talk, afresh=True), stop)
        collect(utterance(0, "all of this"))
        stop.set()
        collect(utterance(1, "half of"))
        assert writer.begin(talk).heard_until == 3


def test_folders_give_their_recordings_once(tmp_path):
    for name in ("b.MP3", "a/deep/c.flac", "notes.txt", "._b.mp3", ".trash/d.wav", "papers/e.pdf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    errors = []
    found = find_recordings([tmp_path, tmp_path / "a/../b.MP3", tmp_path / "papers"], errors.append)
    assert found == [tmp_path / "b.MP3", tmp_path / "a/deep/c.flac"]
    assert ["No audio" in str(error) for error in errors] == [True]
