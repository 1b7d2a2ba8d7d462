"""Uncompressed WAV (RIFF, RIFX and RF64), read as it arrives.

FFmpeg would wait for seconds of a pipe while it probes, and reads 24-bit RIFX in the wrong byte order.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from streamasr.audio.byte_stream import READ_BYTES, ByteStream
from streamasr.audio.convert import Converter, to_float
from streamasr.errors import StreamasrError
from streamasr.units import Floats

MAX_HEADER_BYTES, MAX_HEADER_CHUNKS = 16 * 2**20, 1_000
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
# A writer that cannot seek back declares 0, or about 2 GiB (arecord, sox), or 4 GiB (ffmpeg).
_UNKNOWN_LENGTHS_FROM = 0x7FF00000
_TRAILER = re.compile(rb"\0*(?:[\w ]{4}|ID3|TAG)")  # a chunk's name or a tag, perhaps after padding
_LEAST_SURPLUS_BYTES = 1_024  # fewer at the end of a file are padding or litter


@dataclass(frozen=True)
class WavHeader:
    rate: int
    channels: int
    byte_order: str
    is_float: bool
    sample_bytes: int
    unused_top_bits: int
    data_bytes: int | None = None


def is_wav(stream: ByteStream) -> bool:
    return stream.peek(4) in (b"RIFF", b"RIFX", b"RF64") and stream.peek(4, 8) == b"WAVE"


def read_header(stream: ByteStream) -> WavHeader | None:
    """Reads up to the first sample. If the samples are compressed, reads nothing and returns None."""

    def peek(start: int, count: int) -> bytes:
        if start + count > MAX_HEADER_BYTES:
            raise StreamasrError(f"The WAV header is damaged, or longer than {MAX_HEADER_BYTES >> 20} MiB.")
        if len(data := stream.peek(count, start)) < count:
            raise StreamasrError("The WAV header is cut off or damaged: no samples follow it.")
        return data

    order = ">" if stream.peek(4) == b"RIFX" else "<"
    header, rf64_bytes, position = None, None, 12
    for _ in range(MAX_HEADER_CHUNKS):
        name, size = struct.unpack(f"{order}4sI", peek(position, 8))
        position += 8
        if name == b"data":
            break
        if name == b"ds64":
            rf64_bytes = int.from_bytes(peek(position + 8, 8), "little")
        if name == b"fmt " and not (header := _parse_format(peek(position, max(size, 16)), order)):
            if order == ">":
                raise StreamasrError("Compressed big-endian WAV (RIFX) is not supported: convert it to FLAC.")
            return None
        position += size + size % 2
    else:
        raise StreamasrError(f"The WAV header is damaged, or has more than {MAX_HEADER_CHUNKS:,} chunks.")
    if not header:
        raise StreamasrError("The WAV header is damaged: it does not give the format of the samples.")
    stream.read(position)
    return replace(header, data_bytes=rf64_bytes or (size if 0 < size < _UNKNOWN_LENGTHS_FROM else None))


def _parse_format(chunk: bytes, order: str) -> WavHeader | None:
    tag, channels, rate, _, frame_bytes, bits = struct.unpack_from(f"{order}HHIIHH", chunk)
    width = frame_bytes // max(channels, 1)
    # arecord's S24_LE leaves the top byte of four unused; everything else pads at the bottom.
    unused_top_bits = 8 if (tag, bits, width) == (_PCM, 24, 4) else 0
    if tag == _EXTENSIBLE and len(chunk) >= 28:
        (tag,) = struct.unpack_from(f"{order}I", chunk, 24)
    if tag not in (_PCM, _FLOAT):
        return None
    if width not in ((4, 8) if tag == _FLOAT else (1, 2, 3, 4, 8)) or not 0 < bits <= 8 * width:
        raise StreamasrError(f"The WAV header is damaged: it declares {bits}-bit samples in {width} bytes.")
    return WavHeader(rate, channels, order, tag == _FLOAT, width, unused_top_bits)


def read_samples(stream: ByteStream, header: WavHeader, *, piped: bool) -> Iterator[Floats]:
    """Mono 16 kHz chunks. Only a pipe may be shorter than it declares."""
    converter = Converter(header.rate, header.channels)
    frame_bytes = header.sample_bytes * header.channels
    data = b""
    try:
        for more in _sample_bytes(stream, header.data_bytes, piped):
            data += more
            whole = len(data) - len(data) % frame_bytes
            yield converter.convert(_decode(data[:whole], header))
            data = data[whole:]
    except StreamasrError:
        yield converter.flush()
        raise
    yield converter.flush()


def _sample_bytes(stream: ByteStream, declared: int | None, piped: bool) -> Iterator[bytes]:
    if declared is not None:
        left = declared
        while left and (data := stream.read(min(left, READ_BYTES))):
            left -= len(data)
            yield data
        if left and not piped:
            raise StreamasrError(
                f"The file is cut off: {left} of its {declared} bytes of samples are missing."
            )
        # A writer that is piped or killed may have declared only its first blocks.
        wanted = 5 if piped else _LEAST_SURPLUS_BYTES
        if len(following := stream.peek(wanted)) < wanted or _TRAILER.match(following):
            return
    yield from iter(stream.read, b"")


def _decode(data: bytes, header: WavHeader) -> Floats:
    """(frames, channels)"""
    order, width = header.byte_order, header.sample_bytes
    if width == 3:
        padded = np.zeros((len(data) // 3, 4), np.uint8)
        top = slice(1, 4) if order == "<" else slice(0, 3)
        padded[:, top] = np.frombuffer(data, np.uint8).reshape(-1, 3)
        samples: np.ndarray = padded.view(f"{order}i4")
    else:
        samples = np.frombuffer(
            data, f"{order}{'f' if header.is_float else 'u' if width == 1 else 'i'}{width}"
        )
    if header.unused_top_bits:
        samples = samples << header.unused_top_bits
    return to_float(samples).reshape(-1, header.channels)
