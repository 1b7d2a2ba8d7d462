import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

from benchmarks.__main__ import PARTS, measure
from benchmarks.accuracy import topic_error_rate, word_error_rate
from benchmarks.data import Clip, Recording, openings, read_set
from benchmarks.live import word_delays
from benchmarks.peers.core import Core
from benchmarks.peers.systems import unsettled
from benchmarks.processes import saved
from benchmarks.tables import Table, write
from streamasr.errors import StreamasrError
from streamasr.events import Partial, Topic, Word
from streamasr.units import SAMPLE_RATE
from tests.synthesis import say, track

ROOT = Path(__file__).parent.parent


def test_word_errors_are_pooled_and_normalised():
    recordings = [
        Recording("a", "Mister Smith is here."),
        Recording("b", "one more day goes by quite fast too"),
    ]
    assert word_error_rate(recordings, ["mr smith is here", "one more day goes by"]) == 25


def test_topic_error_ignores_fading_and_repeats():
    recording = Recording("a", "", topics=[(0, 1, "art"), (1, 2, "space")])
    events = [
        Topic(topic=topic, score=1, time=0, keywords=[]) for topic in ("art", None, "art", "space", "art")
    ]
    assert topic_error_rate(recording, events) == 50


def test_a_word_counts_when_it_is_first_right_and_in_its_place():
    def shown(moment, *word):
        return moment, Partial(utterance=0, text="", words=[Word(*word, 1)])

    arrivals = [
        shown(1, "red", 0, 0.5),
        shown(2.1, "read", 1.5, 2),
        shown(2.4, "red", 1.5, 2),
        shown(3, "red", 1.5, 2),
    ]
    assert list(word_delays([(1.4, 2, "", "Red"), (2, 3, "", "wine")], arrivals)) == [pytest.approx(0.4)]


def test_a_limit_cuts_between_words():
    words = [(0.5, 1, "", "one"), (1.5, 2.5, "", "two")]
    clip = Clip(Recording("a", "One, two.", words), np.zeros(3 * SAMPLE_RATE, np.float32))
    taken = [(one.said.text, one.seconds) for one in openings([clip] * 3, 5)]
    assert taken == [("One, two.", 3), ("one", 1.5)]


def test_the_simulated_core_gives_jobs_only_its_spare_time():
    used = []
    core = Core(lambda: sum(used))
    job, unwanted, last = (core.submit(used.append, cost) for cost in (3, 10, 2))
    unwanted.cancel()
    used.append(1)
    core.wait_until(2)
    used.append(1.5)
    core.wait_until(3)  # which has passed
    assert (core.now(), job.done()) == (3.5, False)
    core.wait_until(6)
    assert (core.now(), job.done(), last.done()) == (6, True, False)
    last.result()
    core.wait_until(10)
    assert (core.now(), core.busy) == (10, 7.5)


def test_redecoding_does_not_repeat_a_word_whose_time_shifted():
    settled = [Word("the", 0, 0.2, 1), Word("cat", 0.2, 0.5, 1)]
    again = [Word("The", 0, 0.4, 1), Word("cat,", 0.4, 0.8, 1), Word("sat", 0.8, 1, 1)]
    assert unsettled(again, settled) == again[2:]


def test_rows_that_were_not_chosen_keep_their_figures(tmp_path):
    page = tmp_path / "page.md"
    text = "Above\n\n<!-- table: t -->\n| A | B |\n|---|---|\n| slow | 1 |\n{}<!-- end -->\n\nBelow\n"
    page.write_text(text.format("| quick | 2 |\n| gone | 3 |\n"))
    table = Table("t", "A", "B")
    table.offer("slow", pytest.fail)
    table.offer("quick", lambda: [1000])
    assert list(table.measured("^q")) == ["| quick | 1,000 |"]
    write(table, tmp_path)
    assert page.read_text() == text.format("| quick | 1,000 |\n")


def test_runs_can_write_to_one_page_at_once(tmp_path):
    names, page = [f"t{number}" for number in range(20)], tmp_path / "page.md"
    page.write_text("".join(f"<!-- table: {name} -->\n<!-- end -->\n" for name in names))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: write(Table(name, name), tmp_path), names))
    assert re.findall(r"\| (\w+) \|", page.read_text()) == names


def test_a_block_without_its_end_loses_no_text(tmp_path):
    (page := tmp_path / "page.md").write_text(
        text := "<!-- table: a -->\nText\n<!-- table: b -->\n<!-- end -->"
    )
    with pytest.raises(StreamasrError, match="lacks"):
        write(Table("a", "A"), tmp_path)
    assert page.read_text() == text


def test_every_part_exists_and_every_table_has_one_place_in_the_docs():
    def found(pattern, files):
        return sorted(
            name for path in ROOT.glob(files) for name in re.findall(pattern, path.read_text("utf-8"))
        )

    assert all(callable(resolve_name(f"benchmarks.{part}")) for part in PARTS.values())
    assert found(r'Table\(\s*"([\w-]+)"', "benchmarks/**/*.py") == found(
        "(?m)^<!-- table: (.+) -->", "docs/*.md"
    )


def test_peers_on_a_far_field_set_made_from_clean_speech(tmp_path):
    text = "The weather is very good today."
    saved(tmp_path / "clean.flac", track(0.5, say(text)))
    (manifest := tmp_path / "clean.jsonl").write_text(json.dumps({"audio": "clean.flac", "text": text}))
    measure(manifest, sizes=["tiny"], far_field=tmp_path / "far", write=tmp_path / "results")

    (far,) = read_set(tmp_path / "far")
    assert [word for *_, word in far.words] == text.split()
    assert far.words[0][0] == pytest.approx(0.55, abs=0.15)
    lines = (tmp_path / "results/peers.md").read_text().splitlines()
    rows = {name: cells for name, *cells in (re.split(r" ?\| ?", line)[1:-1] for line in lines[3:-3])}
    assert len(rows) == 7
    for name, (errors, cpu, _, _, shown, final) in rows.items():
        assert float(cpu) > 0
        if name != "pocketsphinx live":  # which may well get no word right
            assert float(errors) <= 50, name
            assert bool(shown) == bool(final) == ("offline" not in name)
    shown, final = (float(cell.split()[0]) for cell in rows["streamasr with tiny, live"][-2:])
    assert 0 < shown < final
    assert "faster-whisper tiny, re-decoding" in (tmp_path / "results/peers.svg").read_text()
