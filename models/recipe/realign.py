"""Training targets from a trained network's own alignment of the clean speech."""

from collections.abc import Iterator, Sequence
from itertools import batched, groupby

import numpy as np
import torch
from torch import Tensor

from models.recipe.features import log_mel
from models.recipe.forward import log_posteriors, streamed
from models.recipe.tape import PAUSE
from streamasr.acoustic.phones import FILLER_SENONES
from streamasr.frontend.cmn import whisper_scale
from streamasr.search.alignment import Text
from streamasr.units import FRAME_SAMPLES, HOP_SAMPLES, Floats
from streamasr.whisper.encoder import STEM_MARGIN

_STEP, _LENGTH_FRAMES, _BATCH_FRAMES = (16, 10), 80, 20_000
# Half the live scale, as these transcripts are trusted; and less of the prior, or words eat into pauses.
_SCALE, _PRIOR_SHARE = 0.125, 0.5
_MOST_UNWRITTEN_FRAMES, _UNWRITTEN = 12, -0.6
_WORST_FIT = -0.6


@torch.no_grad()
def realigned(weights: dict[str, Tensor], clips: Sequence[tuple[Floats, Text]]) -> list[np.ndarray]:
    """A senone every 10 ms of each clip, or none if it does not fit its text."""

    def padded_frames(index: int) -> int:
        return _LENGTH_FRAMES * (1 + len(clips[index][0]) // FRAME_SAMPLES // _LENGTH_FRAMES)

    labels = [np.empty(0, np.int16)] * len(clips)
    audible = (index for index, (samples, _) in enumerate(clips) if len(samples) >= FRAME_SAMPLES)
    for frames, alike in groupby(sorted(audible, key=padded_frames), padded_frames):
        for batch in batched(alike, 1 + _BATCH_FRAMES // frames, strict=False):
            scored = _scores(weights, [clips[index][0] for index in batch], frames)
            for index, scores in zip(batch, scored, strict=True):
                labels[index] = _labels(clips[index][1], scores)
    return labels


def _scores(weights: dict[str, Tensor], clips: Sequence[Floats], frames: int) -> Iterator[Tensor]:
    length = (frames + _STEP[1] + STEM_MARGIN) * FRAME_SAMPLES
    lead = STEM_MARGIN * HOP_SAMPLES
    # Mirrored, as the network has never heard speech stop dead.
    samples = np.stack([np.pad(clip, (lead, length - lead - len(clip)), "reflect") for clip in clips])
    sound = torch.from_numpy(samples).to(weights["mel_mean"].device).float()
    mel = log_mel(0.05 * sound / (sound.std(1, keepdim=True) + 1e-9) + 1e-4 * torch.randn_like(sound))
    level = mel.mean(2, keepdim=True)
    is_loud = level >= level.quantile(0.4, 1, keepdim=True)
    mel += weights["mel_mean"] - (mel * is_loud).sum(1, keepdim=True) / is_loud.sum(1, keepdim=True)
    scores = log_posteriors(weights, streamed(weights, whisper_scale(mel), frames, 0, _STEP))
    scores = _SCALE * (scores - _PRIOR_SHARE * weights["log_prior"])
    return (rows[: len(clip) // FRAME_SAMPLES] for rows, clip in zip(scores, clips, strict=True))


def _labels(text: Text, scores: Tensor) -> np.ndarray:
    columns = scores[:, [*FILLER_SENONES, *text.senones.tolist()]].cpu().numpy()
    best, pauses = scores.amax(1).cpu().numpy(), columns[:, : len(FILLER_SENONES)].max(1)
    alignment = text.align(columns[:, len(FILLER_SENONES) :].copy(), best, pauses)
    spans = [span for span in alignment.spans if span]
    senones = np.full(len(scores), PAUSE, np.int16)
    for span in spans:
        senones[span.start : span.end] = alignment.senones[span.start : span.end]
    fits = (
        0 < len(spans) == len(alignment.spans)
        and np.mean([span.fit for span in spans]) > _WORST_FIT
        and np.sum((senones == PAUSE) & (pauses - best < _UNWRITTEN)) <= _MOST_UNWRITTEN_FRAMES
    )
    return senones.repeat(2 * fits)
