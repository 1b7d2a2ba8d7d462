"""Speaker- and channel-adaptive training: a transform for each talker in each room, then a new model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
import torch
from torch import Tensor

from models.recipe.features import is_spoken
from models.recipe.forward import by_frame, layer_outputs
from models.recipe.scenes import make_takes
from models.recipe.tape import Speech, Surroundings
from models.recipe.torch_operations import TorchLayers
from streamasr.acoustic.network import bottleneck
from streamasr.acoustic.phones import SENONES
from streamasr.adapt.space import Space
from streamasr.units import Floats

DIMENSIONS = 42
_TAKES = 4  # of ten seconds, in a sitting
_MEAN_PRIOR_FRAMES, _VARIANCE_PRIOR_FRAMES = 5, 100
_ROUNDS = 2


class Sitting(NamedTuple):
    """One talker in one room."""

    features: Tensor  # [frames, bottleneck]
    targets: Tensor  # [frames, 2]

    def speech(self) -> tuple[Floats, np.ndarray]:
        spoken = is_spoken(self.targets).all(1)
        return self.features[spoken].numpy(), self.targets[spoken, 0].numpy()


@torch.no_grad()
def sittings(
    weights: dict[str, Tensor], talkers: Sequence[Speech], around: Surroundings
) -> Iterator[Sitting]:
    """One of each talker. They are each other's babble."""
    places = [place for place in range(len(talkers)) for _ in range(_TAKES)]
    scenes = make_takes([talkers[place] for place in places], around, places)
    features = bottleneck(TorchLayers(weights), [output.float() for output in layer_outputs(weights, scenes)])
    for parts in zip(features.split(_TAKES), by_frame(scenes.senones).split(_TAKES), strict=True):
        yield Sitting(*(part.flatten(0, 1).cpu() for part in parts))


def fit_space(trained: dict[str, Floats], heard: Sequence[Sitting]) -> dict[str, Floats]:
    """An LDA over senones, with a diagonal Gaussian for each."""
    features, senones = map(np.concatenate, zip(*(sitting.speech() for sitting in heard), strict=True))
    counts = np.bincount(senones, minlength=SENONES)[:, None]

    def by_senone(rows: np.ndarray, prior: np.ndarray | float, prior_frames: int) -> np.ndarray:
        sums = np.zeros((SENONES, rows.shape[1]))
        np.add.at(sums, senones, rows)
        return (sums + prior_frames * prior) / (counts + prior_frames)

    # Under a shared covariance, a senone's mean is linear in its output weights. That serves the rare ones.
    outputs = np.pad(trained["head.senones.weight"].T, ((0, 0), (0, 1)), constant_values=1)
    means = by_senone(features, outputs @ np.linalg.lstsq(outputs[senones], features)[0], _MEAN_PRIOR_FRAMES)
    residuals = features - means[senones]
    within = np.cov(residuals.T)
    within += 1e-6 * within.trace() * np.eye(len(within))
    rotation = scipy.linalg.eigh(np.cov(means[senones].T), within)[1][:, ::-1][:, :DIMENSIONS]
    variances = by_senone((residuals @ rotation) ** 2, 1, _VARIANCE_PRIOR_FRAMES)
    arrays = {
        "rotation": rotation,
        "back": rotation.T @ within,
        "means": means @ rotation,
        "precisions": 1 / variances,
    }
    return {f"space.{name}": array.astype(np.float32) for name, array in arrays.items()}


def train_adaptively(trained: dict[str, Floats], heard: Sequence[Sitting]) -> dict[str, Floats]:
    """The space, fitted to features that each sitting's own transform has normalised. Retraining the senone
    layer on them too raised the error rate."""
    trained = trained | fit_space(trained, heard)
    for _ in range(_ROUNDS):
        space = Space(trained)
        trained = trained | fit_space(trained, [_normalised(space, sitting) for sitting in heard])
    return trained


def _normalised(space: Space, sitting: Sitting) -> Sitting:
    matrix, shift = map(torch.from_numpy, space.affine(space.estimate(space.statistics(*sitting.speech()))))
    return sitting._replace(features=sitting.features @ matrix + shift)
