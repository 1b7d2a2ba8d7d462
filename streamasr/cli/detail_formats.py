"""The formats that speech researchers' tools read."""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from streamasr.cli.terminal import printable
from streamasr.errors import StreamasrError
from streamasr.events import Event, Final, Ready, Word


def new_file_id(stream: str, used: set[str]) -> str:
    """A name of its own, which is safe as a field. It joins those `used`."""
    stem = re.sub(r"[^\w.-]", "_", "stdin" if stream == "-" else PurePath(stream).stem)
    candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    used.add(name := next(name for name in candidates if name not in used))
    return name


class _ByFile:
    def __init__(self, taken_ids: Iterable[str]) -> None:
        self._file_id, self._used_ids = "", set(taken_ids)

    def __call__(self, event: Event) -> str:
        if isinstance(event, Ready):
            self._file_id = new_file_id(event.stream, self._used_ids)
        return self._render(event) if isinstance(event, Final) and event.words else ""

    def _render(self, final: Final) -> str:
        raise NotImplementedError

    def _utterance_id(self, final: Final) -> str:
        return f"{self._file_id}-{final.utterance:05}"


class Ctm(_ByFile):
    """NIST's time-marked words or phones: file, channel, start, duration, word, confidence."""

    def _render(self, final: Final) -> str:
        return "".join(
            f"{self._file_id} 1 {word.start:.2f} {word.end - word.start:.2f} "
            f"{'_'.join(printable(word.word).split())} {word.confidence:.2f}\n"
            for word in self._words(final)
        )

    def _words(self, final: Final) -> list[Word]:
        return final.words


class Phones(Ctm):
    def _words(self, final: Final) -> list[Word]:
        return final.phones or []


class Rttm(_ByFile):
    """NIST's speaker turns."""

    def _render(self, final: Final) -> str:
        start, end = final.words[0].start, final.words[-1].end
        return (
            f"SPEAKER {self._file_id} 1 {start:.2f} {end - start:.2f} <NA> <NA> {final.speaker} <NA> <NA>\n"
        )


class NBest(_ByFile):
    """Utterance, rank, confidence and text, between tabs."""

    def _render(self, final: Final) -> str:
        return "".join(
            f"{self._utterance_id(final)}\t{rank}\t{one.confidence:.4f}\t"
            f"{' '.join(printable(one.text).split())}\n"
            for rank, one in enumerate(final.alternatives or (), 1)
        )


class GraphFiles(_ByFile):
    """Writes each final's word graph. An SLF file holds only one."""

    def __init__(self, folder: Path, taken_ids: Iterable[str]) -> None:
        super().__init__(taken_ids)
        self._folder = folder
        with self._writing():
            folder.mkdir(parents=True, exist_ok=True)

    def _render(self, final: Final) -> str:
        name = self._utterance_id(final)
        with self._writing():
            (self._folder / f"{name}.slf").write_text(
                f"VERSION=1.0\nUTTERANCE={name}\n{final.graph}", "utf-8"
            )
        return ""

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StreamasrError(f"Cannot write word graphs in {self._folder}: {error.strerror}.") from error
