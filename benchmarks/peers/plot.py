"""Word errors against latency, with the cost in CPU time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from benchmarks.peers.results import Result

_POINTS_A_CORE = 500  # a disc's area
_EARLIEST_SECONDS = 0.05  # a word can be guessed before its end, and the axis is logarithmic


def plot(results: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(8.4, 4.2), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", xlabel="Median seconds after a word's end", ylabel="WER of finals, %"
    )
    axes.set_title(
        "From a word's first showing (tick) to its final (disc, whose area is the CPU cost)", size=9
    )
    for number, one in enumerate(results):
        color, label = f"C{number}", f"{one.family} {one.way}\n{one.load:.2f} of a core"
        if one.shown and one.final:
            delays = [max(_EARLIEST_SECONDS, np.median(each)) for each in (one.shown, one.final)]
            axes.plot(delays, [one.error_rate] * 2, "|-", color=color, markersize=9, label=label)
            axes.scatter(delays[1], one.error_rate, _POINTS_A_CORE * one.load, color, alpha=0.6, linewidths=0)
        else:
            axes.axhline(one.error_rate, linestyle=":", linewidth=1, color=color, label=label)
    axes.margins(0.1)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, fontsize=8, labelspacing=0.9)
    return figure
