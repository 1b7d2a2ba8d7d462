"""A stream as overlapping frames, and corrections to their spectra as samples again."""

from collections.abc import Callable

import numpy as np

from streamasr.units import Floats

HOP, FRAME = 256, 768  # samples
BINS = FRAME // 2 + 1
_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)
_SYNTHESIS_WINDOW = _WINDOW * HOP / np.square(_WINDOW).sum()


def spectra_of(frame: Floats) -> np.ndarray:
    return np.fft.rfft(frame * _WINDOW)


class Framer:
    """Steps through the stream in fixed hops, so how it was split makes no difference."""

    def __init__(self, channels: int, delay: int) -> None:
        """A step gives the hop that ends `delay` samples before its frame does."""
        self._waiting = self._silence = np.zeros((channels, FRAME - HOP), np.float32)
        self._delay = self._lead_in = delay

    def run(self, step: Callable[[Floats], Floats], frames: Floats, last: bool) -> Floats:
        """(n, channels) → (m,), by a `step` from [channels, FRAME] to [HOP]. The `last` ends a stretch."""
        samples = np.concatenate([self._waiting, frames.T], axis=1)
        end = samples.shape[1] - (FRAME - HOP) + self._delay
        if last:
            samples = np.pad(samples, ((0, 0), (0, self._delay + HOP - 1)), "edge")  # zeros would be a step
        starts = range(0, samples.shape[1] - FRAME + 1, HOP)
        mono = np.empty(len(starts) * HOP, np.float32)
        for start in starts:
            mono[start : start + HOP] = step(np.ascontiguousarray(samples[:, start : start + FRAME]))
        self._waiting = self._silence if last else samples[:, len(mono) :].copy()
        lead_in, self._lead_in = self._lead_in, self._delay if last else max(0, self._lead_in - len(mono))
        return mono[lead_in:end]


class Correction:
    """Overlap and add. Without a correction the sound is untouched; the windows fade one in and out."""

    def __init__(self) -> None:
        self._samples = np.zeros(FRAME, np.float32)

    def add(self, spectrum: np.ndarray) -> None:
        """To the frame that starts with the next hop."""
        self._samples += np.fft.irfft(spectrum) * _SYNTHESIS_WINDOW

    def next_hop(self) -> Floats:
        hop = self._samples[:HOP].copy()
        self._samples[:-HOP], self._samples[-HOP:] = self._samples[HOP:], 0
        return hop
