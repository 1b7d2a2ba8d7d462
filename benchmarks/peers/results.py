"""One system's results, over all the recordings."""

from dataclasses import dataclass, field

from benchmarks.accuracy import word_error_rate
from benchmarks.data import Clip
from benchmarks.live import word_delays
from benchmarks.peers.core import Core
from benchmarks.peers.systems import System
from streamasr.archive.scoring.edits import transcript
from streamasr.events import Final
from streamasr.units import Seconds


@dataclass
class Result:
    family: str
    way: str
    system: System
    is_live: bool = True
    cpu: Seconds = 0.0
    shown: list[Seconds] = field(default_factory=list)  # each word's latency, in any event
    final: list[Seconds] = field(default_factory=list)
    _clips: list[Clip] = field(default_factory=list)
    _texts: list[str] = field(default_factory=list)

    def add(self, clip: Clip) -> None:
        core = Core()
        arrivals = [(core.now(), event) for event in self.system(clip.samples, core)]
        core.now()
        self.cpu += core.busy
        self._clips.append(clip)
        self._texts.append(transcript(event for _, event in arrivals))
        if self.is_live:
            self.shown += word_delays(clip.said.words, arrivals)
            self.final += word_delays(clip.said.words, arrivals, Final)

    @property
    def error_rate(self) -> float:
        return word_error_rate([clip.said for clip in self._clips], self._texts)

    @property
    def load(self) -> float:
        return self.cpu / sum(clip.seconds for clip in self._clips)
