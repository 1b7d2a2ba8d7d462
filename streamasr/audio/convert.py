"""Samples of any rate and channel count → float32 mono at 16 kHz."""

import numpy as np
import soxr

from streamasr.errors import StreamasrError
from streamasr.units import SAMPLE_RATE, Floats

MIN_RATE, MAX_RATE = 1_000, 384_000
MAX_CHANNELS = 64
MAX_MAGNITUDE = 1e6  # full scale is 1; far beyond it, powers overflow float32

Chunk = bytes | bytearray | memoryview | np.ndarray


def check_format(rate: int, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise StreamasrError(f"The sample rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {rate}.")
    if not 1 <= channels <= MAX_CHANNELS:
        raise StreamasrError(f"The number of channels must be from 1 to {MAX_CHANNELS}, not {channels}.")


def to_float(samples: np.ndarray) -> Floats:
    """A copy of PCM samples of any width, with full scale at 1."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):  # the converter refuses what is not finite
            return samples.astype(np.float32)
    scaled = samples.astype(np.float32)
    scaled *= 2.0 ** (1 - 8 * samples.itemsize)
    return scaled - np.float32(1) if samples.dtype.kind == "u" else scaled


class Converter:
    """Turns a stream into float32 mono at 16 kHz. The output is the same however the input is split."""

    def __init__(self, rate: int = SAMPLE_RATE, channels: int = 1, *, dereverberate: bool = False) -> None:
        """Audio may pass through several converters, and only the last should `dereverberate` the result."""
        check_format(rate, channels)
        self.rate, self.channels = rate, channels
        self._split_frame = b""
        self._resampler = self._mixer = self._dryer = None
        if rate != SAMPLE_RATE:
            # MQ is the quickest of soxr's filters that keeps fricatives: LQ rolls off from 5.4 kHz.
            self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, channels, quality="MQ")
        if channels > 1:
            from streamasr.audio.mixer import Mixer  # numba is slow to load

            self._mixer = Mixer(channels)
        if dereverberate:
            from streamasr.audio.dryer import Dryer

            self._dryer = Dryer()

    def convert(self, chunk: Chunk) -> Floats:
        """Takes 16-bit little-endian bytes of any length, or an int16 or float array of shape (n,) or
        (n, channels). A chunk that is refused leaves the converter as it was."""
        frames = (
            self._unpack(chunk) if isinstance(chunk, bytes | bytearray | memoryview) else self._check(chunk)
        )
        return self._process(to_float(frames), last=False)

    def flush(self) -> Floats:
        """The samples still held back. More may follow, after a gap: what was learnt of the room is kept."""
        samples = self._process(np.empty((0, self.channels), np.float32), last=True)
        self._split_frame = b""
        if self._resampler:
            self._resampler.clear()
        return samples

    def _unpack(self, chunk: bytes | bytearray | memoryview) -> np.ndarray:
        data = self._split_frame + bytes(chunk)
        whole = len(data) - len(data) % (2 * self.channels)
        self._split_frame = data[whole:]
        return np.frombuffer(data, "<i2", whole // 2).reshape(-1, self.channels)

    def _check(self, chunk: np.ndarray) -> np.ndarray:
        if not isinstance(chunk, np.ndarray) or not (chunk.dtype.kind == "f" or chunk.dtype.str[1:] == "i2"):
            given = getattr(chunk, "dtype", type(chunk).__name__)
            raise StreamasrError(f"Audio must be bytes, or an int16 or float array, not {given}.")
        frames = chunk[:, None] if chunk.ndim == 1 else chunk
        if frames.shape[1:] != (self.channels,):
            raise StreamasrError(
                f"Audio must have the shape (n, {self.channels}), not {chunk.shape}: check `channels`."
            )
        if chunk.dtype.kind == "f" and not float(np.abs(chunk).max(initial=0)) <= MAX_MAGNITUDE:
            raise StreamasrError(
                "The audio holds NaN, infinity or huge values: samples should lie within ±1."
            )
        return frames

    def _process(self, frames: Floats, last: bool) -> Floats:
        if self._resampler:
            frames = self._resampler.resample_chunk(np.ascontiguousarray(frames), last)
        mono = self._mixer.mix(frames, last) if self._mixer else frames[:, 0]
        return self._dryer.dry(mono, last) if self._dryer else mono
