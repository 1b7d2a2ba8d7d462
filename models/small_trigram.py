"""A small trigram of a large text.

Kneser-Ney's shorter n-grams predict what follows an unseen history, so they serve badly once nearly all the
longer ones are pruned. Here each order is fitted to the uses that the longer n-grams which stay leave to it.
"""

from typing import NamedTuple

import numpy as np

from streamasr.language.corpus import START, Corpus
from streamasr.language.ngram_index import row_keys, with_new_backoffs
from streamasr.language.ngrams import NEVER, NGrams, Order
from streamasr.units import Ints

_DISCOUNT = 0.85
_ROUNDS = 3  # of choosing, since what an n-gram is worth depends on which others stay


class _Counted(NamedTuple):
    words: Ints  # [n-grams, length], sorted
    uses: np.ndarray


def small_trigram(corpus: Corpus, size: int) -> NGrams:
    """Every word, and the pairs and triples that add most to the text's likelihood, up to `size` in all."""
    words = len(corpus.vocabulary)
    pairs, triples = _count(corpus, 2, least=1), _count(corpus, 3, least=2)
    pair_keys = row_keys(pairs.words, words)
    history = pair_keys.searchsorted(row_keys(triples.words[:, :2], words))
    suffix = pair_keys.searchsorted(row_keys(triples.words[:, 1:], words))
    first, second = pairs.words.T
    has_pair, has_triple = np.zeros(len(first), bool), np.zeros(len(history), bool)
    triple_uses = triples.uses - _DISCOUNT
    for rounds_left in reversed(range(_ROUNDS + 1)):
        left_to_pairs = pairs.uses - np.bincount(suffix, triple_uses * has_triple, len(first))
        pair_uses = np.maximum(left_to_pairs - _DISCOUNT, left_to_pairs / 8)
        after_word = np.bincount(first, left_to_pairs, words)[first]
        left_to_words = np.bincount(second, left_to_pairs - pair_uses * has_pair, words)
        unigrams = left_to_words / left_to_words.sum()
        if not rounds_left:
            break
        pair_worth = _worth(pair_uses, after_word * unigrams[second])
        returned = triple_uses * has_triple
        if_dropped = (pair_uses[suffix] + returned) / (after_word[suffix] + returned)
        triple_worth = _worth(triple_uses, pairs.uses[history] * if_dropped)
        np.maximum.at(pair_worth, history, triple_worth)  # a history stays with whatever continues it
        has_pair, has_triple = _best(pair_worth, triple_worth, size - words)
    orders = [
        _order(np.arange(words, dtype=np.int32)[:, None], unigrams),
        _order(pairs.words, pair_uses / after_word).select(has_pair),
        _order(triples.words, triple_uses / pairs.uses[history]).select(has_triple),
    ]
    return with_new_backoffs(NGrams(corpus.vocabulary, [order for order in orders if len(order.words)]))


def _count(corpus: Corpus, length: int, least: int) -> _Counted:
    """The n-grams within sentences that are used at least `least` times."""
    words = len(corpus.vocabulary)
    rows = np.lib.stride_tricks.sliding_window_view(corpus.tokens, length)
    keys, uses = np.unique(row_keys(rows, words), return_counts=True)
    rows = np.column_stack(np.unravel_index(keys[uses >= least], (words,) * length)).astype(np.int32)
    is_inside = (rows[:, 1:] != START).all(axis=1)
    return _Counted(rows[is_inside], uses[uses >= least][is_inside])


def _worth(uses: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The log likelihood that is lost if a shorter n-gram predicts these uses (Poisson deviance)."""
    return uses * np.log(uses / expected) - uses + expected


def _best(pair_worth: np.ndarray, triple_worth: np.ndarray, count: int) -> list[np.ndarray]:
    worth = np.concatenate([pair_worth, triple_worth])
    too_little = -np.partition(-worth, count)[count] if count < len(worth) else -np.inf
    return [pair_worth > too_little, triple_worth > too_little]


def _order(words: Ints, probability: np.ndarray) -> Order:
    with np.errstate(divide="ignore"):
        logs = np.maximum(np.log(probability), NEVER).astype(np.float32)
    return Order(words, logs, np.zeros_like(logs))
