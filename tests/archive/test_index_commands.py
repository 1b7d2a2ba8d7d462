import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from streamasr.archive.index.hits import search
from streamasr.units import SAMPLE_RATE
from tests.audio.signals import wav
from tests.cli.conftest import shell  # noqa: F401
from tests.cli.processes import finish, streamasr
from tests.cli.speech import MUSEUM, WEATHER, spoken, spoken_wav
from tests.synthesis import to_pcm, track

REPEATS = 8


def index(*arguments):
    return streamasr("index", *arguments, "--db", "index.db", "--second-pass", "none")


def stored_passages():
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect("file:index.db?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM passages").fetchone()[0]
    return 0


def test_a_folder_is_indexed_past_a_bad_file_and_only_once(shell):  # noqa: F811
    Path("talks/old").mkdir(parents=True)
    Path("talks/broken.mp3").write_text("not audio")
    Path("talks/museum.wav").write_bytes(spoken_wav(MUSEUM))
    Path("talks/old/weather.wav").write_bytes(spoken_wav(WEATHER))
    first = shell.run(*index("talks", "missing.wav", "--threads", "2"), offline=False)
    errors = [line for line in first.err.splitlines() if line.startswith("error")]
    assert (first.status, first.out) == (1, "")
    assert ["broken.mp3: Not a known" in errors[0], "missing.wav: No such file" in errors[1]] == [True, True]
    assert first.err.endswith("index.db: 2 failed, 2 indexed.\n")

    Path("talks/broken.mp3").unlink()
    assert shell.run(*index("talks")) == (0, "", "index.db: 2 unchanged.\n")

    (hit,) = shell.run(*streamasr("search", "-Children", "--db", "index.db", "--format", "json")).events
    assert (hit["file"], hit["text"], hit["speaker"]) == (
        str(Path("talks/museum.wav").resolve()),
        "children",
        "S1",
    )
    assert 0.5 < hit["start"] < hit["end"] < 2
    assert "the children to" in hit["context"]
    line = shell.run(*streamasr("search", "this", "mourning", "--db", "index.db")).out
    assert all(part in line for part in ("weather.wav  00:00:0", " sound ", "[this morning]"))

    Path("talks/museum.wav").unlink()
    assert shell.run(*index("--prune")) == (0, "", "index.db: 1 removed.\n")
    assert shell.run(*index()).status == 1


def test_indexing_goes_on_inside_a_file_after_a_stop_and_a_kill(shell):  # noqa: F811
    sentence = track(spoken(WEATHER), 1.0)
    Path("long.wav").write_bytes(wav(to_pcm(track(*[sentence] * REPEATS))))
    for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        before = stored_passages()
        process = shell.start(*index("long.wav"), offline=False)
        while stored_passages() == before and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        assert finish(process).status == status
    assert 2 <= stored_passages() < REPEATS
    last = shell.run(*index("long.wav"), offline=False)
    assert (last.status, ", from 00:00:" in last.err, stored_passages()) == (0, True, REPEATS)
    starts = sorted(hit.start for hit in search(Path("index.db"), "this morning"))
    period = len(sentence) / SAMPLE_RATE
    assert starts == pytest.approx([starts[0] + period * repeat for repeat in range(REPEATS)], abs=0.1)
