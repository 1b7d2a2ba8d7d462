"""Whisper's log-mel spectrum, a frame at a time."""

from functools import cache

import numpy as np

from streamasr.kernels import kernel
from streamasr.units import HOP_SAMPLES, SAMPLE_RATE, Floats, Ints

MEL_BANDS = 80
WINDOW_SAMPLES = 400
SMALLEST_POWER = 1e-10
_BINS = WINDOW_SAMPLES // 2 + 1
_WINDOW = np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)


def mel_filters(bands: int = MEL_BANDS) -> Floats:
    """[bands, bins] triangles of equal area on Slaney's scale: linear to 1 kHz (mel 15), then logarithmic."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * log_step))
    hertz = np.linspace(0, SAMPLE_RATE / 2, _BINS)
    triangles = [edges[band : band + 3] for band in range(bands)]
    return np.array([np.interp(hertz, at, [0, 2 / (at[2] - at[0]), 0]) for at in triangles], np.float32)


class LogMel:
    """Frame `i` is centred on sample `160 i`; what came before the first sample counts as silence."""

    def __init__(self, bands: int = MEL_BANDS) -> None:
        self._filters, self._spans = _filters_and_spans(bands)
        self._pending = np.zeros(WINDOW_SAMPLES // 2, np.float32)

    def push(self, samples: Floats) -> Floats:
        """The [frames, bands] of log10 power that these samples complete."""
        audio = np.concatenate((self._pending, samples))
        windows = _windows(audio, _WINDOW)
        self._pending = audio[len(windows) * HOP_SAMPLES :]
        return np.log10(_band_powers(np.fft.rfft(windows), self._filters, self._spans))


@cache
def _filters_and_spans(bands: int) -> tuple[Floats, Ints]:
    """A span is a filter's first bin, and the one past its last."""
    filters = mel_filters(bands)
    return filters, np.array([np.flatnonzero(row)[[0, -1]] + (0, 1) for row in filters], np.int32)


@kernel
def _windows(audio: Floats, window: Floats) -> Floats:
    count = max(0, (len(audio) - WINDOW_SAMPLES) // HOP_SAMPLES + 1)
    windows = np.empty((count, WINDOW_SAMPLES), np.float32)
    for frame in range(count):
        np.multiply(audio[frame * HOP_SAMPLES :][:WINDOW_SAMPLES], window, windows[frame])
    return windows


@kernel
def _band_powers(spectra: np.ndarray, filters: Floats, spans: Ints) -> Floats:
    """A matrix product would round differently for each number of frames."""
    powers = np.empty((len(spectra), len(filters)), np.float32)
    for frame, spectrum in enumerate(spectra):
        for band in range(len(filters)):
            total = np.float32(0)
            for k in range(spans[band, 0], spans[band, 1]):
                total += filters[band, k] * (spectrum[k].real ** 2 + spectrum[k].imag ** 2)
            powers[frame, band] = max(total, np.float32(SMALLEST_POWER))
    return powers
