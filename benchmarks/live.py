"""`streamasr listen` at real time, as a subscriber in another process sees it."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import UnionType
from typing import IO

import numpy as np
import psutil

from benchmarks.bench import Bench
from benchmarks.data import Clip, TimedWord, to_pcm
from benchmarks.processes import STREAMASR, cpu_of, mebibytes, on_cores
from benchmarks.tables import Cells, Table
from streamasr import subscribe
from streamasr.events import Event, Final, Keyword, Partial, Topic
from streamasr.language.spelling import plain
from streamasr.units import FRAME_SAMPLES, SAMPLE_RATE, Floats, Seconds

Arrival = tuple[Seconds, Event]  # by the wall clock, since the audio began


def live(bench: Bench) -> Iterator[Table]:
    clip = bench.kiosk.opening(bench.seconds(3))
    table = Table(
        "live",
        "`listen`",
        "Word: median, 95th percentile",
        "The same, in partials",
        "Words ever right",
        "Final, median",
        "Keyword to topic, median",
        "Share of a core",
        "Warm start",
        "Most memory",
    )
    table.offer("Both passes, two cores", _listen, clip, bench.topics, "small", cores=2)
    table.offer("Both passes, one core", _listen, clip, bench.topics, "small", cores=1)
    table.offer("`--second-pass none`", _listen, clip, bench.topics, "none", cores=2)
    yield table


def free_endpoint() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def _listen(clip: Clip, topics: Path, second_pass: str, cores: int) -> Cells:
    events = subscribe(endpoint := free_endpoint(), timeout=3)  # a status comes every second
    command = [*STREAMASR, "listen", "--input", "-", "--format", "events", "--topics", str(topics)]
    command += ["--publish", endpoint, "--second-pass", second_pass]
    launched = time.monotonic()
    with on_cores(cores):
        daemon = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    with daemon, ThreadPoolExecutor() as threads:
        assert daemon.stdin and daemon.stdout
        daemon.stdout.readline()  # ready
        began = time.monotonic()
        threads.submit(daemon.stdout.read)
        usage = threads.submit(_play, clip.samples, daemon.stdin, began, psutil.Process(daemon.pid))
        arrivals = [(time.monotonic() - began, event) for event in events]
    (cpu, memory), words = usage.result(), clip.said.words
    delays = list(word_delays(words, arrivals))
    return (
        percentiles(delays),
        percentiles(list(word_delays(words, arrivals, Partial))),
        f"{len(delays)} of {len(words)}",
        percentiles(list(final_delays(words, arrivals)), [50]),
        percentiles(list(topic_delays(arrivals)), [50]),
        f"{cpu / clip.seconds:.2f}",
        f"{began - launched:.1f} s",
        f"{mebibytes(memory):,} MiB",
    )


def percentiles(delays: Sequence[Seconds], ranks: Sequence[int] = (50, 95)) -> str:
    return ", ".join(f"{delay:.2f} s" for delay in np.percentile(delays, ranks)) if delays else ""


def _play(samples: Floats, pipe: IO[bytes], began: Seconds, daemon: psutil.Process) -> tuple[Seconds, int]:
    """Writes each 20 ms once it has passed, as a microphone does. Returns the CPU time and memory used."""
    with pipe:
        cpu, memory = cpu_of(daemon), 0
        for start in range(0, len(samples), FRAME_SAMPLES):
            time.sleep(max(0, began + (start + FRAME_SAMPLES) / SAMPLE_RATE - time.monotonic()))
            pipe.write(to_pcm(samples[start : start + FRAME_SAMPLES]))
            if start % SAMPLE_RATE == 0:
                memory = max(memory, daemon.memory_info().rss)
        return cpu_of(daemon) - cpu, memory


def final_delays(truth: Sequence[TimedWord], arrivals: Sequence[Arrival]) -> Iterator[Seconds]:
    """From the true end of the last word that a final covers."""
    for moment, event in arrivals:
        if isinstance(event, Final) and event.words:
            first, last = event.words[0].start, event.words[-1].end
            if ends := [end for start, end, *_ in truth if first < (start + end) / 2 < last]:
                yield moment - max(ends)


def topic_delays(arrivals: Sequence[Arrival]) -> Iterator[Seconds]:
    """From the end of the latest keyword of that topic."""
    ends: dict[str, Seconds] = {}
    for moment, event in arrivals:
        if isinstance(event, Keyword):
            ends |= dict.fromkeys(event.topics, event.end)
        elif isinstance(event, Topic) and event.topic in ends:
            yield moment - ends[event.topic]


def word_delays(
    truth: Sequence[TimedWord], arrivals: Sequence[Arrival], kinds: type | UnionType = Partial | Final
) -> Iterator[Seconds]:
    """For each true word that was ever shown, overlapping its true time: when it first was, less its end."""
    shown: dict[str, list[tuple[Seconds, Seconds, Seconds]]] = {}
    for moment, event in arrivals:
        for word in event.words if isinstance(event, Partial | Final) and isinstance(event, kinds) else ():
            shown.setdefault(plain(word.word), []).append((moment, word.start, word.end))
    for start, end, _, spelling in truth:
        moments = (
            moment for moment, first, last in shown.get(plain(spelling), ()) if first < end and start < last
        )
        if (moment := next(moments, -1)) >= 0:
            yield moment - end
