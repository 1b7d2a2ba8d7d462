"""The fewest edits that turn a reference into a hypothesis, and their counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

import msgspec
from rapidfuzz.distance import Levenshtein
from whisper_normalizer.english import EnglishTextNormalizer

from streamasr.archive.scoring.references import Reference
from streamasr.events import Event, Final, Topic

_NORMALISER = EnglishTextNormalizer()


class Edit(NamedTuple):
    kind: Literal["equal", "replace", "delete", "insert"]
    said: int  # the place in the reference; for an insertion, of the next word
    heard: int  # the same in the hypothesis


class Counts(msgspec.Struct, frozen=True):
    words: int  # of the reference
    substitutions: int
    deletions: int
    insertions: int

    @classmethod
    def of(cls, edits: Iterable[Edit]) -> Counts:
        kinds = Counter(edit.kind for edit in edits)
        return cls(kinds.total() - kinds["insert"], kinds["replace"], kinds["delete"], kinds["insert"])

    @property
    def percent(self) -> float:
        """Not a number when the reference is empty."""
        errors = self.substitutions + self.deletions + self.insertions
        return 100 * errors / self.words if self.words else float("nan")


@lru_cache(16)  # a reference is checked before it is scored, and this is most of the time
def normalise(text: str) -> str:
    return _NORMALISER(" ".join(text.split()))  # its time grows with the square of a run of spaces


def transcript(events: Iterable[Event]) -> str:
    return " ".join(event.text for event in events if isinstance(event, Final) and event.text)


def compare(reference: str, hypothesis: str) -> list[Edit]:
    return list(edits(normalise(reference).split(), normalise(hypothesis).split()))


def compare_topics(reference: Reference, events: Iterable[Event]) -> list[Edit]:
    """A topic that fades and returns counts once."""
    found = groupby(event.topic for event in events if isinstance(event, Topic) and event.topic)
    return list(edits([topic for *_, topic in reference.topics], [topic for topic, _ in found]))


def edits(said: Sequence[str], heard: Sequence[str]) -> Iterator[Edit]:
    """One for each word of either side, or pair of words."""
    # Numbers cannot collide as hashes can. With a hint, only a band as wide as the distance is searched.
    numbers = {word: number for number, word in enumerate(dict.fromkeys([*said, *heard]))}
    reference, hypothesis = ([numbers[word] for word in side] for side in (said, heard))
    for run in Levenshtein.opcodes(reference, hypothesis, score_hint=abs(len(said) - len(heard))):
        in_said, in_heard = run.src_end - run.src_start, run.dest_end - run.dest_start
        for step in range(max(in_said, in_heard)):
            places = run.src_start + min(step, in_said), run.dest_start + min(step, in_heard)
            yield Edit(run.tag, *places)  # type: ignore[arg-type]
