"""An utterance as the index keeps it: what both passes heard, with its searchable forms and phones."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from streamasr.archive.index.phones import BARRIER, PASSAGE_END
from streamasr.archive.index.wording import word_forms, word_phones
from streamasr.events import Word

Milliseconds = int

BETWEEN_READINGS = " § "  # a token to FTS5, and in no query


class Term(msgspec.Struct, array_like=True, frozen=True, gc=False):
    word: str
    start: Milliseconds
    end: Milliseconds
    percent_sure: int
    phones: str
    forms: tuple[str, ...]


class Passage(msgspec.Struct, array_like=True, frozen=True, gc=False):
    final: list[Term]
    first_pass: list[Term]  # searched only by sound; empty if it sounds the same as the final

    @property
    def end(self) -> Milliseconds:
        return max(term.end for term in (*self.final, *self.first_pass))

    def searched_text(self) -> str:
        return BETWEEN_READINGS.join(map(" ".join, readings(self.final)))

    def searched_phones(self) -> str:
        return BARRIER.join(map(_phones, (self.final, self.first_pass))) + PASSAGE_END


class Span(NamedTuple):
    """The words that match a query."""

    passages: tuple[int, ...]  # one, or two in a row
    terms: Sequence[Term]
    score: float


def readings(terms: Sequence[Term]) -> Iterator[list[str]]:
    """A form for each word. The nth reading has the nth form of every word that has one."""
    choices = [term.forms or ("",) for term in terms]
    for rank in range(max(map(len, choices), default=0)):
        yield [forms[rank] if rank < len(forms) else forms[0] for forms in choices]


def new_passage(final: Sequence[Word], first_pass: Sequence[Word]) -> Passage:
    written = [_term(word, word_forms(word.word)) for word in final]
    heard = [_term(word, ()) for word in first_pass]
    return Passage(written, [] if _phones(heard) == _phones(written) else heard)


def load_passages(connection: sqlite3.Connection, ids: Iterable[int]) -> dict[int, Passage]:
    """Those that exist."""
    rows = connection.execute(
        "SELECT id, passage FROM passages WHERE id IN (SELECT value FROM json_each(?))",
        (msgspec.json.encode(list(ids)).decode(),),
    )
    return {passage_id: decode_passage(encoded) for passage_id, encoded in rows}


def _term(word: Word, forms: tuple[str, ...]) -> Term:
    times = round(1000 * word.start), round(1000 * word.end)
    return Term(word.word, *times, round(100 * word.confidence), word_phones(word.word), forms)


def _phones(terms: Sequence[Term]) -> str:
    return "".join(term.phones for term in terms)


encode_passage = msgspec.msgpack.Encoder().encode
decode_passage = msgspec.msgpack.Decoder(Passage).decode
