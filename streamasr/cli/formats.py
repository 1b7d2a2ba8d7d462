"""Events as text. Keywords, topics and file names come from users, and must never turn into markup."""

import html
import itertools
import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Literal, TextIO

from streamasr.cli.detail_formats import Ctm, GraphFiles, NBest, Phones, Rttm
from streamasr.cli.subtitles import Cue, cues, timestamp
from streamasr.cli.terminal import BOLD, DIM, ERASE_LINE, PLAIN, is_terminal, printable, tail
from streamasr.events import Event, Final, Partial, Ready, Topic, encode
from streamasr.live.loop import Sink

LiveFormat = Literal["text", "events"]
Format = Literal[LiveFormat, "srt", "vtt", "ctm", "rttm", "nbest", "phones"]
Renderer = Callable[[Event], str]

_MARGIN_COLUMNS = 3  # room for the echo of Ctrl-C
_UNKNOWN_COLUMNS = 80
_LOOKALIKES = str.maketrans("<>{}", "\u2039\u203a()")  # SRT has tags, but no way to escape them


def printer(
    format: Format,
    file: TextIO,
    *,
    show_topics: bool,
    graphs: Path | None = None,
    taken_ids: Collection[str] = (),
) -> Sink:
    """Text for a terminal always has the topics; in a pipe, only with `show_topics`."""
    text: Renderer = (
        Screen(lambda: os.get_terminal_size(file.fileno()).columns or _UNKNOWN_COLUMNS)
        if is_terminal(file)
        else partial(plain_text, show_topics=show_topics)
    )
    renderers: dict[Format, Renderer] = {
        "text": text,
        "events": json_line,
        "srt": Srt(),
        "vtt": vtt,
        "ctm": Ctm(taken_ids),
        "rttm": Rttm(taken_ids),
        "nbest": NBest(taken_ids),
        "phones": Phones(taken_ids),
    }
    chosen: list[Renderer] = [renderers[format], *([GraphFiles(graphs, taken_ids)] if graphs else [])]

    def emit(events: list[Event]) -> None:
        if output := "".join(render(event) for event in events for render in chosen):
            file.write(output)
            file.flush()

    return emit


def json_line(event: Event) -> str:
    return encode(event).decode() + "\n"


def plain_text(event: Event, show_topics: bool) -> str:
    if isinstance(event, Final) and event.text:
        return _speaker(event, "{}: ") + printable(event.text) + "\n"
    if isinstance(event, Topic) and show_topics:
        return _topic_label(event) + "\n"
    return ""


class Screen:
    """Finals and topics scroll by, above a partial that changes in place."""

    def __init__(self, columns: Callable[[], int]) -> None:
        self._columns = columns
        self._partial, self._utterance = "", 0

    def __call__(self, event: Event) -> str:
        match event:
            case Partial():
                self._partial, settled = printable(event.text), ""
                self._utterance = event.utterance
            case Final():
                settled = plain_text(event, show_topics=False)
                if event.utterance >= self._utterance:  # the next one may have begun
                    self._partial = ""
            case Topic():
                settled = f"{BOLD}{_topic_label(event)}{PLAIN}\n"
            case _:
                return ""
        unsettled = self._partial and DIM + tail(self._partial, self._columns() - _MARGIN_COLUMNS) + PLAIN
        return ERASE_LINE + settled + unsettled


class Srt:
    def __init__(self) -> None:
        self._numbers = itertools.count(1)

    def __call__(self, event: Event) -> str:
        if isinstance(event, Ready):
            self._numbers = itertools.count(1)
        speaker = _speaker(event, "{}: ")
        return "".join(
            f"{next(self._numbers)}\n{_cue_block(cue, ',', speaker, _without_tags)}"
            for cue in _cues_of(event)
        )


def _without_tags(line: str) -> str:
    return line.translate(_LOOKALIKES)


def vtt(event: Event) -> str:
    if isinstance(event, Ready):
        return "WEBVTT\n\n"
    voice = _speaker(event, "<v {}>")
    return "".join(_cue_block(cue, ".", voice, partial(html.escape, quote=False)) for cue in _cues_of(event))


def _speaker(event: Event, pattern: str) -> str:
    return pattern.format(event.speaker) if isinstance(event, Final) and event.speaker else ""


def _topic_label(event: Topic) -> str:
    if event.topic is None:
        return "[no topic]"
    return printable(f"[topic: {event.topic} ({', '.join(event.keywords)})]")


def _cues_of(event: Event) -> list[Cue]:
    return cues(event.words) if isinstance(event, Final) else []


def _cue_block(cue: Cue, decimal_mark: str, speaker: str, escape: Callable[[str], str]) -> str:
    text = "\n".join(escape(printable(line)) for line in cue.lines)
    return f"{timestamp(cue.start, decimal_mark)} --> {timestamp(cue.end, decimal_mark)}\n{speaker}{text}\n\n"
