"""What else the first pass can say of an utterance: other sentences, its word graph, and its phones."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from streamasr.acoustic.phones import FILLERS, PHONE_IDS
from streamasr.events import Details, Word
from streamasr.language.sphinx_trie import read_sphinx_trie
from streamasr.search.beam import SearchSettings
from streamasr.search.decoder import Decoder
from streamasr.search.graph import Graph
from streamasr.search.language import compile_language, open_language
from streamasr.search.lattice import as_slf, best_sentences, lattice_of
from streamasr.search.segmenter import timed_words
from streamasr.search.vocabulary import Vocabulary
from streamasr.sphinx import model_file
from streamasr.units import Floats

# A phone trigram deserves less trust than a word trigram.
_PHONE_SEARCH = SearchSettings(
    beam=16.0,
    word_beam=8.0,
    max_tokens=3000,
    max_word_ends=100,
    acoustic_weight=2.0,
    skip=-0.5,
    word_penalty=1.0,
)


def describe(
    wanted: Details, decoder: Decoder, vocabulary: Vocabulary, rows: Sequence[Floats], first: int
) -> dict[str, Any]:
    """Fields of a `Final`, from a new search of its frames."""
    fields: dict[str, Any] = {}
    scores = np.array(rows)
    if wanted.alternatives or wanted.graph:
        decoder.advance(scores)
        lattice = lattice_of(decoder, vocabulary, first)
        if wanted.alternatives:
            fields["alternatives"] = best_sentences(lattice, wanted.alternatives)
        if wanted.graph:
            fields["graph"] = as_slf(lattice)
    if wanted.phones:
        fields["phones"] = _phones(scores, first)
    return fields


def _phones(scores: Floats, first: int) -> list[Word]:
    graph, vocabulary = _phone_language()
    decoder = Decoder(graph, vocabulary, _PHONE_SEARCH)
    decoder.advance(scores)
    return timed_words(decoder.final().words, vocabulary, first)


@cache
def _phone_language() -> tuple[Graph, Vocabulary]:
    """Sphinx's phone trigram, with each phone as a word."""
    spoken = {phone for phone, number in PHONE_IDS.items() if number not in FILLERS}
    ngrams = read_sphinx_trie(model_file("en-us-phone.lm.bin"))
    return open_language(compile_language(ngrams, lambda word: [(word,)] if word in spoken else []))
