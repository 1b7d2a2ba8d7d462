"""One microphone of a kiosk, with its recognizer."""

import threading
import time
from collections import Counter
from concurrent.futures import Executor
from contextlib import ExitStack, closing

from streamasr.audio.backends import BackendName
from streamasr.audio.microphone import Microphone
from streamasr.engine import Engine
from streamasr.events import Event, Status, Topic
from streamasr.kiosk.capture import IsolatedBackend
from streamasr.kiosk.config import MicrophoneConfig
from streamasr.kiosk.keeping import ProfileKeeper
from streamasr.kiosk.muting import Mute
from streamasr.live.loop import Sink, run_stream
from streamasr.recognizer import Recognizer

STUCK_SECONDS = 15.0  # without a status, which comes every second even without a microphone


class Station:
    def __init__(self, config: MicrophoneConfig, engine: Engine, worker: Executor, publish: Sink) -> None:
        self.config, self.mute = config, Mute()
        self._keeper = ProfileKeeper(config.profile, engine.acoustic_model.fingerprint)
        engine = engine.with_profile(self._keeper.load())
        self.recognizer = Recognizer(engine=engine, stream=config.name, executor=worker, live=True)
        self.started = threading.Event()
        self.status: Status | None = None
        self.events: Counter[str] = Counter()  # by type
        self.topics: Counter[str] = Counter()
        self._publish = publish
        self._microphone: Microphone | None = None
        self._last_event = time.monotonic()

    @property
    def has_microphone(self) -> bool:
        return self._microphone is not None and self._microphone.is_present

    @property
    def is_stuck(self) -> bool:
        return time.monotonic() - self._last_event > STUCK_SECONDS

    def run(self, backend_name: BackendName, stop: threading.Event) -> None:
        with closing(IsolatedBackend(backend_name)) as backend, ExitStack() as stack:
            stack.callback(self._keeper.save, self.recognizer)
            self._microphone = Microphone(backend, self.config.device)
            run_stream(
                self.recognizer, self._microphone, self._emit, stop, live=True, is_paused=self.mute.covers
            )

    def _emit(self, events: list[Event]) -> None:
        for event in events:
            self.events[event.type] += 1
            if isinstance(event, Status):
                self.status = event
            elif isinstance(event, Topic) and event.topic:
                self.topics[event.topic] += 1
        self._publish(events)
        self._last_event = time.monotonic()
        self.started.set()
        self._keeper.save_if_due(self.recognizer)
