"""Inputs that take minutes."""

import math
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.features.costs import COLUMNS, FIRST_PASS, command, random_text
from benchmarks.processes import STREAMASR, run, saved, scratch
from benchmarks.tables import Cells, Table


def large_inputs(bench: Bench) -> Iterator[Table]:
    def model(size: int, *options: str) -> Cells:
        with scratch() as folder:
            text = random_text(folder / "text.txt", size)
            return command("lm", text, "--output", folder / "text.arpa.gz", *options)

    def three_hours(name: str) -> Cells:
        run(*STREAMASR, "download", *FIRST_PASS)
        said, samples = bench.kiosk
        repeats = math.floor(bench.seconds(180) / bench.kiosk.seconds)
        with scratch() as folder:
            audio, text = saved(folder / "long.flac", samples, repeats), folder / "long.txt"
            text.write_text("\n".join([said.text] * repeats), "utf-8")
            options = {
                "transcribe": FIRST_PASS,
                "index": ("--db", folder / "db", *FIRST_PASS),
                "align": (text,),
            }
            return command(name, audio, *options[name])

    table = Table("large-inputs", "Large input", *COLUMNS)
    table.offer("`lm --mix`, 10 kB", model, 10_000, "--mix")
    table.offer("`lm`, 10 MB", model, 10**7)
    table.offer("`lm --max-ngrams 5000000`, 100 MB", model, 10**8, "--max-ngrams", "5000000")  # else refused
    for name in ("transcribe", "index", "align"):
        table.offer(f"`{name}`, three hours", three_hours, name)
    yield table
