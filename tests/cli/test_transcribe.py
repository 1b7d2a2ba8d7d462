import os
import re
import signal
from itertools import groupby
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest
import soxr

from streamasr.cli.demonstration import DEMO
from tests.audio.signals import wav
from tests.cli.processes import events_until, finish, streamasr
from tests.cli.speech import MUSEUM, WEATHER, assert_says, of_type, spoken, spoken_wav, transcript
from tests.cli.test_without_models import assert_refused
from tests.synthesis import to_pcm, write_compressed

pytestmark = pytest.mark.usefixtures("downloaded")


def streams(events):
    return [(name, list(group)) for name, group in groupby(events, lambda event: event["stream"])]


def test_download_says_where_the_models_are(downloaded):
    assert (downloaded.status, downloaded.out) == (0, ""), downloaded.err
    assert any(Path(re.search(r"ready, in (.*)\.$", downloaded.err)[1]).iterdir())


def test_a_file_gives_its_text_and_leaves_no_trace(shell):
    Path("talk.wav").write_bytes(spoken_wav(WEATHER))
    command = streamasr("transcribe", "talk.wav", "--second-pass", "none", "--threads", "2")
    status, out, err = shell.run(*command, NO_PORTAUDIO="1")
    assert (status, err) == (0, "")
    assert_says(out, WEATHER)
    assert [path.name for path in Path().iterdir()] == ["talk.wav"]


@pytest.mark.parametrize(
    ("format", "layout"),
    [
        ("srt", r"1\n00:00:00,\d{3} --> 00:00:0\d,\d{3}\n[A-Za-z'., \n]+\n\n"),
        ("vtt", r"WEBVTT\n\n00:00:00\.\d{3} --> 00:00:0\d\.\d{3}\n[A-Za-z'., \n]+\n\n"),
        ("ctm", r"(stdin 1 \d\.\d\d \d\.\d\d \S+ [01]\.\d\d\n)+"),
    ],
    ids=["srt", "vtt", "ctm"],
)
def test_a_piped_wav_gives_timed_formats(shell, format, layout):
    status, out, _ = shell.run(*streamasr("transcribe", "-", "--format", format), input=spoken_wav(WEATHER))
    assert status == 0 and re.fullmatch(layout, out), out
    assert_says(" ".join(re.findall("[a-z']+", re.sub("stdin|webvtt", "", out.lower()))), WEATHER)


def test_raw_samples_at_any_rate_may_end_in_mid_sample(shell):
    stereo = np.outer(soxr.resample(spoken(WEATHER), 16_000, 44_100), [0, 1])
    command = streamasr("transcribe", "--rate", "44100", "--channels", "2", "-")
    status, out, _ = shell.run(*command, input=to_pcm(stereo)[:-1])
    assert status == 0
    assert_says(out, WEATHER)


def test_a_batch_comes_out_in_order_and_survives_bad_files(shell):
    write_compressed(Path("first.mp3"), spoken(MUSEUM), "mp3")
    Path("notes.txt").write_text("Not audio at all.\n" * 20)
    Path("cut.wav").write_bytes(spoken_wav(WEATHER)[:-8_000])
    Path("no samples.wav").write_bytes(wav(b""))
    Path("-último.wav").write_bytes(spoken_wav(WEATHER))
    names = ["first.mp3", "notes.txt", "cut.wav", "absent.wav", "no samples.wav", "-último.wav"]
    result = shell.run(*streamasr("transcribe", "--format", "events", "--", *names))
    assert result.status == 1
    assert [line.split(": ")[1] for line in result.err.splitlines()] == ["notes.txt", "absent.wav", "cut.wav"]
    order, (first, cut, empty, last) = zip(*streams(result.events), strict=True)
    assert order == ("first.mp3", "cut.wav", "no samples.wav", "-último.wav")
    assert_says(transcript(first), MUSEUM)
    assert_says(transcript(last), WEATHER)
    assert transcript(cut) == transcript(last) and transcript(empty) == ""


