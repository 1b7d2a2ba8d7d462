from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.acoustic.phones import FILLER_SENONES, SENONES
from streamasr.search.beam import SearchSettings
from streamasr.search.decoder import Decoder
from streamasr.search.language import compile_language, open_language
from tests.search.exhaustive import as_ngrams, best_score, log_probability, random_model, spoken_scores

# Shared prefixes, a word of one phone, variants and homophones.
LEXICON = {
    "a": [("AH",), ("EY",)],
    "at": [("AE", "T")],
    "to": [("T", "UW"), ("T", "AH")],
    "two": [("T", "UW")],
    "tune": [("T", "UW", "N")],
}
PAUSE = ("SIL",)
UNPRUNED = SearchSettings(beam=500.0, word_beam=500.0, max_tokens=20_000, max_word_ends=5000, skip=-0.5)


def pronounce(word):
    return LEXICON.get(word, [])


def decoder_for(model, settings=UNPRUNED):
    graph, vocabulary = open_language(compile_language(as_ngrams(model), pronounce))
    return Decoder(graph, vocabulary, settings), vocabulary


def unigrams(**probabilities):
    return {(word,): (np.log(probability), 0) for word, probability in probabilities.items()}


def sentences(phones_left, after_pause=True):
    """Every sequence of (word or None, pronunciation) that fits."""
    yield ()
    choices = [(word, phones) for word in LEXICON for phones in LEXICON[word]]
    for word, phones in choices + [(None, PAUSE)] * (not after_pause):
        if len(phones) <= phones_left:
            for rest in sentences(phones_left - len(phones), word is None):
                yield ((word, phones), *rest)


def sentence_score(sentence, model, scores):
    words = [word for word, _ in sentence if word]
    language = sum(log_probability(model, ("<s>", *words[:n]), word) for n, word in enumerate(words))
    penalties = UNPRUNED.word_penalty * len(words) + UNPRUNED.filler_penalty * (len(sentence) - len(words))
    weighted = UNPRUNED.acoustic_weight * scores
    return language + penalties + best_score([phones for _, phones in sentence], weighted, UNPRUNED.skip)


@pytest.mark.parametrize(("order", "seed"), list(product([1, 2, 3, 4], range(4))))
def test_search_finds_what_exhaustive_search_finds(order, seed):
    random = np.random.default_rng([order, seed])
    model = random_model(random, list(LEXICON), order)
    # The decoder pays a history's back-off as soon as nothing continues it; here the unsaid word always does.
    histories = [gram for gram in model if len(gram) < order]
    model |= {("unsaid",): (-1, 0)} | {(*history, "unsaid"): (-1, 0) for history in histories}
    scores = random.normal(0, 3, (8, SENONES)).astype(np.float32)
    silence, noise = FILLER_SENONES
    scores[:, noise] = scores[-3:] = -60
    scores[-3:, silence] = 0
    scores[:-3, silence] -= 4
    ending_in_pause = [sentence for sentence in sentences(6) if sentence and sentence[-1][0] is None]
    candidates = [(sentence_score(sentence, model, scores), sentence) for sentence in ending_in_pause]
    expected_score, expected = max(candidates, key=lambda candidate: candidate[0])

    decoder, vocabulary = decoder_for(model)
    decoder.advance(scores)
    found = decoder.final()
    assert [vocabulary.spelling(heard.word) for heard in found.words] == [
        word for word, _ in expected if word
    ]
    assert found.score == pytest.approx(expected_score, abs=1e-3)


@given(st.lists(st.integers(0, 60), max_size=6))
def test_splitting_the_scores_changes_nothing(cuts):
    random = np.random.default_rng(0)
    decoder, _ = decoder_for(random_model(random, list(LEXICON), 3), SearchSettings())
    scores = random.normal(0, 1.5, (60, SENONES)).astype(np.float32)
    decoder.advance(scores)
    whole = decoder.final()
    decoder.begin()
    for piece in np.split(scores, sorted(cuts)):
        decoder.advance(piece)
        decoder.partial()
    assert whole.words
    assert decoder.final() == whole


def test_words_have_their_times():
    decoder, vocabulary = decoder_for(unigrams(at=0.5, tune=0.5))
    decoder.advance(spoken_scores([PAUSE, ("AE", "T"), ("T", "UW", "N"), PAUSE, PAUSE]))
    found = decoder.final()
    assert [(vocabulary.spelling(w.word), w.start, w.end) for w in found.words] == [
        ("at", 6, 18),
        ("tune", 18, 36),
    ]
    assert found.pause == 12


@pytest.mark.parametrize("following", [[PAUSE], [("AE", "T"), PAUSE], [PAUSE, ("AE", "T"), PAUSE]])
def test_homophones_share_their_posterior_as_the_language_model_says(following):
    decoder, vocabulary = decoder_for(unigrams(to=0.3, two=0.1, at=0.6))
    decoder.advance(3 * spoken_scores([PAUSE, ("T", "UW"), *following]))
    first, *others = decoder.final().words
    assert vocabulary.spelling(first.word) == "to"
    assert first.confidence == pytest.approx(0.75, abs=0.02)
    assert all(other.confidence > 0.98 for other in others)


def test_tokens_stay_within_their_limit_when_every_path_ties():
    settings = SearchSettings(max_tokens=10, max_word_ends=3)
    decoder, _ = decoder_for(random_model(np.random.default_rng(0), list(LEXICON), 3), settings)
    decoder.advance(np.zeros((500, SENONES), np.float32))
    progress = decoder._beam.progress[0]
    assert 0 < progress["tokens"] <= 40
    assert progress["word_ends"] <= 3 * 500
