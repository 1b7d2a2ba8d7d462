"""Whisper sometimes leaves out a whole phrase, most often another talker's. The first pass shows where."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamasr.events import Word
from streamasr.refine.checking import Checked
from streamasr.search.segmenter import Excerpt, frame_at
from streamasr.units import Seconds

_FEWEST_WORDS = 3
_SURE = 0.7  # on average, for the first pass's words to stand in a final
_MARGIN_SECONDS = 0.3


class _Gap(NamedTuple):
    start: Seconds
    end: Seconds
    words: list[Word]  # the first pass's


def omitted_parts(said: Sequence[Checked], excerpt: Excerpt) -> Iterator[Excerpt]:
    """Whisper writes such a part when it hears nothing else. Where it wrote nothing, it has had its try."""
    for start, end, words in _gaps(said, excerpt.words) if said else ():
        first = max(excerpt.first, frame_at(max(start, words[0].start - _MARGIN_SECONDS)))
        last = frame_at(min(end, words[-1].end + _MARGIN_SECONDS))
        rows = slice(first - excerpt.first, last - excerpt.first)
        yield excerpt._replace(
            first=first, samples=excerpt.samples[rows], scores=excerpt.scores[rows], words=words
        )


def with_missed_words(said: Sequence[Checked], first_pass: Sequence[Word]) -> list[Checked]:
    """In order of time, with the first pass's words in the gaps that remain, where it is sure."""
    missed = [
        Checked(word, [word])
        for gap in _gaps(said, first_pass)
        if sum(word.confidence for word in gap.words) >= _SURE * len(gap.words)
        for word in gap.words
    ]
    return sorted([*said, *missed], key=lambda one: one.word.start)


def _gaps(said: Sequence[Checked], first_pass: Sequence[Word]) -> Iterator[_Gap]:
    starts = [-math.inf, *sorted(one.word.end for one in said)]
    ends = [*sorted(one.word.start for one in said), math.inf]
    for start, end in zip(starts, ends, strict=True):
        words = [word for word in first_pass if start <= word.start and word.end <= end]
        if len(words) >= (_FEWEST_WORDS if said else 1):
            yield _Gap(start, end, words)
