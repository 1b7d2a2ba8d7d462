"""Files that are built once and kept: downloaded weights, compiled graphs and tables."""

import hashlib
import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
from filelock import FileLock

from streamasr.atomic import flush_to_disk
from streamasr.errors import StreamasrError

log = logging.getLogger(__name__)

_UNUSED_SECONDS = 30 * 86_400  # not at once, as two installed versions may share the cache


class _Name(NamedTuple):
    kind: str
    format: int


def cache_root() -> Path:
    return Path(os.environ.get("STREAMASR_CACHE") or platformdirs.user_cache_dir("streamasr"))


def fingerprint(*sources: Path) -> str:
    """Names the content of files, so that a cache entry is rebuilt when they change and only then."""
    digest = hashlib.sha256()
    for source in sources:
        with source.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def cached_folder(name: str, build: Callable[[Path], None], *, one_of_many: bool = False) -> Path:
    """The cache's folder `name`, which `build` fills on first use. It appears whole or not at all.

    `name` reads `what-it-is-v<format>-<fingerprint>`. The entry replaces those of its kind in an older
    format. Unless it is `one_of_many`, it also replaces those that have long been unused.
    """
    folder = cache_root() / name
    if not folder.is_dir():
        _build(folder, build)
    with suppress(OSError):  # the cache may be read-only, or another process may be tidying it too
        os.utime(folder)
        for other in _same_kind(name):
            is_unused = time.time() - other.stat().st_mtime > _UNUSED_SECONDS and not one_of_many
            if is_unused or _parsed(other.name).format < _parsed(name).format:
                _remove(other)
    return folder


def _build(folder: Path, build: Callable[[Path], None]) -> None:
    unfinished = folder.with_suffix(".unfinished")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                log.info("Preparing the %s (once only)", _parsed(folder.name).kind.replace("-", " "))
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                build(unfinished)
                for path in unfinished.iterdir():
                    flush_to_disk(path)
                unfinished.rename(folder)
    except OSError as error:
        raise StreamasrError(
            f"Cannot write the cache in {folder.parent}: {error.strerror or error}. "
            "Set STREAMASR_CACHE to a writable folder with room."
        ) from error


def cached_arrays(
    name: str, build: Callable[[], Mapping[str, np.ndarray]], *, one_of_many: bool = False
) -> dict[str, np.ndarray]:
    """Arrays from the cache, memory-mapped copy-on-write: kernels see ordinary arrays, and load no more
    than they touch."""

    def save(folder: Path) -> None:
        for key, array in build().items():
            np.save(folder / f"{key}.npy", array)

    paths = cached_folder(name, save, one_of_many=one_of_many).glob("*.npy")
    return {path.stem: np.asarray(np.load(path, mmap_mode="c")) for path in paths}


def keep_recent(name: str, count: int) -> None:
    """Removes all but the `count` last used entries of the same kind as `name`."""
    with suppress(OSError):
        folders = sorted((path for path in _same_kind(name) if not path.suffix), key=os.path.getmtime)
        for folder in folders[:-count]:
            _remove(folder)


def _parsed(name: str) -> _Name:
    kind, number = re.findall(r"(.+?)-v(\d+)", name)[0]
    return _Name(kind, int(number))


def _same_kind(name: str) -> Iterator[Path]:
    """Folders, finished or not."""
    return (path for path in cache_root().glob(f"{_parsed(name).kind}-v[0-9]*") if path.is_dir())


def _remove(folder: Path) -> None:
    """Raises `TimeoutError` if it is being built. A process that has it mapped keeps its data."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        shutil.rmtree(folder.rename(folder.with_suffix(".removed")))  # half a folder must have no name
    lock.unlink(missing_ok=True)
