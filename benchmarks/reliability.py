"""Whether a word of confidence 0.8 is right eight times in ten."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy import right_words
from benchmarks.bench import Bench
from benchmarks.recognitions import heard
from benchmarks.tables import Table
from streamasr.events import Final

_SETS = ("kiosk", "far-read", "voices", "meeting")
_EDGES = (0.3, 0.5, 0.7, 0.8, 0.9, 0.97)
_FEWEST_PLOTTED = 10


def confidence(bench: Bench) -> Iterator[Table]:
    table = Table("confidence", "Set", "Mean confidence", "Share right", "Calibration error")
    figure = Figure(figsize=(4.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="Confidence", ylabel="Share of words that are right")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name in _SETS:
        pairs: list[tuple[float, bool]] = []
        for recording in bench.recordings(name):
            events = heard(bench.both, recording.audio).events
            words = [word for event in events if isinstance(event, Final) for word in event.words]
            pairs += zip((word.confidence for word in words), right_words(recording.text, words), strict=True)
        scored = np.array(pairs)
        bins = np.digitize(scored[:, 0], _EDGES)
        used, sizes = np.unique(bins, return_counts=True)
        claimed, right = np.array([scored[bins == one].mean(axis=0) for one in used]).T
        error = np.average(abs(claimed - right), weights=sizes)
        table.add(f"`{name}`", *(f"{mean:.2f}" for mean in scored.mean(axis=0)), f"{error:.3f}")
        axes.plot(claimed[sizes >= _FEWEST_PLOTTED], right[sizes >= _FEWEST_PLOTTED], "o-", label=name)
    axes.legend()
    table.plots["reliability.svg"] = figure
    yield table
