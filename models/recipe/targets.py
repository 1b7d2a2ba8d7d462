"""Training targets: a senone every 10 ms, from pocketsphinx's forced alignment of the clean speech."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pocketsphinx
from numpy.typing import ArrayLike

from models.recipe.corpus import Utterance, spoken_words
from streamasr.atomic import replacing
from streamasr.audio.files import read_audio
from streamasr.errors import StreamasrError
from streamasr.language.lexicon import Lexicon
from streamasr.units import Floats

TRANSCRIBER = "openai/whisper-small"


class Labeller:
    """Keeps each clip's transcript and alignment in `folder`, so that an interrupted run resumes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, utterance: Utterance) -> np.ndarray:
        """Empty if the speech cannot be aligned to its text."""
        return self._kept(utterance, "senones", lambda samples: _align(samples, self.words(utterance)))

    def words(self, utterance: Utterance) -> list[str]:
        if utterance.text is not None:
            return spoken_words(utterance.text)
        return spoken_words(self._kept(utterance, "text", lambda samples: _transcriber()(samples)).item())

    def _kept(self, utterance: Utterance, kind: str, make: Callable[[Floats], ArrayLike]) -> np.ndarray:
        key = f"{Path(utterance.audio).resolve()}\n{utterance.text}"
        path = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.{kind}.npy"
        if not path.exists():
            with replacing(path) as unfinished:
                np.save(unfinished, make(read_audio(Path(utterance.audio))))
        return np.load(path)


def _align(samples: Floats, words: list[str]) -> np.ndarray:
    decoder, lexicon = _aligner()
    nothing = np.empty(0, np.int16)
    if not words or not len(samples):
        return nothing
    peak = max(np.abs(samples).max(), 1e-6)
    pcm = (samples / peak * 30_000).astype("<i2").tobytes()

    def decode() -> None:
        decoder.start_utt()
        decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()

    try:
        for word in words:
            if decoder.lookup_word(word) is None:
                for index, phones in enumerate(lexicon.pronounce(word)):
                    decoder.add_word(f"{word}({index + 1})" if index else word, " ".join(phones), False)
        decoder.set_align_text(" ".join(words))
        decode()  # words
        if decoder.hyp() is None or len(decoder.hyp().hypstr.split()) != len(words):
            return nothing
        decoder.set_alignment()
        decode()  # states
    except RuntimeError, StreamasrError:
        return nothing
    states = [(int(state.name), state.duration) for state in decoder.get_alignment().states()]
    return np.repeat(*zip(*states, strict=True)).astype(np.int16)


@cache
def _aligner() -> tuple[pocketsphinx.Decoder, Lexicon]:
    return pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL"), Lexicon()


@cache
def _transcriber() -> Callable[[Floats], str]:
    """Model-labels speech that has no transcript."""
    from transformers import pipeline

    recognize: Any = pipeline("automatic-speech-recognition", TRANSCRIBER, device="cpu")
    return lambda samples: recognize(samples, return_timestamps=True, generate_kwargs={"language": "en"})[
        "text"
    ]
