"""Aligns the letters of dictionary words with their phones, by expectation-maximisation."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streamasr.kernels import kernel
from streamasr.language.graphones import BASE, LETTERS, PHONES
from streamasr.units import Ints

_ITERATIONS = 8


class _Corpus(NamedTuple):
    """All words end to end; word `n` spans `starts[n]` to `starts[n + 1]`."""

    letters: Ints
    letter_starts: Ints
    phones: Ints
    phone_starts: Ints


def align(entries: Iterable[tuple[str, tuple[str, ...]]]) -> tuple[Ints, Ints]:
    """A graphone for each letter of all the words, and the words' lengths.

    Leaves out words with other characters, and abbreviations with more than two phones a letter.
    """
    corpus = _encode(entries)
    # A pair of phones starts out unlikely, or it and a silent neighbour would take over from two singles.
    weights = np.where(np.arange(len(LETTERS) * BASE**2) % BASE, 0.01, 1.0)
    for _ in range(_ITERATIONS):
        counts = np.full_like(weights, 1e-6)
        _count_expected(corpus, weights, counts)
        weights = counts / counts.sum()
    aligned = np.zeros_like(corpus.letters)
    _choose_best(corpus, weights, aligned)
    return aligned, np.diff(corpus.letter_starts)


def _encode(entries: Iterable[tuple[str, tuple[str, ...]]]) -> _Corpus:
    phone_numbers = {phone: number for number, phone in enumerate(PHONES)}
    letters: list[int] = []
    phones: list[int] = []
    letter_starts, phone_starts = [0], [0]
    for word, pronunciation in entries:
        spelling = [LETTERS.find(letter) for letter in word]
        if -1 not in spelling and len(pronunciation) <= 2 * len(word):
            letters += spelling
            phones += [phone_numbers[phone] for phone in pronunciation]
            letter_starts.append(len(letters))
            phone_starts.append(len(phones))
    return _Corpus(*(np.array(part, np.int32) for part in (letters, letter_starts, phones, phone_starts)))


@kernel
def _graphone(letter: int, phones: Ints, end: int, size: int) -> int:
    """The letter with the `size` phones before `end`."""
    first = phones[end - size] if size > 0 else 0
    second = phones[end - 1] if size > 1 else 0
    return (letter * BASE + first) * BASE + second


@kernel
def _forward(letters: Ints, phones: Ints, weights: np.ndarray, best_only: bool) -> np.ndarray:
    """At [i, j], the weight of all alignments, or of the best, of i letters with j phones."""
    table = np.zeros((len(letters) + 1, len(phones) + 1))
    table[0, 0] = 1.0
    for i in range(len(letters)):
        for j in range(len(phones) + 1):
            for size in range(min(j, 2) + 1):
                weight = table[i, j - size] * weights[_graphone(letters[i], phones, j, size)]
                table[i + 1, j] = max(table[i + 1, j], weight) if best_only else table[i + 1, j] + weight
    return table


@kernel
def _word(corpus: _Corpus, number: int) -> tuple[Ints, Ints]:
    return (
        corpus.letters[corpus.letter_starts[number] : corpus.letter_starts[number + 1]],
        corpus.phones[corpus.phone_starts[number] : corpus.phone_starts[number + 1]],
    )


@kernel
def _count_expected(corpus: _Corpus, weights: np.ndarray, counts: np.ndarray) -> None:
    for number in range(len(corpus.letter_starts) - 1):
        letters, phones = _word(corpus, number)
        forward = _forward(letters, phones, weights, False)
        backward = np.zeros(forward.shape)
        backward[-1, -1] = 1.0 / forward[-1, -1]
        for i in range(len(letters) - 1, -1, -1):
            for j in range(len(phones) + 1):
                for size in range(min(j, 2) + 1):
                    graphone = _graphone(letters[i], phones, j, size)
                    onward = weights[graphone] * backward[i + 1, j]
                    backward[i, j - size] += onward
                    counts[graphone] += forward[i, j - size] * onward


@kernel
def _choose_best(corpus: _Corpus, weights: np.ndarray, aligned: Ints) -> None:
    for number in range(len(corpus.letter_starts) - 1):
        letters, phones = _word(corpus, number)
        forward = _forward(letters, phones, weights, True)
        j = len(phones)
        for i in range(len(letters) - 1, -1, -1):
            best_size, best_weight = 0, 0.0
            for size in range(min(j, 2) + 1):
                weight = forward[i, j - size] * weights[_graphone(letters[i], phones, j, size)]
                # Doubled letters tie. Rounding must not decide which one is silent.
                if weight > best_weight * (1 + 1e-9):
                    best_size, best_weight = size, weight
            aligned[corpus.letter_starts[number] + i] = _graphone(letters[i], phones, j, best_size)
            j -= best_size
