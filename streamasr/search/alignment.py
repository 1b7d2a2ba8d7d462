"""Forced alignment of a text that may be wrong: it can have words that nobody said, and lack others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from streamasr.acoustic.phones import (
    ALONE,
    FILLER_SENONES,
    FIRST,
    INSIDE,
    LAST,
    PHONE_IDS,
    SILENCE,
)
from streamasr.kernels import inner_kernel, kernel
from streamasr.language.lexicon import Pronunciation
from streamasr.search.beam import NOTHING
from streamasr.search.hmms import load_triphones
from streamasr.units import Floats, Ints

_SKIP = np.float32(-0.5)
_UNWRITTEN = -1.5  # for a frame of speech that the text lacks, beside the frame's best senone
_OMITTED, _OMITTED_PHONE = -8.0, -1.5  # for a word that was not said

_GAP = -1  # in place of a word
_ENTERED = 3  # in place of the number of states that a path moved on by
# Joint `j` lies before word `j`. A word leads from one joint to the next, and a gap back to its own.
# A word's edges sound one way beside its neighbour, and another beside a pause.
_STATE = np.dtype(
    [(name, "i4") for name in ("senone", "paused_senone", "word", "variant", "joint", "before", "after")]
)


class Span(NamedTuple):
    """Where a word was said, in frames."""

    variant: int
    start: int
    end: int
    fit: float  # the mean of its senones' scores, less each frame's best: 0 at most
    support: float  # the same, less the score of a pause instead


class Alignment(NamedTuple):
    spans: list[Span | None]  # None for a word that was not said
    score: float
    senones: Ints  # of each frame; they mean nothing outside the spans


class Text:
    """Words, as the states that a path goes through. Takes each word's pronunciations."""

    def __init__(self, words: Sequence[Sequence[Pronunciation]]) -> None:
        self._states = states = np.array(list(_states(words)), _STATE)
        shortest = np.array([min(map(len, word)) for word in words], np.float32)
        self._omissions = _OMITTED + _OMITTED_PHONE * shortest
        self.senones, columns = np.unique([states["senone"], states["paused_senone"]], return_inverse=True)
        states["senone"], states["paused_senone"] = columns

    def align(self, scores: Floats, best: Floats, pauses: Floats) -> Alignment:
        """For each frame: the scores of `senones` alone, the best score of all, and a pause's."""
        gaps = np.maximum(pauses, best + np.float32(_UNWRITTEN))
        visited, score = _best_path(self._states, self._omissions, scores, gaps)
        path = self._states[visited]
        frames = np.arange(len(scores))
        is_joined = scores[frames, path["senone"]] >= scores[frames, path["paused_senone"]]
        columns = np.where(is_joined, path["senone"], path["paused_senone"])
        fits, supports = scores[frames, columns] - [best, pauses]
        spans: list[Span | None] = [None] * len(self._omissions)
        for word, start, length in zip(*np.unique(path["word"], True, return_counts=True), strict=True):
            if word != _GAP:
                fit, support = (float(one[start : start + length].mean()) for one in (fits, supports))
                spans[word] = Span(int(path["variant"][start]), int(start), int(start + length), fit, support)
        return Alignment(spans, score, self.senones[columns])


def align(words: Sequence[Sequence[Pronunciation]], scores: Floats) -> Alignment:
    """Takes each word's pronunciations, and [frames, senones]."""
    text = Text(words)
    return text.align(scores.take(text.senones, 1), scores.max(axis=1), scores[:, FILLER_SENONES].max(axis=1))


def _states(words: Sequence[Sequence[Pronunciation]]) -> Iterator[tuple[int, ...]]:
    yield from ((0, 0, _GAP, 0, joint, 0, 0) for joint in range(len(words) + 1))
    for word, variants in enumerate(words):
        left = PHONE_IDS[words[word - 1][0][-1]] if word else SILENCE
        right = PHONE_IDS[words[word + 1][0][0]] if word + 1 < len(words) else SILENCE
        for variant, phones in enumerate(variants):
            joined, paused = _senones(phones, left, right), _senones(phones, SILENCE, SILENCE)
            for before, pair in enumerate(zip(joined, paused, strict=True)):
                yield *pair, word, variant, word, before, len(joined) - 1 - before


def _senones(pronunciation: Pronunciation, left: int, right: int) -> list[int]:
    triphones, phones = load_triphones(), [PHONE_IDS[phone] for phone in pronunciation]
    places = [FIRST, *[INSIDE] * (len(phones) - 2), LAST] if len(phones) > 1 else [ALONE]
    models = triphones.model[places, phones, [left, *phones[:-1]], [*phones[1:], right]]
    return triphones.senones[models].ravel().tolist()


@kernel
def _best_path(states: np.ndarray, omissions: Floats, scores: Floats, gaps: Floats) -> tuple[Ints, float]:
    """The state of each frame, and the score."""
    frames = len(scores)
    moves = np.empty((frames, len(states)), np.int8)
    exits = np.empty((frames + 1, len(omissions) + 1), np.int32)  # the state that reached each joint
    totals, joints = np.full(len(states), NOTHING), np.full(len(omissions) + 1, NOTHING)
    joints[0] = 0
    _omit(joints, omissions, exits[0])
    for frame in range(frames):
        _advance(states, totals, joints, scores[frame], gaps[frame], moves[frame])
        _leave(states, totals, joints, exits[frame + 1])
        _omit(joints, omissions, exits[frame + 1])
    path, joint, state = np.empty(frames, np.int32), len(omissions), -1
    for frame in range(frames - 1, -1, -1):
        while state < 0:
            state, joint = exits[frame + 1, joint], joint - 1
        path[frame], joint = state, states[state].joint
        state = -1 if moves[frame, state] == _ENTERED else state - moves[frame, state]
    return path, joints[-1]


@inner_kernel
def _advance(
    states: np.ndarray, totals: Floats, joints: Floats, scores: Floats, gap: float, moves: np.ndarray
) -> None:
    for index in range(len(states) - 1, -1, -1):  # backwards, so that the states before are not yet changed
        state, best, move = states[index], totals[index], 0
        for step in (1, 2):
            is_entry = state.before == step - 1
            if state.before >= step - 1:
                total = (joints[state.joint] if is_entry else totals[index - step]) + _SKIP * (step == 2)
                if total > best:
                    best, move = total, _ENTERED if is_entry else step
        heard = gap if state.word == _GAP else max(scores[state.senone], scores[state.paused_senone])
        totals[index], moves[index] = best + heard, move


@inner_kernel
def _leave(states: np.ndarray, totals: Floats, joints: Floats, exits: Ints) -> None:
    joints[:] = NOTHING
    for index in range(len(states)):
        state = states[index]
        joint, total = state.joint + (state.word != _GAP), totals[index] + _SKIP * state.after
        if state.after <= 1 and total > joints[joint]:
            joints[joint], exits[joint] = total, index


@inner_kernel
def _omit(joints: Floats, omissions: Floats, exits: Ints) -> None:
    for word in range(len(omissions)):
        if joints[word] + omissions[word] > joints[word + 1]:
            joints[word + 1], exits[word + 1] = joints[word] + omissions[word], -1
