"""A folder of CURVE keys: a pair for the publisher and a pair for its subscribers, each one line of Z85."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Literal

import zmq

from streamasr.errors import StreamasrError

Role = Literal["publisher", "subscriber"]

_MODES = {"public": 0o644, "secret": 0o600}
_Z85_KEY = re.compile(r"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")


def make_keys(folder: Path) -> None:
    keys = {
        folder / f"{role}.{kind}": key
        for role in ("publisher", "subscriber")
        for kind, key in zip(_MODES, zmq.curve_keypair(), strict=True)
    }
    if any(map(os.path.lexists, keys)):
        raise StreamasrError(f"{folder} has keys already, and they are never overwritten. Name a new folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, key in keys.items():
            # The mode is set at creation, so a secret is not readable even for a moment.
            with open(path, "xb", opener=partial(os.open, mode=_MODES[path.suffix[1:]])) as file:
                file.write(key + b"\n")
    except OSError as error:
        raise StreamasrError(f"Cannot write keys in {folder}: {error.strerror}. Name another.") from error


def public_key(folder: Path | str, role: Role) -> bytes:
    return _read(Path(folder, f"{role}.public"))


def key_pair(folder: Path | str, role: Role) -> tuple[bytes, bytes]:
    """The public key and the secret one."""
    path = Path(folder, f"{role}.secret")
    secret = _read(path)
    try:
        return zmq.curve_public(secret), secret
    except zmq.ZMQError as error:
        raise _damaged(path) from error


def _read(path: Path) -> bytes:
    try:
        key = path.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise StreamasrError(
            f"Cannot read the key {path}: {error.strerror}. "
            "Copy it from the folder that `streamasr keys` made, and let this user read it."
        ) from error
    if not _Z85_KEY.fullmatch(key):
        raise _damaged(path)
    return key.encode()


def _damaged(path: Path) -> StreamasrError:
    return StreamasrError(f"{path} is not a key. Copy it again from the folder that `streamasr keys` made.")
