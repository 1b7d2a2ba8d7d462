"""Made-up music and noise, as a few recordings are too easily learnt by heart."""

import numpy as np
from scipy.signal import lfilter

from streamasr.units import SAMPLE_RATE, Floats

_SECONDS = 6


def tune(random: np.random.Generator) -> Floats:
    """Notes of one random instrument: struck or held, harmonic or bell-like."""
    time = np.arange(SAMPLE_RATE, dtype=np.float32) / SAMPLE_RATE
    partials = np.arange(1, 9, dtype=np.float32) ** random.choice([1, 1, random.uniform(1, 1.6)])
    strengths = random.random(8) * partials ** -random.uniform(0.3, 2.5)
    envelope = np.minimum(time / 10 ** random.uniform(-2.7, -1), 1) * np.exp(-time * random.uniform(0, 12))
    phase = 2 * np.pi * time + random.choice([0, 0.002]) * np.sin(35 * time)
    lowest, sound = 2 ** random.uniform(5.6, 9.5), np.zeros((_SECONDS + 1) * SAMPLE_RATE, np.float32)
    for start in random.integers(0, _SECONDS * SAMPLE_RATE, random.integers(8, 50)):
        hertz = partials * lowest * 2 ** (random.integers(24) / 12)
        note = (strengths * (hertz < SAMPLE_RATE / 2)) @ np.sin(np.outer(hertz, phase).astype(np.float32))
        sound[start : start + SAMPLE_RATE] += note * envelope * np.minimum(10 * (1 - time), 1)
    return sound


def clatter(random: np.random.Generator) -> Floats:
    """A few hard things knocked at random. They ring, but are no tune."""
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    sound = _rush(random) * 10 ** random.uniform(-2.5, -0.7)
    for _ in range(random.integers(2, 12)):
        hertz, damping = 2 ** random.uniform(8, 12.9, (10, 1)), 10 ** random.uniform(1, 2.3)
        ring = np.sin(2 * np.pi * hertz * time) * np.exp(-damping * random.uniform(0.5, 2, (10, 1)) * time)
        for start in random.integers(0, len(sound) - len(time), random.integers(1, 10)):
            knock = random.standard_normal(len(time)) * np.exp(-time * 10 ** random.uniform(1.3, 3))
            sound[start : start + len(time)] += (random.random(10) ** 2 @ ring + knock) * random.random() ** 2
    return sound


def machine(random: np.random.Generator) -> Floats:
    """A rush of air and a motor's whine, which swell with each turn."""
    time = np.arange(_SECONDS * SAMPLE_RATE) / SAMPLE_RATE
    turn = np.sin(2 * np.pi * time * 2 ** random.uniform(-1.5, 4))
    wander = np.cumsum(random.standard_normal(len(time))) * 10 ** random.uniform(-4.5, -3)
    phase = 2 * np.pi * 2 ** random.uniform(5, 9.3) * np.cumsum(1 + wander / 10) / SAMPLE_RATE
    whine = random.random(10) ** 3 @ np.sin(np.outer(np.arange(1, 11), phase))
    sound = (_rush(random) + whine * 10 ** random.uniform(-1.5, 0.2)) * np.exp(turn * random.uniform(0, 1.2))
    return sound.astype(np.float32)


def _rush(random: np.random.Generator) -> Floats:
    rush = lfilter([1], [1, -(random.uniform(0, 1) ** 0.3)], random.standard_normal(_SECONDS * SAMPLE_RATE))
    return (rush / rush.std()).astype(np.float32)
