"""One utterance through the second pass."""

import math
from collections.abc import Sequence

import numpy as np

from streamasr.language.lexicon import Lexicon
from streamasr.refine.checking import Checked, Checker, is_invented
from streamasr.refine.draft import Draft
from streamasr.refine.greedy import Written, write
from streamasr.refine.omissions import omitted_parts, with_missed_words
from streamasr.refine.splicing import choose_splices, sound_gain
from streamasr.refine.suspects import Suspect, Suspects
from streamasr.refine.whisper import Hearing, Whisper
from streamasr.search.segmenter import Excerpt
from streamasr.topics.vocabulary import Phrase
from streamasr.units import FRAME_SECONDS, Floats

_SPARE_TOKENS, _TOKENS_A_SECOND = 8, 8  # far more than anyone says, but an end to a loop


class Reviser:
    """Holds no stream's state."""

    def __init__(self, whisper: Whisper, lexicon: Lexicon, phrases: Sequence[Phrase]) -> None:
        self.whisper = whisper
        self._checker, self._suspects = Checker(lexicon, phrases), Suspects(phrases)

    def revise(self, excerpt: Excerpt, hearing: Hearing) -> list[Checked]:
        said = self._transcribe(excerpt, hearing)
        for part in list(omitted_parts(said, excerpt)):
            said += self._transcribe(part, Hearing(self.whisper, np.concatenate(part.samples), hearing.run))
        return with_missed_words(said, excerpt.words)

    def _transcribe(self, excerpt: Excerpt, hearing: Hearing) -> list[Checked]:
        tokens, scores = self.whisper.tokens, np.array(excerpt.scores)
        limit = _SPARE_TOKENS + math.ceil(_TOKENS_A_SECOND * len(scores) * FRAME_SECONDS)
        written = write(hearing, tokens, Draft(excerpt.words, tokens), limit)
        checked = self._checker.check(written, excerpt, scores)
        if (with_keywords := self._with_keywords(written, checked, excerpt, scores, hearing)) != written:
            checked = self._checker.check(with_keywords, excerpt, scores)
        said = [one for one in checked if one]
        return [] if is_invented(said) else said

    def _with_keywords(
        self,
        written: list[Written],
        checked: list[Checked | None],
        excerpt: Excerpt,
        scores: Floats,
        hearing: Hearing,
    ) -> list[Written]:
        said, places = [one for one in checked if one], [at for at, one in enumerate(checked) if one]
        gains = [
            (
                sound_gain(one, said, scores, excerpt.first),
                Suspect(places[one.first], places[one.end - 1] + 1, one.form),
            )
            for one in self._suspects.find(said, excerpt.likely)
        ]
        spliced = written.copy()
        for suspect, keyword in choose_splices(gains, written, hearing, self.whisper.tokens):
            spliced[suspect.first : suspect.end] = [
                Written(word, keyword.doubt) for word in keyword.text.split()
            ]
        return spliced
