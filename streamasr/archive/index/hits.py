"""Searches an index by word, then by sound, and ranks the hits."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

from streamasr.archive.index import DEFAULT_HITS, MAX_HITS, MAX_QUERY_CHARACTERS
from streamasr.archive.index.by_sound import spans_by_sound
from streamasr.archive.index.by_word import LEAST_WORD_SCORE, spans_across_pauses, spans_by_word
from streamasr.archive.index.database import NUMBER_BITS, reading
from streamasr.archive.index.passages import Span, Term, load_passages
from streamasr.archive.index.wording import query_forms, query_phones
from streamasr.errors import StreamasrError
from streamasr.units import Seconds


class Hit(msgspec.Struct, frozen=True):
    recording: int
    file: str
    start: Seconds
    end: Seconds
    text: str
    score: float
    match: Literal["word", "sound"]
    speaker: str | None
    before: str  # the rest of the utterance
    after: str


def search(index: Path, query: str, limit: int = DEFAULT_HITS) -> list[Hit]:
    """The best hits first. Any hit by word beats any by sound, so enough of those make a search quick."""
    if not query.strip():
        raise StreamasrError("The query is empty. Give a word, a name or a phrase.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise StreamasrError(
            f"The query has {len(query):,} characters. Shorten it to {MAX_QUERY_CHARACTERS}."
        )
    if not 1 <= limit <= MAX_HITS:
        raise StreamasrError(f"The limit must be from 1 to {MAX_HITS:,} hits, not {limit}.")
    with reading(index) as connection:
        forms = query_forms(query)
        spans = _best(spans_by_word(connection, forms, limit), limit)
        if len(spans) < limit:
            spans = _best([*spans, *spans_across_pauses(connection, forms, limit)], limit)
        if len(spans) < limit:
            spans = _best([*spans, *spans_by_sound(connection, query_phones(query), limit)], limit)
        return [_hit(connection, span) for span in spans]


def _best(spans: Iterable[Span], limit: int) -> list[Span]:
    ranked = sorted(spans, key=lambda span: (-span.score, span.passages, span.terms[0].start))
    return list(islice(_apart(ranked), limit))


def _apart(ranked: Iterable[Span]) -> Iterator[Span]:
    """Leaves out each span that overlaps a better one."""
    taken: dict[int, list[Span]] = defaultdict(list)
    for span in ranked:
        start, end = span.terms[0].start, span.terms[-1].end
        others = (other for passage in span.passages for other in taken[passage])
        if all(end <= other.terms[0].start or other.terms[-1].end <= start for other in others):
            for passage in span.passages:
                taken[passage].append(span)
            yield span


def _hit(connection: sqlite3.Connection, span: Span) -> Hit:
    recording = span.passages[0] >> NUMBER_BITS
    path, speaker = connection.execute(
        "SELECT path, speaker FROM recordings, passages WHERE recordings.id = ? AND passages.id = ?",
        (recording, span.passages[0]),
    ).fetchone()
    start, end = span.terms[0].start, span.terms[-1].end
    passages = load_passages(connection, span.passages)
    final = [term for passage in span.passages for term in passages[passage].final]
    before = [term for term in final if term.start + term.end < 2 * start]
    after = [term for term in final if term.start + term.end > 2 * end]
    matched = final[len(before) : len(final) - len(after)] or span.terms  # only the first pass has words here
    return Hit(
        recording=recording,
        file=path.decode(errors="replace"),
        start=start / 1000,
        end=end / 1000,
        text=_text(matched),
        score=round(span.score, 3),
        match="word" if span.score >= LEAST_WORD_SCORE else "sound",
        speaker=speaker,
        before=_text(before),
        after=_text(after),
    )


def _text(terms: Iterable[Term]) -> str:
    return " ".join(term.word for term in terms)
