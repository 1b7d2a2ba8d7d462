"""A simulated core, whose clock runs with the CPU time really used. Other work cannot disturb it."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any

from streamasr.units import Seconds


class Core(Executor):
    """Submitted jobs get only the time that is spent waiting, as a thread of the lowest priority does."""

    def __init__(self, cpu_time: Callable[[], Seconds] = time.process_time) -> None:
        self.busy: Seconds = 0.0
        self._cpu_time, self._counted = cpu_time, cpu_time()
        self._idle: Seconds = 0.0
        self._jobs: deque[_Job] = deque()

    def now(self) -> Seconds:
        """Since the audio began."""
        self.busy += self._used()
        return self.busy + self._idle

    def wait_until(self, moment: Seconds) -> None:
        while self._jobs and (spare := moment - self.now()) > 0:
            self._work(spare)
        self._idle += max(0, moment - self.now())

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        self._jobs.append(job := _Job(self, partial(function, *arguments, **options)))
        return job

    def complete(self, job: Future[Any]) -> None:
        while not job.done():
            self.now()
            self._work(float("inf"))

    def _work(self, spare: Seconds) -> None:
        """A job is really done in one go, and its result is held back until its time has been paid."""
        job = self._jobs[0]
        if not job.cancelled():
            if job.owed is None:
                job.outcome = job.work()
                job.owed = self._used()
            paid = min(spare, job.owed)
            self.busy, job.owed = self.busy + paid, job.owed - paid
            if job.owed:
                return
            job.set_result(job.outcome)
        self._jobs.popleft()

    def _used(self) -> Seconds:
        before, self._counted = self._counted, self._cpu_time()
        return self._counted - before


class _Job(Future[Any]):
    def __init__(self, core: Core, work: Callable[[], Any]) -> None:
        super().__init__()
        self._core, self.work = core, work
        self.owed: Seconds | None = None
        self.outcome: Any = None

    def result(self, timeout: float | None = None) -> Any:
        self._core.complete(self)
        return super().result()

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._core.complete(self)
        return super().exception()
