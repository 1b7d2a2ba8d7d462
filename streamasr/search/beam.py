"""The frame-synchronous beam search: leave HMMs, advance, prune, enter HMMs."""

from typing import NamedTuple

import numpy as np

from streamasr.acoustic.phones import SILENCE, STATES
from streamasr.kernels import inner_kernel, kernel
from streamasr.search.graph import Graph
from streamasr.search.hmms import WORD_END, Hmms
from streamasr.search.lookahead import BranchCache, branches_of
from streamasr.units import Floats, Ints, Score

NOTHING = np.float32(-1e30)
NO_HISTORY = -1
_HISTOGRAM_BINS = 128

# One HMM in one place of the graph. Each state has a score, and the word end that its path came from.
TOKEN = np.dtype(
    [("context", "i4"), ("node", "i4"), ("model", "i4"), ("score", "f4", STATES), ("history", "i4", STATES)]
)
EXIT = np.dtype([("context", "i4"), ("node", "i4"), ("model", "i4"), ("score", "f4"), ("history", "i4")])
# Word ends are the word graph: any of them may precede a word that starts at their `frame`.
WORD_END_RECORD = np.dtype([*EXIT.descr, ("frame", "i4")])
PROGRESS = np.dtype([("frame", "i4"), ("tokens", "i4"), ("word_ends", "i4"), ("floor", "f4")])


class SearchSettings(NamedTuple):
    """Scores are natural logs on the language model's scale."""

    beam: float = 17.0
    word_beam: float = 10.0
    max_tokens: int = 2000
    max_word_ends: int = 60  # in a frame
    acoustic_weight: float = 0.88
    skip: float = 0.0  # for jumping a state: many phones are shorter than three 20 ms frames
    word_penalty: float = -0.5
    filler_penalty: float = -1.0


HURRIED_SEARCH = SearchSettings(beam=12.0, word_beam=7.0, max_tokens=500, max_word_ends=20)


class Beam(NamedTuple):
    """Everything that changes as the search goes."""

    progress: np.ndarray  # one record
    tokens: np.ndarray
    slots: Ints  # an open-addressed table of `tokens`
    exits: np.ndarray
    word_ends: np.ndarray
    cache: BranchCache
    phone_scores: Floats  # the best of each phone's senones in this frame
    scratch: Floats  # a score for each token
    histogram: Ints


def new_beam(settings: SearchSettings, cache: BranchCache) -> Beam:
    capacity = 4 * settings.max_tokens  # a frame's entries come after its pruning
    return Beam(
        progress=np.zeros(1, PROGRESS),
        tokens=np.empty(capacity, TOKEN),
        slots=np.empty(4 << capacity.bit_length(), np.int32),  # mostly empty, so that probes are short
        exits=np.empty(capacity, EXIT),
        word_ends=np.empty(0, WORD_END_RECORD),
        cache=cache,
        phone_scores=np.empty(WORD_END + 1, np.float32),
        scratch=np.empty(capacity, np.float32),
        histogram=np.empty(_HISTOGRAM_BINS, np.int32),
    )


@kernel
def search_frames(graph: Graph, hmms: Hmms, settings: SearchSettings, beam: Beam, scores: Floats) -> None:
    """`scores` is [frames, senones]. `beam.word_ends` has room for `max_word_ends` more in each frame."""
    for frame in range(len(scores)):
        exits, word_floor = _leave(graph, settings, beam)
        _score_phones(hmms, scores[frame], beam.phone_scores)
        _advance(hmms, settings, beam, scores[frame])
        _prune(settings, beam)
        _enter(graph, hmms, settings, beam, scores[frame], exits, word_floor)
        beam.progress[0].frame += 1


@inner_kernel
def best_state(token: np.void) -> int:
    state = 0 if token["score"][0] > token["score"][1] else 1
    return state if token["score"][state] > token["score"][2] else 2


