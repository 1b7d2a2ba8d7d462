"""Results as Vosk writes them: lower-case words without punctuation or digits."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain
from statistics import fmean

from msgspec.structs import replace

from streamasr.errors import StreamasrError
from streamasr.events import Word
from streamasr.language.spelling import plain
from streamasr.language.spoken import spoken_forms
from streamasr.serve.hints import UNKNOWN
from streamasr.serve.stream import Utterance

_WORD = re.compile(r"[a-z']+")


def result(utterances: Sequence[Utterance], *, words: bool, alternatives: int) -> str:
    """One message has one reply, so all the utterances that it ended become one result."""
    best = [_spoken(one.words, one.draft) for one in utterances]
    if alternatives < 1:
        return _dump(_reading(list(chain(*best)), words, has_confidence=True))
    confidence = fmean([word.confidence for word in chain(*best)] or [1.0])
    readings: dict[str, dict] = {}
    for share, reading in [(1.0, best), *sorted(_others(utterances, best), key=lambda other: -other[0])]:
        reply = _reading(list(chain(*reading)), words, has_confidence=False)
        readings.setdefault(reply["text"], {"confidence": round(share * confidence, 4), **reply})
    return _dump({"alternatives": list(readings.values())[:alternatives]})


def partial(text: str) -> str:
    return _dump({"partial": " ".join(_said_in_turn(text))})


def _reading(said: list[Word], words: bool, has_confidence: bool) -> dict:
    entries = [
        ({"conf": word.confidence} if has_confidence else {})
        | {"end": round(word.end, 3), "start": round(word.start, 3), "word": word.word}
        for word in said
    ]
    return ({"result": entries} if words and entries else {}) | {"text": " ".join(word.word for word in said)}


def _others(
    utterances: Sequence[Utterance], best: list[list[Word]]
) -> Iterator[tuple[float, list[list[Word]]]]:
    """Each of the first pass's sentences in its utterance's place, with its share of their probability."""
    for at, utterance in enumerate(utterances):
        for other in utterance.alternatives if best[at] else ():
            yield (
                other.confidence,
                [*best[:at], list(_timed(_said_in_turn(other.text), best[at])), *best[at + 1 :]],
            )


def _timed(other: list[str], best: list[Word]) -> Iterator[Word]:
    """Words take the time of those that they stand in for."""
    for kind, first, end, start, stop in SequenceMatcher(
        None, [w.word for w in best], other, False
    ).get_opcodes():
        if kind == "equal":
            yield from best[first:end]
        else:
            ends = best[end - 1].end if end else best[0].start
            yield from _sharing(
                Word("", best[first].start if first < end else ends, ends, 0.0), other[start:stop]
            )


def _spoken(words: list[Word], draft: str) -> list[Word]:
    """A run of unknown sounds becomes one word."""
    spoken: list[Word] = []
    for word in words:
        is_repeat = spoken and word.word == spoken[-1].word == UNKNOWN
        whole = replace(word, start=spoken.pop().start) if is_repeat else word
        spoken += _sharing(whole, _said(word.word, draft))
    return spoken


def _sharing(whole: Word, parts: list[str]) -> Iterator[Word]:
    for index, part in enumerate(parts):
        start, end = (whole.start + (whole.end - whole.start) * at / len(parts) for at in (index, index + 1))
        yield Word(part, start, end, whole.confidence)


def _said_in_turn(text: str) -> list[str]:
    untimed = [Word(word, 0.0, 0.0, 0.0) for word in text.split()]
    return [word.word for word in _spoken(untimed, "")]


def _said(written: str, draft: str) -> list[str]:
    """Of the ways to read "1500", the one most like what the first pass heard."""
    if written == UNKNOWN:
        return [UNKNOWN]
    if _WORD.fullmatch(bare := plain(written)):
        return [bare]
    try:
        forms = spoken_forms(written)
    except StreamasrError:
        return _WORD.findall(bare)
    heard = draft.split()
    best = max(forms, key=lambda form: fmean(part in heard for part in form))
    return [part.replace(".", "") for part in best]


def _dump(reply: dict) -> str:
    # Vosk's layout, for the clients that search the text instead of parsing it.
    return json.dumps(reply, indent=2, separators=(",", " : "))
