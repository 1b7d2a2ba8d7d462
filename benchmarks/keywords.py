"""Keywords and topics: found, missed and invented, and what each part of the recognizer contributes."""

import gzip
import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks.accuracy import set_error_rate, topic_error_rate
from benchmarks.bench import Bench
from benchmarks.data import Recording
from benchmarks.processes import scratch
from benchmarks.recognitions import heard
from benchmarks.tables import Cells, Table
from models.supplement import TEST_MEETINGS
from streamasr import Engine
from streamasr.events import Event, Keyword, Topic
from streamasr.topics.file import load_topics

_DISTRACTORS = 200
MANY_KEYWORDS = 2_000
_OTHER_TALK = ("meeting", "voices", "far-read")
_SLACK_SECONDS = 0.3


def confirmed(events: Iterable[Event]) -> list[Keyword]:
    return [event for event in events if isinstance(event, Keyword) and event.final]


def count_keywords(recording: Recording, keywords: set[str], events: Iterable[Event]) -> tuple[int, int, int]:
    """Said, found and false. A plural or possessive is not looked for, but neither is it false."""
    found, false = set(), 0
    for event in confirmed(events):
        near = [
            word
            for word in recording.words
            if word[0] - _SLACK_SECONDS < event.end and event.start < word[1] + _SLACK_SECONDS
        ]
        found |= {word for word in near if word[3] == event.keyword}
        false += not any(word[3].removeprefix(event.keyword) in ("", "s", "es", "'s") for word in near)
    return sum(word[3] in keywords for word in recording.words), len(found), false


def topics(bench: Bench) -> Iterator[Table]:
    kiosk, keywords = bench.kiosk.said, set(load_topics(bench.topics).topics_by_keyword())

    def results(engine: Engine) -> Cells:
        events = heard(engine, kiosk.audio).events
        said, found, false = count_keywords(kiosk, keywords, events)
        return (
            set_error_rate(engine, [kiosk]),
            f"{found} of {said}",
            false,
            f"{topic_error_rate(kiosk, events):.1f}",
        )

    def without(*patches: AbstractContextManager[object]) -> Cells:
        with ExitStack() as stack:
            for one in patches:
                stack.enter_context(one)
            return results(bench.both.with_topics(bench.topics))

    table = Table("topics", "On `kiosk`", "WER %", "Keywords found", "False", "Topic error, %")
    table.offer("Everything", lambda: results(bench.both_with_topics))
    table.offer("Without the second pass", lambda: results(bench.first_pass_with_topics))
    table.offer(
        "Without keyword weights",
        without,
        patch("streamasr.engine.with_keywords", lambda graph, *_: graph),
        patch("streamasr.refine.suspects.Suspects.find", lambda *_: []),
    )
    table.offer(
        "Without confidence",
        without,
        patch("streamasr.topics.matcher.KeywordMatcher._confidence", lambda *_: 1.0),
    )
    yield table


def false_topics(bench: Bench) -> Iterator[Table]:
    def results(recordings: Sequence[Recording]) -> Cells:
        events = (event for one in recordings for event in heard(bench.both_with_topics, one.audio).events)
        count = sum(isinstance(event, Topic) and bool(event.topic) for event in events)
        return count, set_error_rate(bench.both_with_topics, recordings)

    table = Table("false-topics", "The same topic file, on other talk", "False topics", "WER %")
    for name in _OTHER_TALK:
        table.offer(f"`{name}`", results, bench.recordings(name))
    yield table


def rare_words(bench: Bench) -> Iterator[Table]:
    recordings = bench.recordings("far-read")
    rare = {word for recording in recordings for word in recording.rare_words}
    said = Counter((one.audio, word) for one in recordings for word in _words([one]) if word in rare)

    def results(distractors: int) -> Cells:
        engine = _with_topic(bench.both, [*sorted(rare), *unsaid_words(recordings, distractors)])
        spotted = Counter(
            (one.audio, event.keyword)
            for one in recordings
            for event in confirmed(heard(engine, one.audio).events)
        )
        found = f"{(said & spotted).total()} of {said.total()}"
        return found, (spotted - said).total(), set_error_rate(engine, recordings)

    table = Table(
        "rare-words", "Keywords on `far-read`: its rare words, and distractors", "Found", "False", "WER %"
    )
    for distractors in (_DISTRACTORS, MANY_KEYWORDS - len(rare)):
        table.offer(f"{len(rare) + distractors:,}", results, distractors)
    yield table


def topic_text(bench: Bench) -> Iterator[Table]:
    """The text is other groups' meetings on the same task."""
    with gzip.open(bench.data / "text/qmsum/ami.jsonl.gz") as lines:
        meetings = [one for one in map(json.loads, lines) if not one["id"].startswith(TEST_MEETINGS)]
    text = "\n\n".join(turn["text"] for meeting in meetings for turn in meeting["turns"])
    engine = _with_topic(bench.first_pass, ["remote control"], text)
    table = Table("topic-text", "Topic text, on `meeting`", "First pass, WER %")
    table.add("Other groups' meetings on the same task", set_error_rate(engine, bench.recordings("meeting")))
    yield table


def unsaid_words(recordings: Sequence[Recording], count: int) -> list[str]:
    """Rare words, from the recordings' lists of distractors."""
    unsaid = sorted({word for one in recordings for word in one.biasing} - set(_words(recordings)))
    return random.Random(0).sample(unsaid, count)


def topic_file(folder: Path, keywords: Sequence[str], text: str = "") -> Path:
    (folder / "notes.txt").write_text(text, "utf-8")
    notes = 'text = ["notes.txt"]' if text else ""
    path = folder / f"topics-{len(keywords)}.toml"
    path.write_text(f"[topics.all]\nkeywords = {json.dumps(keywords)}\n{notes}", "utf-8")
    return path


def _words(recordings: Iterable[Recording]) -> list[str]:
    return [word for recording in recordings for word in recording.text.split()]


def _with_topic(engine: Engine, keywords: Sequence[str], text: str = "") -> Engine:
    with scratch() as folder:
        return engine.with_topics(topic_file(folder, keywords, text))
