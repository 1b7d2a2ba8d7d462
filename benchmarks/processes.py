"""streamasr in a process of its own, and what that costs."""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import psutil
import soundfile

from streamasr.units import SAMPLE_RATE, Floats, Seconds

STREAMASR = (sys.executable, "-m", "streamasr")
_SAMPLING_SECONDS = 0.02


class Cost(NamedTuple):
    cpu: Seconds
    memory: int  # resident bytes, at most
    output: str = ""


def mebibytes(size: int) -> int:
    return round(size / 2**20)


def cpu_of(process: psutil.Process) -> Seconds:
    return sum(process.cpu_times()[:2])


def run(*command: object, environment: Mapping[str, str] = {}, stdin: Path = Path(os.devnull)) -> Cost:
    """Memory is sampled: the kernel's own record of a child's peak starts at its parent's size."""
    before, peak = _children_cpu(), 0
    with stdin.open("rb") as given, TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        streams = {"stdin": given, "stdout": output, "stderr": errors}
        with psutil.Popen(list(map(str, command)), env=os.environ | dict(environment), **streams) as process:
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(_SAMPLING_SECONDS)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise ChildProcessError(f"{process.args} failed:\n{errors.read()}")
        return Cost(_children_cpu() - before, peak, output.read())


def _children_cpu() -> Seconds:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@contextmanager
def serving(pattern: str, *arguments: object) -> Iterator[tuple[str, psutil.Process]]:
    """A server, once it has given its address in a line of this pattern."""
    with subprocess.Popen([*STREAMASR, *map(str, arguments)], stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                if match := re.search(pattern, line):
                    yield match[1], psutil.Process(server.pid)
                    return
                print(line, end="", file=sys.stderr)
            raise ChildProcessError(f"streamasr {arguments[0]} did not start.")
        finally:
            server.terminate()


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Holds this thread, and the threads and processes that it starts, to so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory() as name:
        yield Path(name)


def saved(path: Path, samples: Floats, repeats: int = 1) -> Path:
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, channels=1) as file:
        for _ in range(repeats):
            file.write(samples)
    return path
