"""One client's audio through a recognizer, without holding up the event loop or any other client."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from functools import cached_property
from time import monotonic
from typing import Any, NamedTuple

from streamasr.acoustic.scorer import USUAL_STEP
from streamasr.audio.convert import check_format
from streamasr.engine import Engine
from streamasr.events import NO_DETAILS, Alternative, Details, Event, Final, Partial, Word
from streamasr.recognizer import Recognizer
from streamasr.serve.pace import Pace
from streamasr.units import FRAME_SECONDS

SAMPLE_BYTES = 2

# Going to a thread costs more than a short message's analysis, so audio is gathered. The network steps one
# frame after each multiple of its look-ahead, and a batch that ends just there delays no word.
_GATHERED_SECONDS, _FIRST_SECONDS = USUAL_STEP.ahead // 2 * FRAME_SECONDS, FRAME_SECONDS
_TURN_SECONDS = USUAL_STEP.block * FRAME_SECONDS  # of a long message, before other clients have a turn


class Workers(NamedTuple):
    """What all streams share."""

    engine: Engine
    first_pass: Executor
    second_pass: Executor

    async def with_hints(self, hinted: Callable[..., Engine], hints: Sequence[str] | None) -> Workers:
        """`hinted` makes the engine, which may take seconds, and so has a thread of its own."""
        if not hints:
            return self
        return self._replace(engine=await asyncio.to_thread(hinted, self.engine, tuple(hints)))


class Utterance(NamedTuple):
    words: list[Word]
    draft: str  # its last partial
    alternatives: Sequence[Alternative] = ()


class _Revisions(Executor):
    """Remembers a stream's jobs, so that it can wait for them without occupying a thread."""

    def __init__(self, shared: Executor) -> None:
        self._shared = shared
        self._futures: list[Future[Any]] = []

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = self._shared.submit(work, *args, **kwargs)
        self._futures = [*(other for other in self._futures if not other.done()), future]
        return future

    async def wait(self) -> None:
        # A job that was called off has failed, and the recognizer raises any other job's error itself.
        await asyncio.gather(*map(asyncio.wrap_future, self._futures), return_exceptions=True)

    def cancel(self) -> None:
        for future in self._futures:
            future.cancel()


class Stream:
    """A recording waits for each final, so that all are revised. A live talker waits for none."""

    def __init__(self, workers: Workers, rate: int, channels: int = 1, details: Details = NO_DETAILS) -> None:
        check_format(rate, channels)
        self._workers, self._rate, self._channels, self._details = workers, rate, channels, details
        self._revisions = _Revisions(workers.second_pass)
        self._bytes_a_second = rate * channels * SAMPLE_BYTES
        self._gathered = bytearray()
        self._wanted = self._bytes(_FIRST_SECONDS)
        self._pace = Pace()
        self._idle_since: float | None = None
        self._waited = 0.0
        self._partials: dict[int, str] = {}
        self._finals: list[Utterance] = []

    @property
    def is_live(self) -> bool:
        return self._pace.is_live

    @property
    def partial(self) -> str:
        """All that is not yet final: the utterance in progress, after any that are still being revised."""
        return " ".join(filter(None, self._partials.values()))

    def take_finals(self) -> list[Utterance]:
        finals, self._finals = self._finals, []
        return finals

    async def feed(self, pcm: bytes) -> None:
        if self._idle_since is not None:
            self._waited += monotonic() - self._idle_since
        self._gathered += pcm
        if len(self._gathered) >= self._wanted:
            self._wanted = (self._wanted - len(self._gathered) - 1) % self._bytes(_GATHERED_SECONDS) + 1
            await self._recognize_gathered()
        self._idle_since = monotonic()

    async def flush(self) -> None:
        """Ends the utterance and waits for every final. More audio may follow."""
        await self._recognize_gathered()
        await self._call(lambda recognizer: recognizer.skip(0))  # `finish` would wait in a shared thread
        await self._wait_for_finals()
        self._wanted, self._idle_since = self._bytes(_FIRST_SECONDS), None

    def close(self) -> None:
        self._revisions.cancel()

    @cached_property
    def _recognizer(self) -> Recognizer:
        """First used in a worker thread, which then bears the cost of making it."""
        return Recognizer(
            engine=self._workers.engine,
            rate=self._rate,
            channels=self._channels,
            executor=self._revisions,
            live=True,
            details=self._details,
        )

    def _bytes(self, seconds: float) -> int:
        return round(seconds * self._bytes_a_second)

    async def _recognize_gathered(self) -> None:
        while self._gathered:
            began, pcm = monotonic(), self._gathered[: self._bytes(_TURN_SECONDS)]
            del self._gathered[: len(pcm)]
            await self._hear(pcm)
            if not self.is_live:
                await self._wait_for_finals()
            self._pace.observe(len(pcm) / self._bytes_a_second, waited=self._waited, busy=monotonic() - began)
            self._waited = 0.0
            if self._recognizer.hurry != self._pace.is_behind:
                self._recognizer.hurry = self._pace.is_behind

    async def _wait_for_finals(self) -> None:
        while self._recognizer.unfinished:
            await self._revisions.wait()
            await self._hear(bytearray())

    async def _hear(self, pcm: bytearray) -> None:
        await self._call(lambda recognizer: recognizer.feed(pcm))

    async def _call(self, method: Callable[[Recognizer], list[Event]]) -> None:
        loop = asyncio.get_running_loop()
        for event in await loop.run_in_executor(self._workers.first_pass, lambda: method(self._recognizer)):
            if isinstance(event, Partial):
                self._partials[event.utterance] = event.text
            elif isinstance(event, Final):
                draft = self._partials.pop(event.utterance)
                self._finals.append(Utterance(event.words, draft, event.alternatives or ()))
