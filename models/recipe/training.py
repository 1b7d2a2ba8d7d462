"""Trains the senone head and the encoder's low-rank updates by cross-entropy."""

import logging
import random
import time
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from models.recipe.features import log_mel, speech_means
from models.recipe.forward import (
    FRAMES,
    STEPS,
    by_frame,
    cross_entropy,
    layer_outputs,
    log_posteriors,
    on_device,
)
from models.recipe.optimiser import Optimiser
from models.recipe.replay import Replay
from models.recipe.scenes import Scenes, make_scenes
from models.recipe.tape import NOISE, PAUSE, Speech, Surroundings
from models.recipe.teacher import Teacher
from streamasr.acoustic.network import BOTTLENECK, TAPPED_LAYERS, TRAIT_LAYERS, with_updates
from streamasr.acoustic.phones import SENONES
from streamasr.atomic import replacing
from streamasr.units import Floats
from streamasr.whisper.encoder import Weights

log = logging.getLogger(__name__)

_RANK, _HIDDEN = 96, 512
_REPORTS, _CHECKS = 10, 2
_LEAST_HEAD_MINUTES = 10
_HEAD_STEPS, _HEAD_BATCH_SHARE = 3, 0.6  # for each new batch, and of its frames


@dataclass(frozen=True)
class Schedule:
    minutes: float
    batch: int = 48
    learning_rate: float = 1e-3
    dropout: float = 0.1
    imitation: float = 2.0  # the weight of the teacher's loss
    head_only: bool = False  # the encoder stays as it is
    keeps_traits: bool = False  # so do the layers that the trait head reads

    def learns(self, name: str) -> bool:
        if name.startswith("head.") or self.head_only:
            return name.startswith("head.")
        part = name.partition(".")[0]
        if part.isdigit():
            return int(part) >= TRAIT_LAYERS or not self.keeps_traits
        return part.startswith("conv") and not self.keeps_traits


def plan(
    minutes: float, batch: int | None, learning_rate: float, has_gpu: bool, has_head: bool, keeps_traits: bool
) -> list[Schedule]:
    """A CPU hears little of the speech twice, so it needs no defence against learning it by heart. And it
    starts a new head alone, which is three times as quick."""
    whole = Schedule(minutes, batch or Schedule.batch, learning_rate, keeps_traits=keeps_traits)
    if has_gpu:
        return [whole]
    whole = replace(whole, batch=batch or 6, dropout=0, imitation=0)
    if has_head:
        return [whole]
    alone = min(minutes, max(minutes / 4, _LEAST_HEAD_MINUTES))
    head = replace(whole, minutes=alone, learning_rate=2 * learning_rate, dropout=0.15, head_only=True)
    return [head, replace(whole, minutes=minutes - alone)] if alone < minutes else [head]


