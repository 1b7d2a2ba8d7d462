"""Carries one endpoint's events to the server."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from streamasr.events import Event
from streamasr.live.subscriber import subscribe

log = logging.getLogger(__name__)

RENEW_SECONDS = 5.0  # of quiet, after which a feed looks whether to stop


class Feed:
    def __init__(self, endpoint: str, keys: Path | None) -> None:
        """Subscribes at once, so that a wrong endpoint or key folder is refused at the start."""
        self.endpoint = endpoint
        self._subscribe = lambda: subscribe(endpoint, timeout=RENEW_SECONDS, keys=keys)
        self._first = self._subscribe()

    def start(self, deliver: Callable[[str, Event], None], stop: threading.Event) -> None:
        threading.Thread(target=self._run, args=(deliver, stop), name=self.endpoint, daemon=True).start()

    def _run(self, deliver: Callable[[str, Event], None], stop: threading.Event) -> None:
        events = self._first
        while not stop.is_set():
            try:
                with closing(events):
                    for event in events:
                        if stop.is_set():
                            return
                        deliver(self.endpoint, event)
                events = self._subscribe()
            except Exception as error:  # no message may end the feed; its text might hold words
                if not stop.wait(1):
                    log.warning("Subscribing to %s again, after a %s.", self.endpoint, type(error).__name__)
