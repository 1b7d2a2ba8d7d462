"""What arrays and dereverberation gain, and what they cost."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.accuracy import word_error_rate
from benchmarks.bench import Bench
from benchmarks.data import Clip, Recording
from benchmarks.recognitions import Heard, hear, heard
from benchmarks.rooms import Room, conversation, measured_room, simulated_room
from benchmarks.tables import Cells, Table
from streamasr.audio.convert import Converter
from streamasr.audio.files import read_audio
from streamasr.audio.source import CAPTURE_SECONDS
from streamasr.units import SAMPLE_RATE, Floats

_NOISE_DB = -20.0
_MONO_SETS = ("far-read", "voices", "near-read")
_COST_SAMPLES, _BLOCK_SAMPLES = 60 * SAMPLE_RATE, round(CAPTURE_SECONDS * SAMPLE_RATE)


def arrays(bench: Bench) -> Iterator[Table]:
    def errors(said: Recording, frames: Floats) -> Cells:
        return _errors([said], [hear(bench.both, frames, channels=frames.shape[1])])

    rooms = {
        "Simulated room": simulated_room(),
        "Lecture room": measured_room(sorted(bench.data.glob("rir/aachen_air/lecture_*.flac"))),
    }
    times = " and ".join(f"{room.reverberation():.2f} s" for room in rooms.values())
    note = f"The rooms' reverberation times are {times}."
    table = Table("arrays", "Input", "First pass, WER %", "Finals, WER %", note=note)
    for name, room in rooms.items():
        said, sound = _conversation(bench, room)
        table.offer(f"{name}, one microphone", errors, said, sound[:, :1])
        table.offer(f"{name}, plain mix of {sound.shape[1]}", errors, said, sound.mean(axis=1, keepdims=True))
        table.offer(f"{name}, array of {sound.shape[1]}", errors, said, sound)
    yield table


def dereverberation(bench: Bench) -> Iterator[Table]:
    def errors(said: Sequence[Recording]) -> Cells:
        wet = _errors(said, [hear(bench.both, one.samples(), dereverberate=False) for one in said])
        dry = _errors(said, [heard(bench.both, one.audio) for one in said])
        return wet[0], dry[0], wet[1], dry[1]

    columns = "First pass, without dereverberation", "With", "Finals, without", "With"
    table = Table("dereverberation", "Mono set, WER %", *columns)
    for name in _MONO_SETS:
        table.offer(f"`{name}`", errors, bench.recordings(name))
    yield table


def array_cost(bench: Bench) -> Iterator[Table]:
    sound = _conversation(bench, simulated_room()).samples[:_COST_SAMPLES]
    hiss = np.random.default_rng(0).normal(0, 1e-3, sound.shape).astype(np.float32)
    table = Table("array-cost", "Input at 16 kHz", "Share of a core, all steps")
    table.offer("Four microphones: talk; steady noise", _costs, sound, hiss)
    table.offer("Two microphones, talk", _costs, sound[:, ::2])
    table.offer(
        "Two channels that are no array; two copies",
        _costs,
        sound[:, :1] * np.array([1, 0.5], np.float32),
        sound[:, [0, 0]],
    )
    table.offer("One microphone: talk; steady noise", _costs, sound[:, :1], hiss[:, :1])
    yield table


def _conversation(bench: Bench, room: Room) -> Clip:
    clips = [Clip(one, one.samples()) for one in bench.recordings("near-read")]
    return conversation(clips, room, read_audio(next(bench.data.glob("noise/*/coffee-shop.flac"))), _NOISE_DB)


def _errors(said: Sequence[Recording], results: Sequence[Heard]) -> list[str]:
    """Of each pass, from one recognition."""
    texts = [one.first_pass_text for one in results], [one.text for one in results]
    return [f"{word_error_rate(said, text):.1f}" for text in texts]


def _costs(*sounds: Floats) -> Cells:
    return ["; ".join(f"{_cost(frames):.3f}" for frames in sounds)]


def _cost(frames: Floats) -> float:
    trial, converter = (Converter(channels=frames.shape[1], dereverberate=True) for _ in range(2))
    trial.convert(frames[: 5 * SAMPLE_RATE])  # loads the kernels
    began = time.process_time()
    for start in range(0, len(frames), _BLOCK_SAMPLES):
        converter.convert(frames[start : start + _BLOCK_SAMPLES])
    return (time.process_time() - began) * SAMPLE_RATE / len(frames)
