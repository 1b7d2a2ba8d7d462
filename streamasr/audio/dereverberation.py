"""Online weighted prediction error, WPE (Nakatani et al., 2010): takes from each microphone the part of its
sound that the past of all of them predicts."""

import numpy as np

from streamasr.audio.matrices import add_outer, divide, mean_power, multiply
from streamasr.units import Floats

_DELAY_FRAMES = 2  # the direct sound and early echoes stay
_PREDICTORS, _MOST_TAPS = 32, 10  # over all microphones, and for one
_UPDATE_FRAMES = 12
_MEMORY_FRAMES = 160  # short, as the filter is good for one place in the room only
_LOADING = 1e-4
_FIRST_PRIORS = 15  # a filter fitted to the first few frames would take away the speech itself
_POWER_FLOOR = 3e-3  # beside the past's, so that a sudden silence does not outweigh all else
_LEAST_POWER = 1e-16


class Dereverberator:
    """The filter is solved afresh from running sums. Recursive least squares would follow a talker sooner,
    but its rounding errors grow without bound."""

    def __init__(self, microphones: int, bins: int, prior: float) -> None:
        """The `prior` is as many frames without an echo, which draw the filter towards zero."""
        size = microphones * min(_PREDICTORS // microphones, _MOST_TAPS)
        self._history = np.zeros((size + _DELAY_FRAMES * microphones, 2, bins), np.float32)  # newest first
        self._filter, self._correlation = np.zeros((2, microphones, size, 2, bins), np.float32)
        self._covariance, self._factor = np.zeros((2, size, size, 2, bins), np.float32)
        self._covariance[range(size), range(size), 0] = _FIRST_PRIORS * prior
        self._prior, self._learnt = prior, 0

    def apply(self, spectra: Floats, learn: bool) -> Floats:
        """One frame: [microphones, 2, bins]."""
        self._history = np.concatenate([spectra, self._history[: -len(spectra)]])
        past = self._history[-len(self._covariance) :]
        dry = spectra - multiply(self._filter, past)
        if learn:
            power = mean_power(dry) + _POWER_FLOOR * mean_power(past) + _LEAST_POWER
            weighted = np.divide(past, power)
            add_outer(self._covariance, past, weighted, True)
            add_outer(self._correlation, spectra, weighted, False)
            self._learnt += 1
            if self._learnt % _UPDATE_FRAMES == 0:
                self._update()
        return dry

    def foresee(self) -> Floats:
        """The echoes in the frame after next."""
        return multiply(self._filter, self._history[: len(self._covariance)])

    def interrupt(self) -> None:
        """The next frame does not follow the last. The room, and so the filter, is the same."""
        self._history[:] = 0

    def _update(self) -> None:
        loading = _LOADING * np.trace(self._covariance[:, :, 0]) / len(self._covariance) + self._prior
        self._filter[:] = self._correlation
        divide(self._filter, self._covariance, loading, self._factor)
        self._covariance *= 1 - _UPDATE_FRAMES / _MEMORY_FRAMES
        self._correlation *= 1 - _UPDATE_FRAMES / _MEMORY_FRAMES
