"""Finds what sounds like a query in either pass's words, by a phonetically weighted edit distance."""

import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np

from streamasr.archive.index.by_word import LEAST_WORD_SCORE
from streamasr.archive.index.passages import Span, Term, load_passages
from streamasr.archive.index.phones import BARRIER, UNLIKE, as_codes, gap_costs, substitution_costs
from streamasr.archive.index.scan import first_few, nearest_passages

_COMPARED_PHONES = 80
_COMPARED_PASSAGES = 500
_INSIDE_WORD = 4  # the cost of starting or ending there
_ALLOWED_EACH_PHONE = 3  # but the first: something sounds nearly like any short query
_SURE_SURCHARGE = 0.6  # on the cost, where the recognizer was sure of other words
_BEST_SCORE = LEAST_WORD_SCORE - 0.01

_START_BITS = 32  # a cell of the table is its cost, then where its match starts, so one minimum serves both
_IMPASSABLE = 10_000


def spans_by_sound(connection: sqlite3.Connection, sounds: Sequence[str], wanted: int) -> Iterator[Span]:
    """`sounds` are from `query_phones`. Spans may overlap."""
    if not sounds:
        return
    ids = nearest_passages(connection, sounds, max(wanted, _COMPARED_PASSAGES))
    heard = _Heard()
    for passage_id, passage in load_passages(connection, ids).items():
        heard.add(passage_id, passage.final)
        heard.add(passage_id, passage.first_pass)
    yield from heard.spans(first_few(sounds, _COMPARED_PHONES))


class _Heard:
    """Many readings end to end, so that they are all compared at once."""

    _BARRIER = Term("", 0, 0, 0, BARRIER, ())

    def __init__(self) -> None:
        self._terms, self._passages = [self._BARRIER], [0]

    def add(self, passage_id: int, terms: list[Term]) -> None:
        self._terms += [*terms, self._BARRIER]
        self._passages += [passage_id] * (len(terms) + 1)

    def spans(self, sounds: Sequence[str]) -> Iterator[Span]:
        """For each word, the best match that ends in it, if that is good enough."""
        phones = as_codes("".join(term.phones for term in self._terms))
        words = np.repeat(np.arange(len(self._terms)), [len(term.phones) for term in self._terms])
        edges = np.where(np.diff(words, prepend=-1, append=-1), 0, _INSIDE_WORD)
        sureness = np.cumsum([0, *(term.percent_sure / 100 for term in self._terms)])
        best: dict[int, tuple[float, int]] = {}
        for sound in sounds:
            costs, starts = _matches(as_codes(sound), phones, edges)
            allowed = _ALLOWED_EACH_PHONE * (len(sound) - 1)
            ends = np.flatnonzero(costs <= allowed)
            firsts, lasts = words[starts[ends]], words[ends]
            confidence = (sureness[lasts + 1] - sureness[firsts]) / (lasts + 1 - firsts)
            charged = costs[ends] * (1 + _SURE_SURCHARGE * confidence**2)
            likeness = 1 - charged / (UNLIKE * len(sound))
            kept = (column[charged <= allowed].tolist() for column in (lasts, likeness, firsts))
            for last, *match in zip(*kept, strict=True):
                best[last] = max(best.get(last, (0.0, 0)), tuple(match))
        for last, (score, first) in best.items():
            yield Span((self._passages[last],), self._terms[first : last + 1], _BEST_SCORE * score)


def _matches(pattern: np.ndarray, phones: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each phone, the cost and the start of the best match that ends with it (Sellers's algorithm).

    `edges`, one longer than `phones`, is the cost of starting or ending before each phone.
    """
    walls = np.where(phones == ord(BARRIER), _IMPASSABLE, 0)
    extra = np.append(0, np.cumsum(gap_costs()[phones] + walls)) << _START_BITS
    row = edges << _START_BITS | np.arange(len(edges))
    for code in pattern:
        paired = row[:-1] + (substitution_costs()[code][phones] + walls << _START_BITS)
        row += int(gap_costs()[code]) << _START_BITS
        np.minimum(row[1:], paired, out=row[1:])
        row = np.minimum.accumulate(row - extra) + extra  # any run of extra phones
    return (row[1:] >> _START_BITS) + edges[1:], row[1:] & (1 << _START_BITS) - 1
