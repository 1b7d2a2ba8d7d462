import numpy as np
import pytest

from models.small_trigram import small_trigram
from streamasr.language.corpus import END, START, Corpus
from streamasr.language.kneser_ney import train_trigram
from streamasr.language.ngram_index import NGramIndex
from streamasr.language.perplexity import measure_fit
from streamasr.language.pruning import prune

WORDS = 60


def text(seed):
    """Each word depends on the two before it, and some are far commoner than others."""
    rng = np.random.default_rng(seed)
    tokens = []
    for ranks in rng.zipf(1.5, (4_000, 10)).tolist():
        older = newer = 0
        tokens.append(START)
        for rank in ranks:
            older, newer = newer, (rank - 1 + (7 * newer + older % 3) * (rank % 2)) % WORDS
            tokens.append(END + 1 + newer)
        tokens.append(END)
    return Corpus(["<s>", "</s>", *(f"w{word}" for word in range(WORDS))], np.array(tokens, np.int32))


@pytest.mark.parametrize("size", [100, 500, 1_500])
def test_it_fits_the_size_and_each_history_sums_to_one(size):
    model = small_trigram(text(0), size)
    assert model.size <= size
    words = len(model.vocabulary)
    rows = np.indices((words,) * 3, np.int32).reshape(3, -1).T
    probabilities = np.exp(NGramIndex(model.orders, words).log_probability(rows))
    np.testing.assert_allclose(probabilities.reshape(-1, words).sum(axis=1), 1, atol=1e-3)


def test_it_predicts_new_text_better_than_pruned_kneser_ney():
    ours, pruned = small_trigram(text(0), 300), prune(train_trigram(text(0)), 300)
    assert measure_fit(ours, text(1)).perplexity < measure_fit(pruned, text(1)).perplexity
