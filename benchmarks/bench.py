"""What the parts of one run share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.data import Clip, Recording, openings, read_set, timed
from streamasr import Engine
from streamasr.errors import StreamasrError
from streamasr.units import Seconds


@dataclass
class Bench:
    """Engines are made once, since recognitions are remembered by their engine."""

    data: Path
    manifest: Path  # for the parts that take any
    minutes: float | None
    sizes: Sequence[str]
    acoustic_models: Sequence[Path]
    music: Sequence[Path]

    def recordings(self, name: str) -> list[Recording]:
        return read_set(self.data / "speech" / name)

    def seconds(self, usual_minutes: float) -> Seconds:
        return 60 * (self.minutes or usual_minutes)

    def clips(self, usual_minutes: float) -> list[Clip]:
        """The start of the manifest."""
        clips = (timed(one, self.first_pass) for one in read_set(self.manifest))
        if not (taken := list(openings(clips, self.seconds(usual_minutes)))):
            raise StreamasrError(f"{self.manifest} has no audio.")
        return taken

    @cached_property
    def kiosk(self) -> Clip:
        (recording,) = self.recordings("kiosk")
        return Clip(recording, recording.samples())

    @property
    def topics(self) -> Path:
        return self.data / "speech/kiosk/topics.toml"

    @cached_property
    def first_pass(self) -> Engine:
        return Engine(second_pass="none")

    @cached_property
    def both(self) -> Engine:
        return Engine()

    @cached_property
    def first_pass_with_topics(self) -> Engine:
        return self.first_pass.with_topics(self.topics)

    @cached_property
    def both_with_topics(self) -> Engine:
        return self.both.with_topics(self.topics)
