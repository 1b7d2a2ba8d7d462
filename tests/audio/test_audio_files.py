import io
import os
import socket

import av
import numpy as np
import pytest
import soundfile

from streamasr.audio.files import check_file, read_audio, stream_file, stream_pipe
from streamasr.errors import StreamasrError
from tests.audio.signals import Trickle, assert_is_tone, encoded, tone, wav
from tests.synthesis import write_compressed


def assert_sounds_like_tone(samples, seconds):
    """Lossy codecs pad the sound and change its waveform."""
    assert len(samples) / 16_000 == pytest.approx(seconds, abs=0.15)
    middle = samples[4_000:-4_000]
    assert np.abs(np.fft.rfft(middle)).argmax() * 16_000 / len(middle) == pytest.approx(440, abs=3)
    assert middle.std() == pytest.approx(tone(1).std(), rel=0.1)


@pytest.mark.parametrize(
    ("container", "subtype", "rate"),
    [
        ("FLAC", "PCM_24", 44_100),
        ("NIST", "PCM_16", 11_025),
        ("AIFF", "PCM_16", 48_000),
        ("WAV", "ULAW", 8_000),
        ("WAV", "ALAW", 8_000),
    ],
)
def test_stereo_files_and_pipes_are_read_exactly(tmp_path, container, subtype, rate):
    path = tmp_path / "no-suffix"
    soundfile.write(path, np.outer(tone(1, rate), [1, 1]), rate, subtype, format=container)
    assert_is_tone(read_audio(path), 1, tolerance=0.03)
    assert_is_tone(np.concatenate(list(stream_pipe(Trickle(path.read_bytes())))), 1, tolerance=0.03)


@pytest.mark.parametrize(
    ("suffix", "codec"), [("mp3", "mp3"), ("m4a", "aac"), ("opus", "libopus"), ("webm", "libopus")]
)
def test_lossy_files_and_pipes_are_read(tmp_path, suffix, codec):
    write_compressed(path := tmp_path / f"sound.{suffix}", tone(1), codec)
    assert_sounds_like_tone(read_audio(path), 1)
    assert_sounds_like_tone(np.concatenate(list(stream_pipe(Trickle(path.read_bytes())))), 1)


def test_an_mp4_with_its_index_at_the_end_is_refused_in_a_pipe(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 30 * 16_000).astype(np.float32)
    write_compressed(path := tmp_path / "sound.m4a", noise, "aac")
    with pytest.raises(StreamasrError, match=r"standard input: .*as a file"):
        list(stream_pipe(Trickle(path.read_bytes())))


def test_vorbis_is_read(tmp_path):
    soundfile.write(path := tmp_path / "sound.ogg", tone(1, 44_100), 44_100)
    assert_sounds_like_tone(read_audio(path), 1)


def test_joined_files_may_change_rate_and_channels(tmp_path):
    write_compressed(first := tmp_path / "first.aac", tone(1), "aac")
    frame = av.AudioFrame.from_ndarray(np.stack([tone(1, 48_000)] * 2), format="fltp", layout="stereo")
    frame.sample_rate = 48_000
    with av.open(second := tmp_path / "second.aac", "w") as container:
        track = container.add_stream("aac", 48_000, layout="stereo")
        container.mux([*track.encode(frame), *track.encode(None)])
    (joined := tmp_path / "joined.aac").write_bytes(first.read_bytes() + second.read_bytes())
    samples = read_audio(joined)
    assert len(samples) / 16_000 == pytest.approx(2, abs=0.2)
    assert_sounds_like_tone(samples[-16_000:], 1)


def test_a_cut_off_flac_gives_what_it_has_and_then_says_so(tmp_path):
    soundfile.write(path := tmp_path / "sound.flac", tone(4), 16_000)
    os.truncate(path, path.stat().st_size // 2)
    heard = []
    with pytest.raises(StreamasrError, match="cut off"):
        heard.extend(stream_file(path))
    assert_is_tone(np.concatenate(heard)[:24_000], 1.5)


def recorded(container_format, codec):
    frame = av.AudioFrame.from_ndarray(tone(1)[None], format="flt", layout="mono")
    frame.sample_rate, content = 16_000, io.BytesIO()
    with av.open(content, "w", container_format) as container:
        container.metadata["title"] = "Dal\udced"  # a byte of Latin-1
        track = container.add_stream(codec, 16_000, layout="mono")
        container.mux([*track.encode(frame), *track.encode(None)])
    return content.getvalue()


def test_names_and_tags_need_not_be_utf_8(tmp_path):
    (path := tmp_path / "Dal\udced %d.flac").write_bytes(recorded("flac", "flac"))
    assert_is_tone(read_audio(path), 1)


def test_samples_that_pyav_cannot_give_are_refused(tmp_path):
    (path := tmp_path / "sound.w64").write_bytes(recorded("w64", "pcm_s64le"))
    with pytest.raises(StreamasrError, match="cannot be decoded"):
        read_audio(path)


def test_an_impossible_seek_is_not_blamed_on_the_disk(tmp_path, capfd):
    content = bytearray(recorded("caf", "alac"))
    content[content.index(b"data") + 4] = 0x7F  # the top byte of its length
    (path := tmp_path / "sound.caf").write_bytes(content)
    with pytest.raises(StreamasrError, match=r"Not a known kind|damaged"):
        read_audio(path)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("read", [read_audio, check_file])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("folder", "Is a directory"),
        (b"", "empty"),
        (b"Minutes of the meeting\n" * 50, "Not a known kind of audio"),
        (b"1\n00:00:01,000 --> 00:00:02,000\nhello\n\n", "no audio track"),
    ],
    ids=["missing", "folder", "empty", "text", "subtitles"],
)
def test_what_is_not_audio_is_refused_with_its_name_and_cause(tmp_path, read, content, cause):
    path = tmp_path / "input"
    if content == "folder":
        path.mkdir()
    elif content is not None:
        path.write_bytes(content)
    with pytest.raises(StreamasrError, match=f"input: .*{cause}"):
        read(path)


def test_checking_a_fifo_does_not_wait_for_a_writer(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    assert check_file(path) is None


def test_a_playlist_reaches_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(wav(encoded(tone(0.1))))
    (path := tmp_path / "list.ffconcat").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(StreamasrError, match="Playlists are not followed"):
        read_audio(path)


def test_neither_a_url_nor_a_playlist_reaches_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/sound.mp3"
        path = tmp_path / "list.m3u8"
        path.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n")
        for name in (url, path):
            with pytest.raises(StreamasrError):
                read_audio(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
