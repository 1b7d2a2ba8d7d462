"""What a recognizer says. Times are seconds of audio since the stream began."""

from collections.abc import Iterable
from typing import ClassVar, Literal, NamedTuple

import msgspec


class Word(msgspec.Struct, frozen=True):
    word: str
    start: float
    end: float
    confidence: float


class Alternative(msgspec.Struct, frozen=True):
    text: str
    confidence: float


MOST_ALTERNATIVES = 100


class Details(NamedTuple):
    """What finals should have beside their words."""

    alternatives: int = 0
    graph: bool = False
    phones: bool = False


NO_DETAILS = Details()


class _Event(msgspec.Struct, kw_only=True, tag_field="type", tag=str.lower):
    """Each kind has its `type` as a literal, by which type checkers tell them apart."""

    # The recognizer fills these in as the event leaves it.
    stream: str = ""
    seq: int = 0


class Ready(_Event):
    """The first event of a stream: models are loaded and compiled."""

    type: ClassVar[Literal["ready"]] = "ready"
    version: str
    started: str


class Speech(_Event):
    """The gate opened or closed."""

    type: ClassVar[Literal["speech"]] = "speech"
    active: bool
    time: float


class Partial(_Event):
    """The utterance so far. Replaces its last partial."""

    type: ClassVar[Literal["partial"]] = "partial"
    utterance: int
    text: str
    words: list[Word]


class Final(_Event):
    """The finished utterance. Empty only to withdraw its partials."""

    type: ClassVar[Literal["final"]] = "final"
    utterance: int
    text: str
    words: list[Word]
    # These are there only if they were asked for.
    speaker: str | msgspec.UnsetType = msgspec.UNSET
    alternatives: list[Alternative] | msgspec.UnsetType = msgspec.UNSET
    graph: str | msgspec.UnsetType = msgspec.UNSET
    phones: list[Word] | msgspec.UnsetType = msgspec.UNSET


class Keyword(_Event):
    """A keyword was heard. The utterance's final withdraws any that was not repeated with `final` set."""

    type: ClassVar[Literal["keyword"]] = "keyword"
    utterance: int
    keyword: str
    topics: list[str]
    start: float
    end: float
    confidence: float
    final: bool


class Topic(_Event):
    """The talk has turned to this topic, or with `topic` None, the last one has faded."""

    type: ClassVar[Literal["topic"]] = "topic"
    topic: str | None
    score: float
    time: float
    keywords: list[str]


class Sound(_Event):
    """From `time` on, the sound is of this kind."""

    type: ClassVar[Literal["sound"]] = "sound"
    sound: str
    time: float


class Status(_Event):
    """A live stream's state, once a second."""

    type: ClassVar[Literal["status"]] = "status"
    level_db: float
    load: float
    backlog: float
    dropped: float
    topic: str | None
    muted: bool
    hurried: bool = False
    unrevised: int = 0
    paused: bool = False


Event = Ready | Speech | Partial | Final | Keyword | Topic | Sound | Status

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Event).decode


def first_pass_text(events: Iterable[Event]) -> str:
    """An utterance's last partial is the first pass's best path."""
    return " ".join({event.utterance: event.text for event in events if isinstance(event, Partial)}.values())