def test_a_folder_gives_a_file_for_each_recording_and_overwrites_none(shell):
    Path("talks/day 2").mkdir(parents=True)
    recordings = {"a.wav": WEATHER, "a.mp3": MUSEUM, "day 2/b.1.wav": MUSEUM, "kept.wav": MUSEUM}
    for name, text in recordings.items():
        Path("talks", name).write_bytes(spoken_wav(text))
    Path("talks/cut.wav").write_bytes(spoken_wav(WEATHER)[:-8_000])
    Path("talks/kept.txt").write_text("Corrected by hand.")
    command = streamasr("transcribe", "talks", "-o", "talks", "--second-pass", "none")
    status, out, err = shell.run(*command)
    assert (status, out, err.count("error: talks/cut.wav")) == (1, "", 1)
    texts = {str(path.relative_to("talks")): path.read_text() for path in Path("talks").rglob("*.txt*")}
    assert texts.pop("kept.txt") == "Corrected by hand."
    said = {"a.wav.txt": WEATHER, "a.mp3.txt": MUSEUM, "day 2/b.1.txt": MUSEUM, "cut.incomplete.txt": WEATHER}
    assert texts.keys() == said.keys()
    for name, text in texts.items():
        assert_says(text, said[name])
    Path("talks/cut.incomplete.txt").write_text("Completed by hand.")
    assert shell.run(*command)[0] == 1
    assert Path("talks/cut.incomplete.txt").read_text() == "Completed by hand."
    Path("talks/cut.wav").unlink()
    assert shell.run(*command) == (0, "", "Skipping 4 of 4, whose files exist. Remove a file to redo it.\n")
    Path("kept.wav").write_bytes(spoken_wav(WEATHER))
    assert_refused(shell.run(*command, "kept.wav"), "would both be written to talks/kept.wav.txt")


def test_a_resumed_run_gives_namesakes_the_same_ids(shell):
    for day in ("mon", "tue"):
        Path("talks", day).mkdir(parents=True)
        Path("talks", day, "a.wav").write_bytes(spoken_wav(WEATHER))
    Path("talks/mon/a.ctm").write_text("a 1 0.00 0.50 earlier 1.00\n")
    shell.run(*streamasr("transcribe", "talks", "-o", "talks", "--format", "ctm", "--second-pass", "none"))
    assert Path("talks/tue/a.ctm").read_text().startswith("a-2 1 ")


def test_dead_and_opposed_channels_give_the_text_of_mono(shell):
    layouts = {"mono.wav": [1], "dead.wav": [0, 1], "opposed.wav": [1, -1]}
    for name, gains in layouts.items():
        Path(name).write_bytes(wav(to_pcm(np.outer(spoken(WEATHER), gains)), channels=len(gains)))
    result = shell.run(*streamasr("transcribe", *layouts, "--format", "events"))
    mono, dead, opposed = (transcript(events) for _, events in streams(result.events))
    assert_says(mono, WEATHER)
    assert dead == opposed == mono


def test_ctrl_c_delivers_the_last_final_and_leaves_the_rest_of_the_batch(shell):
    Path("next.wav").write_bytes(spoken_wav(MUSEUM))
    process = shell.start(*streamasr("transcribe", "-", "next.wav", "--format", "events"), stdin=PIPE)
    process.stdin.write(to_pcm(spoken(WEATHER))[:60_000])
    events = events_until(process, lambda event: event["type"] == "partial")
    process.send_signal(signal.SIGINT)
    process.wait()
    rest = finish(process)
    assert (rest.status, rest.err) == (130, "")
    assert transcript(events + rest.events)


def test_ctrl_c_while_loading_is_quiet(shell):
    os.mkfifo("weights")
    process = shell.start(*streamasr("transcribe", "-", "--acoustic-model", "weights"))
    with Path("weights").open("wb"):  # returns once the process is reading it
        process.send_signal(signal.SIGINT)
    assert finish(process) == (130, "", "")


def test_a_reader_that_leaves_early_ends_it_quietly(shell):
    process = shell.start(*streamasr("transcribe", "-", "--format", "events"), stdin=PIPE)
    events_until(process, lambda event: event["type"] == "ready")
    process.stdout.close()
    process.stdin.write(to_pcm(spoken(WEATHER))[:60_000])
    assert (process.wait(), process.stderr.read()) == (0, b"")


def test_the_demos_conversation_turns_through_its_topics(shell):
    command = [
        "transcribe",
        DEMO / "conversation.opus",
        "--topics",
        DEMO / "topics.toml",
        "--format",
        "events",
    ]
    topics = [event["topic"] for event in of_type(shell.run(*streamasr(*command)).events, "topic")]
    assert [topic for topic in topics if topic] == ["dinosaurs", "astronomy", "baking"]
