"""Kinds of sound, frame by frame, on a programme mixed from sources that training never heard."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfilt

from benchmarks.accuracy import TEST_MUSIC, other_sounds
from benchmarks.bench import Bench
from benchmarks.data import read_set
from benchmarks.recognitions import recognize
from benchmarks.tables import Table
from streamasr.acoustic.sounds import SOUNDS
from streamasr.audio.files import read_audio
from streamasr.events import Event, Sound
from streamasr.units import FRAME_SAMPLES, FRAME_SECONDS, SAMPLE_RATE, Floats, Ints

_SPEECH_KINDS = 4  # the first in `SOUNDS`
_ROUNDS, _SHORTEST_SECONDS, _LONGEST_SECONDS = 10, 8, 20
_TELEPHONE = butter(6, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")


def programme(data: Path, more_music: Sequence[Path], seed: int) -> tuple[Floats, Ints]:
    """Its samples, and each frame's kind. Backgrounds are 5 to 15 dB below the speech."""
    random, sounds = np.random.default_rng(seed), other_sounds(data)
    music = [sounds.pop(TEST_MUSIC), *map(read_audio, more_music)]
    noises = [np.trim_zeros(sound) for sound in sounds.values() if sound.any()]  # ESC pads its clips
    readings = [one.samples() for one in read_set(data / "speech" / "near-read")]

    def piece(sources: Sequence[Floats], length: int) -> Floats:
        source = sources[int(random.integers(len(sources)))]
        part = np.resize(np.roll(source, -random.integers(max(1, len(source) - length))), length)
        return part / np.float32(part.std() + 1e-9)

    parts, kinds = [], []
    for kind in np.concatenate([random.permutation(len(SOUNDS)) for _ in range(_ROUNDS)]):
        length = round(random.uniform(_SHORTEST_SECONDS, _LONGEST_SECONDS) / FRAME_SECONDS) * FRAME_SAMPLES
        chosen = (readings[index] for index in random.choice(len(readings), 8))
        voice = np.resize(np.concatenate([one / one.std() for one in chosen]), length)
        below = 10 ** (-random.uniform(5, 15) / 20)
        sound = {
            "speech": voice,
            "speech_over_music": voice + below * piece(music, length),
            "speech_in_noise": voice + below * piece(noises, length),
            "telephone": sosfilt(_TELEPHONE, voice),
            "music": piece(music, length),
            "other": piece(noises, length) / 2,
            "silence": 0,
        }[SOUNDS[kind]]
        parts.append(0.05 * sound + random.normal(0, 1e-4, length))
        kinds += [kind] * (length // FRAME_SAMPLES)
    return np.concatenate(parts).astype(np.float32), np.array(kinds)


def frame_kinds(events: Iterable[Event], frames: int) -> Ints:
    kinds = np.zeros(frames, np.int32)
    for event in events:
        if isinstance(event, Sound):
            kinds[round(event.time / FRAME_SECONDS) :] = SOUNDS.index(event.sound)
    return kinds


def sounds(bench: Bench) -> Iterator[Table]:
    samples, truth = programme(bench.data, bench.music, seed=0)
    heard = frame_kinds(recognize(bench.first_pass, samples), len(truth))
    table = Table("sounds", "Kind", "Frames right")
    for kind, name in enumerate(SOUNDS):
        table.add(f"`{name}`", f"{np.mean(heard[truth == kind] == kind):.0%}")
    table.add("All seven", f"{np.mean(heard == truth):.0%}")
    table.add("Speech or not", f"{np.mean((heard < _SPEECH_KINDS) == (truth < _SPEECH_KINDS)):.1%}")
    yield table