class Trainer:
    """Starts from Whisper alone, or goes on from the trained weights `start`."""

    def __init__(self, encoder: Weights, start: Weights | None, speech: Speech, around: Surroundings) -> None:
        self._speech, self._around, self._device = speech, around, speech.samples.device
        self._encoder = on_device(encoder, self._device)
        self._replay = Replay()
        self._teacher = Teacher(self._encoder)
        self._trained = on_device(start or self._initial(), self._device)

    def _initial(self) -> dict[str, Tensor]:
        trained = {}
        for name, array in self._encoder.items():
            if array.ndim == 1 or name == "conv1.weight":
                trained[name] = array
            elif name.endswith(".weight"):
                inputs, outputs = array.shape
                trained[name.replace("weight", "down")] = torch.randn(inputs, _RANK) * 0.5 / inputs**0.5
                trained[name.replace("weight", "up")] = torch.zeros(_RANK, outputs)
        width = self._encoder["positions"].shape[1]
        for tap in range(TAPPED_LAYERS):
            trained |= {f"head.tap{tap}.weight": torch.ones(width), f"head.tap{tap}.bias": torch.zeros(width)}
        inputs = TAPPED_LAYERS * width
        for name, outputs in (("hidden", _HIDDEN), ("bottleneck", BOTTLENECK), ("senones", SENONES)):
            trained[f"head.{name}.weight"] = torch.randn(inputs, outputs) / inputs**0.5
            trained[f"head.{name}.bias"] = torch.zeros(outputs)
            inputs = outputs
        scenes = make_scenes(self._speech, self._around, 96)
        trained["mel_mean"] = speech_means(log_mel(scenes.samples), scenes.senones).mean(0)
        counts = torch.bincount(self._speech.senones.long(), minlength=SENONES) + 20
        counts[NOISE] += counts[PAUSE] // 30  # the scenes add these
        trained["log_prior"] = trained["head.senones.bias"] = (counts / counts.sum()).log()
        return trained

    def run(self, schedule: Schedule, held_out: Speech, checkpoint: Path) -> dict[str, Floats]:
        """Trains for a span of wall-clock time, resuming from the checkpoint if there is one."""
        for name, array in self._trained.items():
            array.requires_grad_(schedule.learns(name))
        learnt = {name: array for name, array in self._trained.items() if array.requires_grad}
        optimiser = Optimiser(learnt | {"head.imitation": self._teacher.projection})
        step, progress = self._resume(optimiser, checkpoint) if checkpoint.exists() else (0, 0.0)
        checks = [make_scenes(held_out, self._around, schedule.batch) for _ in range(_CHECKS)]
        while progress < 1:
            next_report = min(1, progress + 1 / _REPORTS)
            began = time.monotonic() - progress * schedule.minutes * 60
            while progress < next_report:
                step += 1
                loss = self._head_loss(schedule, step) if schedule.head_only else self._whole_loss(schedule)
                # Warm up, hold, then fall to nothing.
                optimiser.step(loss, schedule.learning_rate * min(step / 50, 1, (1 - progress) / 0.7))
                progress = (time.monotonic() - began) / (schedule.minutes * 60)
            with torch.no_grad():
                unseen = sum(self._loss(*self._encode(scenes, *STEPS[0])) for scenes in checks) / len(checks)
            log.info("%3.0f%%, step %d: loss %.3f, held out %.3f", 100 * progress, step, loss.item(), unseen)
            state = {"trained": self._trained, "optimiser": optimiser.state(), "at": (step, progress)}
            with replacing(checkpoint) as unfinished:
                torch.save(state, unfinished)
        return {name: array.detach().cpu().numpy() for name, array in self._trained.items()}

    def _head_loss(self, schedule: Schedule, step: int) -> Tensor:
        if step % _HEAD_STEPS == 1 or self._replay.is_empty:
            scenes = make_scenes(self._speech, self._around, schedule.batch)
            targets, *taps = self._encode(scenes, *random.choice(STEPS))
            self._replay.add(*(part.flatten(0, 1) for part in (targets, *taps)))
        targets, *taps = self._replay.sample(round(_HEAD_BATCH_SHARE * schedule.batch * FRAMES))
        return self._loss(targets, *(functional.dropout(tap, schedule.dropout) for tap in taps))

    def _whole_loss(self, schedule: Schedule) -> Tensor:
        scenes = make_scenes(self._speech, self._around, schedule.batch)
        targets, *taps = self._encode(scenes, *random.choice(STEPS), schedule.dropout)
        imitation = self._teacher.loss(scenes.dry, taps[-1]) if schedule.imitation else 0
        return self._loss(targets, *taps) + schedule.imitation * imitation

    def _resume(self, optimiser: Optimiser, checkpoint: Path) -> tuple[int, float]:
        state = torch.load(checkpoint, self._device)
        for name, array in state["trained"].items():
            self._trained[name].detach().copy_(array.detach())
        optimiser.restore(state["optimiser"])
        return state["at"]

    def _loss(self, targets: Tensor, *taps: Tensor) -> Tensor:
        return cross_entropy(log_posteriors(self._trained, taps), targets)

    def _encode(self, scenes: Scenes, block: int, ahead: int, dropout: float = 0) -> list[Tensor]:
        """Each frame's two targets, then the outputs that the head reads. All are [scenes, frames, ...]."""
        weights = with_updates(self._encoder, self._trained)
        return [
            by_frame(scenes.senones),
            *layer_outputs(weights, scenes, (block, ahead), dropout=dropout)[-TAPPED_LAYERS:],
        ]
