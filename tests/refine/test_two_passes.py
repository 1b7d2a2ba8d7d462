import re
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest

from streamasr import Engine, Recognizer
from streamasr.events import Final, Keyword, Partial, Topic
from streamasr.refine.greedy import Written, write
from tests.synthesis import JOHN, in_room, say, silence, track
from tests.transcripts import final_words, of_type, recognize, text_of, word_errors

FIRST = "The children went to London in the morning."
SECOND = "What time will the train leave?"
TOPICS = '[topics.people]\nkeywords = ["Kathryn Smyth", "Zorblax"]\n[topics.space]\nkeywords = ["1969"]\n'


class HeldExecutor(Executor):
    """Works only when it is told to."""

    def __init__(self):
        self.jobs = []

    def submit(self, work):
        self.jobs.append((Future(), work))
        return self.jobs[-1][0]

    def work(self):
        for future, work in self.jobs:
            if not future.done():
                future.set_result(work())


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    path = tmp_path_factory.mktemp("topics") / "topics.toml"
    path.write_text(TOPICS)
    return Engine(path)


@pytest.fixture(scope="module")
def talk():
    return in_room(track(1, say(FIRST), 1.5, say(SECOND), 1.5))


@pytest.fixture(scope="module")
def events(engine, talk):
    return recognize(engine, talk)


def status_of(recognizer):
    return recognizer.status(level_db=0, load=0, backlog=0, dropped=0, muted=False)


def whisper_writing(text):
    return patch("streamasr.refine.reviser.write", lambda *_: [Written(word, -0.3) for word in text.split()])


def test_finals_have_case_punctuation_and_times(events):
    first, second = of_type(events, Final)
    assert (first.text, second.text) == (FIRST, SECOND)
    assert first.words[0].start == pytest.approx(1, abs=0.15)
    assert second.words[0].start == pytest.approx(2.5 + len(say(FIRST)) / 16_000, abs=0.15)
    assert all(earlier.end <= later.start for earlier, later in pairwise(final_words(events)))
    assert min(word.confidence for word in final_words(events)) > 0.7


def test_a_lone_yes_survives_the_veto(engine):
    assert text_of(recognize(engine, in_room(track(4, say("Yes.", JOHN), 2)))).lower().strip(".!") == "yes"


def test_workers_change_no_event(engine, talk, events):
    with ThreadPoolExecutor(2) as workers:
        assert recognize(engine, *np.array_split(talk, 7), executor=workers)[1:] == events[1:]


def test_live_partials_do_not_wait_and_finals_are_the_files(engine, talk, events):
    executor = HeldExecutor()
    recognizer = Recognizer(engine=engine, executor=executor, live=True)
    early = recognizer.feed(talk)
    assert [p.words for p in of_type(early, Partial)] == [p.words for p in of_type(events, Partial)]
    assert of_type(early, Final) == []
    executor.work()
    finals = of_type(recognizer.feed(b""), Final)
    assert [(f.utterance, f.words) for f in finals] == [
        (f.utterance, f.words) for f in of_type(events, Final)
    ]


def test_work_begun_at_a_pause_is_called_off_when_speech_goes_on(engine):
    executor = HeldExecutor()
    recognizer = Recognizer(engine=engine, executor=executor, live=True)
    speech = np.trim_zeros(say(SECOND).round(2))
    recognizer.feed(track(speech, 0.45, speech, 0.53, speech, 2))
    cancelled = [future.cancelled() for future, _ in executor.jobs]
    assert any(cancelled) and not cancelled[-1]


def test_a_second_pass_that_falls_behind_gives_way_to_the_first(engine, talk):
    executor = HeldExecutor()
    recognizer = Recognizer(engine=engine, executor=executor, live=True)
    finals = of_type(recognizer.feed(track(talk, talk, talk, 11)), Final)
    assert [final.utterance for final in finals] == list(range(6))
    assert word_errors(f"{FIRST} {SECOND} " * 3, finals) <= 6
    assert status_of(recognizer).unrevised == 6
    assert all(future.cancelled() for future, _ in executor.jobs)


@pytest.mark.parametrize(
    "invented",
    ["Thanks for watching!", f"{SECOND} Please subscribe.", f"{SECOND} " * 6],
    ids=["instead", "after", "loop"],
)
def test_the_first_pass_vetoes_invented_text(engine, invented):
    with whisper_writing(invented):
        events = recognize(engine, in_room(track(0.5, say(SECOND), 1)))
    assert word_errors(SECOND, events) <= 2
    assert not re.search("thanks|watching|please|subscribe", text_of(events).lower())


def test_short_words_are_not_squeezed_into_the_closing_pause(engine):
    with whisper_writing(f"{SECOND} Thank you."):
        assert text_of(recognize(engine, in_room(track(0.5, say(SECOND), 1)))) == SECOND


def test_a_second_pass_that_fails_costs_only_its_revision(engine, talk, caplog):
    with patch("streamasr.refine.reviser.write", side_effect=MemoryError("secret words")):
        assert word_errors(f"{FIRST} {SECOND}", recognize(engine, talk)) <= 3
    assert "MemoryError" in caplog.text and "secret" not in caplog.text


def test_lost_audio_does_not_use_up_the_wait_for_a_final(engine, talk):
    executor = HeldExecutor()
    recognizer = Recognizer(engine=engine, executor=executor, live=True)
    assert of_type(recognizer.feed(talk[:64_000]) + recognizer.skip(60), Final) == []
    executor.work()
    assert text_of(recognizer.wait()) == FIRST


def test_a_phrase_that_whisper_leaves_out_is_heard_again_alone(engine):
    omitting = iter([lambda *_: [Written(word, -0.3) for word in SECOND.split()], write])
    with patch("streamasr.refine.reviser.write", lambda *arguments: next(omitting)(*arguments)):
        (final,) = of_type(recognize(engine, say(f"{FIRST[:-1]}, {SECOND}")), Final)
    assert final.text.startswith(FIRST[:-1]) and final.text.endswith(SECOND)  # the capitals are Whisper's
    assert all(earlier.end <= later.start for earlier, later in pairwise(final.words))


def test_a_phrase_that_whisper_leaves_out_twice_is_the_first_passes(engine):
    with whisper_writing(SECOND):
        assert word_errors(f"{FIRST} {SECOND}", recognize(engine, say(f"{FIRST[:-1]}, {SECOND}"))) <= 2


@pytest.mark.parametrize(
    ("sentence", "keyword"),
    [
        ("We went to see Catherine Smith today.", "Kathryn Smyth"),
        ("I think they call it zor blacks.", "Zorblax"),
        ("It happened in nineteen sixty nine.", "1969"),
    ],
)
def test_a_keyword_is_written_as_in_the_topic_file(engine, sentence, keyword):
    heard = recognize(engine, in_room(track(0.5, say(sentence), 1)))
    assert keyword in text_of(heard)
    assert [event.keyword for event in of_type(heard, Keyword) if event.final] == [keyword]


def test_keywords_that_nobody_said_are_not_heard(engine, events):
    assert of_type(events + recognize(engine, silence(3)), Keyword | Topic) == []
