"""A language model and the lexicon, compiled once into a graph in the cache."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from streamasr.cache import cached_arrays, fingerprint, keep_recent
from streamasr.errors import StreamasrError
from streamasr.language import background
from streamasr.language.choices import likeliest_combinations
from streamasr.language.corpus import read_corpus
from streamasr.language.lexicon import Lexicon, Pronunciation
from streamasr.language.ngrams import JOINER, NGrams
from streamasr.search.graph import Graph, build_graph
from streamasr.search.vocabulary import UNIGRAM, Vocabulary
from streamasr.sphinx import model_file

Pronounce = Callable[[str], Sequence[Pronunciation]]

KEPT_GRAPHS = 3  # of users' own models and texts, which change with every edit


def load_language(
    lexicon: Lexicon, arpa: Path | None = None, texts: Sequence[Path] = ()
) -> tuple[Graph, Vocabulary]:
    """The built-in model, or the ARPA file's, mixed with a trigram of the texts if there are any."""
    sources = [*background.background_files(arpa), *texts, model_file("cmudict-en-us.dict")]
    try:
        version = f"v2-{round(100 * background.SUPPLEMENT_WEIGHT)}-{fingerprint(*sources)}"
    except OSError as error:
        raise StreamasrError(
            f"Cannot read {error.filename} for the language model: {error.strerror}. Check the path."
        ) from error
    is_custom = bool(arpa or texts)
    name = f"custom-search-graph-{version}" if is_custom else f"search-graph-{version}"
    language = open_language(cached_arrays(name, lambda: _build(lexicon, arpa, texts), one_of_many=is_custom))
    if is_custom:
        keep_recent(name, KEPT_GRAPHS)
    return language


def compile_language(ngrams: NGrams, pronounce: Pronounce) -> dict[str, np.ndarray]:
    """A compound is searched as one word and reported as several, like a keyword's phrase."""
    compounds = _compounds(ngrams.vocabulary, pronounce)

    def pronounce_whole(word: str) -> Sequence[Pronunciation]:
        return likeliest_combinations(compounds[word]) if word in compounds else pronounce(word)

    graph, arcs = build_graph(ngrams, pronounce_whole)
    unigrams = np.empty(len(arcs), UNIGRAM)
    unigrams["context"], unigrams["weight"] = arcs["context"], arcs["weight"]
    unigrams["log_probability"] = ngrams.orders[0].log_probability
    spellings = np.array(
        [(word.replace(JOINER, " ") if word in compounds else word).encode() for word in ngrams.vocabulary]
    )
    phone_counts = [len(variants[0]) for parts in compounds.values() for variants in parts]
    return graph._asdict() | {
        "spellings": spellings,
        "alphabetical": spellings.argsort(),
        "unigrams": unigrams,
        "compounds": spellings[[word in compounds for word in ngrams.vocabulary]],
        "compound_phone_counts": np.array(phone_counts, np.int32),
    }


def open_language(arrays: dict[str, np.ndarray]) -> tuple[Graph, Vocabulary]:
    graph = Graph(*(arrays[field] for field in Graph._fields))
    vocabulary = Vocabulary(arrays["spellings"], arrays["alphabetical"], arrays["unigrams"])
    phone_counts = iter(arrays["compound_phone_counts"].tolist())
    for compound in arrays["compounds"].tolist():
        parts = compound.decode().split(" ")
        vocabulary.number_phrase(parts, list(islice(phone_counts, len(parts))))
    return graph, vocabulary


def _build(lexicon: Lexicon, arpa: Path | None, texts: Sequence[Path]) -> dict[str, np.ndarray]:
    text = read_corpus(texts, lexicon) if texts else None  # first, so that a bad file is refused at once
    ngrams = (background.kept_background if text else background.read_background)(arpa)
    if not any(map(_is_word, ngrams.vocabulary)):
        raise StreamasrError(f"{arpa} has no word that can be pronounced.")
    if text:
        ngrams = background.with_text(ngrams, text)
    return compile_language(ngrams, lambda word: lexicon.pronounce(word) if _is_word(word) else [])


def _compounds(words: Sequence[str], pronounce: Pronounce) -> dict[str, list[Sequence[Pronunciation]]]:
    """The pronunciations of each compound's parts."""
    parts = {word: list(map(pronounce, word.split(JOINER))) for word in words if JOINER in word}
    return {word: variants for word, variants in parts.items() if all(variants)}


def _is_word(spelling: str) -> bool:
    """Not a marker such as <unk>, [noise], ++um++ or #0."""
    return spelling[:1] not in "<[+#" and any(letter.isascii() and letter.isalpha() for letter in spelling)