@inner_kernel
def _leave(graph: Graph, settings: SearchSettings, beam: Beam) -> tuple[int, Score]:
    """Lists the paths that can leave their HMM. Returns their number, and the score that a word end needs."""
    exits = words = 0
    for index in range(beam.progress[0].tokens):
        token = beam.tokens[index]
        skipping = token.score[1] + np.float32(settings.skip)
        score = max(token.score[2], skipping)
        if score >= beam.progress[0].floor:
            leaving = beam.exits[exits]
            leaving.context, leaving.node, leaving.model, leaving.score = (
                token.context,
                token.node,
                token.model,
                score,
            )
            leaving.history = token.history[1 if skipping > token.score[2] else 2]
            exits += 1
            if graph.nodes[token.node].phone == WORD_END:
                beam.scratch[words] = score
                words += 1
    return exits, _floor(beam.scratch[:words], settings.word_beam, settings.max_word_ends, beam.histogram)


@inner_kernel
def _score_phones(hmms: Hmms, scores: Floats, phone_scores: Floats) -> None:
    phone_scores[:] = NOTHING
    for senone in range(len(scores)):
        phone = hmms.phone_of_senone[senone]
        if scores[senone] > phone_scores[phone]:
            phone_scores[phone] = scores[senone]


@inner_kernel
def _advance(hmms: Hmms, settings: SearchSettings, beam: Beam, scores: Floats) -> None:
    for index in range(beam.progress[0].tokens):
        token = beam.tokens[index]
        senones, score, history = hmms.models[token.model].senones, token.score, token.history
        first, middle, last, skipping = score[0], score[1], score[2], score[0] + np.float32(settings.skip)
        last_history = history[1] if middle > last else history[2]
        last = max(middle, last)
        history[2] = history[0] if skipping > last else last_history
        history[1] = history[0] if first > middle else history[1]
        score[2] = max(skipping, last) + scores[senones[2]]
        score[1] = max(first, middle) + scores[senones[1]]
        score[0] = first + scores[senones[0]]
        beam.scratch[index] = max(score[0], score[1], score[2])


@inner_kernel
def _prune(settings: SearchSettings, beam: Beam) -> None:
    progress = beam.progress[0]
    count = progress.tokens
    progress.floor = _floor(beam.scratch[:count], settings.beam, settings.max_tokens, beam.histogram)
    progress.tokens = 0
    beam.slots[:] = -1
    for index in range(count):
        if beam.scratch[index] >= progress.floor:
            token = beam.tokens[index]
            beam.slots[_find(beam, token.context, token.node, token.model)] = progress.tokens
            beam.tokens[progress.tokens] = token
            progress.tokens += 1


@inner_kernel
def _floor(scores: Floats, width: float, limit: int, histogram: Ints) -> Score:
    """The score to keep at or above: within `width` of the best, and about the best `limit`."""
    best = NOTHING
    for score in scores:
        best = max(best, score)
    if len(scores) <= limit:
        return best - width
    histogram[:] = 0
    bins_in_one = len(histogram) / width
    for score in scores:
        if best - score < width:
            histogram[min(int((best - score) * bins_in_one), len(histogram) - 1)] += 1
    kept, bins = histogram[0], 1
    while bins < len(histogram) and kept + histogram[bins] <= limit:
        kept, bins = kept + histogram[bins], bins + 1
    return best - bins / bins_in_one


@inner_kernel
def _find(beam: Beam, context: int, node: int, model: int) -> int:
    """The token's slot, or the empty slot where it belongs."""
    mask = len(beam.slots) - 1
    slot = ((context * 0x9E3779B1 + node * 0x85EBCA6B + model * 0x27D4EB2F) >> 15) & mask
    while beam.slots[slot] >= 0:
        token = beam.tokens[beam.slots[slot]]
        if token.node == node and token.context == context and token.model == model:
            break
        slot = (slot + 1) & mask
    return slot


