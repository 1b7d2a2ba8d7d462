"""Guesses pronunciations from spelling, with a joint-sequence model.

A graphone is one letter with the sound that it makes there: no phone, one or two. Training aligns each
dictionary word into graphones and fits an n-gram to them; a guess is a beam search through that n-gram.
Words are read backwards, because in English the ending decides the stress, and so the vowels before it.

The search is plain Python: a query or a topic file has too few new words to repay the loading of numba.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamasr.language.graphones import LETTERS, graphone_letters, graphone_phones

_ORDER = 7
_BEAM_WIDTH = 24
_BEAM_MARGIN = 8.0  # nats below the best path
_MAX_VARIANTS = 3
_VARIANT_MARGIN = 3.0  # nats below the best guess
_START, _END = 0, 1  # tokens; the graphones follow, grouped by letter

_Phones = tuple[str, ...]
_Path = tuple[float, int, _Phones]  # its score, its node, and the phones of the word's ending


class _Trie(NamedTuple):
    """A back-off n-gram. Node 0 is the empty history; a node's children are adjacent and sorted by token."""

    token: Sequence[int]
    first_child: Sequence[int]  # one more than there are nodes
    suffix: Sequence[int]  # the n-gram without its oldest token
    log_probability: Sequence[float]  # of the token after the parent
    log_backoff: Sequence[float]


class LetterToSound:
    def __init__(self, model: Mapping[str, np.ndarray]) -> None:
        """`model` is the result of `train`."""
        self._trie = _Trie(*(model[field].data for field in _Trie._fields))  # views give Python's numbers
        graphones = model["graphones"]
        self._phones = [(), (), *map(graphone_phones, graphones.tolist())]
        first_token = _END + 1 + np.searchsorted(graphone_letters(graphones), np.arange(len(LETTERS) + 1))
        self._token_range = dict(zip(LETTERS, pairwise(first_token.tolist()), strict=True))

    def guess(self, word: str) -> list[_Phones]:
        """Up to three pronunciations, the likeliest first. Only a to z and the apostrophe are read."""
        ranges = [self._token_range[letter] for letter in reversed(word) if letter in self._token_range]
        beam: list[_Path] = [(0.0, self._trie.first_child[0] + _START, ())]
        for low, high in (*ranges, (_END, _END + 1)):
            beam = self._advance(beam, low, high)
        totals: dict[_Phones, float] = {}
        for score, _, phones in beam:
            if phones:
                totals[phones] = np.logaddexp(totals[phones], score) if phones in totals else score
        ranked = sorted(totals, key=totals.__getitem__, reverse=True)[:_MAX_VARIANTS]
        return [phones for phones in ranked if totals[phones] > totals[ranked[0]] - _VARIANT_MARGIN]

    def _advance(self, beam: list[_Path], low: int, high: int) -> list[_Path]:
        """The best paths that go on with a token from `low` up to `high`, best first."""
        token, first_child, suffix, log_probability, log_backoff = self._trie
        longer, floor = [], -math.inf
        for score, history, phones in beam:
            listed = set()
            while score > floor:  # backing off only lowers it
                end = first_child[history + 1]
                first = bisect_left(token, low, first_child[history], end)
                for child in range(first, bisect_left(token, high, first, end)):
                    if (total := score + log_probability[child]) > floor and token[child] not in listed:
                        listed.add(token[child])
                        longer.append((total, child, phones))
                        floor = max(floor, total - _BEAM_MARGIN)
                if not history:
                    break
                score, history = score + log_backoff[history], suffix[history]
        best = sorted((path for path in longer if path[0] > floor), reverse=True)[:_BEAM_WIDTH]
        return [(score, node, self._phones[token[node]] + phones) for score, node, phones in best]


def train(entries: Iterable[tuple[str, _Phones]]) -> dict[str, np.ndarray]:
    """The model's arrays, from pairs of a word and one of its pronunciations."""
    from streamasr.language.graphone_alignment import align
    from streamasr.language.kneser_ney import smooth

    aligned, lengths = align(entries)
    graphones, numbers = np.unique(aligned[::-1], return_inverse=True)
    ends = np.cumsum(lengths[::-1])
    # Each word becomes START, its graphones, END.
    tokens = np.insert(numbers + _END + 1, np.repeat(ends, 2), np.tile([_END, _START], len(ends)))
    trie = smooth(np.roll(tokens, 1), _ORDER)
    return {
        "graphones": graphones,
        "token": trie.token.astype(np.uint16),
        "first_child": (1 + np.searchsorted(trie.parent[1:], np.arange(len(trie.token) + 1))).astype(
            np.int32
        ),
        "suffix": trie.suffix,
        "log_probability": trie.log_probability,
        "log_backoff": trie.log_backoff,
    }
