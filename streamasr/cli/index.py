"""Recordings into a searchable index."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from streamasr.archive.index.database import check_every_page, writing
from streamasr.archive.index.indexing import Collector
from streamasr.archive.index.recordings import find_recordings, unreadable
from streamasr.archive.index.writer import Writer
from streamasr.cli import FAILED, INTERRUPTED
from streamasr.cli.batch import Batch
from streamasr.cli.inputs import DEFAULT_RAW_FORMAT, Input
from streamasr.cli.options import DEFAULT_RECOGNITION, Recognition
from streamasr.cli.progress import with_progress
from streamasr.cli.subtitles import timestamp
from streamasr.cli.terminal import is_terminal
from streamasr.errors import StreamasrError
from streamasr.live.loop import WAKE_SECONDS, Sink

log = logging.getLogger(__name__)


def index(
    *files: Annotated[Path, Parameter(help="Audio files, or folders of them.")],
    db: Annotated[Path, Parameter(help="The index. It is made if there is none.")],
    again: Annotated[bool, Parameter(help="Recognize unchanged files too, as for new options.")] = False,
    prune: Annotated[bool, Parameter(help="Remove the recordings whose files are gone.")] = False,
    no_speakers: Annotated[bool, Parameter(help="Save the time that labelling speakers takes.")] = False,
    recognition: Recognition = DEFAULT_RECOGNITION,
) -> int:
    """Recognize recordings into an index for `search`. Run it again to go on, or to take in changes."""
    if not (files or prune):
        raise StreamasrError("There is nothing to index. Give audio files or folders, or --prune.")
    with writing(db) as connection:
        job = _Job(Writer(connection), again)
        if paths := [path for path in find_recordings(files, job.report) if job.needs(path)]:
            check_every_page(connection, db)
            with Batch(recognition, speakers=not no_speakers) as batch:
                job.run(batch, paths)
            if batch.stop.is_set():
                log.info("Stopped. Run `streamasr index` again to %s.", "start over" if again else "go on")
                return INTERRUPTED
        counts = Counter(job.outcomes)
        if prune:
            counts["removed"] = job.writer.prune()
    log.info("%s: %s.", db, ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items())))
    return FAILED if counts["failed"] else 0


class _Job:
    def __init__(self, writer: Writer, again: bool) -> None:
        self.writer, self._again = writer, again
        self.outcomes: list[str] = []

    def report(self, error: StreamasrError) -> None:
        log.error("%s", error)
        self.outcomes.append("failed")

    def needs(self, path: Path) -> bool:
        """Says what can be known before the models load. An unreadable file keeps its earlier passages."""
        with self._reporting():
            if self.writer.is_up_to_date(path) and not self._again:
                self.outcomes.append("unchanged")
            elif not path.is_file():
                raise StreamasrError(f"{path}: Only a file can be indexed. Save the audio as one.")
            else:
                Input(str(path), DEFAULT_RAW_FORMAT).check()
                return True
        return False

    def run(self, batch: Batch, paths: list[Path]) -> None:
        """Unlike `transcribe`, no file waits for its turn: a kill would lose what it had heard ahead."""
        with ThreadPoolExecutor(batch.threads, "stream") as pool:
            futures = [
                pool.submit(self._index, batch, path, f"{number} of {len(paths)}, {path.name}")
                for number, path in enumerate(paths, 1)
            ]
            for future in futures:  # a failure of the index itself ends them all
                future.add_done_callback(lambda done: batch.stop.set() if done.exception() else None)
            for future in futures:
                while wait([future], WAKE_SECONDS).not_done:  # a signal may land on another thread
                    pass
                future.result()

    def _index(self, batch: Batch, path: Path, label: str) -> None:
        if batch.stop.is_set():
            return
        with self._reporting():
            if not (bookmark := self.writer.begin(path, afresh=self._again)):
                self.outcomes.append("unchanged")
                return
            audio, start = Input(str(path), DEFAULT_RAW_FORMAT), bookmark.heard_until
            log.info("Indexing %s%s", label, f", from {timestamp(start, '.')}" if start else "")
            sink: Sink = Collector(self.writer, bookmark, batch.stop)
            if is_terminal(sys.stderr):
                sink = with_progress(sink, label, audio.duration())
            batch.recognize(audio, sink, start)
            if not batch.stop.is_set():
                self.writer.finish(bookmark)
                self.outcomes.append("indexed")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.report(unreadable(error))
        except StreamasrError as error:
            self.report(error)
