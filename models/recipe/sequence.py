"""Lattice-free maximum mutual information (Povey et al., 2016): the paths near the true one compete with all
that a bigram of senones allows."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional

from streamasr.acoustic.phones import SENONES
from streamasr.acoustic.scorer import PRIOR_SHARE

_ACOUSTIC_SCALE = 0.5  # beside a language model that is far weaker than the search's
_TOLERANCE_FRAMES = 2
_LEAK = 1e-4  # the chance of a move that was never seen


class SequenceLoss:
    def __init__(self, batches: Iterable[Tensor], log_prior: Tensor) -> None:
        """Counts its bigram in targets, which are [scenes, frames, 2]."""
        counts = log_prior.new_zeros(SENONES**2)
        for targets in batches:
            counts += torch.bincount((targets[:, :-1] * SENONES + targets[:, 1:]).flatten(), None, SENONES**2)
        moves = functional.normalize(counts.view(SENONES, SENONES), 1) + _LEAK * log_prior.exp()
        self._moves = moves.to(torch.bfloat16 if moves.is_cuda else moves.dtype)
        self._prior = PRIOR_SHARE * log_prior

    def loss(self, log_posteriors: Tensor, targets: Tensor) -> Tensor:
        """Has the criterion's gradient, but not its value."""
        with torch.no_grad():
            heard = ((log_posteriors - self._prior) * _ACOUSTIC_SCALE).softmax(-1).to(self._moves.dtype)
            shifts = range(-_TOLERANCE_FRAMES, _TOLERANCE_FRAMES + 1)
            frames = torch.arange(targets.shape[1], device=targets.device)
            near = torch.cat([targets[:, (frames + shift).clamp(0, len(frames) - 1)] for shift in shifts], 2)
            allowed = torch.zeros_like(heard).scatter_(2, near, heard.gather(2, near))
            rivals, true = self._occupancies(torch.cat([heard, allowed])).chunk(2)
        return ((rivals - true) * log_posteriors).sum(-1).mean()

    def _occupancies(self, heard: Tensor) -> Tensor:
        """By the forward-backward algorithm."""
        frames = heard.unbind(1)
        forward, backward = [frames[0]], [torch.ones_like(frames[0])]
        for onward, earlier in zip(frames[1:], frames[:0:-1], strict=True):
            forward.append(_shares(forward[-1]) @ self._moves * onward)
            backward.append(_shares(backward[-1] * earlier) @ self._moves.T)
        return _shares(torch.stack(forward, 1).float() * torch.stack(backward[::-1], 1))


def _shares(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True)
