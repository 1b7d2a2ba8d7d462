"""The word times of `streamasr align`, beside true ones."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Bench
from benchmarks.data import Recording, TimedWord
from benchmarks.tables import Table
from streamasr import Engine
from streamasr.archive.aligning.aligner import Aligner
from streamasr.archive.aligning.hearing import excerpts
from streamasr.archive.aligning.script import parse_script
from streamasr.audio.files import stream_file

_PASSAGE_WORDS = 40


def transcripts(words: list[TimedWord]) -> dict[str, list[TimedWord]]:
    """A word that nobody said has no time. A passage of them is another, backwards."""
    rng = random.Random(0)
    unsaid = [(math.nan, math.nan, "", word) for *_, word in reversed(words)]
    starts = range(0, len(words), 4 * _PASSAGE_WORDS)
    return {
        "Exact": words,
        "5% of words cut, 5% changed": [
            rng.choice(unsaid) if draw < 0.1 else word for word in words if (draw := rng.random()) >= 0.05
        ],
        "Every fourth passage cut": [word for at in starts for word in words[at : at + 3 * _PASSAGE_WORDS]],
        "Passages added": [
            word
            for at in starts
            for word in (*unsaid[at : at + _PASSAGE_WORDS], *words[at : at + 4 * _PASSAGE_WORDS])
        ],
    }


def word_errors(
    recording: Recording, engine: Engine
) -> Iterator[tuple[str, list[TimedWord], list[np.ndarray]]]:
    """For each transcript, how far off each found word's start and end are: NaN if nobody said it."""
    texts, language = transcripts(recording.words), engine.language
    aligners = [
        Aligner(parse_script(" ".join(word for *_, word in words), language.lexicon), language)
        for words in texts.values()
    ]
    for excerpt in excerpts(engine, stream_file(recording.audio)):
        for aligner in aligners:
            aligner.push(excerpt)
    for (name, words), aligner in zip(texts.items(), aligners, strict=True):
        yield (
            name,
            words,
            [abs(np.subtract(words[at][:2], (one.start, one.end))) for at, one in aligner.finish()],
        )


def alignment(bench: Bench) -> Iterator[Table]:
    columns = "Spoken words found", "Unspoken words found", "Median error", "95th percentile"
    table = Table("alignment", "Set", "Transcript", *columns)
    for set_name, kind in (("kiosk", "read, distant"), ("meeting", "spontaneous, overlapping")):
        texts, found = defaultdict[str, list[TimedWord]](list), defaultdict[str, list[np.ndarray]](list)
        for recording in bench.recordings(set_name):
            for name, words, offsets in word_errors(recording, bench.first_pass):
                texts[name] += words
                found[name] += offsets
        for place, (name, words) in enumerate(texts.items()):
            errors = np.array(found[name])
            timed, said = errors[~np.isnan(errors[:, 0])], sum(not math.isnan(word[0]) for word in words)
            table.add(
                "" if place else f"`{set_name}`: {kind}",
                name,
                f"{len(timed):,} of {said:,}",
                f"{len(errors) - len(timed)} of {len(words) - said}" if said < len(words) else "",
                *(f"{1000 * error:.0f} ms" for error in np.percentile(timed, [50, 95])),
            )
    yield table
