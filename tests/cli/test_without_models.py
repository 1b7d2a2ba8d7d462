"""What the command line does without loading a model."""

import os
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

from streamasr import __version__
from tests.audio.signals import encoded, tone, wav
from tests.cli.processes import finish, streamasr

LISTEN = "listen --publish none"


def assert_refused(result, cause, status=1):
    assert (result.status, result.out) == (status, ""), result.err
    (line,) = result.err.splitlines()
    assert line.startswith("error: ") and cause in line


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("transcribe absent.wav", 1, "absent.wav: No such file"),
        ("transcribe - -", 1, "only once"),
        ("transcribe - --rate 16", 1, "sample rate must be"),
        ("transcribe tone.wav --topics absent.toml", 1, "absent.toml"),
        (f"{LISTEN} --input .", 1, "Is a directory"),
        (f"{LISTEN} --input tone.wav --topics topics.toml", 1, "keywords"),
        (f"{LISTEN} --input tone.wav --device 1", 1, "not both"),
        (f"{LISTEN} --device headset", 1, "`streamasr devices` lists them"),
        ("listen --input tone.wav --publish 5556", 1, "such as tcp://"),
        (f"{LISTEN} --format srt", 2, "--format"),
        ("transcribe tone.wav --threads 0", 2, "--threads"),
        ("transcribe", 2, "--help"),
        ("lisen", 2, "listen"),
    ],
)
def test_a_mistake_gets_one_line(shell, command, status, cause):
    Path("tone.wav").write_bytes(wav(encoded(tone(0.1))))
    Path("topics.toml").write_text('[topics.art]\nkeyword = ["Dalí"]\n', encoding="utf-8")
    assert_refused(shell.run(*streamasr(*command.split())), cause, status)


@pytest.mark.parametrize(
    ("command", "advice"), [(LISTEN, "libportaudio2"), ("devices --backend pyaudio", "streamasr[pyaudio]")]
)
def test_a_missing_audio_library_says_what_to_install(shell, command, advice):
    assert_refused(shell.run(*streamasr(*command.split()), NO_PORTAUDIO="1"), advice)


def test_a_port_in_use_is_refused(shell):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        endpoint = f"tcp://127.0.0.1:{holder.getsockname()[1]}"
        assert_refused(shell.run(*streamasr("listen", "--publish", endpoint)), "already in use")


def test_a_keyboard_is_not_taken_for_audio(shell):
    ours, theirs = os.openpty()
    for end in (ours, theirs):
        shell.callback(os.close, end)
    assert_refused(finish(shell.start(*streamasr("transcribe", "-"), stdin=theirs)), "Nothing is piped")


def test_a_file_name_cannot_control_the_terminal(shell):
    assert_refused(shell.run(*streamasr("transcribe", "a\n\x1b[2Jb.wav")), "a  [2Jb.wav")


@pytest.mark.parametrize(
    ("command", "shown", "unwanted"),
    [
        ("--help", "transcribe", {"numpy"}),
        (
            "listen --help",
            "--topics",
            {"numba", "onnxruntime", "av", "zmq", "sounddevice", "huggingface_hub"},
        ),
    ],
)
def test_help_is_given_without_importing_what_runs_the_models(shell, command, shown, unwanted):
    result = shell.run(sys.executable, "-X", "importtime", "-m", "streamasr", *command.split())
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert result.status == 0 and shown in result.out and "cyclopts" in imported
    assert not imported & unwanted


def test_the_version_is_printed(shell):
    assert shell.run(*streamasr("--version")) == (0, f"{__version__}\n", "")


@pytest.mark.parametrize("backend", ["sounddevice", "pyaudio"])
def test_devices_lists_the_inputs_with_their_levels(shell, backend):
    np.save("room.npy", np.outer(tone(3, 48_000), [1, 1]))
    status, out, err = shell.run(*streamasr("devices", "--backend", backend))
    assert (status, err) == (0, "")
    assert out == "*  1  Ceiling Array  (48000 Hz, 2 ch)\n      [##################  ]   -9 dB\n"


def test_devices_can_list_without_opening_a_microphone(shell):
    assert "Ceiling Array" in shell.run(*streamasr("devices", "--seconds", "0")).out
    assert not Path("opened").exists()
