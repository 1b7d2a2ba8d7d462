"""Checks Whisper's words against the first pass's scores, which also give them their times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamasr.errors import StreamasrError
from streamasr.events import Word
from streamasr.language.choices import likeliest_combinations
from streamasr.language.lexicon import Lexicon, Pronunciation
from streamasr.language.spelling import plain
from streamasr.language.spoken import spoken_forms
from streamasr.refine.confidence import Evidence, confidence, log_odds
from streamasr.refine.greedy import Written
from streamasr.search.alignment import Span, align
from streamasr.search.segmenter import Excerpt, seconds
from streamasr.topics.vocabulary import Phrase
from streamasr.units import Floats

_LEAST_SUPPORT, _LEAST_AGREEMENT = -0.3, 0.1
_STRAY_WORDS, _STRAY_CONFIDENCE = 3, 0.4
_BAD_FIT, _STRONG_DISAGREEMENT = -1.0, 0.6


class Checked(NamedTuple):
    word: Word  # as written
    spoken: list[Word]  # as the first pass would write it: "1969" is three words
    phones: Pronunciation = ()
    evidence: Evidence | None = None


class Checker:
    def __init__(self, lexicon: Lexicon, phrases: Sequence[Phrase]) -> None:
        self._lexicon = lexicon
        self._keyword_sounds = {
            word: variants
            for phrase in phrases
            for word, variants in zip(phrase.words, phrase.pronunciations, strict=True)
        }
        self._keywords = {phrase.words for phrase in phrases}

    def check(self, written: Sequence[Written], excerpt: Excerpt, scores: Floats) -> list[Checked | None]:
        """Nothing for a word that was not said."""
        readings = {index: ways for index, word in enumerate(written) if (ways := self.readings(word.text))}
        spans = align([list(ways) for ways in readings.values()], scores).spans
        placed = {
            index: (*list(ways.items())[span.variant], span)
            for (index, ways), span in zip(readings.items(), spans, strict=True)
            if span
        }
        timed = {index: _timed(form, span, excerpt) for index, (_, form, span) in placed.items()}
        agreement = {index: min(_posterior(part, excerpt.likely) for part in timed[index]) for index in timed}
        odds = [log_odds(word.doubt) for word in written]
        overall = sum(odds) / max(1, len(written)), sum(agreement.values()) / max(1, len(written))
        checked: list[Checked | None] = [None] * len(written)
        for index, (phones, form, span) in placed.items():
            if span.support < _LEAST_SUPPORT and agreement[index] < _LEAST_AGREEMENT:
                continue  # it was squeezed into a pause
            parts = timed[index]
            evidence = Evidence(
                odds[index], span.fit, agreement[index], _rivalry(parts, excerpt.words), *overall
            )
            sure = confidence(evidence, is_keyword=form in self._keywords)
            word = Word(written[index].text, parts[0].start, parts[-1].end, sure)
            checked[index] = Checked(
                word, [replace(part, confidence=sure) for part in parts], phones, evidence
            )
        return checked

    def readings(self, text: str) -> dict[Pronunciation, tuple[str, ...]]:
        """The ways to say a written word, each with its spoken words."""
        try:
            # Out of context, "a" would be read as the letter.
            forms = [("a",)] if plain(text) == "a" else spoken_forms(text, self._keyword_sounds)
        except StreamasrError:
            return {}
        readings: dict[Pronunciation, tuple[str, ...]] = {}
        for form in forms:
            sounds = (self._keyword_sounds.get(word) or self._lexicon.pronounce(word) for word in form)
            for phones in filter(None, likeliest_combinations(sounds)):
                readings.setdefault(phones, form)
        return readings


def _timed(form: tuple[str, ...], span: Span, excerpt: Excerpt) -> list[Word]:
    edges = [seconds(excerpt.first + round(at)) for at in np.linspace(span.start, span.end, len(form) + 1)]
    return [Word(word, start, end, 0.0) for word, start, end in zip(form, edges, edges[1:], strict=False)]


def _rivalry(parts: list[Word], first_pass: Sequence[Word]) -> float:
    middle, form = (parts[0].start + parts[-1].end) / 2, [part.word for part in parts]
    rivals = (word for word in first_pass if word.start <= middle < word.end and word.word not in form)
    return max((word.confidence for word in rivals), default=0.0)


def _posterior(part: Word, likely: Sequence[Word]) -> float:
    same = (word for word in likely if part.word in word.word.split() and _overlap(word, part) > 0)
    return min(1.0, sum(word.confidence for word in same))


def _overlap(one: Word, other: Word) -> float:
    return min(one.end, other.end) - max(one.start, other.start)


def is_invented(said: Sequence[Checked]) -> bool:
    """The first pass heard none of it. And it is a few doubtful words, as Whisper writes for a noise, or the
    first pass is sure of others that fit better."""
    evidence = [one.evidence for one in said if one.evidence]
    if not evidence:
        return False
    mean = Evidence(*np.mean(evidence, axis=0))
    is_stray = len(said) <= _STRAY_WORDS and min(one.word.confidence for one in said) < _STRAY_CONFIDENCE
    is_contradicted = mean.fit < _BAD_FIT and mean.disagreement > _STRONG_DISAGREEMENT
    return mean.agreement < _LEAST_AGREEMENT and (is_stray or is_contradicted)
