"""Every format but uncompressed WAV, through FFmpeg."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from streamasr.audio.byte_stream import ByteStream
from streamasr.audio.convert import Converter, to_float
from streamasr.errors import StreamasrError
from streamasr.units import SAMPLE_RATE, Floats, Seconds

_EXACT_DURATIONS = {"flac", "ogg"}  # others may be guessed from the bit rate
_MISSING_SECONDS = 0.25


class _Seekable:
    """A damaged file makes FFmpeg try impossible seeks. It expects -1, and PyAV would raise or print."""

    def __init__(self, file: io.RawIOBase) -> None:
        self._file, self.read, self.tell = file, file.read, file.tell
        self.name = getattr(file, "name", "")  # its suffix helps where the content leaves doubt

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:
            return -1


def open_container(file: io.RawIOBase | ByteStream) -> InputContainer:
    """FFmpeg may open nothing else, so a playlist reaches neither network nor disk."""
    source = _Seekable(file) if isinstance(file, io.RawIOBase) and file.seekable() else file
    return av.open(source, "r", container_options={"protocol_whitelist": "none"})


def read_compressed(file: io.RawIOBase | ByteStream) -> Iterator[Floats]:
    """Mono 16 kHz chunks of the first audio track. Damage is raised after all that could be decoded."""
    try:
        container = open_container(file)
    except av.FFmpegError as error:
        raise StreamasrError(
            f"Not a known kind of audio file ({error.strerror}). Playlists are not followed, "
            "and raw samples go through standard input (-)."
        ) from error
    with container:
        if not container.streams.audio:
            raise StreamasrError("There is no audio track in it.")
        converter = Converter()
        try:
            for rate, frames in _decode(container):
                # Joined files change their format midway.
                if (rate, frames.shape[1]) != (converter.rate, converter.channels):
                    yield converter.flush()
                    converter = Converter(rate, frames.shape[1])
                yield converter.convert(frames)
        except StreamasrError:
            yield converter.flush()
            raise
        yield converter.flush()


def declared_duration(path: Path) -> Seconds | None:
    """By the header, which may be wrong."""
    with suppress(OSError, av.FFmpegError), io.FileIO(path) as file, open_container(file) as container:
        return container.duration and container.duration / av.time_base
    return None


def _decode(container: InputContainer) -> Iterator[tuple[int, Floats]]:
    """The rate and the samples, (frames, channels), of each block."""
    track = container.streams.audio[0]
    seconds, damaged_at = 0.0, list[float]()
    rate, block = SAMPLE_RATE, np.empty((0, 1), np.float32)
    try:
        for packet in container.demux(track):
            try:
                decoded = [(frame.sample_rate, _samples(frame)) for frame in packet.decode()]
                damaged = packet.is_corrupt
            except av.FFmpegError, ValueError:  # PyAV has no array for 64-bit integers
                decoded, damaged = [], True
                seconds += len(block) / rate
                yield rate, np.zeros_like(block)  # so that later words keep their times
            if damaged and not damaged_at:
                damaged_at.append(seconds)
            for rate, block in decoded:
                seconds += len(block) / rate
                yield rate, block
    except av.FFmpegError:
        damaged_at.append(seconds)
    if damaged_at and not seconds:
        raise StreamasrError(
            "Its audio cannot be decoded: it is damaged, its codec is unknown, "
            "or it is a piped MP4 that has to be given as a file."
        )
    if damaged_at:
        raise StreamasrError(f"The file is damaged or cut off at {damaged_at[0]:.1f} s.")
    declared = float((track.duration or 0) * (track.time_base or 0))
    if container.format.name in _EXACT_DURATIONS and declared - seconds > _MISSING_SECONDS:
        raise StreamasrError(f"The file is damaged or cut off: it holds {seconds:.1f} s of {declared:.1f} s.")


def _samples(frame: av.AudioFrame) -> Floats:
    samples = frame.to_ndarray()
    return to_float(samples.T if frame.format.is_planar else samples.reshape(-1, frame.layout.nb_channels))
