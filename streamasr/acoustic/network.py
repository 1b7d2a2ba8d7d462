"""The acoustic network: Whisper's encoder with our low-rank updates, and the heads on it."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from streamasr.atomic import replacing
from streamasr.errors import StreamasrError
from streamasr.units import Floats
from streamasr.whisper.encoder import Layers, Weights

TAPPED_LAYERS = 3  # the last, for senones
TRAIT_LAYERS = 2  # the first, which still know the voice and the room
BOTTLENECK = 128
PAST_FRAMES = 144  # how far back attention sees; trained with this value
TRAITS = ("voice", "sound")
STATISTICS = ("mel_mean", "log_prior", "space.rotation", "space.back", "space.means", "space.precisions")
_FORMAT = {"format": "streamasr acoustic model", "version": "1"}


def bottleneck[Tensor](ops: Layers[Tensor], layer_outputs: list[Tensor]) -> Tensor:
    taps = layer_outputs[-TAPPED_LAYERS:]
    joined = ops.join([ops.norm(tap, f"head.tap{index}") for index, tap in enumerate(taps)])
    return ops.linear(ops.gelu(ops.linear(joined, "head.hidden")), "head.bottleneck")


def senone_logits[Tensor](ops: Layers[Tensor], features: Tensor) -> Tensor:
    return ops.linear(features, "head.senones")


def trait[Tensor](ops: Layers[Tensor], name: str, layer_outputs: list[Tensor], spectrum: Tensor) -> Tensor:
    """`name` is one of `TRAITS`. `spectrum` has each frame's two log-mel frames without CMN, which takes
    away much of what tells voices and channels apart."""
    taps = [ops.norm(tap, f"{name}.tap{index}") for index, tap in enumerate(layer_outputs[:TRAIT_LAYERS])]
    return ops.linear(ops.gelu(ops.linear(ops.join([*taps, spectrum]), f"{name}.hidden")), f"{name}.out")


def with_updates[Tensor](encoder: dict[str, Tensor], trained: dict[str, Tensor]) -> dict[str, Tensor]:
    """`x.down @ x.up` is added to the encoder's `x.weight`; any other trained array replaces or joins."""
    weights = encoder | {
        name: array for name, array in trained.items() if not name.endswith((".down", ".up"))
    }
    for name in (name.removesuffix(".down") for name in trained if name.endswith(".down")):
        update = trained[f"{name}.down"] @ trained[f"{name}.up"]  # type: ignore[operator]
        weights[f"{name}.weight"] = encoder[f"{name}.weight"] + update
    return weights


def save_trained(trained: Weights, path: Path) -> None:
    halves = {name: np.ascontiguousarray(array, np.float16) for name, array in trained.items()}
    with replacing(path) as unfinished:
        unfinished.write_bytes(save(halves, _FORMAT))


def load_trained(path: Path) -> dict[str, Floats]:
    try:
        with safe_open(path, "numpy") as file:
            if file.metadata() != _FORMAT:
                raise StreamasrError(f"{path} is not an acoustic model that this version of streamasr reads.")
            trained = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise StreamasrError(f"Cannot read the acoustic model {path}: {error}") from error
    if not trained.keys() >= {*STATISTICS, *(f"{name}.out.bias" for name in TRAITS)} or not all(
        np.isfinite(array).all() for array in trained.values()
    ):
        raise StreamasrError(f"The acoustic model {path} is damaged: weights are missing or not finite.")
    return trained
