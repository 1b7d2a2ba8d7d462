"""Close-talk recordings as several microphones would hear them, in simulated and in measured rooms."""

from collections.abc import Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyroomacoustics
import soundfile
from pyroomacoustics.experimental import measure_rt60
from scipy.signal import oaconvolve

from benchmarks.data import Clip, Recording, TimedWord
from streamasr.units import SAMPLE_RATE, Decibels, Floats, Seconds

_TURN_UTTERANCES = 2
_HISS_DB, _SPEECH_DB = -40.0, -30.0  # beside the speech; beside full scale
_MOST_REFLECTIONS = 70


class Room(NamedTuple):
    """Impulse responses, each [samples, microphones]."""

    talkers: Sequence[np.ndarray]
    noises: Sequence[np.ndarray]

    def reverberation(self) -> Seconds:
        """From the first 20 dB of decay."""
        return float(np.mean([measure_rt60(one[:, 0], SAMPLE_RATE, decay_db=20) for one in self.talkers]))


def simulated_room(
    metres: tuple[float, float, float] = (7.0, 6.5, 3.4),
    reverberation: Seconds = 0.7,
    microphones: int = 4,
    seed: int = 0,
) -> Room:
    """A circle of microphones, 10 cm across, on a table. Five talkers stand around it, 2 to 2.6 m away,
    and noise comes from three corners."""
    # Sabine's formula is a fifth out in such a room, so its result is measured and corrected.
    trial = _shoebox(metres, reverberation, 1, seed)
    return _shoebox(metres, reverberation**2 / trial.reverberation(), microphones, seed)


def _shoebox(metres: tuple[float, float, float], reverberation: Seconds, microphones: int, seed: int) -> Room:
    random = np.random.default_rng(seed)
    pyroomacoustics.random.seed(seed)
    absorption, order = pyroomacoustics.inverse_sabine(reverberation, metres)
    room = pyroomacoustics.ShoeBox(
        metres,
        fs=SAMPLE_RATE,
        materials=pyroomacoustics.Material(absorption),
        max_order=min(order, _MOST_REFLECTIONS),
        use_rand_ism=True,  # a perfect box has sweeping echoes
    )
    centre = np.multiply(metres, (0.47, 0.49, 0.3))
    room.add_microphone_array((centre + 0.05 * _circle(microphones, 0)).T)
    for direction in _circle(5, random.uniform(0, 1)):
        room.add_source(centre + random.uniform(2, 2.6) * direction + (0, 0, 0.5))
    for corner in (0.07, 0.08, 0.8), (0.92, 0.9, 0.85), (0.9, 0.1, 0.15):
        room.add_source(np.multiply(metres, corner))
    room.compute_rir()
    length = round(1.3 * reverberation * SAMPLE_RATE)
    responses = [np.stack([one[:length] for one in source], axis=1) for source in zip(*room.rir, strict=True)]
    return Room(responses[:5], responses[5:])


def measured_room(paths: Sequence[Path]) -> Room:
    """Noise comes from the last of the places, and talkers from the others."""
    *talkers, noise = (soundfile.read(path)[0] for path in paths)
    return Room(talkers, [noise])


def conversation(clips: Sequence[Clip], room: Room, noise: Floats, noise_level: Decibels) -> Clip:
    """One stream, [samples, microphones]. Talkers take turns, each from their own place."""
    speakers = [list(said) for _, said in groupby(clips, lambda one: one.said.speaker or one.said.audio)]
    turns = (
        [(place, said[at : at + _TURN_UTTERANCES]) for at in range(0, len(said), _TURN_UTTERANCES)]
        for place, said in enumerate(speakers)
    )
    script = [(turn[0], one) for lap in zip_longest(*turns) for turn in lap if turn for one in turn[1]]
    parts: list[Floats] = []
    words: list[TimedWord] = []
    for place, (said, samples) in script:
        response = room.talkers[place % len(room.talkers)]
        delay = float(sum(map(len, parts)) + abs(response[:, 0]).argmax()) / SAMPLE_RATE
        words += [(start + delay, end + delay, who, word) for start, end, who, word in said.words]
        parts.append(_at(0, _heard(samples, response)))
    speech = np.concatenate(parts)
    din = sum(
        _heard(np.resize(np.roll(noise, index * len(noise) // 3), len(speech)), response)[: len(speech)]
        for index, response in enumerate(room.noises)
    )
    hiss = np.random.default_rng(0).standard_normal(speech.shape, np.float32)
    sound = speech + _at(noise_level, np.asarray(din)) + _at(_HISS_DB, hiss)
    return Clip(Recording("", " ".join(one.said.text for _, one in script), words), _at(_SPEECH_DB, sound))


def _circle(count: int, first_angle: float) -> np.ndarray:
    angles = first_angle + 2 * np.pi * np.arange(count) / count
    return np.stack([np.cos(angles), np.sin(angles), np.zeros(count)], axis=1)


def _heard(samples: Floats, response: np.ndarray) -> Floats:
    return oaconvolve(samples[:, None], response.astype(np.float32), axes=0)


def _at(level: Decibels, sound: Floats) -> Floats:
    return sound * np.float32(10 ** (level / 20) / sound.std(dtype=np.float64))
