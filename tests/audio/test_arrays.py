from itertools import pairwise

import av
import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate, oaconvolve

from benchmarks.rooms import simulated_room
from streamasr import Engine
from streamasr.audio import matrices, mixer
from streamasr.audio.array import Array
from streamasr.audio.convert import Converter
from streamasr.audio.files import read_audio
from streamasr.audio.level import measure_level
from tests.audio.signals import converted, tone
from tests.synthesis import JOHN, say, track
from tests.transcripts import final_words, recognize, word_errors

TEXT = "The children went to the river in the morning. We would like to know what time the train will leave."
SECOND = 16_000


@pytest.fixture(scope="module")
def dry():
    return track(0.3, say(TEXT), 0.3, say(TEXT, JOHN), 0.5)


@pytest.fixture(scope="module")
def responses():
    return simulated_room((7, 6, 3.5), 0.6).talkers[0]


@pytest.fixture(scope="module")
def room(dry, responses):
    """Four microphones."""
    heard = oaconvolve(dry[:, None], responses, axes=0)[: len(dry)]
    return (0.3 * heard / np.abs(heard).max() + hiss(*heard.shape)).astype(np.float32)


@pytest.fixture(scope="module")
def clarity(dry, responses):
    """Of the first microphone's early sound over all else in a mono result, in dB."""
    early = early_sound(dry, responses)[2 * SECOND :]

    def measure(samples):
        match = np.corrcoef(early, samples[-len(early) :])[0, 1] ** 2
        return 10 * np.log10(match / (1 - match))

    return measure


def early_sound(dry, responses):
    arrival = np.argmax(np.abs(responses[:, 0]) > 0.5 * np.abs(responses[:, 0]).max())
    return oaconvolve(dry, responses[: arrival + 400, 0])[: len(dry)]


def hiss(*shape):
    return np.random.default_rng(0).normal(0, 1e-4, shape).astype(np.float32)


def mono(frames, rate=SECOND):
    return converted([frames], rate, frames.shape[1])


@pytest.mark.parametrize(("microphones", "gain"), [([0, 2], 1.5), ([0, 1, 2, 3], 3)])
def test_an_array_is_clearer_than_one_microphone_or_their_mix(room, clarity, microphones, gain):
    frames = room[:, microphones]
    assert clarity(mono(frames)) > max(clarity(frames[:, 0]), clarity(frames.mean(axis=1))) + gain


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(lambda x: x * [1, -1, 1, 1], id="opposed"),
        pytest.param(lambda x: x * [1, 1, 0, 1], id="dead"),
        pytest.param(lambda x: np.add(x, [0.1, 0, -0.05, 0]), id="offsets"),
        pytest.param(lambda x: x * [1, 0.8, 1.25, 1], id="unequal"),
        pytest.param(lambda x: x / 1000, id="quiet"),
        pytest.param(lambda x: np.tile(x, 3), id="twelve channels, with copies"),
    ],
)
def test_a_faulty_array_still_gains(room, clarity, fault):
    assert clarity(mono(fault(room))) > clarity(room[:, 0]) + 2


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_the_beam_keeps_time(room, rate):
    frames = soxr.resample(room[: 4 * SECOND], SECOND, rate)
    beam = mono(frames, rate)
    assert len(beam) == 4 * SECOND
    assert correlate(beam, room[: 4 * SECOND, 0]).argmax() == len(beam) - 1


@pytest.mark.parametrize(
    ("channels", "dereverberate", "most"), [(4, False, 768), (1, True, 256), (4, True, 768)]
)
def test_little_is_held_back(room, channels, dereverberate, most):
    converter, given_out = Converter(channels=channels, dereverberate=dereverberate), 0
    for end in range(100, 2 * SECOND, 100):
        given_out += len(converter.convert(room[end - 100 : end, :channels]))
        assert 0 <= end - given_out < most


