"""Several channels at 16 kHz → one: their plain mix, with an array's beam in place of its microphones."""

import numpy as np

from streamasr.audio.activity import Activity
from streamasr.audio.array import Array
from streamasr.audio.array_finder import MAX_ARRAY_CHANNELS, ArrayFinder
from streamasr.audio.downmix import Downmix
from streamasr.audio.framing import BINS, FRAME, HOP, Correction, Framer, spectra_of
from streamasr.audio.level import CLIPPED_MAGNITUDE
from streamasr.units import Floats

_LOOK_HOPS = FRAME // HOP  # between looks for an array, so that their frames do not overlap


class Mixer:
    def __init__(self, channels: int) -> None:
        self._framer, self._correction = Framer(channels, delay=FRAME - HOP), Correction()
        self._downmix, self._activity = Downmix(channels), Activity()
        self._finder = ArrayFinder(channels) if channels <= MAX_ARRAY_CHANNELS else None
        self._array: Array | None = None  # kept while it is not heard, with what it has learnt
        self._members: list[int] = []
        self._hops = 0

    def mix(self, frames: Floats, last: bool) -> Floats:
        """(n, channels) → (m,). Holds back 32 to 48 ms, unless this is the `last` call."""
        mono = self._framer.run(self._step, frames, last)
        if last:
            self._correction, self._activity = Correction(), Activity()
            if self._array:
                self._array.interrupt()
        return mono

    def _step(self, frame: Floats) -> Floats:
        if (frame == frame[0]).all():  # copies, or digital silence
            mono = frame[0, :HOP]
        else:
            weights = self._downmix.weights(frame[:, -HOP:])
            mono = (weights[:, None] * frame[:, :HOP]).sum(axis=0)
            if self._finder:
                self._correct(frame, weights, self._finder)
        return mono + self._correction.next_hop()

    def _correct(self, frame: Floats, weights: Floats, finder: ArrayFinder) -> None:
        self._hops += 1
        self._activity.hear(frame[:, -HOP:])
        is_look_due = self._activity.is_active and self._hops % _LOOK_HOPS == 0
        if self._activity.is_asleep or not (self._members or is_look_due):
            return
        spectra = spectra_of(frame)
        if is_look_due:
            self._members = finder.members(spectra)
        if not (members := self._members):
            return
        if not self._array or self._array.members != members:
            self._array = Array(members, BINS)
        # No linear filter fits clipped sound, and the level monitor must see it.
        is_clipped = np.abs(frame[members]).max() >= CLIPPED_MAGNITUDE
        beam = self._array.listen(spectra, learn=self._activity.is_active and not is_clipped)
        if not is_clipped:
            weights = weights[members]
            replaced = (weights[:, None] * spectra[members]).sum(axis=0)
            self._correction.add(weights[0] * len(members) * beam - replaced)
