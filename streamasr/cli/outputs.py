"""A file of results for each recording, for `transcribe --output`."""

import io
import logging
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile

from streamasr.atomic import replacing
from streamasr.cli.detail_formats import new_file_id
from streamasr.cli.formats import Format
from streamasr.errors import StreamasrError

log = logging.getLogger(__name__)

_SUFFIXES: dict[Format, str] = {"text": "txt", "events": "jsonl"}  # any other is the format's name


class OutputFolder:
    def __init__(self, folder: Path, names: Mapping[str, Path], format: Format) -> None:
        """`names` has each recording's path below the folder that it was found in, or its bare name."""
        self.buffer = io.StringIO()  # for one recording's results at a time
        suffix = "." + _SUFFIXES.get(format, format)
        namesakes = Counter(name.with_suffix("") for name in names.values())
        self._paths: dict[str, Path] = {}
        owners: dict[Path, str] = {}
        for audio, name in names.items():
            stem = name.with_suffix("")
            path = self._paths[audio] = folder / f"{name if namesakes[stem] > 1 else stem}{suffix}"
            if owners.setdefault(path, audio) != audio:
                raise StreamasrError(
                    f"{owners[path]} and {audio} would both be written to {path}. Give their common folder."
                )

    def unwritten(self) -> list[str]:
        """The recordings that have no file yet: one that exists may have been corrected by hand."""
        wanted = [audio for audio, path in self._paths.items() if not path.exists()]
        if done := len(self._paths) - len(wanted):
            log.info(
                "Skipping %d of %d, whose files exist. Remove a file to redo it.", done, len(self._paths)
            )
        for folder in {self._paths[audio].parent for audio in wanted}:  # now, before the models load
            try:
                folder.mkdir(parents=True, exist_ok=True)
                TemporaryFile(dir=folder).close()
            except OSError as error:
                raise StreamasrError(
                    f"Cannot write in {folder}: {error.strerror}. Change --output."
                ) from error
        return wanted

    def written_ids(self) -> list[str]:
        """Those of the recordings that an earlier run did, so that no namesake takes one now."""
        used: set[str] = set()
        ids = [(new_file_id(audio, used), path) for audio, path in self._paths.items()]
        return [name for name, path in ids if path.exists()]

    def save(self, audio: str, is_damaged: bool) -> None:
        """Empties the buffer. A part of the results must not pass for the whole at the next run."""
        path = self._paths[audio]
        path = path.with_stem(f"{path.stem}.incomplete") if is_damaged else path
        if path.exists():
            log.info("Keeping %s, which exists. Remove it to redo it.", path)
        else:
            with replacing(path) as unfinished:
                unfinished.write_text(self.buffer.getvalue(), "utf-8")
            log.info("Wrote %s.", path)
        self.buffer.seek(0)
        self.buffer.truncate()
