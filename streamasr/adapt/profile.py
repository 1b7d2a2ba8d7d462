"""What was learnt of a talker or a room, as a file. It holds sums, and no audio or words."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from streamasr.adapt.cmllr import Statistics
from streamasr.atomic import replacing
from streamasr.errors import StreamasrError
from streamasr.units import Floats

MAX_PROFILE_BYTES = 16 * 2**20
_FORMAT, _VERSION = "streamasr profile", "1"
_ARRAYS = ("mel_mean", *Statistics._fields)


class Profile(NamedTuple):
    model: str  # the acoustic model's fingerprint
    mel_mean: Floats
    statistics: Statistics


def load_profile(path: Path, model: str) -> Profile:
    try:
        if path.stat().st_size > MAX_PROFILE_BYTES or not path.is_file():
            raise StreamasrError(f"{path} is not a profile. `streamasr enroll` makes one.")
        path.open("rb").close()  # safetensors reports any failure as a missing file
        with safe_open(path, "numpy") as file:
            about = file.metadata() or {}
            if about.get("format") != _FORMAT:
                raise StreamasrError(f"{path} is not a profile. `streamasr enroll` makes one.")
            if about.get("version") != _VERSION:
                raise StreamasrError(f"The profile {path} is from a newer streamasr. Upgrade, to use it.")
            arrays = {name: file.get_tensor(name) for name in _ARRAYS}
    except OSError as error:
        raise StreamasrError(f"Cannot read the profile {path}: {error.strerror or error}.") from error
    except (SafetensorError, TypeError) as error:
        raise StreamasrError(
            f"{path} is a damaged profile, or none ({error}). Make a new one under another name."
        ) from error
    if about.get("checksum") != _checksum(arrays):
        raise StreamasrError(
            f"The profile {path} is damaged: its checksum is wrong. Make a new one under another name."
        )
    if about.get("model") != model:
        raise StreamasrError(
            f"The profile {path} was made for another acoustic model. Make a new one under another name."
        )
    mel_mean, quadratic, linear, frames = arrays.values()
    return Profile(model, mel_mean, Statistics(quadratic, linear, frames.item()))


def check_replaceable(path: Path, model: str) -> None:
    """Only a sound profile of the same model is ever written over."""
    with _writing(path):
        TemporaryFile(dir=path.resolve().parent).close()
    if path.exists():
        try:
            load_profile(path, model)
        except StreamasrError as error:
            raise StreamasrError(f"{error} The file is left as it is.") from error


def save_profile(profile: Profile, path: Path) -> None:
    """Atomically, and for its owner alone to read."""
    path = path.resolve()
    check_replaceable(path, profile.model)
    arrays = dict(
        zip(_ARRAYS, map(np.ascontiguousarray, (profile.mel_mean, *profile.statistics)), strict=True)
    )
    about = {"format": _FORMAT, "version": _VERSION, "model": profile.model, "checksum": _checksum(arrays)}
    with _writing(path), replacing(path) as unfinished:
        unfinished.touch(0o600)
        unfinished.write_bytes(save(arrays, about))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StreamasrError(f"Cannot write the profile {path}: {error.strerror or error}.") from error


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    described = (f"{array.dtype}{array.shape}".encode() + array.tobytes() for array in arrays.values())
    return hashlib.sha256(b"".join(described)).hexdigest()
