from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.audio.convert import Converter
from streamasr.errors import StreamasrError
from tests.audio.signals import assert_is_tone, converted, tone


@pytest.mark.parametrize("rate", [8_000, 11_025, 16_000, 44_100, 48_000, 192_000])
def test_any_rate_keeps_pitch_level_and_time(rate):
    assert_is_tone(converted([tone(1, rate)], rate), 1)


def test_fricatives_pass_and_higher_sounds_do_not_alias():
    assert converted([tone(1, 48_000, 7_000)], 48_000).std() > 0.3
    assert converted([tone(1, 48_000, 10_000)], 48_000)[400:-400].std() < 1e-3


@given(st.sampled_from([8_000, 16_000, 44_100]), st.integers(1, 4), st.lists(st.integers(0, 12_000)))
def test_bytes_split_anywhere_give_the_same_samples(rate, channels, cuts):
    frames = np.random.default_rng(0).integers(-9_000, 9_000, (3_000, channels), dtype="<i2")
    data, edges = frames.tobytes(), [0, *sorted(cuts), None]
    pieces = [data[start:end] for start, end in pairwise(edges)]
    np.testing.assert_array_equal(converted(pieces, rate, channels), converted([frames], rate, channels))


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 1, -1, 1), (0, 0, 0, 0, 0, 1)])
def test_dead_and_opposed_channels_give_what_mono_gives(gains):
    hiss = np.random.default_rng(0).normal(0, 1e-4, (16_000, len(gains)))
    assert_is_tone(converted([np.outer(tone(1), gains) + hiss], channels=len(gains)), 1)


def test_a_dead_channel_with_an_offset_does_not_count_as_live():
    mono = converted([np.stack([tone(1), np.full(16_000, 0.2)], axis=1)], channels=2)
    assert_is_tone(mono - mono.mean(), 1)


def test_talkers_on_separate_channels_are_both_heard():
    left, right = tone(1, hertz=400), tone(1, hertz=1_000)
    mono = converted([np.stack([left, right], axis=1)], channels=2)
    np.testing.assert_allclose(mono, (left + right) / 2, atol=1e-6)


def test_silence_on_every_channel_is_silence():
    np.testing.assert_array_equal(converted([np.zeros((500, 2))], channels=2), np.zeros(500))


@pytest.mark.parametrize(("rate", "channels"), [(16_000, 1), (44_100, 2)])
def test_after_a_flush_it_keeps_time_and_repeats_nothing(rate, channels):
    converter = Converter(rate, channels)
    for seconds in (0.3, 0, 0.51):
        samples = converter.convert(np.outer(tone(seconds, rate), np.ones(channels)))
        assert_is_tone(np.concatenate([samples, converter.flush()]), seconds)


def test_the_callers_array_is_never_shared():
    samples = tone(0.1)
    assert not np.shares_memory(Converter().convert(samples), samples)


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [
        (np.array([0, np.nan]), "NaN"),
        (np.array([-np.inf], np.float32), "infinity"),
        (np.array([1e300]), "huge"),
        (np.zeros(4, np.int32), "not int32"),
        ([0.0, 0.1], "not list"),
        (np.zeros((4, 2)), r"shape \(n, 1\)"),
    ],
)
def test_a_bad_chunk_is_refused_and_leaves_no_trace(chunk, cause):
    converter, samples = Converter(48_000), tone(1, 48_000)
    first = converter.convert(samples[:999])
    with pytest.raises(StreamasrError, match=cause):
        converter.convert(chunk)
    assert_is_tone(np.concatenate([first, converter.convert(samples[999:]), converter.flush()]), 1)


@pytest.mark.parametrize(
    ("rate", "channels", "cause"),
    [(999, 1, "rate"), (384_001, 1, "rate"), (16_000, 0, "channels"), (16_000, 65, "channels")],
)
def test_an_impossible_format_is_refused(rate, channels, cause):
    with pytest.raises(StreamasrError, match=cause):
        Converter(rate, channels)
