"""A stretch of an indexed recording as WAV, which every browser plays. It seeks, so any hour is as quick."""

import io
import os
import wave
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np

from streamasr.archive.index.database import reading
from streamasr.archive.index.indexing import audio_after
from streamasr.archive.index.recordings import stamp_of, unreadable
from streamasr.audio import wav
from streamasr.audio.byte_stream import ByteStream
from streamasr.audio.compressed import open_container
from streamasr.errors import StreamasrError
from streamasr.units import SAMPLE_RATE, Floats, Seconds

CLIP_SECONDS = 60
_RUN_UP_SECONDS = 1.0  # a decoder needs some frames to settle after a seek


def indexed_clip(index: Path, recording: int, start: Seconds) -> bytes:
    """The path comes from the index alone, and only a file that is as it was indexed is read."""
    with reading(index) as connection:
        row = connection.execute("SELECT path, stamp FROM recordings WHERE id = ?", (recording,)).fetchone()
    if not row:
        raise StreamasrError("That recording is no longer in the index. Search again.")
    path = Path(os.fsdecode(row[0]))
    try:
        if stamp_of(path) != row[1]:
            raise StreamasrError(f"{path} has changed. Run `streamasr index` on it again.")
        return _as_wav(read_clip(path, start))
    except OSError as error:
        raise unreadable(error) from error


def read_clip(path: Path, start: Seconds) -> Floats:
    """Up to `CLIP_SECONDS`, and less where the file ends or is damaged."""
    chunks: list[Floats] = []
    room = CLIP_SECONDS * SAMPLE_RATE
    with io.FileIO(path) as file, suppress(StreamasrError, av.FFmpegError):
        for chunk in _audio_from(file, start):
            chunks.append(chunk[:room])
            if not (room := room - len(chunks[-1])):
                break
    if not any(map(len, chunks)):
        raise StreamasrError(f"{path} has no audio that can be played at {start:.1f} s.")
    return np.concatenate(chunks)


def _audio_from(file: io.FileIO, start: Seconds) -> Iterator[Floats]:
    stream = ByteStream(file)
    if not (wav.is_wav(stream) and (header := wav.read_header(stream))):
        file.seek(0)
        return _compressed_from(file, start)
    passed = round(start * header.rate) * header.sample_bytes * header.channels
    file.seek(passed, os.SEEK_CUR)
    left = header.data_bytes and max(0, header.data_bytes - passed)
    return wav.read_samples(stream, replace(header, data_bytes=left), piped=False)


def _compressed_from(file: io.FileIO, start: Seconds) -> Iterator[Floats]:
    with open_container(file) as container:
        track = container.streams.audio[0]
        frames = _decodable(container.demux(track))
        if (first := next(frames, None)) is None:
            return
        origin = first.time or 0.0  # the index counts from the first sample, whatever the container calls it
        if start > _RUN_UP_SECONDS and track.time_base:
            container.seek(round((origin + start - _RUN_UP_SECONDS) / track.time_base), stream=track)
            frames = _decodable(container.demux(track))
            if (first := next(frames, None)) is None:
                return
        yield from audio_after(max(0.0, origin + start - (first.time or 0.0)), _mono(chain([first], frames)))


def _decodable(packets: Iterable[av.Packet]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        with suppress(av.FFmpegError):
            yield from (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))


def _mono(frames: Iterable[av.AudioFrame]) -> Iterator[Floats]:
    for _, alike in groupby(frames, lambda frame: (frame.sample_rate, frame.layout.name, frame.format.name)):
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        for frame in chain(alike, [None]):
            yield from (piece.to_ndarray()[0] for piece in resampler.resample(frame))


def _as_wav(samples: Floats) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes((32767 * samples.clip(-1, 1)).astype(np.int16).tobytes())
    return content.getvalue()
