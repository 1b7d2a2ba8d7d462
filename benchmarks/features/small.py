"""Every feature, through every interface that has it, on inputs that take seconds."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.data import Clip, to_pcm
from benchmarks.features.clients import pieces, published, served
from benchmarks.features.costs import COLUMNS, FIRST_PASS, call, cells, command, random_text
from benchmarks.keywords import MANY_KEYWORDS, topic_file, unsaid_words
from benchmarks.processes import STREAMASR, run, saved, scratch
from benchmarks.recognitions import recognize
from benchmarks.tables import Cells, Table
from streamasr import Recognizer
from streamasr.archive.index.hits import search
from streamasr.enrolment import Enrolment
from streamasr.units import SAMPLE_RATE

_CHUNKS = {"10 ms": 0.01, "10 s": 10.0}
_MANY_CLIENTS, _MANY_SUBSCRIBERS, _MANY_FILES = 8, 100, 30


def features(bench: Bench) -> Iterator[Table]:
    run(*STREAMASR, "download")
    talk, table = bench.kiosk.opening(30), Table("features", "Feature", *COLUMNS)
    with scratch() as folder:
        first = round(talk.said.words[0][0] * SAMPLE_RATE)
        second = saved(folder / "second.wav", talk.samples[first : first + SAMPLE_RATE])
        audio, text = _files(talk, folder / "talk")
        _starts(table, second)
        _streams(table, bench, talk)
        _keywords(table, bench, talk, audio)
        _recordings(table, audio, text)
        _enrolment(table, bench, folder)
        _archive(table, talk, audio, second)
        _language_models(table, second)
        yield table


def _files(clip: Clip, stem: Path) -> tuple[Path, Path]:
    stem.with_suffix(".txt").write_text(clip.said.text, "utf-8")
    return saved(stem.with_suffix(".flac"), clip.samples), stem.with_suffix(".txt")


def _starts(table: Table, second: Path) -> None:
    table.offer("Start: `streamasr --help`", command, "--help")
    for code in ("import streamasr", "import streamasr; streamasr.Engine()"):
        table.offer(f"Start: `{code}`", lambda code: cells(run(sys.executable, "-c", code)), code)
    table.offer("Start: `transcribe`, a one-second file", command, "transcribe", second)
    table.offer("Start: the same, first pass", command, "transcribe", second, *FIRST_PASS)


def _streams(table: Table, bench: Bench, talk: Clip) -> None:
    def feed(chunks: list[bytes]) -> None:
        recognizer = Recognizer(engine=engine)
        for chunk in chunks:
            recognizer.feed(chunk)
        recognizer.finish()

    engine, pcm = bench.first_pass, to_pcm(talk.samples)
    recognize(engine, talk.opening(5).samples)  # loads what the first words need
    for name, length in _CHUNKS.items():
        table.offer(f"Stream: Python, {name} chunks", call, feed, pieces(pcm, length))
    for protocol in ("Vosk", "Wyoming"):
        for name, length in _CHUNKS.items():
            table.offer(f"Stream: {protocol}, {name} chunks", served, protocol, pieces(pcm, length), 1)
    table.offer(
        f"Stream: Vosk, 10 s chunks, {_MANY_CLIENTS} clients", served, "Vosk", pieces(pcm, 10), _MANY_CLIENTS
    )
    table.offer("Stream: `listen`, one ZeroMQ subscriber", published, pcm, 1)
    table.offer(f"Stream: `listen`, {_MANY_SUBSCRIBERS} subscribers", published, pcm, _MANY_SUBSCRIBERS)


def _keywords(table: Table, bench: Bench, talk: Clip, audio: Path) -> None:
    words, engine = unsaid_words(bench.recordings("far-read"), MANY_KEYWORDS), bench.first_pass
    for count in (1, MANY_KEYWORDS):
        topics = topic_file(audio.parent, words[:count])
        table.offer(f"Keywords: {count:,}, Python, loading", call, engine.with_topics, topics)
        table.offer(
            f"Keywords: {count:,}, Python, both passes",
            lambda path: call(recognize, bench.both.with_topics(path), talk.samples),
            topics,
        )
        table.offer(
            f"Keywords: {count:,}, `transcribe`",
            command,
            "transcribe",
            audio,
            "--topics",
            topics,
            *FIRST_PASS,
        )


def _recordings(table: Table, audio: Path, text: Path) -> None:
    table.offer("File: `transcribe`", command, "transcribe", audio, *FIRST_PASS)
    for options in ("--speakers", "--format nbest", "--format phones"):
        table.offer(
            f"File: `transcribe {options}`", command, "transcribe", audio, *options.split(), *FIRST_PASS
        )
    table.offer("File: `align`", command, "align", audio, text)
    table.offer("File: `score`, two texts", command, "score", text, text)


def _enrolment(table: Table, bench: Bench, folder: Path) -> None:
    for seconds in (15, 180):
        clip = bench.kiosk.opening(seconds)
        audio, text = _files(clip, folder / f"enrol-{seconds}")
        profile = audio.with_suffix(".profile")
        table.offer(
            f"Enrol: `enroll`, {seconds} s", command, "enroll", profile, "--input", audio, "--text", text
        )
    said, samples = bench.kiosk.opening(15)
    table.offer(
        "Enrol: Python, 15 s", call, lambda: Enrolment(bench.first_pass, samples, said.text).profile()
    )


def _archive(table: Table, talk: Clip, audio: Path, second: Path) -> None:
    db, many = audio.with_suffix(".db"), audio.with_name("many")
    many.mkdir()
    for number in range(_MANY_FILES):
        second.copy(many / f"{number}.wav")

    @cache
    def indexed() -> Cells:
        return command("index", audio, "--db", db, *FIRST_PASS)

    def once_indexed(*arguments: object) -> Cells:
        indexed()
        return command(*arguments, "--db", db)

    def in_python(query: str) -> Cells:
        indexed()
        search(db, query)  # loads what it needs
        return call(search, db, query)

    table.offer("Index: `index`", indexed)
    table.offer("Index: the same again, unchanged", once_indexed, "index", audio)
    table.offer(
        f"Index: {_MANY_FILES} one-second files", command, "index", many, "--db", many / "db", *FIRST_PASS
    )
    for kind, query in (
        ("a word that is said", talk.said.words[-1][3]),
        ("one in no dictionary", "zyxquarian"),
    ):
        table.offer(f"Search: `search`, {kind}", once_indexed, "search", query)
        table.offer(f"Search: Python, {kind}", in_python, query)


def _language_models(table: Table, second: Path) -> None:
    text, model = random_text(second.with_name("text.txt"), 10_000), second.with_name("text.arpa.gz")
    table.offer("Text: `lm`, 10 kB", command, "lm", text, "--output", model)
    table.offer("Text: `lm --suggest`, 10 kB", command, "lm", text, "--suggest")
