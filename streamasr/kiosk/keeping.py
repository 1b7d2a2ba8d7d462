"""Keeps a room's profile across restarts. A fault in that is no reason to stop listening."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from streamasr.adapt.profile import Profile, check_replaceable, load_profile, save_profile
from streamasr.errors import StreamasrError
from streamasr.paths import is_gone
from streamasr.recognizer import Recognizer

log = logging.getLogger(__name__)

SAVE_SECONDS = 600.0


class ProfileKeeper:
    def __init__(self, path: Path | None, model: str) -> None:
        self._path, self._model = path, model
        self._saved = time.monotonic()
        self._writer = ThreadPoolExecutor(1, "profile")  # a memory card may take seconds to sync

    def load(self) -> Profile | None:
        if not self._path:
            return None
        try:
            if not is_gone(self._path):
                return load_profile(self._path, self._model)
            check_replaceable(self._path, self._model)
        except (StreamasrError, OSError) as error:
            log.warning("%s Listening without it, and leaving the file as it is.", error)
            self._path = None
        return None

    def save_if_due(self, recognizer: Recognizer) -> None:
        """Without waiting for the disk."""
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self._start_saving(recognizer)

    def save(self, recognizer: Recognizer) -> None:
        """For the last time."""
        self._start_saving(recognizer)
        self._writer.shutdown()

    def _start_saving(self, recognizer: Recognizer) -> None:
        self._saved = time.monotonic()
        if self._path and (profile := recognizer.profile()).statistics.frames:
            self._writer.submit(_write, profile, self._path)


def _write(profile: Profile, path: Path) -> None:
    try:
        save_profile(profile, path)
    except (StreamasrError, OSError) as error:
        log.warning("%s", error)
