"""The share of the true words that fall in a final of the right speaker."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.bench import Bench
from benchmarks.data import Recording
from benchmarks.recognitions import heard, recognize
from benchmarks.tables import Cells, Table
from streamasr import Engine
from streamasr.archive.hearings import find_talkers
from streamasr.events import Event, Final

_REACH_SECONDS = 0.5  # a word that is further from every final has no speaker


def rightly_labelled(recording: Recording, events: Iterable[Event]) -> tuple[int, int]:
    """Words, under the best one-to-one match of labels with true speakers; and the number of labels."""
    finals = [event for event in events if isinstance(event, Final) and event.words]
    starts, ends = np.array([(final.words[0].start, final.words[-1].end) for final in finals]).T
    labels = sorted({str(final.speaker) for final in finals})
    speakers = sorted({speaker for _, _, speaker, _ in recording.words})
    shared = np.zeros((len(speakers), len(labels)), int)
    for start, end, speaker, _ in recording.words:
        distances = np.maximum(starts - (start + end) / 2, (start + end) / 2 - ends)
        if distances.min() <= _REACH_SECONDS:
            shared[speakers.index(speaker), labels.index(str(finals[distances.argmin()].speaker))] += 1
    return int(shared[linear_sum_assignment(shared, maximize=True)].sum()), len(labels)


def speakers(bench: Bench) -> Iterator[Table]:
    def results(recordings: list[Recording]) -> Cells:
        words = sum(len(one.words) for one in recordings)
        cells: list[object] = [sum(len({speaker for _, _, speaker, _ in one.words}) for one in recordings)]
        for way in (_online, _whole_file):
            right, labels = np.sum(
                [rightly_labelled(one, way(bench.both, one)) for one in recordings], axis=0
            )
            cells.append(f"{right / words:.0%}, {labels}")
        return cells

    table = Table("speakers", "Set", "True speakers", "Online: right, labels", "Whole file: right, labels")
    table.offer("`kiosk`", results, bench.recordings("kiosk"))
    table.offer("`meeting`, in twelve excerpts", results, bench.recordings("meeting"))
    yield table


def _online(engine: Engine, recording: Recording) -> list[Event]:
    return heard(engine, recording.audio).events


def _whole_file(engine: Engine, recording: Recording) -> list[Event]:
    samples = recording.samples()
    return recognize(engine, samples, speakers=True, talkers=find_talkers(engine, lambda: [samples]))
