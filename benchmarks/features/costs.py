"""The cells of a row: CPU time, and a process's peak memory."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.processes import STREAMASR, Cost, mebibytes, run
from benchmarks.tables import Cells
from streamasr.language.lexicon import dictionary_entries

COLUMNS = "CPU s", "Peak memory, MiB"
FIRST_PASS = "--second-pass", "none"
_SENTENCE_WORDS, _BATCH_SENTENCES = 15, 200


def cells(cost: Cost) -> Cells:
    return f"{cost.cpu:.{3 if cost.cpu < 0.1 else 2 if cost.cpu < 10 else 0}f}", mebibytes(cost.memory) or ""


def command(*arguments: object) -> Cells:
    return cells(run(*STREAMASR, *arguments))


def call(function: Callable[..., object], *arguments: object) -> Cells:
    """In this process, whose memory would say nothing."""
    began = time.process_time()
    function(*arguments)
    return cells(Cost(time.process_time() - began, 0))


def random_text(path: Path, size: int) -> Path:
    """So many bytes of the dictionary's words, by Zipf's law. It has more n-grams than real text would."""
    random = np.random.default_rng(0)
    words = np.array(
        sorted({word for word, _ in dictionary_entries() if word.isalpha()}, key=lambda one: (len(one), one))
    )
    ranks = np.cumsum(1 / np.arange(1, len(words) + 1))
    with path.open("w") as file:
        while file.tell() < size:
            drawn = words[
                ranks.searchsorted(random.uniform(0, ranks[-1], (_BATCH_SENTENCES, _SENTENCE_WORDS)))
            ]
            file.write(
                "".join(f"{' '.join(sentence)}.\n" for sentence in drawn.tolist())[: size - file.tell()]
            )
    return path
