"""The first pass's words as a guess at Whisper's next tokens. Checking several costs little more than one."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from streamasr.events import Word
from streamasr.refine.tokens import Tokens

_WORTH_CHECKING = 0.22  # the chance that a token is right, with all before it
_SURE_TOKEN = 0.85  # Whisper's case and punctuation spoil even a right guess
_OUT_OF_STEP = 0.5  # the first pass's errors come in runs


class _Piece(NamedTuple):
    token: int
    chance: float
    starts_word: bool = True


class Draft:
    """Follows Whisper's letters through the first pass's, to know which tokens come next."""

    def __init__(self, words: Sequence[Word], tokens: Tokens) -> None:
        self._tokens = tokens
        self._pieces: list[_Piece] = []
        for index, word in enumerate(words):
            is_capital = index == 0 or word.word.partition("'")[0] == "i"
            first, *rest = tokens.encode(" " + (word.word.capitalize() if is_capital else word.word))
            self._pieces.append(_Piece(first, _SURE_TOKEN * (0.3 + 0.7 * word.confidence**2)))
            self._pieces += [_Piece(token, _SURE_TOKEN, starts_word=False) for token in rest]
        self._letters = [self._letters_of(piece.token) for piece in self._pieces]
        self._pieces += [_Piece(token, _SURE_TOKEN) for token in tokens.encode(".")]
        self._before = list(accumulate(self._letters, initial=""))  # each piece
        self._said = ""

    def follow(self, token: int) -> None:
        self._said += self._letters_of(token)

    def guess(self) -> list[int]:
        places = [at for at, piece in enumerate(self._pieces) if piece.starts_word or self._is_in_step(at)]
        place = min(places, key=lambda at: Levenshtein.distance(self._said, self._before[at]))
        guessed, chance = [], 1.0 if self._is_in_step(place) else _OUT_OF_STEP
        for piece in self._pieces[place:]:
            chance *= piece.chance
            if chance < _WORTH_CHECKING:
                break
            guessed.append(piece.token)
        return guessed

    def _is_in_step(self, place: int) -> bool:
        return place == 0 or self._said.endswith(self._letters[place - 1])

    def _letters_of(self, token: int) -> str:
        return self._tokens.decode([token]).lower().strip(" .,?!-")
