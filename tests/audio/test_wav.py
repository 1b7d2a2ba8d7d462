import io
import os
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.audio.files import read_audio, stream_file, stream_pipe
from streamasr.errors import StreamasrError
from tests.audio.signals import FLOAT, MU_LAW, PCM, Trickle, assert_is_tone, chunk, encoded, tone, wav

SAMPLES = encoded(tone(0.1))
TAGS = chunk(b"LIST", b"INFOodd")


def piped(data, sizes=(1 << 16,), **raw_format):
    return np.concatenate(list(stream_pipe(Trickle(data, sizes), **raw_format)))


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (path := tmp_path / "sound.wav").write_bytes(data)
        return path

    return save


@pytest.mark.parametrize("kind", [b"RIFF", b"RIFX", b"RF64", "extensible"])
@pytest.mark.parametrize(("tag", "width"), [(PCM, 1), (PCM, 2), (PCM, 3), (PCM, 4), (FLOAT, 4), (FLOAT, 8)])
def test_every_layout_is_read(saved, kind, tag, width):
    data = encoded(np.repeat(tone(0.1, 22_050), 3), width, tag, ">" if kind == b"RIFX" else "<")
    variant = {"extensible": True} if kind == "extensible" else {"kind": kind}
    assert_is_tone(read_audio(saved(wav(data, 22_050, 3, width, tag=tag, **variant))), 0.1)


@pytest.mark.parametrize(("bits", "width", "scale"), [(12, 2, 1), (20, 3, 1), (24, 4, 1 / 256)])
def test_samples_narrower_than_their_container_keep_their_level(bits, width, scale):
    assert_is_tone(piped(wav(encoded(tone(0.1) * scale, width), width=width, bits=bits)), 0.1)


def test_other_chunks_are_not_taken_for_samples(saved):
    data = wav(SAMPLES, before=TAGS, after=TAGS)
    assert_is_tone(read_audio(saved(data)), 0.1)
    assert_is_tone(piped(data), 0.1)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_the_placeholder_lengths_of_recorders_are_ignored(saved, size):
    assert_is_tone(read_audio(saved(wav(SAMPLES, size=size))), 0.1)


@pytest.mark.parametrize("size", [320, 1_000_000])
def test_a_pipe_is_not_held_to_its_declared_length(size):
    assert_is_tone(piped(wav(SAMPLES, size=size)), 0.1)


def test_a_killed_recorders_file_is_read_past_its_declared_length(saved):
    assert_is_tone(read_audio(saved(wav(SAMPLES, size=320))), 0.1)


@pytest.mark.parametrize("trailer", [b"ID3\3\0", b"TAG\xe9", b"_PMX", b"cue ", b"\0LIST", b"\0\0ID3"])
def test_tags_after_the_samples_are_not_heard(saved, trailer):
    assert_is_tone(read_audio(saved(wav(SAMPLES) + trailer + bytes(4_000))), 0.1)


def test_a_little_litter_after_the_samples_is_not_heard(saved):
    assert_is_tone(read_audio(saved(wav(SAMPLES) + b"\xff" * 512)), 0.1)


def test_a_header_is_read_up_to_its_limits_and_no_further():
    assert_is_tone(piped(wav(SAMPLES, before=chunk(b"JUNK", bytes(15 * 2**20)) + TAGS * 997)), 0.1)
    for before, cause in [(chunk(b"JUNK", bytes(16 * 2**20)), "16 MiB"), (bytes(2**23), "1,000 chunks")]:
        with pytest.raises(StreamasrError, match=cause):
            piped(wav(SAMPLES, before=before))


@given(st.lists(st.integers(1, 700), min_size=1), st.sampled_from([0, 2, 3]))
def test_a_pipe_gives_the_same_samples_however_it_arrives(sizes, width):
    data = encoded(np.repeat(tone(0.05, 8_000), 2), width or 2)
    data = wav(data, 8_000, 2, width, before=TAGS) if width else data
    raw_format = {"rate": 8_000, "channels": 2}
    np.testing.assert_array_equal(piped(data, sizes, **raw_format), piped(data, **raw_format))


@pytest.mark.parametrize("header", [b"", wav(b"")], ids=["raw", "wav"])
def test_a_pipe_gives_samples_without_reading_ahead(header):
    pipe = Trickle(header + SAMPLES, [320])
    assert len(next(filter(len, stream_pipe(pipe)))) <= 160
    assert pipe.data.tell() <= len(header) + 320


def test_a_non_blocking_pipe_is_waited_for():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    threading.Timer(0.05, lambda: (os.write(writing, SAMPLES), os.close(writing))).start()
    with io.FileIO(reading) as pipe:
        assert_is_tone(np.concatenate(list(stream_pipe(pipe))), 0.1)


def test_a_cut_off_file_gives_what_it_has_and_then_says_so(saved):
    heard = []
    with pytest.raises(StreamasrError, match=r"sound\.wav: The file is cut off: 1600 of its 3200 bytes"):
        heard.extend(stream_file(saved(wav(SAMPLES)[:-1_600])))
    assert_is_tone(np.concatenate(heard), 0.05)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (wav(SAMPLES)[:13], "header is cut off"),
        (wav(SAMPLES)[:36], "header is cut off"),
        (chunk(b"RIFF", b"WAVE" + chunk(b"data", SAMPLES)), "does not give the format"),
        (wav(SAMPLES, bits=40), "40-bit samples in 2 bytes"),
        (wav(SAMPLES, rate=0), "sample rate"),
        (wav(SAMPLES, channels=100), "channels"),
        (wav(SAMPLES, width=1, tag=MU_LAW, kind=b"RIFX"), "big-endian"),
        (wav(SAMPLES, tag=0x1234), "codec is unknown|Not a known kind"),
        (wav(encoded(np.array([0, np.nan]), 4, FLOAT), width=4, tag=FLOAT), "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(saved, data, cause):
    with pytest.raises(StreamasrError, match=cause):
        read_audio(saved(data))


@given(st.dictionaries(st.integers(0, 60), st.integers(0, 255), max_size=4), st.integers(0, 400))
def test_a_corrupted_header_gives_samples_or_one_line(changes, length):
    data = bytearray(wav(SAMPLES, before=TAGS))
    for position, value in changes.items():
        data[position] = value
    try:
        assert np.isfinite(piped(bytes(data[:length]))).all()
    except StreamasrError as error:
        assert str(error).startswith("standard input: ") and "\n" not in str(error)
