"""Follows a topic file, and the texts that it names, as they are edited."""

import logging
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from streamasr.engine import Engine
from streamasr.errors import StreamasrError
from streamasr.kiosk.children import start_module
from streamasr.kiosk.topic_file import keep_spare, load_or_spare, stamp

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
RETRY_SECONDS = 300.0  # the fault may lie outside the file: a full disk, or a text still to be copied


class TopicWatcher:
    def __init__(self, path: Path, load: Callable[[Path], Engine]) -> None:
        self.path = path
        self._tried = {path: stamp(path)}  # before it is read, so that no edit is missed
        self.engine, self.is_current = load_or_spare(path, load)  # whether the file on disk is in use
        if self.is_current:
            self._adopt()

    def run(self, switch: Callable[[Engine], None], stop: threading.Event) -> None:
        seen, retry = self._tried, time.monotonic() + RETRY_SECONDS
        while not stop.wait(POLL_SECONDS):
            before, seen = seen, {path: stamp(path) for path in self._tried}
            is_saved = seen == before  # an editor may be half way through
            if is_saved and (seen != self._tried or (not self.is_current and time.monotonic() > retry)):
                if seen != self._tried:
                    log.info("%s or one of its texts has changed.", self.path)
                self._tried = dict(seen)
                self._reload(switch, stop)
                retry = time.monotonic() + RETRY_SECONDS

    def _reload(self, switch: Callable[[Engine], None], stop: threading.Event) -> None:
        try:
            self._precompile(stop)
            if stop.is_set():
                return
            self.engine = self.engine.with_topics(self.path)
        except (StreamasrError, OSError) as error:
            self.is_current = False
            log.warning("Keeping the old topics. %s", error)
        else:
            switch(self.engine)
            self.is_current = True
            self._adopt()
            log.info("Reloaded %s.", self.path)

    def _precompile(self, stop: threading.Event) -> None:
        lm = str(self.engine.language.lm or "")
        with start_module("streamasr.kiosk.precompile", str(self.path), lm) as child:
            while not stop.is_set():
                with suppress(subprocess.TimeoutExpired):
                    mistake = child.communicate(timeout=POLL_SECONDS)[0].decode()
                    if child.returncode:
                        raise StreamasrError(mistake or f"Compiling {self.path} failed. Is memory short?")
                    return
            child.kill()

    def _adopt(self) -> None:
        keep_spare(self.path, self._tried[self.path])
        paths = [self.path, *self.engine.language.texts]
        self._tried = {path: self._tried.get(path, stamp(path)) for path in paths}
