"""What each way of adapting does to the first pass's errors."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.signal import butter, sosfilt

from benchmarks.accuracy import word_error_rate
from benchmarks.bench import Bench
from benchmarks.data import Recording
from benchmarks.recognitions import hear, heard
from benchmarks.tables import Cells, Table
from streamasr import Engine
from streamasr.archive.scoring.edits import Counts, compare
from streamasr.enrolment import Enrolment
from streamasr.errors import StreamasrError
from streamasr.frontend.cmn import MeanNormaliser
from streamasr.units import SAMPLE_RATE, Floats

_ONE_TALKER, _CHANGING = ("far-read", "accents"), ("kiosk", "meeting")
_PAUSE_SAMPLES = SAMPLE_RATE // 2

Stream = Sequence[Recording]


def streams(recordings: Iterable[Recording]) -> list[Stream]:
    """Each speaker's utterances, to be joined; or else each recording."""
    by_speaker = defaultdict(list)
    for recording in recordings:
        by_speaker[recording.speaker or recording.audio].append(recording)
    return list(by_speaker.values())


def joined(stream: Stream) -> tuple[Floats, str]:
    samples = np.concatenate([np.pad(one.samples(), (0, _PAUSE_SAMPLES)) for one in stream])
    return samples, " ".join(one.text for one in stream)


def adaptation(bench: Bench) -> Iterator[Table]:
    names = (*_ONE_TALKER, *_CHANGING)

    def rates(tests: Callable[[Stream], Iterable[tuple[Engine, Stream]]], sets: Sequence[str]) -> Cells:
        def rate(name: str) -> float:
            return _error_rate(test for stream in streams(bench.recordings(name)) for test in tests(stream))

        return [f"{rate(name):.1f}" if name in sets else "" for name in names]

    def whole(engine: Engine) -> Cells:
        return rates(lambda stream: [(engine, stream)], names)

    def without_cmn() -> Cells:
        with patch.object(MeanNormaliser, "learn"):
            return whole(bench.first_pass.quickest())

    plain = bench.first_pass.quickest()
    table = Table("adaptation", "First pass, WER %", *(f"`{name}`" for name in names))
    for path in bench.acoustic_models:
        table.offer(path.stem, whole, Engine(second_pass="none", adapt=False, acoustic_model=path))
    table.offer("Trained with rooms, no CMN", without_cmn)
    table.offer("With CMN: `--no-adapt`", whole, plain)
    table.offer("With CMLLR and SAT/CAT, from its own words: `--second-pass none`", whole, bench.first_pass)
    table.offer("The same, from the second pass's words: the default", lambda: whole(bench.both))
    table.offer(
        "Each half of a speaker's utterances alone, `--no-adapt`",
        rates,
        lambda stream: [(plain, half) for half in _halves(stream)],
        _ONE_TALKER,
    )
    table.offer(
        "The same, enrolled on the other half", rates, partial(_enrolled, bench.first_pass), _ONE_TALKER
    )
    yield table


def _halves(stream: Stream) -> tuple[Stream, Stream]:
    return stream[: len(stream) // 2], stream[len(stream) // 2 :]


def _enrolled(engine: Engine, stream: Stream) -> Iterable[tuple[Engine, Stream]]:
    for tested, known in zip(_halves(stream), _halves(stream)[::-1], strict=True):
        try:
            yield engine.with_profile(Enrolment(engine, *joined(known)).profile()), tested
        except StreamasrError as error:
            print(f"Speaker {known[0].speaker} is not enrolled. {error}")
            yield engine, tested


def _error_rate(tests: Iterable[tuple[Engine, Stream]]) -> float:
    edits = []
    for engine, stream in tests:
        result = hear(engine, joined(stream)[0]) if len(stream) > 1 else heard(engine, stream[0].audio)
        edits += compare(" ".join(one.text for one in stream), result.first_pass_text)
    return Counts.of(edits).percent


def channels(bench: Bench) -> Iterator[Table]:
    recording, samples = bench.kiosk
    narrow = sosfilt(butter(4, (400, 3000), "bandpass", fs=SAMPLE_RATE, output="sos"), samples)
    inputs = {
        "Through a microphone of 400 to 3,000 Hz": narrow.astype(np.float32),
        "30 dB quieter, in 16 bits": np.round(samples * 2**15 * 10**-1.5) / np.float32(2**15),
        "After 15 minutes of silence": np.pad(samples, (15 * 60 * SAMPLE_RATE, 0)),
    }
    plain = word_error_rate([recording], [heard(bench.first_pass, recording.audio).text])
    table = Table("channels", "`kiosk`", "First pass: points of WER more")
    for name, audio in inputs.items():
        table.add(name, f"{word_error_rate([recording], [hear(bench.first_pass, audio).text]) - plain:.1f}")
    yield table
