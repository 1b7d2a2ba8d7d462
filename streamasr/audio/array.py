"""The spectra of an array's microphones → that of the talker."""

import numpy as np

from streamasr.audio.beamforming import Beamformer
from streamasr.audio.dereverberation import Dereverberator
from streamasr.audio.matrices import from_complex, mean_power, to_complex

_MOST_MICROPHONES = 8
_PRIOR_FRAMES = 1.0
_MOST_GAIN = 1.5  # of power, over the microphones' mean
_LEAST_POWER = 1e-16


class Array:
    def __init__(self, members: list[int], bins: int) -> None:
        self.members = members
        count = min(len(members), _MOST_MICROPHONES)
        self._used = [members[index * len(members) // count] for index in range(count)]
        self._dereverberator, self._beamformer = (
            Dereverberator(count, bins, _PRIOR_FRAMES),
            Beamformer(count, bins),
        )

    def listen(self, spectra: np.ndarray, learn: bool) -> np.ndarray:
        """[channels, bins] → [bins], in the phase of the first member."""
        heard = from_complex(spectra[self._used])
        beam = self._beamformer.apply(self._dereverberator.apply(heard, learn), learn)
        # Filters that were learnt for another talker could add sound. They may only take it away.
        allowed = _MOST_GAIN * mean_power(heard)
        beam *= np.sqrt(allowed / np.maximum(mean_power(beam), allowed + _LEAST_POWER))
        return to_complex(beam[0])

    def interrupt(self) -> None:
        self._dereverberator.interrupt()


def compile_array_kernels() -> None:
    array, spectra = Array([0, 1], bins=2), np.ones((2, 2), np.complex64)
    for _ in range(16):  # as far as an update of the filters
        array.listen(spectra, learn=True)
