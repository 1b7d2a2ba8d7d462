"""The index's file: its tables, and the checks that it is ours, of this version, and sound."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from stat import S_ISREG
from urllib.parse import quote

import msgspec

from streamasr.errors import StreamasrError
from streamasr.paths import is_gone

APPLICATION_ID = int.from_bytes(b"sASR")
VERSION = 1  # covers the tables, `Passage`, the text that it gives to FTS5, and the phones' codes

# A passage's id is its recording's id, then its number there. A block's id is its passages' common start.
NUMBER_BITS = 24
BLOCK_BITS = 7

_PRIVATE = 0o600
_PATIENCE_SECONDS = 60.0  # for another process's lock
_START_AGAIN = "Restore it from a backup, or index into a new file."
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE IF NOT EXISTS recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL,
    passages INTEGER NOT NULL DEFAULT 0,
    heard_until REAL NOT NULL DEFAULT 0,
    is_finished INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS recordings_by_digest ON recordings (digest);
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, speaker TEXT, passage BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS blocks (id INTEGER PRIMARY KEY, phones TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content='', columnsize=0, tokenize=ascii);
COMMIT;
"""


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One unchanging view of the index. A writer waits for its end."""
    with _connected(path) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        if _is_blank(connection, path):
            raise StreamasrError(f"{path} is empty. Fill it with `streamasr index`.")
        _check_format(connection, path)
        yield connection


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Makes the index if there is none. Threads may take turns with the connection."""
    with _explaining(path):
        if not path.exists():
            path.touch(_PRIVATE)
    with _connected(path) as connection:
        connection.execute("PRAGMA secure_delete = ON")
        if _is_blank(connection, path):
            path.chmod(_PRIVATE)
            connection.executescript(_SCHEMA)
        _check_format(connection, path)
        yield connection


def check_every_page(connection: sqlite3.Connection, path: Path) -> None:
    (finding,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if finding != "ok":
        raise StreamasrError(f"{path} is damaged: {finding.splitlines()[-1]}. {_START_AGAIN}")


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with _explaining(path):
        if is_gone(path) or not S_ISREG(path.stat().st_mode):
            cause = "is not an ordinary file" if path.exists() else "does not exist"
            raise StreamasrError(f"{path} {cause}. Give --db a file that `streamasr index` writes.")
    # Even a reader may have to roll back what a killed writer began. SQLite opens a protected file read-only.
    address = f"file://{quote(bytes(path.absolute()))}?mode=rw"  # `as_uri` would import an HTTP client
    with (
        _explaining(path, sqlite3.Error),
        closing(
            sqlite3.connect(address, timeout=_PATIENCE_SECONDS, check_same_thread=False, uri=True)
        ) as connection,
    ):
        try:
            yield connection
        except msgspec.DecodeError as error:
            raise StreamasrError(f"{path} is damaged: a passage cannot be read. {_START_AGAIN}") from error


def _is_blank(connection: sqlite3.Connection, path: Path) -> bool:
    # SQLite is asked first, so that it undoes a creation that was killed. It finds no page in a single byte.
    return connection.execute("PRAGMA page_count").fetchone() == (0,) and not path.stat().st_size


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise StreamasrError(f"{path} is not a streamasr index: another program made it. Give another --db.")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise StreamasrError(f"{path} is from a newer streamasr (format {version}, not {VERSION}). Upgrade.")
    if version != VERSION:
        raise StreamasrError(f"{path} has the unknown format {version}. {_START_AGAIN}")


@contextmanager
def _explaining(path: Path, kind: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            message = f"{path} is not a streamasr index: it is no SQLite database. Give another --db."
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_ERROR")):
            message = f"{path} is damaged: {error}. {_START_AGAIN}"
        else:
            cause = getattr(error, "strerror", None) or error
            message = f"Cannot use the index {path}: {cause}. Put that right, and run this again."
        raise StreamasrError(message) from error
