"""Recordings with their transcripts, from manifests."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from streamasr import Engine
from streamasr.archive.aligning.hearing import excerpts
from streamasr.archive.aligning.script import parse_script
from streamasr.archive.aligning.transcript import align_transcript
from streamasr.archive.scoring.references import MANIFEST, Reference, TimedWord, read_references
from streamasr.audio.files import read_audio
from streamasr.errors import StreamasrError
from streamasr.units import SAMPLE_RATE, Floats, Seconds

__all__ = ["Clip", "Recording", "TimedWord", "openings", "read_set", "timed", "to_pcm"]


class Recording(Reference):
    biasing: list[str] = []  # noqa: RUF012 - msgspec copies it
    speaker: str | int = ""

    def samples(self) -> Floats:
        return read_audio(self.audio)


class Clip(NamedTuple):
    """Audio in memory, and what is said in it."""

    said: Recording
    samples: Floats

    @property
    def seconds(self) -> Seconds:
        return len(self.samples) / SAMPLE_RATE

    def opening(self, length: Seconds) -> Clip:
        """At most so long. The cut falls between two words."""
        if self.seconds <= length:
            return self
        spans = [(0.0, 0.0), *(word[:2] for word in self.said.words), (math.inf, math.inf)]
        cut = max(min(start, length) for (_, end), (start, _) in pairwise(spans) if end <= length)
        words = [word for word in self.said.words if word[1] <= cut]
        said = replace(self.said, text=" ".join(word for *_, word in words), words=words)
        return Clip(said, self.samples[: round(cut * SAMPLE_RATE)].copy())


def read_set(path: Path) -> list[Recording]:
    """A manifest, or a folder that has one."""
    recordings = read_references(path / MANIFEST if path.is_dir() else path, Recording)
    if not all(one.audio for one in recordings):
        raise StreamasrError(f'{path} is no manifest: each line needs a JSON object with "audio" and "text".')
    return recordings


def timed(recording: Recording, engine: Engine) -> Clip:
    """With word times: the manifest's, or else by alignment."""
    samples = recording.samples()
    if recording.words or not (script := parse_script(recording.text, engine.language.lexicon)):
        return Clip(recording, samples)
    try:
        timeline = align_transcript(script, excerpts(engine, [samples]), engine.language)
    except StreamasrError as error:  # too hard to align, which is no reason to leave it out of the WER
        print(f"{recording.audio} gets no word times. {error}")
        return Clip(recording, samples)
    words = [
        (one.start, one.end, str(recording.speaker), one.word) for part in timeline.sentences for one in part
    ]
    return Clip(replace(recording, words=words), samples)


def openings(clips: Iterable[Clip], length: Seconds) -> Iterator[Clip]:
    """The first clips, of so many seconds in all. One without word times cannot be cut, and stays whole."""
    for clip in clips:
        if (part := clip.opening(length) if clip.said.words else clip).seconds:
            yield part
        if (length := length - clip.seconds) <= 0:
            return


def to_pcm(samples: Floats) -> bytes:
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()
