import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from streamasr import Engine, Recognizer, StreamasrError
from streamasr.events import Final, Keyword, Topic
from streamasr.kiosk import keeping, service
from streamasr.kiosk.config import MicrophoneConfig
from streamasr.kiosk.health import Health
from streamasr.kiosk.muting import Mute
from streamasr.kiosk.reloading import TopicWatcher
from streamasr.kiosk.station import Station
from streamasr.topics.file import TopicEntry, load_topics
from tests.cli.speech import MUSEUM, TOPICS, WEATHER, assert_says, spoken
from tests.synthesis import silence
from tests.transcripts import of_type


def test_a_mute_ends_by_itself_and_covers_audio_that_is_read_late():
    now = 0.0
    mute = Mute(lambda: now)
    assert not mute.covers(0)
    mute.hold(30)
    now = 29.0
    assert mute.covers(0)
    now = 32.0
    assert not mute.covers(0) and mute.covers(3)
    mute.release()  # late, and so of no effect
    assert not mute.covers(0)


def station(**state):
    (started := threading.Event()).set()
    return SimpleNamespace(config=SimpleNamespace(name="hall"), started=started, has_microphone=True, **state)


def test_the_watchdog_is_not_fed_while_a_microphone_is_stuck(monkeypatch):
    notices, stop = [], threading.Event()

    def notify(*lines):
        notices.extend(lines)
        if len(notices) > 1:
            stop.set()

    monkeypatch.setattr(service, "HEARTBEAT_SECONDS", 0)
    monkeypatch.setattr(service, "notify", notify)
    service.supervise([], Health([station(is_stuck=True)], []), stop)
    assert notices == ["READY=1", "STATUS=hall is stuck", "STOPPING=1"]


def test_a_crash_stops_the_kiosk_without_quoting_a_visitor(monkeypatch):
    monkeypatch.setattr(service, "HEARTBEAT_SECONDS", 0)
    tasks = [("hall", lambda stop: {}["dinosaur"]), ("café", threading.Event.wait)]
    with pytest.raises(StreamasrError, match="hall: KeyError at test_kiosk_parts") as failure:
        service.supervise(tasks, Health([station(is_stuck=False)], []), threading.Event())
    assert "dinosaur" not in str(failure.value)


def load_without_models(path):
    topics = load_topics(path)
    texts = [text for topic in topics.topics.values() for text in topic.text]
    if not all(map(Path.exists, texts)):
        raise StreamasrError("A text is missing.")
    return SimpleNamespace(topics=topics, language=SimpleNamespace(texts=texts))


@pytest.mark.parametrize("spoilt", ["topics.toml", "notes.txt"])
def test_a_topic_file_that_was_good_once_does_not_stop_the_next_start(tmp_path, monkeypatch, caplog, spoilt):
    monkeypatch.setenv("STREAMASR_CACHE", str(tmp_path / "cache"))
    (path := tmp_path / "topics.toml").write_text(
        '[topics."Dalí"]\nkeywords = ["Dalí"]\nimage = "clocks.png"\ntext = ["notes.txt"]\n'
        '[sounds_like]\n"Dalí" = "dah lee"'
    )
    with pytest.raises(StreamasrError, match="A text is missing"):
        TopicWatcher(path, load_without_models)
    (tmp_path / "notes.txt").touch()
    good = TopicWatcher(path, load_without_models)
    (tmp_path / spoilt).unlink()
    for _ in range(2):
        spare = TopicWatcher(path, load_without_models)
    assert spare.engine.topics.topics == {"Dalí": TopicEntry(("Dalí",), image=tmp_path / "clocks.png")}
    assert spare.engine.topics.sounds_like == good.engine.topics.sounds_like
    assert Health([], [good, spare]).problems() == ["topics.toml could not be reloaded"]
    assert "Starting with the last good topics" in caplog.text


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    (path := tmp_path_factory.mktemp("topics") / "topics.toml").write_text(TOPICS)
    return Engine(path, second_pass="tiny")


def test_new_topics_wait_for_a_pause_and_share_the_networks(engine, tmp_path):
    (tmp_path / "new.toml").write_text('[topics.seasons]\nkeywords = ["weather", "cold", "morning"]\n')
    new, recognizer = engine.with_topics(tmp_path / "new.toml"), Recognizer(engine=engine)
    assert new.acoustic_model is engine.acoustic_model and new.reviser.whisper is engine.reviser.whisper
    talk = np.concatenate([spoken(MUSEUM), silence(2), spoken(WEATHER)])
    events = recognizer.feed(talk[:24_000])
    recognizer.switch(new)
    events += recognizer.feed(talk[24_000:]) + recognizer.finish()
    first, second = of_type(events, Final)
    assert_says(first.text, MUSEUM)
    assert second.utterance == 1 and [event.seq for event in events] == list(range(len(events)))
    assert [topic.topic for topic in of_type(events, Topic)][:2] == ["prehistory", None]
    assert of_type(events, Keyword)[-1].topics == ["seasons"]


def test_a_profile_is_saved_beside_the_stream_and_when_that_fails(engine, tmp_path, monkeypatch):
    threads = []

    def fail(recognizer, _source, emit, *_, **__):
        emit(recognizer.feed(np.concatenate([spoken(MUSEUM), silence(1)])) + recognizer.finish())
        raise KeyError

    monkeypatch.setattr(keeping, "SAVE_SECONDS", 0)
    monkeypatch.setattr(keeping, "save_profile", lambda *_: threads.append(threading.current_thread()))
    monkeypatch.setattr("streamasr.kiosk.station.Microphone", lambda *_: None)
    monkeypatch.setattr("streamasr.kiosk.station.run_stream", fail)
    config = MicrophoneConfig("hall", None, None, tmp_path / "hall.profile")
    with pytest.raises(KeyError):
        Station(config, engine, None, lambda _: None).run("sounddevice", threading.Event())
    assert len(threads) == 2 and threading.current_thread() not in threads


def test_the_topic_fades_while_the_microphone_is_away(engine):
    recognizer = Recognizer(engine=engine)
    events = recognizer.feed(np.concatenate([spoken(MUSEUM), silence(2)])) + recognizer.skip(120)
    assert [topic.topic for topic in of_type(events, Topic)] == ["prehistory", None]