@settings(max_examples=12)
@given(st.sampled_from([16_000, 22_050]), st.lists(st.integers(0, 50_000), min_size=1, max_size=30))
def test_any_split_gives_the_same_beam(room, rate, cuts):
    frames = room[:50_000]
    pieces = [frames[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    whole = mono(frames, rate)
    np.testing.assert_array_equal(converted(pieces, rate, 4), whole)
    assert not np.allclose(whole, mono(frames.mean(axis=1, keepdims=True), rate), atol=0.01)


def test_the_recognizer_hears_an_array_better_and_on_time(dry, room):
    engine = Engine(second_pass="none")
    one, four = recognize(engine, room[:, 0]), recognize(engine, room, channels=4)
    assert word_errors(f"{TEXT} {TEXT}", four) < word_errors(f"{TEXT} {TEXT}", one)
    last_word = final_words(recognize(engine, dry))[-1]
    assert final_words(four)[-1].start == pytest.approx(last_word.start, abs=0.07)


@pytest.mark.parametrize("channels", [2, 3, 64])
def test_copies_give_exactly_the_mono_samples(room, channels):
    one = room[: 3 * SECOND, :1]
    np.testing.assert_array_equal(mono(one.repeat(channels, axis=1), 22_050), mono(one, 22_050))


@pytest.mark.parametrize("gains", [(1, 1), (1, 0.7)])
def test_lossy_coding_does_not_make_an_array_of_copies(tmp_path, room, gains):
    frame = av.AudioFrame.from_ndarray(np.outer(np.float32(gains), room[:, 0]), "fltp", "stereo")
    frame.sample_rate, frame.pts = SECOND, 0
    with av.open(path := tmp_path / "copies.mp3", "w") as container:
        stream = container.add_stream("libmp3lame", SECOND, layout="stereo", bit_rate=32_000)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    with av.open(path) as container:
        decoded = np.concatenate([block.to_ndarray() for block in container.decode()], axis=1)
    np.testing.assert_array_equal(read_audio(path), decoded.mean(axis=0))


def call(dry, _, leak=0.0):
    turn = np.arange(len(dry)) // (2 * SECOND) % 2
    ends = np.stack([dry * turn, dry * (1 - turn)], axis=1)
    return ends + leak * np.roll(ends[:, ::-1], 40, axis=0)


def panned_music(dry, _):
    seconds = len(dry) / SECOND
    low, high = (sum(tone(seconds, hertz=pitch * n) / n for n in range(1, 6)) / 10 for pitch in (220, 587))
    return dry[:, None] + np.outer(low, [1, 0.2]) + np.outer(high, [0.3, 1])


def film(dry, room):
    """5.1: dialogue in the centre, the sound of a room around it, and a rumble."""
    around = np.roll(room, 3 * SECOND, axis=0) / 5
    return np.column_stack([around[:, :2], dry, tone(len(dry) / SECOND, hertz=40) / 10, around[:, 2:]])


@pytest.mark.parametrize(
    "recording",
    [
        call,
        pytest.param(lambda *sounds: call(*sounds, leak=0.2), id="lapel microphones"),
        pytest.param(lambda dry, _: np.stack([dry, dry[::-1]], axis=1), id="both talk at once"),
        pytest.param(lambda dry, _: np.stack([dry, dry], axis=1), id="copies with hiss of their own"),
        panned_music,
        film,
        pytest.param(lambda _, room: np.tile(room, 5), id="twenty channels"),
    ],
)
def test_what_is_no_array_keeps_the_plain_mix(dry, room, recording, monkeypatch):
    frames = recording(dry, room)
    frames = frames + hiss(*frames.shape)
    result = mono(frames)
    monkeypatch.setattr(mixer, "MAX_ARRAY_CHANNELS", 0)
    np.testing.assert_array_equal(result, mono(frames))


def test_a_quiet_channel_beside_an_array_stays_in_the_mix(room):
    beside = tone(len(room) / SECOND, hertz=250) / 100
    added = mono(np.column_stack([room, beside])) - 0.8 * mono(room)
    np.testing.assert_allclose(added[3 * SECOND :], beside[3 * SECOND :] / 5, atol=1e-3)


def test_clipping_stays_visible(room):
    assert measure_level(mono(np.clip(30 * room, -1, 1))[-4 * SECOND :]).clipping


def test_nothing_is_filtered_in_a_long_silence(room):
    quiet = hiss(8 * SECOND, 4)
    after = mono(np.concatenate([room[: 3 * SECOND], quiet]))
    np.testing.assert_allclose(after[-SECOND:], quiet[-SECOND:].mean(axis=1), atol=1e-9)


def test_an_array_recovers_from_anything(room, clarity):
    talk = room[: 3 * SECOND]
    steady = np.column_stack([np.roll(tone(3), shift) for shift in range(4)])
    ordeal = [talk, 0 * talk, steady, talk * 1e6, talk * 1e-30, np.sign(talk), 0 * talk + 0.5, talk / 1e5]
    beam = mono(np.concatenate([*ordeal, room, room, room]))
    assert np.isfinite(beam).all()
    assert not beam[3 * SECOND + 768 : 6 * SECOND - 768].any()
    assert clarity(beam) > clarity(room[:, 0]) + 3


def test_filters_stay_bounded_on_sound_that_never_changes():
    array, spectra = Array([0, 1, 2], bins=4), np.outer([1, 1j, -1], [0, 1e-12, 1, 1e3]).astype(np.complex64)
    beams = np.array([array.listen(spectra, learn=True) for _ in range(20_000)])
    assert (np.abs(beams) <= 1.3 * np.abs(spectra[0])).all()


def dried(*chunks):
    return converted(chunks, dereverberate=True)


def test_one_microphone_is_dereverberated(room, clarity):
    assert clarity(dried(np.tile(room[:, 0], 2))) > clarity(room[:, 0]) + 0.5


@pytest.mark.parametrize("channels", [1, 4])
def test_the_filters_outlast_a_gap_and_add_no_echo_from_before_it(room, dry, responses, channels):
    converter, talk = Converter(channels=channels, dereverberate=True), room[: 3 * SECOND, :channels]
    converter.convert(room[:-SECOND, :channels])
    for _ in range(3):  # as a mute does
        converter.flush()
    kept = np.concatenate([converter.convert(talk), converter.flush()])
    early = early_sound(dry, responses)[: len(talk)]
    fresh = converted([talk], channels=channels, dereverberate=True)
    assert np.corrcoef(early, kept)[0, 1] > np.corrcoef(early, fresh)[0, 1] + 0.01
    assert np.abs(kept[: SECOND // 4]).max() < 2e-3


def test_close_talk_is_changed_little_even_at_its_start(dry):
    for samples in dry, dry[: 2 * SECOND]:
        assert (dried(samples) - samples).std() < 0.25 * samples.std()


@settings(max_examples=12)
@given(st.integers(0, 30_000), st.lists(st.integers(0, 30_000), max_size=30))
def test_any_split_is_dereverberated_alike(room, length, cuts):
    samples = room[:length, 0]
    whole = dried(samples)
    assert len(whole) == length
    np.testing.assert_array_equal(dried(*np.split(samples, sorted(cuts))), whole)


def test_dereverberation_adds_no_sound_to_silence_and_recovers_from_anything(room, clarity):
    one = room[:, 0]
    talk = one[: 3 * SECOND]
    result = dried(talk, 0 * talk, tone(3), talk * 1e6, talk * 1e-30, np.sign(talk), 0 * talk + 0.5, one, one)
    assert np.isfinite(result).all()
    assert not result[3 * SECOND + 256 : 6 * SECOND - 256].any()
    assert clarity(result) > clarity(one) + 0.5


def test_division_agrees_with_lapack():
    random = np.random.default_rng(0)
    roots, rows = (random.normal(size=(9, count, 5, 2)) @ [1, 1j] for count in (5, 2))
    hermitian = roots @ roots.conj().mT
    parts, lower = (matrices.from_complex(np.moveaxis(one, 0, -1)) for one in (rows, np.tril(hermitian)))
    matrices.divide(parts, lower, np.full(9, 0.5, np.float32), np.empty_like(lower))
    expected = rows @ np.linalg.inv(hermitian + 0.5 * np.eye(5))
    np.testing.assert_allclose(np.moveaxis(matrices.to_complex(parts), -1, 0), expected, atol=1e-4)
