"""Trains the trigram that supplements Sphinx's: `python -m models.supplement TALK BOOKS LIBRISPEECH`.

TALK holds gzipped JSON Lines, one conversation a line:

- qmsum/ami.jsonl.gz and qmsum/icsi.jsonl.gz, with `id` and `turns` of {`text`}. From QMSum (Zhong et al.,
  2021; MIT): the AMI (Carletta et al., 2005) and ICSI (Janin et al., 2003) meeting corpora, CC BY 4.0.
- self_dialogue/conversations.jsonl.gz, with `turns` of strings. From the Self-dialogue Corpus (Fainberg
  et al., 2018; BSD 3-Clause).

BOOKS holds text files named Author___Title.txt, as in the Gutenberg Dataset (Lahiri).

LIBRISPEECH says which books to leave out. It holds that corpus's CHAPTERS.TXT and BOOKS.TXT and, at any
depth, the *.trans.txt files of its dev and test sets.
"""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import cyclopts
import numpy as np
from whisper_normalizer.english import EnglishSpellingNormalizer

from models.books import HeldOut, training_books
from models.small_trigram import small_trigram
from streamasr.language.arpa import write_arpa
from streamasr.language.corpus import Corpus, corpus_of, only_words, split_compounds
from streamasr.language.lexicon import Lexicon, Pronunciation
from streamasr.language.mixing import mix
from streamasr.language.ngram_index import NGramIndex
from streamasr.language.ngrams import NGrams
from streamasr.language.prose import passages
from streamasr.language.sphinx_trie import read_sphinx_trie
from streamasr.sphinx import model_file

TEST_MEETINGS = ("ES2002", "ES2003", "EN200")
_BUNDLED = Path(__file__).with_name("trained") / "supplement.arpa.gz"
_BOOK_NGRAMS = 725_000
_TALK_NGRAMS = 200_000
_TALK_WEIGHT = 0.35
_MIN_USES = 2  # in talk
_MIN_AUTHORS = 2  # of a word in the dictionary
_MIN_AUTHORS_TO_GUESS = 10  # fewer let in characters' names, dialect and other languages
# Not "heav'n", "viz" or "xviii".
_WORTH_GUESSING = re.compile(r"(?![ivxlc]+$)[a-z]{4,}(?:'s)?")

_TRANSCRIBERS_MARKS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\{\w+\}|@", " "),
        (r" (?='(?:s|re|m|ll|ve|d)\b)", ""),  # I 'm
        (r"(?<=\w) - (?=\w)", "-"),
        (r"\b([A-Z])_([A-Z])_(?:([A-Z])_)?", r"\1\2\3"),  # T_V_
    ]
]
# The decoder runs on through the sentences of an utterance, so a turn or paragraph is one sentence here.
_STOP = re.compile(r"[.!?]+(?=[\"'\u201d\u2019)]*(?:\s|$))")


def turns(folder: Path) -> Iterator[str]:
    for name in ("qmsum/ami", "qmsum/icsi", "self_dialogue/conversations"):
        with gzip.open(folder / f"{name}.jsonl.gz") as lines:
            for record in map(json.loads, lines):
                if not record.get("id", "").startswith(TEST_MEETINGS):
                    for turn in record["turns"]:
                        yield _STOP.sub("", turn if isinstance(turn, str) else _unmarked(turn["text"]))


def _unmarked(text: str) -> str:
    for pattern, replacement in _TRANSCRIBERS_MARKS:
        text = pattern.sub(replacement, text)
    return text


def talk_corpus(prose: Iterator[str], lexicon: Lexicon) -> Corpus:
    corpus = split_compounds(corpus_of(prose, lexicon), whole=())
    # What the dictionary lacks is mostly broken-off words, typing errors and one project's jargon.
    kept = {word for word, uses in corpus.counts().items() if uses >= _MIN_USES and word in lexicon}
    return only_words(corpus, kept)


def read_books(folder: Path, held_out: HeldOut, lexicon: Lexicon) -> tuple[Corpus, Counter[str]]:
    """The text, and how many authors use each word, spelled without its apostrophes."""
    vocabularies = defaultdict[str, set[str]](set)

    def paragraphs() -> Iterator[str]:
        for book in training_books(folder, held_out):
            vocabularies[book.author] |= book.vocabulary
            yield from (_STOP.sub("", passage) for passage in passages(book.text))

    corpus = split_compounds(corpus_of(paragraphs(), lexicon), whole=())
    return corpus, Counter(word for vocabulary in vocabularies.values() for word in vocabulary)


def with_general_words(corpus: Corpus, authors: Counter[str], lexicon: Lexicon) -> Corpus:
    """Only words that several authors use, in American spelling."""
    american = _american_spellings()
    authors = authors | Counter({after: authors[before] for before, after in american.items()})
    respelled = corpus._replace(vocabulary=[american.get(word, word) for word in corpus.vocabulary])
    corpus = split_compounds(respelled, whole=())  # which merges the two spellings
    kept = set()
    commoner_forms = set[str | Pronunciation]()
    for word, uses in corpus.counts().items():
        letters = word.replace("'", "")
        users = min(uses, authors[letters])
        if word in lexicon:
            is_kept = users >= _MIN_AUTHORS
        else:
            is_kept = users >= _MIN_AUTHORS_TO_GUESS and _is_new_word(word, commoner_forms, lexicon)
        if is_kept:
            kept.add(word)
            commoner_forms.update([letters, *lexicon.pronounce(word)])
    return only_words(corpus, kept)


def _is_new_word(word: str, commoner_forms: set[str | Pronunciation], lexicon: Lexicon) -> bool:
    """Not another spelling of a commoner one, as "waggon", "dont" and "mornin" are."""
    if not _WORTH_GUESSING.fullmatch(word) or (word.endswith("in") and f"{word}g" in lexicon):
        return False
    return word.endswith("'s") or commoner_forms.isdisjoint([word, lexicon.pronounce(word)[0]])


def _american_spellings() -> dict[str, str]:
    """Whisper's list, less those such as "ax" and "dialog" that Sphinx's model finds the rarer."""
    sphinx = read_sphinx_trie(model_file("en-us.lm.bin"))
    likelihood = dict(zip(sphinx.vocabulary, sphinx.orders[0].log_probability, strict=True))
    return {
        british: american
        for british, american in EnglishSpellingNormalizer().mapping.items()
        if american.isalpha() and likelihood.get(american, -np.inf) >= likelihood.get(british, -np.inf)
    }


def alphabetical(model: NGrams) -> NGrams:
    """Its file compresses better."""
    places = np.argsort(np.argsort(model.vocabulary)).astype(np.int32)
    orders = [order._replace(words=places[order.words]) for order in model.orders]
    return NGrams(sorted(model.vocabulary), NGramIndex(orders, len(places)).orders)


def main(talk: Path, books: Path, librispeech: Path, output: Path = _BUNDLED) -> None:
    lexicon = Lexicon()
    written = with_general_words(*read_books(books, HeldOut(librispeech), lexicon), lexicon)
    spoken = talk_corpus(turns(talk), lexicon)
    model = mix(small_trigram(written, _BOOK_NGRAMS), small_trigram(spoken, _TALK_NGRAMS), _TALK_WEIGHT)
    write_arpa(alphabetical(model), output, decimals=1)
    print(f"Wrote {model.size:,} n-grams in {output.stat().st_size:,} bytes. Books: {written.words:,} words.")


if __name__ == "__main__":
    cyclopts.run(main)
