"""Changes to the index. Each is one transaction, so a kill leaves it whole."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from streamasr.archive.index.database import BLOCK_BITS, NUMBER_BITS
from streamasr.archive.index.passages import Passage, decode_passage, encode_passage
from streamasr.archive.index.recordings import stamp_of
from streamasr.cache import fingerprint
from streamasr.errors import StreamasrError
from streamasr.paths import is_gone
from streamasr.units import Seconds


@dataclass
class Bookmark:
    """How far a recording has been indexed."""

    path: Path
    recording: int
    passages: int = 0
    heard_until: Seconds = 0.0


class Writer:
    """Any thread may call it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()

    def is_up_to_date(self, path: Path) -> bool:
        """By its size and time alone."""
        with self._lock:
            query = "SELECT 1 FROM recordings WHERE path = ? AND stamp = ? AND is_finished"
            return bool(self._connection.execute(query, (os.fsencode(path), stamp_of(path))).fetchall())

    def begin(self, path: Path, *, afresh: bool = False) -> Bookmark | None:
        """Where to go on from, or None if all is done. A file that was only touched or moved keeps its
        passages; one whose content has changed loses them."""
        name, stamp, digest = os.fsencode(path), stamp_of(path), fingerprint(path)
        with self._transaction() as execute:
            stale = "SELECT id, digest FROM recordings WHERE path = ? AND (digest != ? OR ?)"
            for recording, old_digest in execute(stale, (name, digest, afresh)).fetchall():
                self._remove(recording)
                if old_digest != digest:  # else the same speech is about to be stored again
                    self._overwrite_removed_words()
            twins = execute("SELECT id, path FROM recordings WHERE digest = ?", (digest,)).fetchall()
            same = [recording for recording, other in twins if other == name]
            moved = [recording for recording, other in twins if not afresh and is_gone(other)]
            recording, passages, heard_until, is_finished = execute(
                "INSERT INTO recordings (id, path, stamp, digest) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET path = excluded.path, stamp = excluded.stamp "
                "RETURNING id, passages, heard_until, is_finished",
                (next(iter(same + moved), None), name, stamp, digest),
            ).fetchone()
        return None if is_finished else Bookmark(path, recording, passages, heard_until)

    def add(self, bookmark: Bookmark, passage: Passage, speaker: str | None) -> None:
        """Also moves the bookmark past the passage."""
        passage_id, end = bookmark.recording << NUMBER_BITS | bookmark.passages, passage.end / 1000
        with self._transaction() as execute:
            self._update(bookmark, "passages = passages + 1, heard_until = ?", end)
            execute("INSERT INTO passages VALUES (?, ?, ?)", (passage_id, speaker, encode_passage(passage)))
            execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (passage_id, passage.searched_text()))
            execute(
                "INSERT INTO blocks VALUES (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET phones = phones || excluded.phones",
                (passage_id >> BLOCK_BITS, passage.searched_phones()),
            )
        bookmark.passages, bookmark.heard_until = bookmark.passages + 1, end

    def finish(self, bookmark: Bookmark) -> None:
        with self._transaction():
            self._update(bookmark, "is_finished = ?", True)

    def prune(self) -> int:
        """Removes the recordings whose files are gone, and says how many."""
        with self._transaction() as execute:
            gone = [
                recording for recording, path in execute("SELECT id, path FROM recordings") if is_gone(path)
            ]
            for recording in gone:
                self._remove(recording)
            self._overwrite_removed_words()
        return len(gone)

    @contextmanager
    def _transaction(self) -> Iterator[Callable[..., sqlite3.Cursor]]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection.execute

    def _update(self, bookmark: Bookmark, assignments: str, value: float) -> None:
        """Of two processes at the same place in a recording, only the first goes on."""
        change = f"UPDATE recordings SET {assignments} WHERE id = ? AND passages = ? AND NOT is_finished"
        if not self._connection.execute(change, (value, bookmark.recording, bookmark.passages)).rowcount:
            raise StreamasrError(f"{bookmark.path}: Another process is indexing it. Leave it to that one.")

    def _remove(self, recording: int) -> None:
        execute = self._connection.execute
        first, last = recording << NUMBER_BITS, (recording + 1 << NUMBER_BITS) - 1
        # FTS5 keeps no copy of the text, and has to be told what it was.
        rows = execute("SELECT id, passage FROM passages WHERE id BETWEEN ? AND ?", (first, last))
        self._connection.executemany(
            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
            ((passage_id, decode_passage(passage).searched_text()) for passage_id, passage in rows),
        )
        execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", (first, last))
        execute("DELETE FROM blocks WHERE id BETWEEN ? AND ?", (first >> BLOCK_BITS, last >> BLOCK_BITS))
        execute("DELETE FROM recordings WHERE id = ?", (recording,))

    def _overwrite_removed_words(self) -> None:
        """FTS5 keeps them until its pages are merged. In the removal's transaction, no kill comes between."""
        self._connection.execute("INSERT INTO words (words) VALUES ('optimize')")
