"""A transcript as people write it, with speaker labels and notes, and what of it is to be said."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.language.choices import likeliest_combinations
from streamasr.language.cues import without_cue_layout
from streamasr.language.lexicon import Lexicon, Pronunciation
from streamasr.language.ngrams import JOINER, SENTENCE_END
from streamasr.language.numbers import Words
from streamasr.language.prose import read_texts
from streamasr.language.spoken import spoken_forms
from streamasr.language.verbalizer import verbalize

MAX_WORDS = 500_000

_LABEL = re.compile(
    r"[ \t>*-]*([^\W\da-z_][\w.'\u2019-]{0,30}(?: [^\Wa-z][\w.'\u2019-]{0,30}){0,2}):\**(?!\S)"
)
_NOTE = re.compile(r"(?<!\S)\[[^\[\]]{0,200}\][^\w\s]*(?!\S)")
_DASH = re.compile("--+|[\N{EM DASH}\N{HORIZONTAL ELLIPSIS}]")


class ScriptWord(NamedTuple):
    written: str
    spoken: Words  # its likeliest reading; nothing for a label, a note or a mark
    line: int
    opens: bool  # a sentence, a paragraph or a speaker's turn


def read_script(path: Path, lexicon: Lexicon) -> list[ScriptWord]:
    ((_, text),) = read_texts([path])
    if len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise StreamasrError(f"{path} has over {MAX_WORDS:,} words. Align it in parts.")
    script = parse_script(text, lexicon)
    if not any(word.spoken for word in script):
        raise StreamasrError(f"{path} has no English words to align. Give the recording's transcript.")
    return script


def parse_script(text: str, lexicon: Lexicon) -> list[ScriptWord]:
    lines = without_cue_layout("\n".join(text.splitlines())).split("\n")
    labels = [_LABEL.match(line) for line in lines]
    uses = Counter(label[1] for label in labels if label)
    read = cache(lambda written: _reading(written, lexicon))
    script, opens = [], True
    for number, (line, label) in enumerate(zip(lines, labels, strict=True), 1):
        # Any other, such as "Listen:", may well be said.
        label_end = label.end() if label and (label[1].isupper() or uses[label[1]] > 1) else 0
        opens = opens or bool(label) or not line.strip()
        for written, is_said in _words(line, label_end):
            spoken, closes = read(written) if is_said else ((), False)
            script.append(ScriptWord(written, spoken, number, opens))
            opens = closes
    return script


def pronunciations(word: ScriptWord, lexicon: Lexicon) -> list[Pronunciation]:
    forms = [word.spoken]
    if any(map(str.isdigit, word.written)):
        with suppress(StreamasrError):
            forms += spoken_forms(word.written.lstrip("$£€"))  # "$5 million" says its dollars later
    ways = (way for form in forms for way in likeliest_combinations(map(lexicon.pronounce, form)))
    return list(dict.fromkeys(filter(None, ways)))


def _words(line: str, label_end: int) -> Iterator[tuple[str, bool]]:
    """Each with whether it is to be said."""
    yield from ((word, False) for word in line[:label_end].split())
    position = label_end
    for note in _NOTE.finditer(line, label_end):
        yield from ((word, True) for word in line[position : note.start()].split())
        yield from ((word, False) for word in note[0].split())
        position = note.end()
    yield from ((word, True) for word in line[position:].split())


def _reading(written: str, lexicon: Lexicon) -> tuple[Words, bool]:
    """And whether it closes a sentence."""
    said = [word for part in _DASH.split(written) for word in verbalize(part, lexicon)]
    parts = (part for word in said if word != SENTENCE_END for part in word.split(JOINER))
    return tuple(part for part in parts if re.search("[a-z]", part)), said[-1:] == [SENTENCE_END]
