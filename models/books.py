"""Chooses books to train on: a fair share of each author's, and none that LibriSpeech tests with."""

import re
import string
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import NamedTuple

_WORDS_PER_AUTHOR = 900_000
_RUN = 8  # words. A book is cut into runs, so any 15 in a row that it shares with a transcript are found.
_PLAIN = bytes(ord(chr(code).lower() if chr(code) in string.ascii_letters else " ") for code in range(256))
_TITLE_END = re.compile(r"[:;(]|,? (?:vol|volume|part|book|complete|or)\b", re.IGNORECASE)


class Book(NamedTuple):
    author: str
    text: str
    vocabulary: set[str]


class HeldOut:
    """The books that are read in LibriSpeech's dev and test sets, in any edition or collection."""

    def __init__(self, folder: Path) -> None:
        chapters = [row for row in _rows(folder / "CHAPTERS.TXT") if row[3].startswith(("dev", "test"))]
        numbers = {row[5] for row in chapters}
        titles = [row[-1] for row in chapters]
        titles += [row[1] for row in _rows(folder / "BOOKS.TXT") if row[0] in numbers]
        self._titles = set(map(_main_title, titles))
        self._runs: set[tuple[str, ...]] = set()
        for path in folder.rglob("*.trans.txt"):
            words = _plain_words(path.read_text())  # utterances' ids have no letters
            self._runs.update(zip(*(words[start:] for start in range(_RUN)), strict=False))
        if not (self._titles and self._runs):
            raise SystemExit(f"{folder} lacks the chapters or the transcripts of the dev and test sets.")

    def has_title(self, title: str) -> bool:
        return _main_title(title) in self._titles

    def shares_text(self, words: list[str]) -> bool:
        return not self._runs.isdisjoint(batched(words, _RUN, strict=False))


def training_books(folder: Path, held_out: HeldOut) -> Iterator[Book]:
    taken = Counter[str]()
    # In alphabetical order, an author's share would go to the volumes of one work.
    for path in sorted(folder.glob("*___*.txt"), key=lambda path: zlib.crc32(path.name.encode())):
        author, title = path.stem.split("___", 1)
        if taken[author] < _WORDS_PER_AUTHOR and not held_out.has_title(title):
            text = path.read_text("utf-8-sig", errors="replace")
            words = _plain_words(text)
            if not held_out.shares_text(words):
                taken[author] += len(words)
                yield Book(author, text, set(words))


def _rows(path: Path) -> Iterator[list[str]]:
    for line in path.read_text("utf-8").splitlines():
        if line[:1].isdigit() and "|" in line:
            yield [field.strip() for field in line.split("|")]


def _main_title(title: str) -> tuple[str, ...]:
    words = _plain_words(_TITLE_END.split(title.replace("_", "'"))[0])
    return tuple(word for word in words if word not in ("a", "an", "the"))


def _plain_words(text: str) -> list[str]:
    """In lower case, and without apostrophes."""
    return text.encode("ascii", "ignore").translate(_PLAIN, b"'").decode().split()
