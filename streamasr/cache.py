"""Files that are built once and kept: downloaded weights, compiled graphs and tables."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from filelock import FileLock

from streamasr.atomic import flush_to_disk
from streamasr.errors import StreamasrError

log = logging.getLogger(__name__)


def cache_root() -> Path:
    return Path(os.environ.get("STREAMASR_CACHE") or platformdirs.user_cache_dir("streamasr"))


def fingerprint(*sources: Path) -> str:
    """Names the content of files, so that a cache entry is rebuilt when they change and only then."""
    digest = hashlib.sha256()
    for source in sources:
        with source.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def cached_folder(name: str, build: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `build` fills on first use. It appears whole or not at all."""
    folder = cache_root() / name
    if folder.is_dir():
        return folder
    unfinished = folder.with_name(f"{name}.unfinished")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{name}.lock")):
            if not folder.is_dir():
                log.info("Preparing the %s (once only)", name.partition("-v")[0].replace("-", " "))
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
    return folder


def cached_arrays(name: str, build: Callable[[], Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Arrays from the cache, memory-mapped copy-on-write: kernels see ordinary arrays, and load no more
    than they touch. `name` reads `what-it-is-v<format>-<fingerprint>`."""

    def save(folder: Path) -> None:
        for key, array in build().items():
            np.save(folder / f"{key}.npy", array)

    paths = cached_folder(name, save).glob("*.npy")
    return {path.stem: np.asarray(np.load(path, mmap_mode="c")) for path in paths}


def keep_recent(name: str, count: int) -> None:
    """Marks the entry `name` as just used, and removes all but the `count` last used of its kind.
    A process that has one of them mapped keeps its data."""
    with suppress(OSError):  # the cache may be read-only, or another process may be pruning it too
        os.utime(cache_root() / name)
        used = {path: path.stat().st_mtime_ns for path in cache_root().glob(f"{name.partition('-v')[0]}-v*")}
        kept = sorted((path for path in used if not path.suffix), key=used.__getitem__)[-count:]
        for path, time in used.items():
            may_be_building = path.suffix and time >= used[kept[0]]
            if path.with_suffix("") in kept or may_be_building:
                continue
            if path.is_dir():
                shutil.rmtree(path.rename(path.with_suffix(".removed")))  # half a folder must have no name
            else:
                path.unlink()
