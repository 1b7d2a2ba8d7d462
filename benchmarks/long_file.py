"""What one long recording costs."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.accuracy import word_error_rate
from benchmarks.bench import Bench
from benchmarks.processes import STREAMASR, mebibytes, on_cores, run, saved, scratch
from benchmarks.tables import Cells, Table
from streamasr.audio.files import read_audio
from streamasr.units import SAMPLE_RATE

_CORES = 2
_SHORT_SECONDS, _TALK_SECONDS = 600, 10


def long_file(bench: Bench) -> Iterator[Table]:
    """Loading the models counts."""
    from faster_whisper import BatchedInferencePipeline

    from benchmarks.peers.systems import faster_whisper

    def by_streamasr(path: Path) -> str:
        return run(*STREAMASR, "transcribe", path).output

    def by_peer(path: Path, beam_size: int, batched: bool = False) -> str:
        model = faster_whisper("small", _CORES)
        peer = BatchedInferencePipeline(model) if batched else model
        segments, _ = peer.transcribe(read_audio(path), "en", beam_size=beam_size)
        return "".join(segment.text for segment in segments)

    def timed(system: Callable[..., str], **options: object) -> Cells:
        wall, cpu = time.perf_counter(), sum(os.times()[:4])
        text = system(path, **options)
        wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
        return f"{wall:.0f}", f"{cpu:.0f}", f"{word_error_rate([said], [text]):.1f}"

    said, samples = bench.kiosk.opening(bench.seconds(15))
    faster_whisper("small")  # neither side's first download or compilation is timed
    run(*STREAMASR, "download")
    table = Table("long-file", "System", "Wall, s", "CPU, s", "WER %")
    table.offer("`streamasr transcribe`", timed, by_streamasr)
    table.offer("faster-whisper, its defaults", timed, by_peer, beam_size=5)
    table.offer("faster-whisper, greedy", timed, by_peer, beam_size=1)
    table.offer("faster-whisper, greedy and batched", timed, by_peer, beam_size=1, batched=True)
    with scratch() as folder, on_cores(_CORES):
        path = saved(folder / "kiosk.flac", samples)
        yield table


def long_memory(bench: Bench) -> Iterator[Table]:
    """Indexes ten minutes, and the same ten minutes over and over."""
    piece = bench.kiosk.samples[: _SHORT_SECONDS * SAMPLE_RATE].copy()
    piece[round((bench.kiosk.said.words[0][0] + _TALK_SECONDS) * SAMPLE_RATE) :] = 0
    table = Table("long-memory", "Minutes indexed", "Peak memory, MiB")
    for repeats in (1, round(bench.seconds(600) / _SHORT_SECONDS)):
        with scratch() as folder:
            cost = run(
                *STREAMASR, "index", saved(folder / "long.flac", piece, repeats), "--db", folder / "long.db"
            )
        table.add(f"{repeats * len(piece) / SAMPLE_RATE / 60:.0f}", mebibytes(cost.memory))
    yield table
