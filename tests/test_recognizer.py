import gc
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from streamasr import Engine, Recognizer, StreamasrError
from streamasr.acoustic.stepper import Stepper
from streamasr.events import Final, Keyword, Partial, Ready, Speech, Topic
from tests.synthesis import CORI, JOHN, in_room, say, silence, to_pcm, track
from tests.transcripts import final_words, of_type, recognize, text_of, word_errors

FIRST = "The children went to the river in the morning."
SECOND = "We would like to know what time the train will leave."
TOPICS = """
[topics.dinosaurs]
keywords = ["ichthyosaurus", "fossil record", "T. rex"]
[topics.space]
keywords = ["NASA", "1969", "R2-D2"]
[topics.art]
keywords = ["Dalí", "Zorblat", "Cholmondeley"]
[sounds_like]
Cholmondeley = "chum lee"
ichthyosaurus = "ick thee oh sore us"
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    path = tmp_path_factory.mktemp("topics") / "topics.toml"
    path.write_text(TOPICS, "utf-8")
    return Engine(path, second_pass="none")


@pytest.fixture(scope="module")
def talk():
    return in_room(track(1, say(FIRST), 1.5, say(SECOND), 1.5))


@pytest.fixture(scope="module")
def events(engine, talk):
    return recognize(engine, talk, stream="kitchen")


def test_distant_speech_is_recognized_with_its_times(events):
    assert word_errors(f"{FIRST} {SECOND}", events) <= 1
    first, second = of_type(events, Final)
    spoken_until = 1 + len(say(FIRST)) / 16_000
    assert first.words[0].start == pytest.approx(1, abs=0.15)
    assert first.words[-1].end == pytest.approx(spoken_until, abs=0.3)
    assert second.words[0].start == pytest.approx(spoken_until + 1.5, abs=0.15)
    assert np.median([word.confidence for word in final_words(events)]) > 0.8


def test_holding_small_chunks_back_delays_no_word(engine):
    audio = track(2.1, say(FIRST), 3.3, say("Yes."), 3.05, say(SECOND), 1)

    def arrivals():
        recognizer = Recognizer(engine=engine)
        fed = (recognizer.feed(audio[start : start + 320]) for start in range(0, len(audio), 320))
        return [
            (at, event.text) for at, events in enumerate(fed) for event in of_type(events, Partial | Final)
        ]

    held = arrivals()
    with patch.object(Recognizer, "_due_samples", property(lambda _: 0, lambda *_: None), create=True):
        assert held and held == arrivals()


def test_events_follow_their_rules(events):
    assert isinstance(events[0], Ready)
    assert [(event.stream, event.seq) for event in events] == [("kitchen", seq) for seq in range(len(events))]
    assert [event.active for event in of_type(events, Speech)] == [True, False, True, False]
    for final in of_type(events, Final):
        partials = [event for event in of_type(events, Partial) if event.utterance == final.utterance]
        assert len(partials) > 3
        assert partials[-1].seq < final.seq
        assert all(earlier.text != later.text for earlier, later in pairwise(partials))
    assert all(earlier.end <= later.start for earlier, later in pairwise(final_words(events)))


@settings(max_examples=6)
@given(st.integers(1, 9000), st.integers(0, 2**32))
def test_chunks_of_any_size_give_the_same_events(engine, talk, usual_bytes, seed):
    pcm = to_pcm(talk[:90_000])
    cuts = np.cumsum(
        np.random.default_rng(seed).integers(0, 2 * usual_bytes + 20, len(pcm) // (usual_bytes + 10))
    )
    chunks = [pcm[start:end] for start, end in pairwise([0, *cuts, None])]
    assert recognize(engine, *chunks)[1:] == recognize(engine, pcm)[1:]


def test_threads_share_an_engine(engine, talk, events):
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda _: recognize(engine, talk, stream="kitchen"), range(3)))
    assert all(result[1:] == events[1:] for result in results)


@pytest.mark.parametrize(
    ("spoil", "options"),
    [
        pytest.param(lambda x: x * 0.003, {}, id="quiet"),
        pytest.param(lambda x: x * 0.1 + 0.4, {}, id="offset"),
        pytest.param(lambda x: np.clip(x * 15, -1, 1), {}, id="clipping"),
        pytest.param(lambda x: soxr.resample(x, 16_000, 8000), {"rate": 8000}, id="8 kHz"),
        pytest.param(lambda x: soxr.resample(x, 16_000, 44_100), {"rate": 44_100}, id="44.1 kHz"),
        pytest.param(lambda x: np.stack([x, -x], 1), {"channels": 2}, id="opposed channels"),
        pytest.param(lambda x: np.stack([0 * x, x], 1), {"channels": 2}, id="dead channel"),
    ],
)
def test_poor_input_is_recognized(engine, talk, spoil, options):
    assert word_errors(f"{FIRST} {SECOND}", recognize(engine, spoil(talk), **options)) <= 2


def non_speech(kind):
    random, time = np.random.default_rng(0), np.arange(20 * 16_000) / 16_000
    hiss = random.normal(0, 1, len(time))

    def struck(count, decay):
        return lfilter(
            [1], [1, -decay], np.bincount(random.integers(len(time), size=count), minlength=len(time))
        )

    def notes(pitches):
        phase = 2 * np.pi * time * np.repeat(pitches, len(time) // len(pitches))
        return sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 7))

    sound = {
        "zeros": lambda: 0 * time,
        "hum": lambda: notes([50]),
        "fan": lambda: lfilter([0.3], [1, -0.97], hiss) * (1 + 0.3 * np.sin(110 * time)),
        "typing": lambda: hiss * (struck(120, 0.992) + 0.01),
        "doors": lambda: lfilter([0.3], [1, -0.95], hiss) * (struck(6, 0.9995) + 0.005),
        "music": lambda: notes(220 * 2 ** (random.integers(12, size=50) / 12)) * np.exp(-5 * (time % 0.4)),
    }[kind]()
    return (0.1 * sound).astype(np.float32)


@pytest.mark.parametrize("kind", ["zeros", "hum", "fan", "typing", "doors", "music"])
def test_sounds_are_not_words(engine, kind):
    heard = recognize(engine, non_speech(kind))
    assert final_words(heard) == []
    assert of_type(heard, Keyword | Topic) == []


def test_after_a_quarter_hour_of_rest_speech_is_heard_as_at_first(engine, talk, events):
    recognizer = Recognizer(engine=engine)
    recognizer.feed(talk)
    room_tone = np.tile(talk[:12_000], 80)
    with patch.object(Stepper, "step", autospec=True, side_effect=Stepper.step) as step:
        assert {event.type for _ in range(15) for event in recognizer.feed(room_tone)} <= {"sound"}
    assert step.call_count < 100
    later = recognizer.feed(talk) + recognizer.finish()
    assert word_errors(text_of(events), later) <= 1
    elapsed = len(talk) / 16_000 + 900
    assert final_words(later)[0].start == pytest.approx(final_words(events)[0].start + elapsed, abs=0.06)


def test_a_near_talker_does_no_harm_to_the_next_far_away(engine):
    near = lfilter([1, -0.9], [1], say(f"{FIRST} {SECOND}", JOHN)).astype(np.float32)
    far = 0.15 * in_room(track(1, say(SECOND), 1), distances=[3.5], reverberation=0.5, snr=20)
    after = of_type(recognize(engine, near, far), Final)
    after = [final for final in after if final.words and final.words[0].start > len(near) / 16_000]
    assert word_errors(SECOND, after) <= word_errors(SECOND, recognize(engine, far)) + 1 <= 3


@pytest.mark.parametrize("voice", [JOHN, CORI])
def test_a_lone_yes_is_whole(engine, voice):
    assert text_of(recognize(engine, in_room(track(4, say("Yes.", voice), 2)))) == "yes"


def test_speech_without_pause_is_cut_between_words(engine):
    sentence = "the children went to the river and the people came to the house and"
    said = " ".join([sentence] * 11)
    heard = recognize(engine, say(said))
    finals = of_type(heard, Final)
    assert len(finals) >= 3
    assert len(of_type(heard, Speech)) == 2
    assert all(final.words[-1].end - final.words[0].start <= 15 for final in finals)
    assert len(final_words(heard)) == pytest.approx(len(said.split()), abs=1)
    assert word_errors(said, heard) <= 3


def test_memory_stays_flat(engine, talk):
    recognizer, used = Recognizer(engine=engine), []
    tracemalloc.start()
    for _ in range(12):
        assert of_type(recognizer.feed(talk), Final)
        gc.collect()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < used[3] + 1_000_000


def test_a_stream_that_ends_mid_word_has_its_final(engine, talk):
    recognizer = Recognizer(engine=engine)
    assert of_type(recognizer.feed(talk[:44_000]), Final) == []
    assert text_of(recognizer.finish()).startswith("the children went to")
    assert recognizer.finish() == []
    with pytest.raises(StreamasrError, match="finished"):
        recognizer.feed(talk)


@pytest.mark.parametrize("length", [0, 1, 319, 700])
def test_a_stream_may_be_nearly_empty(engine, talk, length):
    assert [event.type for event in recognize(engine, talk[:length])] == ["ready", "sound"][
        : 1 + bool(length)
    ]


def test_nan_is_refused_and_leaves_no_trace(engine, talk, events):
    recognizer = Recognizer(engine=engine, stream="kitchen")
    before = recognizer.feed(talk[:30_000])
    with pytest.raises(StreamasrError, match="NaN"):
        recognizer.feed(np.array([0.1, np.nan, np.inf], np.float32))
    assert (before + recognizer.feed(talk[30_000:]) + recognizer.finish())[1:] == events[1:]


def test_lost_audio_ends_the_utterance_and_keeps_later_times(engine, talk, events):
    recognizer = Recognizer(engine=engine)
    recognizer.feed(talk[:44_001])
    assert len(of_type(recognizer.skip(28_000 / 16_000), Final)) == 1
    (last,) = of_type(recognizer.feed(talk[72_001:]) + recognizer.finish(), Final)
    assert last.words[-1].end == pytest.approx(final_words(events)[-1].end, abs=0.06)


def test_hurrying_takes_fewer_steps_and_still_hears(engine, talk):
    steps = []
    for hurry in (False, True):
        recognizer = Recognizer(engine=engine)
        recognizer.hurry = hurry
        with patch.object(Stepper, "step", autospec=True, side_effect=Stepper.step) as step:
            assert word_errors(f"{FIRST} {SECOND}", recognizer.feed(talk) + recognizer.finish()) <= 2
        steps.append(step.call_count)
    assert steps[1] < 0.8 * steps[0]


@pytest.mark.parametrize(
    ("sentence", "keyword"),
    [
        ("This is a painting by Chumley, I think.", "Cholmondeley"),
        ("It is not in the fossil record at all.", "fossil record"),
        ("They found two tee rexes in the desert.", "T. rex"),
        ("That was Nasa's greatest success.", "NASA"),
        ("It happened in nineteen sixty nine.", "1969"),
        ("My son loves R two D two very much.", "R2-D2"),
        ("This is a painting by Dolly, I think.", "Dalí"),
        ("This is a painting by Zorblat, I think.", "Zorblat"),
    ],
)
def test_keywords_are_found_early_and_confirmed_once(engine, sentence, keyword):
    heard = recognize(engine, in_room(track(0.5, say(sentence), 3)))
    keywords = of_type(heard, Keyword)
    assert [(event.keyword, event.final) for event in keywords] == [(keyword, False), (keyword, True)]
    assert isinstance(heard[keywords[-1].seq + 1], Final)


def test_a_topic_comes_and_fades(engine):
    speech = say("The ichthyosaurus is well known from the fossil record.")
    assert [event.topic for event in of_type(recognize(engine, speech, silence(60)), Topic)] == [
        "dinosaurs",
        None,
    ]


def test_an_arpa_model_decides_the_words(tmp_path):
    words = ["<s>", "</s>", "<unk>", "OPEN", "CLOSE", "THE", "DORE", "WINDOW"]
    unigrams = "".join(f"-0.9 {word}\n" for word in words)
    (tmp_path / "lm.arpa").write_text(f"\\data\\\nngram 1={len(words)}\n\n\\1-grams:\n{unigrams}\n\\end\\\n")
    assert (
        text_of(recognize(Engine(lm=tmp_path / "lm.arpa", second_pass="none"), say("Close the door.")))
        == "close the dore"
    )
