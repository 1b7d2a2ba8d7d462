"""The model of general English, and how a topic's text joins it."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamasr.cache import cached_arrays, fingerprint
from streamasr.language.arpa import read_arpa
from streamasr.language.corpus import Corpus, for_training
from streamasr.language.kneser_ney import train_trigram
from streamasr.language.mixing import mix
from streamasr.language.ngrams import NGrams, Order
from streamasr.language.pruning import prune
from streamasr.language.sphinx_trie import read_sphinx_trie
from streamasr.sphinx import model_file

SUPPLEMENT_WEIGHT = 0.6  # of the model that models/supplement.py trains on books and conversation

_MAX_TEXT_WEIGHT = 0.3
_WORDS_FOR_HALF_WEIGHT = 1_000


class TextSettings(NamedTuple):
    weight: float | None = None
    max_ngrams: int | None = None

    def weight_for(self, text: Corpus) -> float:
        """By default it grows with the text, or each word of a few lines would be as likely as "the"."""
        return self.weight or _MAX_TEXT_WEIGHT * text.words / (text.words + _WORDS_FOR_HALF_WEIGHT)


TOPIC_TEXT = TextSettings(max_ngrams=2_000_000)  # so that much text does not make the graph huge


def background_files(arpa: Path | None = None) -> list[Path]:
    """All that `read_background` reads."""
    if arpa:
        return [arpa]
    return [model_file("en-us.lm.bin"), Path(str(files("streamasr.trained") / "supplement.arpa.gz"))]


def read_background(arpa: Path | None = None) -> NGrams:
    """The built-in model, unless an ARPA file is given."""
    if arpa:
        return read_arpa(arpa)
    sphinx, supplement = background_files()
    return mix(read_sphinx_trie(sphinx), read_arpa(supplement), SUPPLEMENT_WEIGHT)


def kept_background(arpa: Path | None = None) -> NGrams:
    """As `read_background`, but the built-in model, which takes seconds to mix, stays in the cache."""
    if arpa:
        return read_arpa(arpa)

    def build() -> dict[str, np.ndarray]:
        vocabulary, orders = read_background()
        return {"vocabulary": np.frombuffer(" ".join(vocabulary).encode(), np.uint8)} | {
            f"{field}-{depth}": array
            for depth, order in enumerate(orders)
            for field, array in order._asdict().items()
        }

    version = f"v1-{round(100 * SUPPLEMENT_WEIGHT)}-{fingerprint(*background_files())}"
    arrays = cached_arrays(f"background-model-{version}", build)
    vocabulary = arrays.pop("vocabulary").tobytes().decode().split(" ")
    depths = range(len(arrays) // len(Order._fields))
    return NGrams(vocabulary, [Order(*(arrays[f"{field}-{at}"] for field in Order._fields)) for at in depths])


def text_model(text: Corpus, settings: TextSettings) -> NGrams:
    model = train_trigram(for_training(text))
    return prune(model, settings.max_ngrams or model.size)


def with_text(background: NGrams, text: Corpus, settings: TextSettings = TOPIC_TEXT) -> NGrams:
    return mix(background, text_model(text, settings), settings.weight_for(text))
