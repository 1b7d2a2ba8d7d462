"""Reads plain text, Markdown and subtitles as passages of prose, without their layout."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamasr.errors import StreamasrError
from streamasr.language.cues import without_cue_layout
from streamasr.toml_file import read_text

MAX_TEXT_BYTES = 128 * 2**20  # of all the files of one model

# Prose has a stop every few lines, however it is wrapped. With fewer, each line is a sentence.
_LINES_PER_STOP = 25
_STOP = re.compile(r"[.!?:][\"'\u201d\u2019)*_]{0,3}(?!\S)")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.{0,4000}?\n---\n", re.DOTALL)
_FENCE = re.compile(r"^ {0,3}(?:```+[^`\n]*|~~~\w*)$", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# Repeats are bounded, or stop at the next opening mark, so that time stays linear.
_MARKUP = [
    (re.compile(pattern, re.MULTILINE | re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"<!--[^<>]*-->|!\[[^\[\]]*\]\([^()]*\)", " "),  # comments, pictures
        (r"</?(?:p|div|li|h[1-6]|t[dhr])\b[^<>]*>", "\n\n"),
        (r"</?[a-z][^<>\n]*>", " "),
        (r"^\[[^\[\]\n]+\]: +\S*/.*", ""),  # where a link leads
        (r"\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?(?: \"[^\"\n]*\")?\)", "]"),
        (r"\[\^?[0-9]{1,3}\]|https?://\S+", ""),  # footnote marks, addresses
        (r"^(?:[ \t]*>)+", ""),
        (r"^ {0,3}#{1,6}[ \t](.*)", r"\n\1\n"),
        (r"^[-=*_|: \t]{3,}$", ""),  # rules and underlines
        (r"^[ \t]*(?:[-*+\u2022]|[0-9]{1,2}\))[ \t]+(?:\[[ x]\] )?", "\n"),
        (r"\|", "\n\n"),
    ]
]
_NUMBERED = re.compile(r"^[ \t]*[0-9]{1,2}\.[ \t]", re.MULTILINE)
_LIST_START = re.compile(r"(?:\A\s*|:\n)[ \t]*[0-9]{1,2}\.[ \t]|\n[ \t]*1\.[ \t]")
_BROKEN_WORD = re.compile(r"-(?<=\w-)[ \t]*\n[ \t]*")
_GAP = re.compile("--+|/(?<=[A-Za-z]/)|[\N{EM DASH}\N{HORIZONTAL ELLIPSIS}]")


def read_texts(paths: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Each file once, with its text."""
    room = MAX_TEXT_BYTES
    for path in {path.absolute(): path for path in paths}.values():
        try:
            text = read_text(path, "text", MAX_TEXT_BYTES)
        except StreamasrError as mistake:
            raise StreamasrError(f"{path}: {mistake}") from mistake
        if (room := room - len(text.encode())) < 0:
            raise StreamasrError(f"{path}: the texts come to over {MAX_TEXT_BYTES >> 20} MiB. Use less.")
        yield path, text


def passages(text: str) -> Iterator[str]:
    """Paragraphs, headings, list items and table cells. No sentence runs from one into the next."""
    text = _FRONT_MATTER.sub("", without_cue_layout("\n".join(text.splitlines())))
    *closed, last = _FENCE.split(text)  # every other part is code, unless its fence is never closed
    text = "\n".join([*closed[::2], last])
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    for paragraph in _BLANK_LINE.split(_GAP.sub(" ", html.unescape(text))):
        # Elsewhere than in a list, "12. " is a sentence's end that was wrapped.
        for item in _NUMBERED.split(paragraph) if _LIST_START.search(paragraph) else [paragraph]:
            item = _BROKEN_WORD.sub("-", item.strip())
            if len(_STOP.findall(item)) * _LINES_PER_STOP < item.count("\n"):
                yield from item.split("\n")
            elif item:
                yield item
