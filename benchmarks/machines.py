"""What each second pass asks of a machine."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks.accuracy import word_error_rate
from benchmarks.bench import Bench
from benchmarks.processes import STREAMASR, mebibytes, run, saved, scratch
from benchmarks.tables import Cells, Table
from streamasr.archive.scoring.edits import transcript
from streamasr.events import decode
from streamasr.units import SAMPLE_RATE
from streamasr.whisper.hub import HUB_IDS

_SECOND_PASSES = ("none", *HUB_IDS)
# The first processors with AVX2. Without features of its own, LLVM takes those of the name.
_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}


def machines(bench: Bench) -> Iterator[Table]:
    clips = bench.clips(usual_minutes=3)
    seconds, said = sum(clip.seconds for clip in clips), [clip.said for clip in clips]

    def results(second_pass: str, environment: Mapping[str, str] = {}) -> Cells:
        run(*STREAMASR, "download", "--second-pass", second_pass, environment=environment)
        command = *STREAMASR, "transcribe", "--second-pass", second_pass, "--threads", 1, "--format", "events"
        for _ in range(2):  # the first may compile
            start = run(*command, instant, environment=environment)
        cost = run(*command, *paths, environment=environment)
        events = list(map(decode, cost.output.splitlines()))
        texts = (transcript(event for event in events if event.stream == str(path)) for path in paths)
        load = (cost.cpu - start.cpu) / seconds
        return (
            f"{word_error_rate(said, texts):.1f}",
            f"{load:.3f}",
            f"{start.cpu:.1f}",
            mebibytes(cost.memory),
        )

    note = f"{seconds / 60:.1f} minutes, {sum(len(one.text.split()) for one in said):,} words."
    columns = "WER %", "CPU s a second", "Warm start, CPU s", "Peak memory, MiB"
    table = Table("machines", "`--second-pass`", *columns, note=note)
    for second_pass in _SECOND_PASSES:
        table.offer(f"`{second_pass}`", results, second_pass)
    table.offer("`none`, numba limited to AVX2", results, "none", _AVX2)
    with scratch() as folder:
        paths = [saved(folder / f"{number}.flac", clip.samples) for number, clip in enumerate(clips)]
        instant = saved(folder / "instant.flac", clips[0].samples[: SAMPLE_RATE // 10])
        yield table


def first_run(_: Bench) -> Iterator[Table]:
    """From empty caches. What the first pass needs is made once, and counts in every row."""
    table = Table(
        "first-run",
        "`--second-pass`",
        "Download, MB",
        "Compiled, MB",
        "First start, CPU s",
        "Peak memory, MiB",
    )
    with scratch() as folder:
        caches = {"HF_HUB_CACHE": folder / "hub", "STREAMASR_CACHE": folder / "streamasr"}
        environment = {name: str(path) for name, path in caches.items()}
        shared, shared_memory = [0.0] * 3, 0
        for second_pass in _SECOND_PASSES:
            before = [_megabytes(path) for path in caches.values()]
            cost = run(*STREAMASR, "download", "--second-pass", second_pass, environment=environment)
            own = [
                *(_megabytes(path) - size for path, size in zip(caches.values(), before, strict=True)),
                cost.cpu,
            ]
            totals = (round(sum(pair)) for pair in zip(own, shared, strict=True))
            table.add(f"`{second_pass}`", *totals, mebibytes(max(cost.memory, shared_memory)))
            if second_pass == "none":
                shared, shared_memory = own, cost.memory
    yield table


def _megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6
