"""Text and TOML files that people write by hand, and advice for their mistakes."""

import difflib
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec

from streamasr.errors import StreamasrError

MAX_FILE_BYTES = 2 * 2**20

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")  # in what was saved from a terminal
_FORWARD_SLASHES = "Write paths with / instead of \\."
_SYNTAX_ADVICE = {  # by a part of tomllib's message, or of the line that it names
    "\r": "The lines end in CR alone. Save the file with LF or CRLF line ends.",
    "\N{NO-BREAK SPACE}": "The line has a no-break space. Retype its spaces.",
    "```": "Remove the ``` lines.",
    "Unescaped": _FORWARD_SLASHES,
    "hex value": _FORWARD_SLASHES,
    "Cannot declare": "Merge the two tables, or rename one.",
    "Cannot overwrite": "Give each key once in a table.",
    "Unclosed array": "Put commas between the items, and ] after the last.",
    "": 'Correct it there; text, and names with spaces or accents, go in "straight quotes".',
}


def read_text(path: Path, kind: str, most_bytes: int = MAX_FILE_BYTES) -> str:
    """`kind` says in messages what the file is. They leave it to the caller to name the path."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise StreamasrError(f"cannot read the {kind}: {error.strerror}. Check the path.") from error
    if len(content) > most_bytes:
        raise StreamasrError(f"a {kind} may be up to {most_bytes >> 20} MiB. Use a smaller one.")
    if b"\0" in content or content.startswith((b"%PDF", b"{\\rtf")):
        raise StreamasrError("it is not plain text in UTF-8. Save it as that.")
    try:
        return _COLOUR_CODE.sub("", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise StreamasrError(f"line {line} is not UTF-8. Save the file as UTF-8.") from error


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    text = read_text(path, kind)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise StreamasrError(f"not valid TOML: {error}. {_syntax_advice(str(error), text)}") from error
    except RecursionError as error:
        raise StreamasrError("brackets are nested too deeply. Use one flat list.") from error


def _syntax_advice(message: str, text: str) -> str:
    place = re.search(r"at line (\d+)", message)
    line = text.split("\n")[int(place[1]) - 1].rstrip("\r") if place else ""
    return next(advice for symptom, advice in _SYNTAX_ADVICE.items() if symptom in message + line)


def locate(written: str, folder: Path, place: str) -> Path:
    if re.search(r"[\x00-\x1f]", written):  # TOML reads "notes\trex.txt" with a tab in it
        raise StreamasrError(f"{place} has a control character: {written!r}. {_FORWARD_SLASHES}")
    return folder / written


def expect[Value](value: object, kind: type[Value], place: str, description: str) -> Value:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise StreamasrError(f"{place} must be {description}.") from error


def check_keys(table: dict[str, Any], known: Collection[str], place: str, advice: str) -> None:
    for key in table:
        if key not in known:
            raise StreamasrError(f"unknown key {key!r} in {place}. {suggestion(key, known) or advice}")


def suggestion(word: str, known: Collection[str]) -> str | None:
    close = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.7)
    return f"Did you mean {close[0]!r}?" if close else None
