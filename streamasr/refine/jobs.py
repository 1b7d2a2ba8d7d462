"""A stream's second-pass work: begun early at a pause, and called off if the talker goes on."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from streamasr.events import Word
from streamasr.refine.checking import Checked
from streamasr.refine.reviser import Reviser
from streamasr.refine.whisper import Hearing
from streamasr.search.segmenter import Excerpt
from streamasr.whisper.runtime import RunOptions


class Job(NamedTuple):
    future: Future[list[Checked]]
    run: RunOptions

    def call_off(self) -> None:
        self.run.terminate = True
        self.future.cancel()


def unrevised(words: list[Word]) -> Job:
    return Job(_outcome(lambda: [Checked(word, [word]) for word in words]), RunOptions())


def _outcome(work: Callable[[], list[Checked]]) -> Future[list[Checked]]:
    future: Future[list[Checked]] = Future()
    try:
        future.set_result(work())
    except Exception as error:  # as an executor would
        future.set_exception(error)
    return future


class Jobs:
    """Without an executor, the work is done at once, and only when the utterance has ended."""

    def __init__(self, reviser: Reviser, executor: Executor | None) -> None:
        self._reviser, self._executor = reviser, executor
        self._early: tuple[Excerpt, Job] | None = None

    def expect(self, excerpt: Excerpt | None, start: bool) -> None:
        """The utterance may turn out to end with this excerpt. With None, it has not."""
        if self._early and self._early[0] is not excerpt:
            self._early[1].call_off()
            self._early = None
        if start and excerpt and self._executor and not self._early:
            self._early = excerpt, self._start(excerpt)

    def revise(self, excerpt: Excerpt) -> Job:
        self.expect(excerpt, start=False)
        job = self._early[1] if self._early else self._start(excerpt)
        self._early = None
        return job

    def _start(self, excerpt: Excerpt) -> Job:
        run = RunOptions()
        run.log_severity_level = 4  # being called off is no error

        def work() -> list[Checked]:
            return self._reviser.revise(
                excerpt, Hearing(self._reviser.whisper, np.concatenate(excerpt.samples), run)
            )

        return Job(self._executor.submit(work) if self._executor else _outcome(work), run)
