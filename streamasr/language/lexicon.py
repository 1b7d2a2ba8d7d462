"""How words are pronounced: by CMU Sphinx's dictionary, or failing that, by rule or by a guess."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import numpy as np
from anyascii import anyascii

from streamasr.cache import cached_arrays, fingerprint
from streamasr.language.letter_to_sound import LetterToSound, train
from streamasr.sphinx import model_file

Pronunciation = tuple[str, ...]  # CMU phones, without stress

_DICTIONARY = "cmudict-en-us.dict"
_REMEMBERED_GUESSES = 8_192
_SIBILANTS = frozenset({"S", "Z", "SH", "ZH", "CH", "JH"})
_VOICELESS = frozenset({"P", "T", "K", "F", "TH"})
_PLURAL_ENDINGS = (("s", ""), ("ies", "y"), ("es", ""))  # the plural's, and the singular's


def dictionary_entries() -> Iterator[tuple[str, Pronunciation]]:
    """Every line of the dictionary. A word's later variants are written `word(2)` there, and `word` here."""
    with model_file(_DICTIONARY).open(encoding="utf-8") as lines:
        for line in lines:
            word, *phones = line.split()
            yield word.partition("(")[0], tuple(phones)


def with_s_ending(stem: Pronunciation) -> Pronunciation:
    """The regular plural or possessive, which sound alike: horses, cats, dogs."""
    if stem[-1] in _SIBILANTS:
        return (*stem, "IH", "Z")
    return (*stem, "S" if stem[-1] in _VOICELESS else "Z")


class Lexicon:
    """Pronunciations of lower-case words, the most usual first."""

    def __init__(self) -> None:
        self._fingerprint = fingerprint(model_file(_DICTIONARY))
        table = cached_arrays(f"dictionary-v1-{self._fingerprint}", _sorted_table)
        self._words, self._offsets, self._text = table["words"], table["offsets"], table["text"]

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and bool(self._rows(word))

    def listed(self, word: str) -> list[Pronunciation]:
        """What the dictionary has for the word, which may be nothing."""
        lines = (self._text[self._offsets[row] : self._offsets[row + 1]] for row in self._rows(word))
        return [tuple(line.tobytes().decode().split()) for line in lines]

    def pronounce(self, word: str) -> list[Pronunciation]:
        """At least one pronunciation for any word that has a letter in it, and none for "7" or "?"."""
        word = anyascii(word).lower()
        return self.listed(word) or self._inflected(word) or list(self._guess(word))

    def _rows(self, word: str) -> range:
        key = word.encode()
        if len(key) > self._words.itemsize:  # numpy would widen the whole table to compare it
            return range(0)
        return range(self._words.searchsorted(key, "left"), self._words.searchsorted(key, "right"))

    def _inflected(self, word: str) -> list[Pronunciation]:
        if word.endswith("s'"):
            return self.pronounce(word[:-1])
        if word.endswith("'s"):
            return [with_s_ending(stem) for stem in self.pronounce(word[:-2])]
        for plural, singular in _PLURAL_ENDINGS:
            is_plural = word.endswith(plural) and not word.endswith("ss")
            if is_plural and (stems := self.listed(word.removesuffix(plural) + singular)):
                return [with_s_ending(stem) for stem in stems]
        return []

    @cached_property
    def _guess(self) -> Callable[[str], list[Pronunciation]]:
        name = f"letter-to-sound-model-v2-{self._fingerprint}"
        model = LetterToSound(cached_arrays(name, lambda: train(dictionary_entries())))
        return lru_cache(_REMEMBERED_GUESSES)(model.guess)


def _sorted_table() -> dict[str, np.ndarray]:
    """One row a pronunciation: `words[row]` is said as `text[offsets[row] : offsets[row + 1]]`."""
    rows = [(word.encode(), " ".join(phones).encode()) for word, phones in dictionary_entries()]
    words, lines = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
    return {
        "words": np.array(words),
        "offsets": np.cumsum([0, *map(len, lines)], dtype=np.int32),
        "text": np.frombuffer(b"".join(lines), np.uint8),
    }
