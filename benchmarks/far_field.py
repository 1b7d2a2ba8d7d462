"""A far-field test set, from clean speech."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.signal import lfilter

from benchmarks.data import Clip
from benchmarks.processes import saved
from benchmarks.rooms import conversation, simulated_room
from streamasr.archive.scoring.references import MANIFEST
from streamasr.audio.files import read_audio
from streamasr.errors import StreamasrError
from streamasr.units import SAMPLE_RATE, Floats

_NOISE_DB = -15.0
_AUDIO = "far-field.flac"


def make_far_field(clips: Sequence[Clip], folder: Path, noise: Path | None) -> Path:
    """One recording, in which the speakers take turns around a microphone. Returns its manifest."""
    if (folder / MANIFEST).exists() or (folder / _AUDIO).exists():
        raise StreamasrError(f"{folder} has a set already. Measure its {MANIFEST}, or name a new folder.")
    if not (aligned := [clip for clip in clips if clip.said.words]):
        raise StreamasrError("None of the recordings could be aligned with its text.")
    din = read_audio(noise) if noise else _rumble()
    said, sound = conversation(aligned, simulated_room(microphones=1), din, _NOISE_DB)
    folder.mkdir(parents=True, exist_ok=True)
    saved(folder / _AUDIO, sound)
    (folder / MANIFEST).write_bytes(msgspec.json.encode(replace(said, audio=_AUDIO)) + b"\n")
    return folder / MANIFEST


def _rumble() -> Floats:
    """A minute of noise that falls by 6 dB an octave above 500 Hz, much as speech does."""
    white = np.random.default_rng(0).standard_normal(60 * SAMPLE_RATE)
    return lfilter([1], [1, -np.exp(-2 * np.pi * 500 / SAMPLE_RATE)], white).astype(np.float32)
