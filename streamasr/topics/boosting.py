"""Puts keywords into the search graph, and makes rare ones likelier."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product

from streamasr.search.graph import Entry, Graph, phone_bytes, with_entries
from streamasr.search.vocabulary import Vocabulary
from streamasr.topics.vocabulary import Phrase

# Natural-log unigram probabilities.
_LIKELIEST = -7.5
_ALL_TOGETHER = -2.0  # however many keywords there are
_INFLECTED = -2.0
_SHORT_PHONES, _EACH_PHONE_SHORT = 6, -0.7  # a short keyword is easily heard where it was not said
_UNKNOWN_PART = -13.0  # a phrase's word that the language model lacks, said by itself
_MAX_VARIANTS = 8


def with_keywords(graph: Graph, vocabulary: Vocabulary, phrases: Sequence[Phrase]) -> Graph:
    """Also adds their words to `vocabulary`. A keyword that is likely enough already gains nothing."""
    likeliest = min(_LIKELIEST, _ALL_TOGETHER - math.log(len({phrase.keyword for phrase in phrases})))
    weights: dict[tuple[bytes, int, int], float] = {}
    for phrase in _without_homophones(phrases, vocabulary):
        for phones, word, context, weight in _entries(phrase, vocabulary, likeliest):
            weights[phones, word, context] = max(weight, weights.get((phones, word, context), -math.inf))
    return with_entries(graph, (Entry(*key, weight) for key, weight in weights.items()))


def _without_homophones(phrases: Sequence[Phrase], vocabulary: Vocabulary) -> list[Phrase]:
    """A keyword's plural and possessive would share its confidence, so only the likelier is searched for."""

    def likelihood(phrase: Phrase) -> tuple[bool, float, bool]:
        last, is_name = phrase.words[-1], phrase.keyword[0].isupper()
        return not phrase.inflected, vocabulary.unigram(last)[2], ("'" in last) == is_name

    alike = defaultdict(list)
    for phrase in phrases:
        alike[phrase.keyword, *map(tuple, phrase.pronunciations)].append(phrase)
    return [max(forms, key=likelihood) for forms in alike.values()]


def _entries(phrase: Phrase, vocabulary: Vocabulary, likeliest: float) -> Iterator[Entry]:
    word = vocabulary.number_phrase(phrase.words, [len(variants[0]) for variants in phrase.pronunciations])
    context = vocabulary.unigram(phrase.words[-1])[0]
    for parts in islice(product(*phrase.pronunciations), _MAX_VARIANTS):
        phones = b"".join(map(phone_bytes, parts))
        shortness = _EACH_PHONE_SHORT * max(0, _SHORT_PHONES - len(phones))
        yield Entry(phones, word, context, likeliest + shortness + _INFLECTED * phrase.inflected)
    for part, variants in zip(phrase.words, phrase.pronunciations, strict=True):
        if len(phrase.words) > 1 and vocabulary.unigram(part)[2] == -math.inf:
            yield from (
                Entry(phone_bytes(phones), vocabulary.number(part), 0, _UNKNOWN_PART) for phones in variants
            )
