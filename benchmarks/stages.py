"""Where the CPU time goes."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.recognitions import heard
from benchmarks.tables import Table


def stages(bench: Bench) -> Iterator[Table]:
    cpu = heard(bench.both_with_topics, bench.kiosk.said.audio).cpu
    table = Table("stages", "Stage, on `kiosk` with its topics", "CPU ms a second")
    for stage, used in {**cpu, "All": sum(cpu.values())}.items():
        table.add(stage, f"{1000 * used / bench.kiosk.seconds:.1f}")
    yield table
