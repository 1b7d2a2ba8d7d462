"""The topic spotter on the text of real conversations, as if every word were recognized."""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.tables import Table
from streamasr.engine import Language
from streamasr.events import Topic, Word

_WORD_SECONDS = 0.35
_TOPICS = Path(__file__).with_name("conversation-topics.toml")


def spotted_topics(language: Language, turns: Iterable[str]) -> tuple[list[str], float]:
    """The topics that the talk turned to, and its minutes."""
    spotter, time = language.new_spotter(), 0.0
    assert spotter
    topics = []
    for number, turn in enumerate(turns):
        words = []
        for spelling in re.findall(r"[a-z']+", re.sub(r"\{\w+\}", "", turn.lower())):
            words.append(Word(spelling, time, time := time + _WORD_SECONDS, 1.0))
        topics += [
            e.topic for e in spotter.hear(number, words, True, time) if isinstance(e, Topic) and e.topic
        ]
    return topics, time / 60


def conversations(bench: Bench) -> Iterator[Table]:
    language = Language(_TOPICS, None)
    listed = set(re.findall(r"\[topics\.(\w+)", _TOPICS.read_text("utf-8")))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    minutes: dict[str, float] = defaultdict(float)
    for name in ("self_dialogue/conversations", "qmsum/ami", "qmsum/icsi"):
        with gzip.open(bench.data / f"text/{name}.jsonl.gz") as lines:
            for record in map(json.loads, lines):
                truth = record.get("topic")
                if truth is None or truth in listed:
                    turns = (turn if isinstance(turn, str) else turn["text"] for turn in record["turns"])
                    topics, length = spotted_topics(language, turns)
                    row = "Dialogues on a listed topic" if truth else "Meetings on none"
                    counts[row].update(
                        all=1, found=truth in topics, wrong=sum(one != truth for one in topics)
                    )
                    minutes[row] += length
    table = Table("conversations", "Text", "Conversations", "Topic found", "Wrong topics an hour")
    for row, count in counts.items():
        table.add(row, count["all"], count["found"], f"{60 * count['wrong'] / minutes[row]:.2f}")
    yield table
