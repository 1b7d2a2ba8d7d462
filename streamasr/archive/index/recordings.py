"""Which files a folder gives, and whether they have changed."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from streamasr.errors import StreamasrError

SUFFIXES = frozenset(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .caf .flac .flv .m4a .m4b .m4v .mka .mkv "  # noqa: SIM905
    ".mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .oga .ogg .ogv .opus .rf64 .sph .spx .ts .w64 .wav .webm .wma "
    ".wmv .wv".split()
)


def find_recordings(arguments: Iterable[Path], report: Callable[[StreamasrError], None]) -> list[Path]:
    """Each file once, by its absolute path."""
    paths = (path for one in arguments for path in (recordings_in(one, report) if one.is_dir() else [one]))
    return list(dict.fromkeys(path.parent.resolve() / path.name for path in paths))


def recordings_in(folder: Path, report: Callable[[StreamasrError], None]) -> list[Path]:
    """Its audio and video files, at any depth."""
    if not (paths := list(_walk(folder, report))):
        report(StreamasrError(f"{folder}: No audio or video files are in this folder. Name the files."))
    return paths


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def unreadable(error: OSError) -> StreamasrError:
    return StreamasrError(f"{error.filename}: {error.strerror}. Give a readable audio file or folder.")


def _walk(top: Path, report: Callable[[StreamasrError], None]) -> Iterator[Path]:
    for folder, folders, names in os.walk(top, onerror=lambda error: report(unreadable(error))):
        folders[:] = _visible(folders)
        paths = (Path(folder, name) for name in _visible(names))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES)


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
