"""Takes the late reverberation out of a mono stream at 16 kHz."""

import numpy as np

from streamasr.audio.activity import Activity
from streamasr.audio.dereverberation import Dereverberator
from streamasr.audio.framing import BINS, HOP, Correction, Framer, spectra_of
from streamasr.audio.matrices import from_complex, to_complex
from streamasr.units import Floats

_PRIOR_FRAMES = 50.0  # far more than an array's: this filter meets close talk too


class Dryer:
    """Echoes are predicted two frames ahead, so the newest hop need not wait for the two that overlap it."""

    def __init__(self) -> None:
        self._framer, self._echoes = Framer(1, delay=0), Correction()
        self._dereverberator, self._activity = Dereverberator(1, BINS, _PRIOR_FRAMES), Activity()

    def dry(self, samples: Floats, last: bool) -> Floats:
        """Holds back less than 16 ms, and nothing at the `last` call."""
        dry = self._framer.run(self._step, samples[:, None], last)
        if last:
            self._echoes, self._activity = Correction(), Activity()
            self._dereverberator.interrupt()
        return dry

    def _step(self, frame: Floats) -> Floats:
        self._activity.hear(frame[:, -HOP:])
        if not self._activity.is_asleep:
            self._dereverberator.apply(from_complex(spectra_of(frame)), learn=self._activity.is_active)
            self._echoes.add(to_complex(self._dereverberator.foresee()[0]))
        hop, echo = frame[0, -HOP:], self._echoes.next_hop()
        # An echo that is louder than the sound was not there: the sound has been cut off.
        heard, predicted = np.square(hop).sum(), np.square(echo).sum()
        return hop - (echo * np.sqrt(heard / predicted) if predicted > heard else echo)
