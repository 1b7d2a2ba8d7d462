"""Engines for a client that says what it expects to hear. They share the server's networks."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from copy import copy, deepcopy
from functools import lru_cache
from itertools import product
from pathlib import Path

from streamasr.acoustic.phones import PHONES, SILENCE
from streamasr.engine import Engine
from streamasr.errors import StreamasrError
from streamasr.language.corpus import END, corpus_of, split_compounds
from streamasr.language.kneser_ney import train_trigram
from streamasr.language.lexicon import Lexicon
from streamasr.refine.reviser import Reviser
from streamasr.search.graph import Entry, with_entries
from streamasr.search.language import compile_language, open_language
from streamasr.topics.boosting import with_keywords
from streamasr.topics.file import MAX_KEYWORD_CHARACTERS, TopicEntry, TopicFile
from streamasr.topics.vocabulary import Phrase, keyword_phrases

log = logging.getLogger(__name__)

UNKNOWN = "[unk]"
MAX_PHRASE_CHARACTERS = 100_000
MAX_TERM_WORDS = 20_000  # in all the ways to say them

_KEPT = 4  # clients send the same list with every request

_UNKNOWN_WEIGHT = -7.0  # of any two phones, as a natural log; single phones would swallow "yes" and "no"
_SPOKEN_PHONES = [number for number, phone in enumerate(PHONES) if phone.isalpha() and number != SILENCE]


@lru_cache(_KEPT)
def limited_to(engine: Engine, phrases: tuple[str, ...]) -> Engine:
    """Hears only the phrases' words, most readily in their order. With UNKNOWN among them, other speech is
    that, once for every two phones. There is no second pass, as Whisper would write any word."""
    if sum(map(len, phrases)) > MAX_PHRASE_CHARACTERS:
        raise StreamasrError(f"Keep phrase_list to {MAX_PHRASE_CHARACTERS:,} characters.")
    lexicon = engine.language.lexicon
    corpus = split_compounds(corpus_of((one.replace(UNKNOWN, ".") for one in phrases), lexicon), ())
    words = set(corpus.vocabulary[END + 1 :])
    if not words:
        raise StreamasrError("Give phrase_list some English words, or leave it out.")
    graph, vocabulary = open_language(
        compile_language(train_trigram(corpus), lambda word: lexicon.pronounce(word) if word in words else [])
    )
    if any(UNKNOWN in phrase for phrase in phrases):
        unknown, pairs = vocabulary.number(UNKNOWN), map(bytes, product(_SPOKEN_PHONES, repeat=2))
        graph = with_entries(graph, (Entry(pair, unknown, 0, _UNKNOWN_WEIGHT) for pair in pairs))
    limited = engine.quickest()
    limited.language = copy(engine.language)
    limited.language.graph, limited.language.vocabulary = graph, vocabulary
    return limited


@lru_cache(_KEPT)
def favouring(engine: Engine, terms: tuple[str, ...]) -> Engine:
    """Takes the terms for keywords, beside its own. One that cannot be a keyword is passed over."""
    language = engine.language
    phrases = list(_phrases(terms, language.lexicon))
    if not phrases:
        return engine
    hinted = copy(engine)
    hinted.language = copy(language)
    hinted.language.vocabulary = vocabulary = deepcopy(language.vocabulary)
    hinted.language.graph = with_keywords(language.graph, vocabulary, phrases)
    if engine.reviser:
        hinted.reviser = Reviser(engine.reviser.whisper, language.lexicon, [*language.phrases, *phrases])
    return hinted


def _phrases(terms: tuple[str, ...], lexicon: Lexicon) -> Iterator[Phrase]:
    """Too many are not refused: the command is worth more than its hints."""
    words = 0
    for term in dict.fromkeys(
        " ".join(term.split()) for term in terms if len(term) <= MAX_KEYWORD_CHARACTERS
    ):
        if words >= MAX_TERM_WORDS:
            log.warning("A client sent more names and terms than can be favoured. The last are passed over.")
            return
        with suppress(StreamasrError):
            for phrase in keyword_phrases(TopicFile(Path(), {term: TopicEntry((term,))}), lexicon):
                words += len(phrase.words)
                yield phrase
