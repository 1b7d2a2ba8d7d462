"""Every system on the same audio, in one run."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version

import pocketsphinx

from benchmarks.bench import Bench
from benchmarks.live import percentiles
from benchmarks.peers import systems
from benchmarks.peers.core import Core
from benchmarks.peers.plot import plot
from benchmarks.peers.results import Result
from benchmarks.recognitions import SECOND_PASS, hear
from benchmarks.tables import Table
from streamasr import Engine
from streamasr.events import Event
from streamasr.units import Floats, Seconds


def peers(bench: Bench) -> Iterator[Table]:
    clips, size = bench.clips(usual_minutes=3), bench.sizes[0]
    models = {one: systems.faster_whisper(one) for one in bench.sizes}
    both, second_pass = Engine(second_pass=size), list[Seconds]()

    def whole_file(samples: Floats, _: Core) -> list[Event]:
        heard = hear(both, samples)
        second_pass.extend(heard.cpu[stage] for stage in SECOND_PASS)
        return heard.events

    sphinx = pocketsphinx.Decoder(loglevel="FATAL")
    results = [
        Result("streamasr", "first pass, live", partial(systems.streamasr_live, bench.first_pass)),
        Result("streamasr", f"with {size}, live", partial(systems.streamasr_live, both)),
        offline := Result("streamasr", f"with {size}, offline", whole_file, is_live=False),
        Result("pocketsphinx", "live", partial(systems.pocketsphinx_live, sphinx)),
        Result(
            "faster-whisper",
            f"{size}, offline",
            partial(systems.whisper_offline, models[size]),
            is_live=False,
        ),
        Result(
            "faster-whisper", f"{size}, by utterance", partial(systems.whisper_by_utterance, models[size])
        ),
        *(
            Result("faster-whisper", f"{one}, re-decoding", partial(systems.whisper_by_agreement, model))
            for one, model in models.items()
        ),
    ]
    for clip in clips:  # in turn, so that the machine's moods fall on all alike
        for result in results:
            print(f"{result.family} {result.way}: {clip.said.audio}", file=sys.stderr)
            result.add(clip)
    table = _table(results, results[0], offline)
    seconds, words = sum(one.seconds for one in clips), sum(len(one.said.text.split()) for one in clips)
    table.note = (
        f"{seconds / 60:.1f} minutes, {words:,} words; pocketsphinx {version('pocketsphinx')}, "
        f"faster-whisper {version('faster-whisper')}. "
        f"Offline, our second pass alone takes {sum(second_pass) / seconds:.3f} CPU s a second."
    )
    table.plots["peers.svg"] = plot(results)
    yield table


def _table(results: Sequence[Result], first_pass: Result, both: Result) -> Table:
    table = Table(
        "peers",
        "System",
        "WER %",
        "CPU s a second",
        "Times our first pass",
        "Times both passes, offline",
        "Word shown: median, 95th percentile",
        "Word final: median, 95th percentile",
    )
    for one in results:
        costs = f"{one.load:.3f}", f"{one.cpu / first_pass.cpu:.1f}", f"{one.cpu / both.cpu:.1f}"
        delays = percentiles(one.shown), percentiles(one.final)
        table.add(f"{one.family} {one.way}", f"{one.error_rate:.1f}", *costs, *delays)
    return table
