"""Reads and checks a kiosk's configuration."""

import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from streamasr.audio.backends import BackendName
from streamasr.errors import StreamasrError
from streamasr.live import DEFAULT_ENDPOINT
from streamasr.live.endpoints import MAX_PORT, is_loopback
from streamasr.refine import DEFAULT_SECOND_PASS
from streamasr.toml_file import check_keys, expect, locate, read_toml

DEFAULT_NAME = "kiosk"
DEFAULT_CONTROL = "127.0.0.1:5557"

_PATH = str, "a path in quotes"
_SWITCH = bool, "true or false, without quotes"
_ADDRESS = str, f'an address and port in quotes, such as "{DEFAULT_CONTROL}", or "none"'
_MICROPHONE_KEYS: dict[str, tuple[Any, str]] = {
    "name": (str, "text in quotes"),
    "device": (
        str | Annotated[int, msgspec.Meta(ge=0, lt=2**31)],
        "part of a name from `streamasr devices`, in quotes",
    ),
    "topics": _PATH,
    "profile": _PATH,
}
_KEYS: dict[str, tuple[Any, str]] = _MICROPHONE_KEYS | {
    "microphones": (list[dict[str, Any]], "tables that are each headed [[microphones]]"),
    "publish": (str | list[str], f'an endpoint such as "{DEFAULT_ENDPOINT}", or a list of them'),
    "topics_only": _SWITCH,
    "keys": _PATH,
    "insecure": _SWITCH,
    "control": _ADDRESS,
    "origins": (list[str], 'a list such as ["http://localhost:8080"]'),
    "metrics": _ADDRESS,
    "second_pass": (str, '"none", "tiny", "base", "small", a hub id or a folder'),
    "lm": _PATH,
    "adapt": _SWITCH,
    "threads": (Annotated[int, msgspec.Meta(ge=1, le=256)], "a whole number from 1 to 256"),
    "backend": (BackendName, '"sounddevice" or "pyaudio"'),
}


class Address(NamedTuple):
    host: str
    port: int


class MicrophoneConfig(msgspec.Struct, frozen=True):
    name: str
    device: str | None
    topics: Path | None
    profile: Path | None = None


class Config(msgspec.Struct, frozen=True, kw_only=True):
    microphones: list[MicrophoneConfig]
    publish: list[str]
    topics_only: bool
    keys: Path | None
    insecure: bool
    control: Address | None
    origins: list[str]
    metrics: Address | None
    second_pass: str
    lm: Path | None
    adapt: bool
    threads: int
    backend: BackendName


def load_config(path: Path) -> Config:
    try:
        return _read(read_toml(path, "kiosk configuration"), path.absolute().parent)
    except StreamasrError as mistake:
        raise StreamasrError(f"{path}: {mistake}") from mistake


def _read(table: dict[str, Any], folder: Path) -> Config:
    if isinstance(table.get("topics"), dict):
        raise StreamasrError('topics go in a file of their own. Name it here, as in topics = "topics.toml".')
    _check(table, _KEYS, "the top level", f"Use only {', '.join(_KEYS)}.")
    publish, second_pass = (
        table.get("publish", DEFAULT_ENDPOINT),
        table.get("second_pass", DEFAULT_SECOND_PASS),
    )
    config = Config(
        microphones=_microphones(table, folder),
        publish=[publish] if isinstance(publish, str) else publish,
        topics_only=table.get("topics_only", False),
        keys=_path(table, "keys", folder),
        insecure=table.get("insecure", False),
        control=_address(table.get("control", DEFAULT_CONTROL), "control"),
        origins=[_origin(origin) for origin in table.get("origins", [])],
        metrics=_address(table.get("metrics", "none"), "metrics"),
        second_pass=str(folder / second_pass) if (folder / second_pass).is_dir() else second_pass,
        lm=_path(table, "lm", folder),
        adapt=table.get("adapt", True),
        threads=table.get("threads", 1),
        backend=table.get("backend", "sounddevice"),
    )
    if config.control and not is_loopback(config.control.host):
        raise StreamasrError(
            f'control has no password, so it stays on this machine: use "{DEFAULT_CONTROL}". '
            "For Prometheus on another machine, set metrics."
        )
    if config.topics_only and not all(microphone.topics for microphone in config.microphones):
        raise StreamasrError('topics_only needs a topic file. Add topics = "topics.toml".')
    profiles = [microphone.profile for microphone in config.microphones if microphone.profile]
    if profiles and not config.adapt:
        raise StreamasrError("a profile keeps what adaptation learns. Remove it, or adapt = false.")
    if len(set(profiles)) < len(profiles):
        raise StreamasrError("two microphones have the same profile. Give each its own.")
    return config


def _check(table: dict[str, Any], keys: dict[str, tuple[Any, str]], place: str, advice: str) -> None:
    check_keys(table, keys, place, advice)
    for key, value in table.items():
        kind, description = keys[key]
        expect(value, kind, f"{key} in {place}", description)
        if key != "origins" and (value == [] or not str(value).strip()):
            raise StreamasrError(f"{key} in {place} is empty. Fill it in, or remove it.")


def _microphones(table: dict[str, Any], folder: Path) -> list[MicrophoneConfig]:
    if "microphones" not in table:
        return [_microphone(table, folder)]
    if "name" in table or "device" in table:
        raise StreamasrError("with [[microphones]], each has its own name and device. Move them there.")
    for number, entry in enumerate(table["microphones"], 1):
        _check(entry, _MICROPHONE_KEYS, f"microphone {number}", "Move it above the first [[microphones]].")
    microphones = [_microphone(table | entry, folder) for entry in table["microphones"]]
    for key in ("name", "device"):
        if len({getattr(microphone, key) for microphone in microphones}) < len(microphones):
            raise StreamasrError(f"two microphones have the same {key}. Give each its own.")
    return microphones


def _microphone(table: dict[str, Any], folder: Path) -> MicrophoneConfig:
    device = str(table["device"]) if "device" in table else None
    return MicrophoneConfig(
        table.get("name", DEFAULT_NAME).replace("\N{NO-BREAK SPACE}", " ").strip(),  # as a URL will have it
        device,
        _path(table, "topics", folder),
        _path(table, "profile", folder),
    )


def _path(table: dict[str, Any], key: str, folder: Path) -> Path | None:
    return locate(table[key], folder, key) if key in table else None


def _address(written: str, key: str) -> Address | None:
    if written == "none":
        return None
    match = re.fullmatch(r"(?:http://)?\[?([\w.:-]+?)\]?:([0-9]{1,5})/?", written)
    if not match or int(match[2]) > MAX_PORT:
        raise StreamasrError(f"{key} must be {_ADDRESS[1]}.")
    return Address(match[1], int(match[2]))


def _origin(written: str) -> str:
    # Not "null", which a page from a file sends: any site can send that too, from a sandboxed frame.
    if not re.fullmatch(r"https?://[\w.:\[\]-]+/?", written):
        raise StreamasrError(
            f'{written!r} in origins must be a site without a path, as "http://localhost:8080".'
        )
    return written.rstrip("/").lower()
