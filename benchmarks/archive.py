"""How well and how fast recordings are searched."""

import gzip
import json
import math
import random
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.data import Recording
from benchmarks.processes import STREAMASR, run, scratch
from benchmarks.tables import Table
from streamasr.archive.index import DEFAULT_HITS
from streamasr.archive.index.database import BLOCK_BITS, NUMBER_BITS, writing
from streamasr.archive.index.hits import Hit, search
from streamasr.archive.index.passages import decode_passage, new_passage
from streamasr.archive.index.writer import Writer
from streamasr.events import Word
from streamasr.language.lexicon import Lexicon
from streamasr.topics.file import load_topics
from streamasr.units import Seconds

_HOURS = 1_000
_SLACK_SECONDS = 0.3
_UNSAID_QUERIES = 200
_TIMED_QUERIES = 20
_OTHER_WORDS, _PASSAGE_WORDS = 500_000, 20  # about 50 hours of talk


def searching(bench: Bench) -> Iterator[Table]:
    kiosk = bench.kiosk.said
    said = sorted(set(load_topics(bench.topics).topics_by_keyword()) & {word for *_, word in kiosk.words})
    rare = {word for one in bench.recordings("far-read") for word in one.biasing}
    unsaid = random.Random(0).sample(sorted(word for word in rare if word not in kiosk.text), _UNSAID_QUERIES)
    with scratch() as folder:
        run(*STREAMASR, "index", kiosk.audio, "--db", db := folder / "kiosk.db")
        crowded = shutil.copyfile(db, folder / "crowded.db")
        add_other_talk(crowded, bench.data / "text/qmsum/ami.jsonl.gz", said)
        yield recall_table(db, crowded, kiosk, said, unsaid)
        phrases = [hit.text for word in said for hit in search(db, word, 1) if hit.match == "word"]
        replicate(db, math.ceil(3600 * _HOURS / bench.kiosk.seconds))
        yield latency_table(db, phrases, unsaid)


def recall_table(
    db: Path, crowded: Path, kiosk: Recording, said: Sequence[str], unsaid: Sequence[str]
) -> Table:
    def is_right(keyword: str, hit: Hit) -> bool:
        middles = ((start + end) / 2 for start, end, _, word in kiosk.words if word == keyword)
        return hit.recording == 1 and any(
            hit.start - _SLACK_SECONDS <= middle <= hit.end + _SLACK_SECONDS for middle in middles
        )

    def share(count: int, among: Sequence[str]) -> str:
        return f"{count / len(among):.1%}" if among else ""

    right = {word: [is_right(word, hit) and hit.match for hit in search(db, word, 3)] for word in said}
    unlisted = [word for word in said if word not in Lexicon()]
    beside_others = sum(any(is_right(word, hit) for hit in search(crowded, word, 3)) for word in said)
    best = [max((hit.score for hit in search(db, word, 1)), default=0) for word in unsaid]
    top = "Among the top three hits"
    table = Table("search-recall", "Queries", "Outcome", "Share")
    table.add(f"The {len(said)} keywords", top, share(sum(map(any, right.values())), said))
    table.add(
        "", "The same, counting only hits by word", share(sum("word" in one for one in right.values()), said)
    )
    table.add(
        "",
        f"The same, with about {_OTHER_WORDS:,} words of meeting transcripts also in the index",
        share(beside_others, said),
    )
    table.add(
        f"The {len(unlisted)} of them that are in no dictionary",
        top,
        share(sum(any(right[word]) for word in unlisted), unlisted),
    )
    table.add(
        f"{len(unsaid)} rare words that nobody says", "Some hit by sound", share(sum(map(bool, best)), unsaid)
    )
    table.add("", "One that scores 0.7 or more", share(sum(score >= 0.7 for score in best), unsaid))
    return table


def add_other_talk(db: Path, meetings: Path, keywords: Sequence[str]) -> None:
    """Written transcripts as a second recording. Passages that do hold a keyword are left out."""
    with gzip.open(meetings) as lines:
        text = " ".join(turn["text"] for line in lines for turn in json.loads(line)["turns"])
    words = re.findall("[a-z][a-z']*", re.sub(r"\{\w+\}", "", text.lower()))
    with writing(db) as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
        writer = Writer(connection)
        bookmark = writer.begin(meetings)
        assert bookmark and len(words) >= _OTHER_WORDS
        for first in range(0, _OTHER_WORDS, _PASSAGE_WORDS):
            passage = words[first : first + _PASSAGE_WORDS]
            if not any(word.startswith(tuple(keywords)) for word in passage):
                timed = [Word(word, at, at + 1, 1) for at, word in enumerate(passage, first)]
                writer.add(bookmark, new_passage(timed, []), None)


def replicate(db: Path, copies: int) -> None:
    """Makes an index of one recording into one of so many, with every row and posting really there."""
    with writing(db) as connection, connection:
        execute = connection.execute
        ((original,),) = execute("SELECT id FROM recordings")
        passages = execute("SELECT * FROM passages").fetchall()
        texts = [(passage_id, decode_passage(encoded).searched_text()) for passage_id, _, encoded in passages]
        blocks = execute("SELECT * FROM blocks").fetchall()
        for copy in range(1, copies):
            execute(
                "INSERT INTO recordings SELECT id + ?1, CAST(path || '.' || ?1 AS BLOB), stamp, digest, "
                "passages, heard_until, is_finished FROM recordings WHERE id = ?2",
                (copy, original),
            )
            shift = copy << NUMBER_BITS
            connection.executemany(f"INSERT INTO passages VALUES (? + {shift}, ?, ?)", passages)
            connection.executemany(f"INSERT INTO words (rowid, text) VALUES (? + {shift}, ?)", texts)
            connection.executemany(f"INSERT INTO blocks VALUES (? + {shift >> BLOCK_BITS}, ?)", blocks)


def latency_table(db: Path, written: Sequence[str], unsaid: Sequence[str]) -> Table:
    """A query that has fewer hits by word than the limit is searched by sound too."""
    kinds = {
        "By word: keywords": written[:_TIMED_QUERIES],
        "By word: common words and phrases": ["the", "and", "of", "of the", "in the", "it is"],
        "By sound: a word": unsaid[:_TIMED_QUERIES],
        "By sound: three words": [" ".join(unsaid[at : at + 3]) for at in range(0, 15, 3)],
    }
    title = f"{DEFAULT_HITS} hits in {_HOURS:,} hours ({db.stat().st_size / 1e6:.0f} MB)"
    table = Table("search-speed", title, "Median", "Worst", "Whole command, CPU")
    for kind, queries in kinds.items():
        times = [1000 * _search_time(db, query) for query in queries]
        command = np.median([run(*STREAMASR, "search", query, "--db", db).cpu for query in queries[:3]])
        table.add(kind, f"{np.median(times):.0f} ms", f"{max(times):.0f} ms", f"{command:.1f} s")
    return table


def _search_time(db: Path, query: str) -> Seconds:
    began = time.perf_counter()
    search(db, query)
    return time.perf_counter() - began
