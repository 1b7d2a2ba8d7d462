"""Indexes of made-up events, so that most tests need no recognizer."""

import threading

from streamasr.archive.index.database import writing
from streamasr.archive.index.indexing import Collector
from streamasr.archive.index.writer import Writer
from streamasr.events import Final, Partial, Word

UTTERANCE_SECONDS = 100


def utterance(number, final, first_pass=None, confidence=0.9, start=None, **fields):
    """Word n of utterance u lasts from 100 u + n, or `start` + n, for a second."""

    def words(text):
        first = UTTERANCE_SECONDS * number if start is None else start
        return [Word(word, at, at + 1, confidence) for at, word in enumerate(text.split(), first)]

    heard = first_pass or final
    return [Partial(number, heard, words(heard)), Final(number, final, words(final), **fields)]


def add_recording(db, path, *utterances):
    """Each is a final's text, or its events. A missing file is made, of their text."""
    if not path.exists():
        path.write_text(repr(utterances))
    with writing(db) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        writer = Writer(connection)
        bookmark = writer.begin(path)
        collect = Collector(writer, bookmark, threading.Event())
        for number, said in enumerate(utterances):
            collect(utterance(number, said) if isinstance(said, str) else said)
        writer.finish(bookmark)
