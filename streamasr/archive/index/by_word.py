"""Finds a word or phrase in the finals, through FTS5."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from streamasr.archive.index.passages import BETWEEN_READINGS, Span, Term, load_passages, readings

LEAST_WORD_SCORE = 0.9  # the rest is confidence
_RANKED_PASSAGES = 200  # of a common word's many, those that were indexed last
_LONGEST_PAUSE_MILLISECONDS = 5_000  # inside a phrase


def spans_by_word(connection: sqlite3.Connection, forms: Sequence[str], wanted: int) -> Iterator[Span]:
    """`forms` are from `query_forms`. A place may be given more than once."""
    if not forms:
        return
    ids = _matching(connection, " OR ".join(f'"{form}"' for form in forms), wanted)
    for passage_id, passage in load_passages(connection, ids).items():
        for first, last in _places(passage.final, forms):
            yield _span((passage_id,), passage.final[first : last + 1])


def spans_across_pauses(connection: sqlite3.Connection, forms: Sequence[str], wanted: int) -> Iterator[Span]:
    """As `spans_by_word`, but those that start in one passage and end in the next."""
    ids = {passage_id for form in forms for passage_id in _may_start(connection, form.split(), wanted)}
    passages = load_passages(connection, ids | {passage_id + 1 for passage_id in ids})
    for passage_id in ids:
        one, following = passages.get(passage_id), passages.get(passage_id + 1)
        if one and following and following.final[0].start - one.final[-1].end <= _LONGEST_PAUSE_MILLISECONDS:
            terms = one.final + following.final
            for first, last in _places(terms, forms):
                if first < len(one.final) <= last:
                    yield _span((passage_id, passage_id + 1), terms[first : last + 1])


def _may_start(connection: sqlite3.Connection, tokens: list[str], wanted: int) -> Iterator[int]:
    """For each way to cut the phrase in two, the passages that its rarer side points to."""
    for cut in range(1, len(tokens)):
        start, end = " ".join(tokens[:cut]), " ".join(tokens[cut:])
        if not (with_start := _matching(connection, f'"{start}"', wanted)):
            return
        with_end = _matching(connection, f'^"{end}" OR "{BETWEEN_READINGS}{end}"', wanted)
        yield from min([passage_id - 1 for passage_id in with_end], with_start, key=len)


def _matching(connection: sqlite3.Connection, expression: str, wanted: int) -> list[int]:
    query = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [row for (row,) in connection.execute(query, (expression, max(wanted, _RANKED_PASSAGES)))]


def _places(terms: Sequence[Term], forms: Sequence[str]) -> list[tuple[int, int]]:
    """The first and last word of each match."""
    places = set()
    for reading in readings(terms):
        pieces = [form and f" {form}" for form in reading]
        text, ends = "".join(pieces) + " ", list(accumulate(map(len, pieces)))
        for form in forms:
            at = -1
            while (at := text.find(f" {form} ", at + 1)) >= 0:
                places.add((bisect_right(ends, at), bisect_right(ends, at + len(form))))
    return sorted(places)


def _span(passages: tuple[int, ...], terms: Sequence[Term]) -> Span:
    confidence = sum(term.percent_sure for term in terms) / (100 * len(terms))
    return Span(passages, terms, LEAST_WORD_SCORE + (1 - LEAST_WORD_SCORE) * confidence)
