"""python -m benchmarks DATA"""

import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import cyclopts

from benchmarks import tables
from benchmarks.bench import Bench
from streamasr.errors import StreamasrError

# Each yields tables. They are imported when needed, as some need large libraries.
PARTS = {
    "peers": "peers.comparison:peers",
    "machines": "machines:machines",
    "first-run": "machines:first_run",
    "features": "features.small:features",
    "large-inputs": "features.large:large_inputs",
    "accuracy": "accuracy:accuracy",
    "confidence": "reliability:confidence",
    "non-speech": "accuracy:non_speech",
    "topics": "keywords:topics",
    "stages": "stages:stages",
    "false-topics": "keywords:false_topics",
    "rare-words": "keywords:rare_words",
    "topic-text": "keywords:topic_text",
    "conversations": "conversations:conversations",
    "letter-to-sound": "letter_to_sound:letter_to_sound",
    "adaptation": "adaptation:adaptation",
    "channels": "adaptation:channels",
    "speakers": "speakers:speakers",
    "sounds": "sounds:sounds",
    "arrays": "arrays:arrays",
    "dereverberation": "arrays:dereverberation",
    "array-cost": "arrays:array_cost",
    "alignment": "alignment:alignment",
    "search": "archive:searching",
    "long-file": "long_file:long_file",
    "long-memory": "long_file:long_memory",
    "live": "live:live",
    "talkers": "talkers:talkers",
    "screen": "screen:screen",
    "idle": "soak:idle",
    "soak": "soak:soak",
}
_FOR_ANY_MANIFEST = ("peers", "machines")

_SEVERAL = cyclopts.Parameter(consume_multiple=True)


def measure(
    data: cyclopts.types.ExistingPath,
    /,
    *,
    only: Annotated[Sequence[str], _SEVERAL] = (),
    rows: str = "",
    write: Path | None = None,
    minutes: cyclopts.types.PositiveFloat | None = None,
    sizes: Annotated[Sequence[str], _SEVERAL] = ("small", "base"),
    far_field: Path | None = None,
    noise: cyclopts.types.ExistingFile | None = None,
    acoustic_model: Annotated[Sequence[Path], _SEVERAL] = (),
    music: Annotated[Sequence[Path], _SEVERAL] = (),
) -> None:
    """Measure streamasr, alone and beside pocketsphinx and faster-whisper.

    Parameters
    ----------
    data
        A manifest, for the parts `peers` and `machines`; or a folder laid out as docs/benchmarks.md says.
    only
        The parts to run. Otherwise `peers` for a manifest, and all for a folder.
    rows
        Where rows are measured one by one, only those whose first cell has this regular expression.
    write
        A folder for the tables and plots, such as docs.
    minutes
        Of audio, for the parts that take a length.
    sizes
        Whisper's, for `peers`: the first for every system, and the others for streaming too.
    far_field
        Take the manifest for clean speech: make a far-field set of it in this new folder, and measure that.
    noise
        A recording for that set's room, instead of made-up noise.
    acoustic_model
        Other models for the table of adaptation.
    music
        More files of music without singing, for the kinds of sound.
    """
    possible = list(PARTS) if data.is_dir() else _FOR_ANY_MANIFEST
    if wrong := [part for part in only if part not in possible]:
        raise StreamasrError(f"There is no part {wrong[0]} for {data}. Choose from {', '.join(possible)}.")
    try:
        re.compile(rows)
    except re.PatternError as error:
        raise StreamasrError(f"--rows is no regular expression: {error}.") from error
    manifest = data / "speech/kiosk" if data.is_dir() else data
    bench = Bench(data, manifest, minutes, sizes, acoustic_model, music)
    if far_field:
        from benchmarks.far_field import make_far_field

        bench.manifest = make_far_field(bench.clips(usual_minutes=15), far_field, noise)
    for part in only or (possible if data.is_dir() else ["peers"]):
        began = time.monotonic()
        for table in resolve_name(f"benchmarks.{PARTS[part]}")(bench):
            _report(table, rows, write)
        print(f"{part} took {(time.monotonic() - began) / 60:.1f} minutes.", file=sys.stderr)


def _report(table: tables.Table, rows: str, folder: Path | None) -> None:
    print(table.heading())
    try:
        for line in table.measured(rows):
            print(line, flush=True)
        print(f"\n{table.note}".rstrip(), end="\n\n", flush=True)
    finally:  # a row that fails must not lose those before it
        if folder:
            tables.write(table, folder)


if __name__ == "__main__":
    try:
        cyclopts.run(measure)
    except StreamasrError as error:
        sys.exit(str(error))
