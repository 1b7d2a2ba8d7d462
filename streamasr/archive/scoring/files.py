"""The two kinds of file that are scored: plain text, and a JSON object on each line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from streamasr.errors import StreamasrError
from streamasr.language.cues import without_cue_layout
from streamasr.language.prose import read_texts

MAX_WORDS = 200_000  # of one recording, as the time to compare two texts grows with their product
MAX_WORD_CHARACTERS = 1_000  # the normaliser fails on a number of thousands of digits

_TELLING_LINES = 5
_OPENS_JSON = re.compile(r'[\s\[]*\{\s*("|$)')
_CTM_LINE = re.compile(r"\S+\s+\w\s+[0-9]*\.[0-9]+\s+[0-9]*\.[0-9]+\s+\S+(?:\s+[0-9.]+)?\s*")
_SPEAKER = re.compile(r"^S[0-9]+: ")


def read_lines(path: Path) -> list[str]:
    ((_, text),) = read_texts([path])
    lines = re.split("\r\n|\r|\n", text)  # `splitlines` would also split inside JSON strings
    return lines if lines[-1] else lines[:-1]


def is_json(lines: list[str]) -> bool:
    """Also inside an array or a code fence: `decode_lines` then refuses what would be scored as words."""
    return any(map(_OPENS_JSON.match, islice(filter(str.strip, lines), _TELLING_LINES)))


def text_lines(path: Path, lines: list[str]) -> list[str]:
    """Without the times of subtitles, and the labels of `transcribe --speakers`."""
    if _CTM_LINE.fullmatch(next((line for line in lines if line.strip() and line[:2] != ";;"), "")):
        raise StreamasrError(f"{path} is CTM, which is not read. Give text, subtitles or --format events.")
    return [_SPEAKER.sub("", line) for line in without_cue_layout("\n".join(lines)).split("\n")][: len(lines)]


def decode_lines(path: Path, lines: list[str], kind: Any, description: str) -> Iterator[Any]:
    decoder = msgspec.json.Decoder(kind)
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield decoder.decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                raise StreamasrError(
                    f"{path}: line {number} is not {description}: {error}. Give one a line, and nothing else."
                ) from error


def check_length(text: str, path: Path) -> None:
    if len(words := text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise StreamasrError(f"{path} has over {MAX_WORDS:,} words for one recording. Score it in parts.")
    if max(map(len, words), default=0) > MAX_WORD_CHARACTERS:
        raise StreamasrError(
            f"{path} has a word of over {MAX_WORD_CHARACTERS:,} characters. Give only speech."
        )
