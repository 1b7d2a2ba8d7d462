"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998), stored in back-off form."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamasr.language.corpus import START, Corpus
from streamasr.language.ngrams import NEVER, NGrams, Order
from streamasr.units import Floats, Ints


class Smoothed(NamedTuple):
    """A node for each n-gram, sorted by length, parent and token. Node 0 is the empty history."""

    token: Ints
    parent: Ints  # the n-gram without its newest token
    suffix: Ints  # and without its oldest
    log_probability: Floats
    log_backoff: Floats
    level_ends: list[int]


def train_trigram(corpus: Corpus) -> NGrams:
    trie = smooth(corpus.tokens, 3)
    orders = []
    words, first_parent = np.zeros((1, 0), np.int32), 0
    for start, end in pairwise(trie.level_ends):
        words = np.column_stack([words[trie.parent[start:end] - first_parent], trie.token[start:end]])
        orders.append(Order(words, trie.log_probability[start:end], trie.log_backoff[start:end]))
        first_parent = start
    return NGrams(corpus.vocabulary, orders)


def smooth(tokens: Ints, order: int) -> Smoothed:
    """`tokens` are sentences, each from START to END, and use every number up to their largest."""
    token, parent, suffix, count, level_ends = _count_ngrams(tokens, order)
    # An n-gram that can be extended into the past counts its distinct extensions instead of its uses.
    extensions = np.bincount(suffix, minlength=len(token))
    np.copyto(count, extensions, where=extensions > 0)
    start_node = 1 + START  # which is never predicted
    count[start_node] = 0
    probability = np.full(len(token), 1 / tokens.max(), np.float32)
    backoff = np.ones(len(token), np.float32)
    for start, end in pairwise(level_ends):
        counts, parents = count[start:end], parent[start:end]
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        total = np.bincount(parents, counts)[parents]
        backoff[parents] = np.bincount(parents, discounts)[parents] / total
        lower_order = probability[suffix[start:end]]
        probability[start:end] = (counts - discounts) / total + backoff[parents] * lower_order
    log_probability = np.log(probability)
    log_probability[start_node] = NEVER
    return Smoothed(token, parent, suffix, log_probability, np.log(backoff), level_ends)


def _count_ngrams(tokens: Ints, order: int) -> tuple[Ints, Ints, Ints, Ints, list[int]]:
    """Each trie node's token, parent, suffix and count, and where the nodes of each order end."""
    levels = [np.zeros((4, 1), np.int32)]
    level_ends = [1]
    # Where in `tokens` each n-gram ends, sorted by its node. A stable sort by the token before it then
    # sorts those that are one longer.
    positions = np.arange(len(tokens), dtype=np.int32)
    nodes, node_at = np.zeros((2, len(tokens)), np.int32)
    for back in range(order):
        oldest, places = _stable_sort(tokens[positions - back])
        positions, suffixes = positions[places], nodes[places]
        is_new = (np.diff(oldest, prepend=-1) != 0) | (np.diff(suffixes, prepend=-1) != 0)
        firsts = np.flatnonzero(is_new)
        ends, counts = positions[firsts], np.diff(firsts, append=len(positions))
        levels.append(np.array([tokens[ends], node_at[ends - 1], suffixes[firsts], counts], np.int32))
        node_at[positions] = nodes = level_ends[-1] - 1 + np.cumsum(is_new, dtype=np.int32)
        level_ends.append(level_ends[-1] + len(firsts))
        positions, nodes = positions[oldest != START], nodes[oldest != START]
    token, parent, suffix, count = np.concatenate(levels, axis=1)
    return token, parent, suffix, count, level_ends


def _stable_sort(values: Ints) -> tuple[Ints, Ints]:
    """The sorted values, and where each was. On millions, several times as quick as `argsort`."""
    packed = values.astype(np.int64) << 32 | np.arange(len(values))
    packed.sort()
    return (packed >> 32).astype(np.int32), packed.astype(np.int32)


def _discounts(counts: Ints) -> np.ndarray:
    """What is taken from counts of 0, 1, 2, and 3 or more, estimated from the counts of counts.

    A tiny or repetitive text lacks some of those, so each is raised by one and the result is bounded.
    """
    times = np.arange(1, 4)
    seen = np.bincount(np.minimum(counts, 5), minlength=6) + 1
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    return np.append(0, np.clip(times - (times + 1) * ratio * seen[2:5] / seen[1:4], 0.1, times - 0.1))
