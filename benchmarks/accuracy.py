"""Word errors, topic errors, and words heard where nobody speaks."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.data import Recording
from benchmarks.recognitions import heard, recognize
from benchmarks.tables import Cells, Table
from streamasr import Engine
from streamasr.archive.scoring.edits import Counts, compare, compare_topics, normalise, transcript
from streamasr.audio.files import read_audio
from streamasr.events import Event, Keyword, Topic, Word
from streamasr.units import SAMPLE_RATE, Floats

_NOISES = ("coffee-shop", "doing_the_dishes", "exercise_bike", "pink_noise", "keyboard_typing_2", "*_5-*")
TEST_MUSIC = "macleod_sugar_plum_fairy"


def word_error_rate(recordings: Sequence[Recording], texts: Iterable[str]) -> float:
    pairs = zip(recordings, texts, strict=True)
    return Counts.of(edit for recording, text in pairs for edit in compare(recording.text, text)).percent


def right_words(reference: str, words: Sequence[Word]) -> list[bool]:
    """Whether each word is in its place in the reference. One that the normaliser drops, as "um", is."""
    truth, parts = normalise(reference).split(), [normalise(word.word).split() for word in words]
    matcher = SequenceMatcher(None, [part for word in parts for part in word], truth, autojunk=False)
    matched = {at for start, _, size in matcher.get_matching_blocks() for at in range(start, start + size)}
    ends = accumulate(map(len, parts))
    return [matched.issuperset(range(end - len(word), end)) for word, end in zip(parts, ends, strict=True)]


def topic_error_rate(recording: Recording, events: Iterable[Event]) -> float:
    return Counts.of(compare_topics(recording, events)).percent


def set_error_rate(engine: Engine, recordings: Sequence[Recording]) -> str:
    return f"{word_error_rate(recordings, (heard(engine, one.audio).text for one in recordings)):.1f}"


def accuracy(bench: Bench) -> Iterator[Table]:
    def errors(name: str) -> Cells:
        return [set_error_rate(engine, bench.recordings(name)) for engine in (bench.first_pass, bench.both)]

    table = Table("accuracy", "Set", "First pass, WER %", "Finals, WER %")
    for manifest in sorted(bench.data.glob("speech/*/manifest.jsonl")):
        table.offer(f"`{manifest.parent.name}`", errors, manifest.parent.name)
    yield table


def other_sounds(data: Path) -> dict[str, Floats]:
    paths = [path for name in _NOISES for path in sorted(data.glob(f"noise/*/{name}.flac"))]
    sounds = {path.stem: read_audio(path) for path in (*paths, *data.glob(f"music/*/{TEST_MUSIC}.flac"))}
    phase = 2 * np.pi * 50 * np.arange(60 * SAMPLE_RATE) / SAMPLE_RATE
    hum = sum(0.05 / harmonic * np.sin(harmonic * phase) for harmonic in range(1, 8))
    return sounds | {"zeros": np.zeros(60 * SAMPLE_RATE, np.float32), "hum": np.asarray(hum, np.float32)}


def non_speech(bench: Bench) -> Iterator[Table]:
    sounds = other_sounds(bench.data).values()
    minutes = sum(map(len, sounds)) / SAMPLE_RATE / 60
    table = Table(
        "non-speech", f"In {minutes:.1f} minutes without speech", "Final words", "Keywords", "Topics"
    )
    for name, engine in (
        ("First pass", bench.first_pass_with_topics),
        ("Both passes", bench.both_with_topics),
    ):
        events = [event for sound in sounds for event in recognize(engine, sound)]
        counts = [sum(isinstance(event, kind) for event in events) for kind in (Keyword, Topic)]
        table.add(name, len(transcript(events).split()), *counts)
    yield table
