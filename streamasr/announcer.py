"""Puts a stream's results in order, as events. A final may take a while to come."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from streamasr.events import Event, Final, Keyword, Partial, Sound, Speech, Topic, Word
from streamasr.refine.checking import Checked
from streamasr.refine.jobs import Job, unrevised
from streamasr.search.segmenter import Gate
from streamasr.topics.spotter import Spotter
from streamasr.units import Seconds

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 10.0  # of live audio, for a final


class Piece(NamedTuple):
    """A part of an utterance that gets a final, and an utterance number, of its own."""

    start: Seconds = -math.inf
    end: Seconds = math.inf
    fields: Mapping[str, Any] = {}  # of the final

    def has(self, word: Word) -> bool:
        return self.start <= (word.start + word.end) / 2 < self.end


class Heard(NamedTuple):
    """The first pass's words so far, or with a job, all of them."""

    words: list[Word]
    job: Job | None
    pieces: Sequence[Piece] = (Piece(),)


class _Awaited(NamedTuple):
    utterance: int
    since: Seconds
    words: list[Word]
    job: Job
    pieces: Sequence[Piece]


class Announcer:
    """Live, later results overtake a final that is not ready. Otherwise they queue behind it, so that the
    events do not depend on who did the work, or how fast."""

    def __init__(self, spotter: Spotter | None, live: bool) -> None:
        self.abandoned = 0  # finals that took too long, or failed
        self._spotter, self._is_live = spotter, live
        self._queue: deque[tuple[Seconds, Gate | Sound | Heard | None]] = deque()
        self._awaited: deque[_Awaited] = deque()
        self._utterance = 0
        self._shown: str | None = None  # the text of the utterance's last partial
        self._time: Seconds = 0.0

    @property
    def unfinished(self) -> int:
        """The finals that are still to come for utterances that have ended."""
        return len(self._awaited) + sum(isinstance(one, Heard) and bool(one.job) for _, one in self._queue)

    def add(self, time: Seconds, result: Gate | Sound | Heard | None) -> None:
        """`time` is as far as the search has come. None says only that."""
        self._queue.append((time, result))

    def skip(self, duration: Seconds) -> None:
        """Lost audio gave the second pass no time to work."""
        self._awaited = deque(one._replace(since=one.since + duration) for one in self._awaited)

    @property
    def topic(self) -> str | None:
        return self._spotter.topic if self._spotter else None

    def replace_spotter(self, spotter: Spotter | None) -> list[Event]:
        """The current topic ends only if the new spotter lacks it, or all its keywords that were heard."""
        if spotter and self._spotter:
            spotter.take_over(self._spotter)
        topic, self._spotter = self.topic, spotter
        return [Topic(topic=None, score=0.0, time=self._time, keywords=[])] if topic != self.topic else []

    def events(self, allowed_unfinished: float) -> Iterator[Event]:
        """All that can be said now, after waiting until no more than so many finals are unfinished."""
        while True:
            if self._awaited and self._is_due(self._awaited[0], allowed_unfinished):
                yield from self._final(self._awaited.popleft())
            elif self._queue and (self._is_live or not self._awaited):
                self._time, result = self._queue.popleft()
                yield from self._announce(result)
            else:
                return

    def _is_due(self, awaited: _Awaited, allowed_unfinished: float) -> bool:
        return awaited.job.future.done() or self._is_late(awaited) or self.unfinished > allowed_unfinished

    def _is_late(self, awaited: _Awaited) -> bool:
        return self._time - awaited.since > _PATIENCE_SECONDS and not awaited.job.future.done()

    def _announce(self, result: Gate | Sound | Heard | None) -> Iterator[Event]:
        if isinstance(result, Gate):
            yield Speech(active=result.active, time=result.time)
        elif isinstance(result, Sound):
            yield result
        elif result is None:
            yield from self._spotter.advance(self._time) if self._spotter else ()
        elif result.job is None:
            yield from self._show(result.words)
            if self._spotter:
                yield from self._spotter.hear(self._utterance, result.words, False, self._time)
        elif result.words or self._shown is not None:
            words, _, pieces = result
            self._awaited.append(_Awaited(self._utterance, self._time, words, result.job, pieces))
            # An utterance exists from its first partial, so a final never comes without one.
            for piece in pieces:
                yield from self._show(list(filter(piece.has, words))) if words else ()
                self._utterance, self._shown = self._utterance + 1, None

    def _show(self, words: list[Word]) -> Iterator[Event]:
        if _text(words) != (self._shown or ""):
            self._shown = _text(words)
            yield Partial(utterance=self._utterance, text=self._shown, words=words)

    def _final(self, awaited: _Awaited) -> Iterator[Event]:
        first, _, first_pass, job, pieces = awaited
        is_late = self._is_late(awaited)
        if is_late:
            job.call_off()
        elif error := job.future.exception():  # its message could quote what was said
            log.warning(
                "The second pass failed with %s, so a final is the first pass's.", type(error).__name__
            )
        if is_late or error:
            job, self.abandoned = unrevised(first_pass), self.abandoned + 1
        for utterance, piece in enumerate(pieces, first):
            own = [one for one in job.future.result() if piece.has(one.word)]
            yield from self._piece(utterance, own, piece.fields)

    def _piece(self, utterance: int, checked: list[Checked], fields: Mapping[str, Any]) -> Iterator[Event]:
        words, spoken = [one.word for one in checked], [word for one in checked for word in one.spoken]
        spotted = self._spotter.hear(utterance, spoken, True, self._time) if self._spotter else []
        yield from (event for event in spotted if isinstance(event, Keyword))
        yield Final(utterance=utterance, text=_text(words), words=words, **fields)
        yield from (event for event in spotted if not isinstance(event, Keyword))


def _text(words: list[Word]) -> str:
    return " ".join(word.word for word in words)
