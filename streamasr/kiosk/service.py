"""Starts a kiosk's parts, watches over them, and stops them."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from streamasr.engine import Engine
from streamasr.errors import StreamasrError
from streamasr.kiosk.config import Config
from streamasr.kiosk.control import control_app, health_app
from streamasr.kiosk.health import Health
from streamasr.kiosk.http import bind, serve_app, url_of
from streamasr.kiosk.privacy import topics_only
from streamasr.kiosk.reloading import TopicWatcher
from streamasr.kiosk.station import Station
from streamasr.kiosk.systemd import notify
from streamasr.live.publisher import Publisher
from streamasr.live.workers import background, usable_cores

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0
STOP_SECONDS = 15.0  # for the last finals

Task = Callable[[threading.Event], None]  # works until the event is set


def run_kiosk(config: Config, when_loaded: Callable[[], threading.Event]) -> None:
    """`when_loaded` gives the event that stops it."""
    with ExitStack() as stack:
        # Ports come before the models: a clash is reported at once, and subscribers are connected by `ready`.
        publisher = Publisher(*config.publish, keys=config.keys, insecure=config.insecure)
        stack.enter_context(closing(publisher))
        control = config.control and stack.enter_context(bind(*config.control, "Give control another port."))
        metrics = config.metrics and stack.enter_context(bind(*config.metrics, "Give metrics another port."))
        health = _assemble(config, publisher, stack)
        stop = when_loaded()
        log.info(
            "Publishing %s on %s", "topics" if config.topics_only else "events", " ".join(publisher.endpoints)
        )
        if control:
            stack.enter_context(serve_app(control_app(health, config.origins), control))
            log.info("Mute, health and metrics are at %s", url_of(control))
        if metrics:
            stack.enter_context(serve_app(health_app(health), metrics))
            log.info("Health and metrics are at %s", url_of(metrics))
        tasks: list[tuple[str, Task]] = [
            *((one.config.name, partial(one.run, config.backend)) for one in health.stations),
            *(
                (one.path.name, partial(one.run, partial(_switch, health.stations, one.path)))
                for one in health.watchers
            ),
        ]
        supervise(tasks, health, stop)


def _assemble(config: Config, publisher: Publisher, stack: ExitStack) -> Health:
    watchers: dict[Path, TopicWatcher] = {}

    def load(topics: Path | None) -> Engine:
        if watchers:
            return next(iter(watchers.values())).engine.with_topics(topics)
        return Engine(
            topics, second_pass=config.second_pass, lm=config.lm, adapt=config.adapt, threads=config.threads
        )

    for path in dict.fromkeys(one.topics for one in config.microphones if one.topics):
        watchers[path] = TopicWatcher(path, load)
    plain = None if all(one.topics for one in config.microphones) else load(None)
    worker = stack.enter_context(background(min(len(config.microphones), usable_cores())))
    stations = []
    for microphone in config.microphones:
        engine = watchers[microphone.topics].engine if microphone.topics else plain
        assert engine
        publish = topics_only(publisher.send) if config.topics_only else publisher.send
        stations.append(Station(microphone, engine, worker, publish))
    return Health(stations, list(watchers.values()))


def _switch(stations: Sequence[Station], topics: Path, engine: Engine) -> None:
    for station in stations:
        if station.config.topics == topics:
            station.recognizer.switch(engine)


def supervise(tasks: Sequence[tuple[str, Task]], health: Health, stop: threading.Event) -> None:
    """If one task fails, all stop: systemd then starts the whole afresh."""
    failures: list[str] = []

    def attempt(name: str, task: Task) -> None:
        try:
            task(stop)
        except Exception as error:
            failures.append(f"{name}: {_describe(error)}")
            stop.set()

    threads = [threading.Thread(target=attempt, args=task, name=task[0], daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    for station in health.stations:
        while not (station.started.wait(HEARTBEAT_SECONDS) or stop.is_set()):
            pass
    if not stop.is_set():
        notify("READY=1")
        log.info("Ready.")
    while not stop.is_set():
        is_alive = not any(station.is_stuck for station in health.stations)
        notify(f"STATUS={'; '.join(health.problems()) or 'Listening'}", *(["WATCHDOG=1"] if is_alive else []))
        time.sleep(HEARTBEAT_SECONDS)  # not `stop.wait`, whose lock a signal's handler could find taken
    notify("STOPPING=1")
    deadline = time.monotonic() + STOP_SECONDS
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    if failures:
        raise StreamasrError(failures[0])
    log.info("Stopped.")


def _describe(error: Exception) -> str:
    """Leaves out an unforeseen error's message, which could quote a visitor."""
    if isinstance(error, StreamasrError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}. This is a bug in streamasr: please report it."