@inner_kernel
def _enter(
    graph: Graph,
    hmms: Hmms,
    settings: SearchSettings,
    beam: Beam,
    scores: Floats,
    exits: int,
    word_floor: Score,
) -> None:
    progress = beam.progress[0]
    word_end_limit = progress.word_ends + settings.max_word_ends
    for index in range(exits):
        leaving = beam.exits[index]
        node = graph.nodes[leaving.node]
        if node.phone != WORD_END:
            if leaving.score + beam.phone_scores[node.phone] >= progress.floor:
                path = _Path(leaving.context, leaving.node, leaving.score, leaving.history)
                _enter_phone(
                    graph, hmms, settings, beam, scores, path, hmms.spans[0, node.parent_phone, node.phone]
                )
        elif leaving.score >= word_floor and progress.word_ends < word_end_limit:
            path = _Path(leaving.context, leaving.node, leaving.score, progress.word_ends)
            if _enter_words(graph, hmms, settings, beam, scores, path, hmms.models[leaving.model].followers):
                end = beam.word_ends[progress.word_ends]
                end.context, end.node, end.model, end.score = (
                    leaving.context,
                    leaving.node,
                    leaving.model,
                    leaving.score,
                )
                end.history, end.frame = leaving.history, progress.frame
                progress.word_ends += 1


class _Path(NamedTuple):
    context: int
    node: int
    score: Score
    history: int


@inner_kernel
def _enter_words(
    graph: Graph,
    hmms: Hmms,
    settings: SearchSettings,
    beam: Beam,
    scores: Floats,
    path: _Path,
    followers: int,
) -> bool:
    """Starts the fillers and words that may follow. Returns whether any came within the beam."""
    entered, left = False, graph.nodes[path.node].parent_phone
    if followers >> SILENCE & 1:
        for filler in graph.fillers:
            if filler != path.node:
                model = hmms.spans[1, SILENCE, graph.nodes[filler].parent_phone, WORD_END, 0]
                pause = _Path(
                    path.context, filler, np.float32(path.score + settings.filler_penalty), path.history
                )
                entered |= _enter_model(hmms, settings, beam, scores, pause, model)
    for root in graph.roots:
        first, end = branches_of(graph, beam.cache, path.context, root, True)
        for index in range(first, end):
            branch = beam.cache.branches[index]
            score = np.float32(path.score + settings.word_penalty + branch.weight)
            if (
                followers >> branch.phone & 1
                and score + beam.phone_scores[branch.phone] >= beam.progress[0].floor
            ):
                word = _Path(branch.context, branch.node, score, path.history)
                entered |= _enter_phone(
                    graph, hmms, settings, beam, scores, word, hmms.spans[1, left, branch.phone]
                )
    return entered


@inner_kernel
def _enter_phone(
    graph: Graph, hmms: Hmms, settings: SearchSettings, beam: Beam, scores: Floats, path: _Path, spans: Ints
) -> bool:
    """Starts the node's phone, once for each phone that can come next."""
    entered = False
    needed = beam.progress[0].floor - beam.phone_scores[graph.nodes[path.node].phone] - path.score
    first, end = branches_of(graph, beam.cache, path.context, path.node, False)
    for index in range(first, end):
        branch = beam.cache.branches[index]
        if branch.weight >= needed:
            onward = _Path(branch.context, branch.node, path.score + branch.weight, path.history)
            for model in range(spans[branch.phone, 0], spans[branch.phone, 1]):
                entered |= _enter_model(hmms, settings, beam, scores, onward, model)
    return entered


@inner_kernel
def _enter_model(
    hmms: Hmms, settings: SearchSettings, beam: Beam, scores: Floats, path: _Path, model: int
) -> bool:
    progress, senones = beam.progress[0], hmms.models[model].senones
    first, middle = (
        path.score + scores[senones[0]],
        path.score + np.float32(settings.skip) + scores[senones[1]],
    )
    if max(first, middle) < progress.floor:
        return False
    slot = _find(beam, path.context, path.node, model)
    if beam.slots[slot] < 0:
        if progress.tokens == len(beam.tokens):
            return False
        beam.slots[slot] = progress.tokens
        token = beam.tokens[progress.tokens]
        token.context, token.node, token.model = path.context, path.node, model
        for state in range(STATES):
            token.score[state], token.history[state] = NOTHING, path.history
        progress.tokens += 1
    token = beam.tokens[beam.slots[slot]]
    if first > token.score[0]:
        token.score[0], token.history[0] = first, path.history
    if middle > token.score[1]:
        token.score[1], token.history[1] = middle, path.history
    return True
