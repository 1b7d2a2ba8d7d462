"""Training audio laid end to end on the training device, to be cut at random."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.recipe.made_up import clatter, machine, tune
from streamasr.acoustic.phones import FILLER_SENONES, STATES
from streamasr.units import HOP_SAMPLES, SAMPLE_RATE, Floats

PAUSE, NOISE = FILLER_SENONES
RESPONSE_SAMPLES = SAMPLE_RATE
_MADE_UP = 60  # noises, and as many tunes


class Speech(NamedTuple):
    samples: Tensor  # float16, with speech at about unit power
    senones: Tensor  # one for each 160 samples


class Surroundings(NamedTuple):
    noise: Tensor  # float16; it ends with the music
    music_start: int
    responses: Tensor  # [rooms, samples], each starting at its direct sound
    is_close: bool = False  # a close microphone hears none of them

    @property
    def music(self) -> Tensor:
        return self.noise[self.music_start :]


def speech_tape(clips: Iterable[tuple[Floats, np.ndarray]], device: torch.device) -> Speech:
    """Joins (samples, senones) clips with pauses between them."""
    random = np.random.default_rng(0)
    audio, targets = [], []
    for samples, senones in clips:
        for filler in FILLER_SENONES:
            senones = np.where(senones // STATES == filler // STATES, filler, senones)
        frames = samples[: len(senones) * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
        level = np.sqrt(np.mean(frames[~np.isin(senones, FILLER_SENONES)] ** 2)) + 1e-9
        pause = int(random.exponential(30 if random.random() < 0.9 else 250))
        scaled = np.pad(frames.ravel() * (10 ** random.normal(0, 0.15) / level), (0, pause * HOP_SAMPLES))
        audio.append(torch.from_numpy(scaled).to(device, torch.float16))
        targets.append(np.pad(senones, (0, pause), constant_values=PAUSE))
    return Speech(torch.cat(audio), torch.from_numpy(np.concatenate(targets)).to(device, torch.int16))


def surroundings(
    noises: Iterable[Floats], music: Iterable[Floats], responses: Iterable[Floats], device: torch.device
) -> Surroundings:
    random = np.random.default_rng(0)
    noises = [*noises, *(make(random) for make in (clatter, machine) for _ in range(_MADE_UP // 2))]
    tunes = [*music, *(tune(random) for _ in range(_MADE_UP))]
    noise = np.concatenate([sound / (sound.std() + 1e-9) for sound in (*noises, *tunes)])
    rooms = np.zeros((0, RESPONSE_SAMPLES), np.float32)
    for response in responses:
        tail = response[max(0, np.argmax(np.abs(response) > 0.5 * np.abs(response).max()) - 8) :]
        rooms = np.vstack([rooms, np.pad(tail, (0, RESPONSE_SAMPLES))[:RESPONSE_SAMPLES]])
    return Surroundings(
        torch.from_numpy(noise).to(device, torch.float16),
        len(noise) - sum(map(len, tunes)),
        torch.from_numpy(rooms).to(device),
    )


def cut(tape: Tensor, starts: Tensor, length: int) -> Tensor:
    """[starts, length] pieces; the tape is a loop."""
    return tape[(starts[:, None] + torch.arange(length, device=tape.device)) % len(tape)]
