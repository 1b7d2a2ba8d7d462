"""Scenes through the network, as a live stream would go through it."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from models.recipe.draw import Draw
from models.recipe.features import encoder_input
from models.recipe.precision import mixed_precision
from models.recipe.scenes import Scenes
from models.recipe.torch_operations import TorchLayers, TorchOperations, streaming_layout
from streamasr.acoustic.network import bottleneck, senone_logits
from streamasr.whisper.encoder import POSITIONS, STEM_MARGIN, Weights, encode, layer_count, mel_frames_for

FRAMES = 480  # scored in each scene
# (block, look-ahead) in frames. One model learns them all, so that a stream can change its step.
STEPS = [(16, 8), (16, 8), (16, 6), (16, 10), (12, 8), (12, 12), (20, 6), (32, 8)]
_layout = cache(streaming_layout)


def on_device(weights: Weights | dict[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    return {name: torch.as_tensor(array).to(device, copy=True) for name, array in weights.items()}


def layer_outputs(
    weights: dict[str, Tensor],
    scenes: Scenes,
    step: tuple[int, int] = STEPS[0],
    layers: int | None = None,
    dropout: float = 0,
) -> list[Tensor]:
    """[scenes, frames, width] for each layer, or for the first `layers`."""
    mel = encoder_input(scenes, weights["mel_mean"], disguise=dropout > 0)
    draw = Draw(len(mel), mel.device)
    # A stream that finds no pause runs out of positions and wraps round.
    first = draw.below(POSITIONS)[:, None] * draw.chance(0.7)
    return streamed(weights, mel, FRAMES, first, step, layers, dropout)


def streamed(
    weights: dict[str, Tensor],
    mel: Tensor,
    frames: int,
    first_position: Tensor | int,
    step: tuple[int, int],
    layers: int | None = None,
    dropout: float = 0,
) -> list[Tensor]:
    block, ahead = step
    positions = (first_position + torch.arange(frames + ahead, device=mel.device)[None]) % POSITIONS
    layout = _layout(frames, block, ahead, mel.device)
    ops = TorchOperations(weights, layout, positions, dropout)
    with mixed_precision(mel.device):
        outputs = encode(ops, mel[:, : mel_frames_for(frames + ahead)], layers or layer_count(weights))
    return [output.index_select(1, layout.scored) for output in outputs]


def by_frame(hops: Tensor) -> Tensor:
    """[scenes, hops, ...] as [scenes, frames, 2, ...]."""
    return hops[:, STEM_MARGIN : STEM_MARGIN + 2 * FRAMES].unflatten(1, (FRAMES, 2))


def log_posteriors(weights: dict[str, Tensor], outputs: Sequence[Tensor]) -> Tensor:
    with mixed_precision(outputs[0].device):
        logits = senone_logits(TorchLayers(weights), bottleneck(TorchLayers(weights), list(outputs)))
    return functional.log_softmax(logits, -1, dtype=torch.float32)


def cross_entropy(log_posteriors: Tensor, targets: Tensor) -> Tensor:
    """Over both targets of each frame."""
    return -log_posteriors.gather(-1, targets).mean()
