"""A topic file that is edited while it is in use, and the spare copy that stands in while it is wrong."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

import msgspec

from streamasr.atomic import replacing
from streamasr.cache import cache_root
from streamasr.errors import StreamasrError
from streamasr.toml_file import locate, read_toml

log = logging.getLogger(__name__)

Stamp = tuple[int, ...] | None


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does. None for anything but an ordinary file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_ctime_ns) if S_ISREG(status.st_mode) else None


def keep_spare(path: Path, proven: Stamp) -> None:
    """Copies the file if it is still the one that was `proven` good. Its texts are left out, as they too
    may be what goes wrong."""
    spare = _spare_of(path)
    with suppress(OSError, UnicodeError, StreamasrError):  # no reason to stop listening
        document = read_toml(path, "topic file")
        if stamp(path) != proven:
            return
        for topic in document["topics"].values():
            topic.pop("text", None)
            if topic.get("image"):
                topic["image"] = str(locate(topic["image"], path.absolute().parent, "image"))
        spare.parent.mkdir(parents=True, exist_ok=True)
        with replacing(spare) as unfinished:
            unfinished.write_bytes(msgspec.toml.encode(document))


def load_or_spare[Loaded](path: Path, load: Callable[[Path], Loaded]) -> tuple[Loaded, bool]:
    """What was loaded, and whether it is the file itself. One that has never been good is refused."""
    try:
        return load(path), True
    except StreamasrError as mistake:
        try:
            loaded = load(_spare_of(path))
        except StreamasrError:
            raise mistake from None
        log.warning("Starting with the last good topics. %s", mistake)
        return loaded, False


def _spare_of(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path.absolute())).hexdigest()[:16]
    return cache_root() / "spare-topics" / f"{name}.toml"
