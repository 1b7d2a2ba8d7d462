"""What was really said: a manifest of recordings, or a text."""

from pathlib import Path

import msgspec

from streamasr.archive.scoring.files import check_length, decode_lines, is_json, read_lines, text_lines
from streamasr.units import Seconds

MANIFEST = "manifest.jsonl"

TimedWord = tuple[Seconds, Seconds, str, str]  # start, end, speaker, word


class Reference(msgspec.Struct):
    audio: str  # empty for a plain text
    text: str
    words: list[TimedWord] = []
    topics: list[tuple[Seconds, Seconds, str]] = []
    rare_words: list[str] = []


def read_references[Kind: Reference](path: Path, kind: type[Kind], by_line: bool = False) -> list[Kind]:
    """A manifest's audio is relative to it. A plain text is one reference, or one `by_line`."""
    lines = read_lines(path)
    if is_json(lines):
        references = list(decode_lines(path, lines, kind, 'a JSON object with "audio" and "text"'))
        for reference in references:
            reference.audio = str(path.parent / reference.audio)
    else:
        lines = text_lines(path, lines)
        references = [kind("", text) for text in (lines if by_line else ["\n".join(lines)])]
    for reference in references:
        check_length(reference.text, path)
    return references
