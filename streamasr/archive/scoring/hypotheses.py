"""Saved results, paired with their references."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path, PurePath

from streamasr.archive.scoring.edits import transcript
from streamasr.archive.scoring.files import check_length, decode_lines, is_json, read_lines, text_lines
from streamasr.archive.scoring.references import Reference
from streamasr.errors import StreamasrError
from streamasr.events import Event, Final, Ready, Sound, Topic

Streams = dict[str, list[Event]]


def scored_events(events: Iterable[Event]) -> list[Event]:
    return [event for event in events if isinstance(event, Final | Topic | Sound)]


def read_hypotheses(path: Path, references: Sequence[Reference]) -> list[list[Event]]:
    """The events of each reference. A plain text becomes a final without word times."""
    lines = read_lines(path)
    hypotheses = (
        _from_events(path, lines, references) if is_json(lines) else _from_text(path, lines, references)
    )
    for events in hypotheses:
        check_length(transcript(events), path)
    return hypotheses


def _from_text(path: Path, lines: list[str], references: Sequence[Reference]) -> list[list[Event]]:
    lines = text_lines(path, lines)
    texts = ["\n".join(lines)] if len(references) == 1 else lines
    if len(texts) != len(references):
        raise StreamasrError(
            f"{path} has {len(texts):,} lines for {len(references):,} references. Give one line for each."
        )
    return [[Final(utterance=0, text=text, words=[])] for text in texts]


def _from_events(path: Path, lines: list[str], references: Sequence[Reference]) -> list[list[Event]]:
    streams: Streams = defaultdict(list)
    for event in decode_lines(path, lines, Event, "an event of --format events"):
        if isinstance(event, Ready):  # a later run of the same file replaces the earlier
            streams[event.stream] = []
        streams[event.stream] += scored_events([event])
    if len(references) == len(streams) == 1:
        return list(streams.values())
    if not all(reference.audio for reference in references):
        raise StreamasrError(
            f"Cannot pair the {len(streams):,} streams of {path} with plain text. Give a manifest."
        )
    by_file_name = defaultdict(list)
    for name in streams:
        by_file_name[PurePath(name).name].append(name)
    chosen = [_stream_of(one.audio, by_file_name[PurePath(one.audio).name], path) for one in references]
    owners: dict[str, str] = {}
    for name, reference in zip(chosen, references, strict=True):
        if owners.setdefault(name, reference.audio) != reference.audio:
            raise StreamasrError(
                f"{path} has one stream, {name}, for {owners[name]} and {reference.audio}. Transcribe both."
            )
    return [streams[name] for name in chosen]


def _stream_of(audio: str, names: list[str], path: Path) -> str:
    """The one whose path ends most like the audio's, as the commands may have run in different folders."""
    if not names:
        raise StreamasrError(f"{path} has no events for {audio}. Transcribe every recording of the manifest.")
    shared = [_shared_parts(Path(audio).absolute(), PurePath(name)) for name in names]
    if shared.count(max(shared)) > 1:
        raise StreamasrError(f"{path} has several streams that could be {audio}. Keep one of them.")
    return names[shared.index(max(shared))]


def _shared_parts(one: PurePath, other: PurePath) -> int:
    backwards = zip(one.parts[::-1], other.parts[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], backwards)))
