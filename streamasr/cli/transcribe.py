"""Recordings, as fast as they go."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from streamasr.archive.index.recordings import recordings_in
from streamasr.cli import FAILED, INTERRUPTED
from streamasr.cli.batch import Batch
from streamasr.cli.formats import Format, printer
from streamasr.cli.inputs import DEFAULT_RAW_FORMAT, STDIN, Input, RawFormat
from streamasr.cli.options import DEFAULT_RECOGNITION, Recognition, SpeakersOption
from streamasr.cli.outputs import OutputFolder
from streamasr.cli.progress import end_progress, wants_progress, with_progress
from streamasr.cli.terminal import is_terminal
from streamasr.errors import StreamasrError
from streamasr.events import MOST_ALTERNATIVES, Details
from streamasr.live.batch import Run, running_ahead

log = logging.getLogger(__name__)

_ALTERNATIVES = 10


def transcribe(
    *files: Annotated[
        str, Parameter(help="Audio files, folders of them, or - for standard input.", required=True)
    ],
    format: Annotated[
        Format, Parameter(help="Text, JSON events, subtitles, or a format for other tools.")
    ] = "text",
    output: Annotated[
        Path | None, Parameter(alias="-o", help="Write a file for each recording into this folder.")
    ] = None,
    speakers: SpeakersOption = False,
    redecode: Annotated[
        bool, Parameter(help="Learn each speaker's transform from the whole file first.")
    ] = False,
    alternatives: Annotated[
        int | None,
        Parameter(
            help="How many sentences, for nbest and events.", validator=Number(gte=1, lte=MOST_ALTERNATIVES)
        ),
    ] = None,
    graphs: Annotated[Path | None, Parameter(help="A folder for word graphs, in HTK's SLF.")] = None,
    recognition: Recognition = DEFAULT_RECOGNITION,
    raw: RawFormat = DEFAULT_RAW_FORMAT,
) -> int:
    """Recognize recordings as fast as possible. Each is a new stream."""
    if files.count(STDIN) > 1:
        raise StreamasrError("Standard input can be read only once: give - once.")
    if redecode and (recognition.no_adapt or any(Path(file).is_fifo() or file == STDIN for file in files)):
        raise StreamasrError(
            "--redecode hears a file again to adapt to it: it takes no pipe, and no --no-adapt."
        )
    if output and STDIN in files:
        raise StreamasrError("Standard input has no name for --output to use. Redirect stdout instead.")
    if alternatives and format not in ("nbest", "events"):
        raise StreamasrError("--alternatives needs --format nbest or events.")
    details = Details(alternatives or _ALTERNATIVES * (format == "nbest"), bool(graphs), format == "phones")
    failures: list[StreamasrError] = []

    def report(error: StreamasrError) -> None:
        log.error("%s", error)
        failures.append(error)

    named = list(_recordings(files, raw, report))
    folder = output and OutputFolder(output, dict(named), format)
    inputs = [Input(file, raw) for file in (folder.unwritten() if folder else (file for file, _ in named))]
    if not inputs:
        return FAILED if failures else 0
    file, taken_ids = (folder.buffer, folder.written_ids()) if folder else (sys.stdout, [])
    emit = printer(format, file, show_topics=False, graphs=graphs, taken_ids=taken_ids)
    with Batch(recognition, speakers or format == "rttm", redecode, details) as batch, ExitStack() as stack:
        listed = [partial(batch.recognize, audio) for audio in inputs]
        runs: Iterable[Run] = listed
        if batch.threads > 1 and len(inputs) > 1 and not any(audio.is_pipe for audio in inputs):
            runs = stack.enter_context(running_ahead(listed, batch.threads, batch.stop))
        if shows_progress := is_terminal(sys.stderr) if folder else wants_progress():
            stack.callback(end_progress)
        for number, (in_turn, audio) in enumerate(zip(runs, inputs, strict=True), 1):
            if len(inputs) > 1 and sys.stdout.isatty() and not folder:
                log.info("%s:", audio.name)
            label = f"{number} of {len(inputs)}, {audio.name}"
            earlier_failures = len(failures)
            try:
                in_turn(with_progress(emit, label, audio.duration()) if shows_progress else emit)
            except StreamasrError as error:
                report(error)
            if batch.stop.is_set():
                return INTERRUPTED
            if folder:
                folder.save(audio.argument, is_damaged=len(failures) > earlier_failures)
    return FAILED if failures else 0


def _recordings(
    arguments: Iterable[str], raw: RawFormat, report: Callable[[StreamasrError], None]
) -> Iterator[tuple[str, Path]]:
    """The readable ones, each with its path below the folder that was given, or its bare name."""
    for argument in arguments:
        top = Path(argument)
        named = [(argument, Path(top.name))]
        if argument not in (STDIN, "") and top.is_dir():
            named = [(str(path), path.relative_to(top)) for path in recordings_in(top, report)]
        for file, name in named:
            try:
                Input(file, raw).check()
            except StreamasrError as error:
                report(error)
            else:
                yield file, name
