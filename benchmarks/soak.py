"""Hours of mixed audio through one live recognizer, as fast as it goes; and an empty room."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.accuracy import other_sounds, transcript, word_error_rate
from benchmarks.bench import Bench
from benchmarks.data import Recording
from benchmarks.tables import Cells, Table
from streamasr import Engine, Recognizer
from streamasr.audio.files import read_audio
from streamasr.events import Event, Final, Word
from streamasr.live.loop import run_stream
from streamasr.live.sources import PacedFile
from streamasr.live.workers import background
from streamasr.units import SAMPLE_RATE, Floats, Seconds

_ROUND_MINUTES = 60
_CHUNK_SAMPLES = SAMPLE_RATE // 10
_QUIET_SECONDS = 3  # around the probe, so that no utterance straddles its ends
_OTHER_SPEECH = ("meeting", "far-read", "voices", "accents")
_ROOMS = {"Pink noise": "pink_noise", "Café babble": "coffee-shop"}
_ROOM_RMS = 10 ** (-50 / 20)


class Round(NamedTuple):
    error_rate: float
    offset: Seconds  # of the probe's words from their true times
    memory: float  # resident bytes, the median over the round


class _Patient(Executor):
    """Lets the feeder wait for the second pass, which at real time would have kept up."""

    def __init__(self, worker: Executor) -> None:
        self._worker = worker
        self._futures: list[Future[Any]] = []

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        self._futures.append(self._worker.submit(function, *arguments, **options))
        return self._futures[-1]

    def catch_up(self) -> None:
        wait(self._futures)
        self._futures.clear()


def soak(bench: Bench) -> Iterator[Table]:
    """Each hour begins with the kiosk recording, which is scored, and goes on with other speech, noise, music
    and silence in a new order. A run of under two hours has two shorter rounds instead."""

    def results(engine: Engine, length: Seconds) -> Cells:
        count = max(2, round(length / 60 / _ROUND_MINUTES))
        rounds = list(_rounds(engine, bench, count, length / count))
        memory = [one.memory for one in (rounds[1:] if count > 2 else rounds)]
        offsets = [one.offset for one in rounds]
        return (
            f"{length / 3600:.3g}",
            f"{max(memory) / min(memory) - 1:.1%}",
            f"{1000 * (max(offsets) - min(offsets)):.0f} ms",
            f"{rounds[0].error_rate:.1f}, {rounds[-1].error_rate:.1f}",
        )

    columns = "Memory's range after the first hour", "Drift of word times", "WER %, first and last hour"
    table = Table("soak", "Soak", "Hours", *columns)
    table.offer("`--second-pass none`", lambda: results(bench.first_pass_with_topics, bench.seconds(12 * 60)))
    table.offer("Both passes", lambda: results(bench.both_with_topics, bench.seconds(3 * 60)))
    yield table


def idle(bench: Bench) -> Iterator[Table]:
    table = Table("idle", "An empty room, at -50 dB", "Share of a core")
    for label, name in _ROOMS.items():
        noise = read_audio(next(bench.data.glob(f"noise/*/{name}.flac")))
        table.add(label, f"{_idle_cost(bench.both_with_topics, noise, bench.seconds(1)):.3f}")
    yield table


def _rounds(engine: Engine, bench: Bench, count: int, length: Seconds) -> Iterator[Round]:
    probe, probe_samples = bench.kiosk.opening(length / 2)
    sounds = [one.samples() for name in _OTHER_SPEECH for one in bench.recordings(name)]
    noises = list(other_sounds(bench.data).values())
    sounds += noises * (len(sounds) // len(noises))
    random, process, fed = np.random.default_rng(0), psutil.Process(), 0
    # The audio is loaded once and is no part of the recognizer, so it must not water down a percentage.
    ballast = probe_samples.nbytes + sum({id(sound): sound.nbytes for sound in sounds}.values())
    quiet = np.zeros(_QUIET_SECONDS * SAMPLE_RATE, np.float32)
    with background() as worker:
        patient = _Patient(worker)
        recognizer = Recognizer(engine=engine, executor=patient, live=True)
        memory: list[int] = []

        def play(samples: Floats) -> list[Event]:
            nonlocal fed
            finals: list[Event] = []
            for start in range(0, len(samples), _CHUNK_SAMPLES):
                events = recognizer.feed(samples[start : start + _CHUNK_SAMPLES])
                finals += (event for event in events if isinstance(event, Final))
                patient.catch_up()
            fed += len(samples)
            memory.append(process.memory_info().rss - ballast)
            return finals

        for number in range(1, count + 1):
            began = fed / SAMPLE_RATE
            finals = play(probe_samples) + play(quiet)
            while (left := round(number * length * SAMPLE_RATE) - len(quiet) - fed) > 0:
                play(sounds[random.integers(len(sounds))][:left])
            play(quiet)
            words = [word for final in finals if isinstance(final, Final) for word in final.words]
            yield Round(
                word_error_rate([probe], [transcript(finals)]),
                _offset(probe, words, began),
                float(np.median(memory)),
            )
            memory.clear()


def _offset(probe: Recording, words: Sequence[Word], began: Seconds) -> Seconds:
    """The median, over words said once and heard once: no search window then hides a drift."""
    said: dict[str, list[Seconds]] = {}
    heard: dict[str, list[Seconds]] = {}
    for start, _, _, spelling in probe.words:
        said.setdefault(spelling.lower(), []).append(start)
    for word in words:
        heard.setdefault(word.word.lower().strip(".,?!"), []).append(word.start - began)
    once = [word for word in said if len(said[word]) == 1 == len(heard.get(word, ()))]
    return float(np.median([heard[word][0] - said[word][0] for word in once]))


def _idle_cost(engine: Engine, noise: Floats, length: Seconds) -> float:
    """At real time and through the live loop, since waking fifty times a second is much of the cost."""
    samples = np.resize(noise * np.float32(_ROOM_RMS / noise.std()), round(length * SAMPLE_RATE))
    with background() as worker:
        recognizer = Recognizer(engine=engine, executor=worker, live=True)
        cpu = time.process_time()
        run_stream(recognizer, PacedFile([samples]), lambda _: None, threading.Event(), live=True)
        return (time.process_time() - cpu) / length
