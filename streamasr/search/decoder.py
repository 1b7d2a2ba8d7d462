"""Senone scores in, words out, for one utterance at a time."""

from typing import NamedTuple

import numpy as np

from streamasr.acoustic.phones import SILENCE
from streamasr.search.beam import NO_HISTORY, NOTHING, SearchSettings, new_beam, search_frames
from streamasr.search.graph import NO_WORD, Graph
from streamasr.search.hmms import WORD_END, load_hmms
from streamasr.search.lookahead import new_branch_cache
from streamasr.search.vocabulary import Vocabulary
from streamasr.search.word_graph import best_path, end_tokens, likely_links, likely_words
from streamasr.units import Floats, Ints

_SETTLED_FRAMES = 100  # a partial does not weigh words again that ended this long ago


class Heard(NamedTuple):
    """A word on the best path. Frames count from the utterance's first."""

    word: int
    start: int
    end: int
    confidence: float
    context: int | None  # where the search could begin again after it: nowhere, inside a phrase


class Hypothesis(NamedTuple):
    words: list[Heard]
    pause: int  # the frames since anything was said
    score: float


class Decoder:
    def __init__(self, graph: Graph, vocabulary: Vocabulary, settings: SearchSettings) -> None:
        """`settings` may later be replaced by narrower ones."""
        self.settings = settings
        self._graph, self._phrases, self._hmms = graph, vocabulary.phrases, load_hmms()
        self._beam = new_beam(settings, new_branch_cache(graph))
        self.begin()

    @property
    def frames(self) -> int:
        return int(self._beam.progress["frame"][0])

    def begin(self, context: int | None = None) -> None:
        """Starts at the end of a pause, and of a sentence unless `context` says what came before."""
        context = self._graph.start[0] if context is None else context
        silence = self._hmms.spans[1, SILENCE, SILENCE, WORD_END, 0]
        self._beam.tokens[0] = (context, self._graph.fillers[0], silence, (NOTHING, NOTHING, 0), NO_HISTORY)
        self._beam.progress[0] = (0, 1, 0, -self.settings.beam)
        self._weighed: dict[tuple[int, int, int], list[Heard]] = {}

    def advance(self, scores: Floats) -> None:
        """`scores` is [frames, senones]."""
        self._make_room(len(scores) * self.settings.max_word_ends)
        search_frames(
            self._graph, self._hmms, self.settings, self._beam, self.settings.acoustic_weight * scores
        )

    def partial(self) -> Hypothesis:
        """The best path so far. A word counts from the start of its last phone."""
        hypothesis = self._read(finished=False)
        assert hypothesis is not None, "the best token is never pruned"
        return hypothesis

    def final(self) -> Hypothesis:
        """The best path that stops between words, if any does."""
        self._weighed = {}
        return self._read(finished=True) or self.partial()

    def likely(self) -> list[Heard]:
        """Every word or phrase in the word graph that has some chance, with its own posterior."""
        ends, first_open = self._ends(finished=False)
        spans = likely_words(self._graph, self._hmms, ends, first_open, 0).tolist()
        return [Heard(word, start, end, posterior, context) for word, start, end, context, posterior in spans]

    def links(self) -> tuple[np.ndarray, Ints, int]:
        """The word graph's links, the frame of each word end, and the first of those that ends a path."""
        ends, first_open = self._ends(finished=True)
        if len(ends) == first_open:
            ends, first_open = self._ends(finished=False)
        return likely_links(self._graph, self._hmms, ends, first_open), ends["frame"], first_open

    def _make_room(self, word_ends: int) -> None:
        needed = int(self._beam.progress["word_ends"][0]) + word_ends
        if needed > len(self._beam.word_ends):
            self._beam = self._beam._replace(word_ends=np.resize(self._beam.word_ends, 2 * needed))

    def _ends(self, finished: bool) -> tuple[np.ndarray, int]:
        """The word ends, and the first that stands for a token."""
        self._make_room(len(self._beam.tokens))
        return end_tokens(self._graph, self._beam, finished), int(self._beam.progress["word_ends"][0])

    def _read(self, finished: bool) -> Hypothesis | None:
        ends, first_open = self._ends(finished)
        if len(ends) == first_open:
            return None
        last = first_open + int(ends["score"][first_open:].argmax())
        path = best_path(self._graph, ends, last)
        said = path[path["word"] != NO_WORD]
        words = self._weigh(said[said["word"] >= 0], ends, first_open)
        return Hypothesis(words, self.frames - int(said["end"].max(initial=0)), float(ends["score"][last]))

    def _weigh(self, path: np.ndarray, ends: np.ndarray, first_open: int) -> list[Heard]:
        """A word's confidence is the posterior of all that say the same word at its middle."""
        spans = path[["word", "start", "end"]].tolist()
        settled = self.frames - _SETTLED_FRAMES
        pending = [
            index for index, span in enumerate(spans) if span[2] > settled or span not in self._weighed
        ]
        since = spans[pending[0]][1] if pending else self.frames
        sayings: dict[int, list[tuple[int, int, float]]] = {}
        for *span, _, posterior in likely_words(self._graph, self._hmms, ends, first_open, since).tolist():
            for word, start, end in self._parts(*span):
                sayings.setdefault(word, []).append((start, end, posterior))
        for index in pending:
            self._weighed[spans[index]] = parts = []
            for word, start, end in self._parts(*spans[index]):
                middle = (start + end) / 2
                confidence = sum(
                    share for first, last, share in sayings.get(word, ()) if first <= middle <= last
                )
                context = int(path["context"][index]) if end == spans[index][2] else None
                parts.append(Heard(word, start, end, min(1.0, confidence), context))
        return [heard for span in spans for heard in self._weighed[span]]

    def _parts(self, word: int, start: int, end: int) -> list[tuple[int, int, int]]:
        if word not in self._phrases:
            return [(word, start, end)]
        length = end - start
        return [
            (part, start + round(a * length), start + round(b * length)) for part, a, b in self._phrases[word]
        ]
