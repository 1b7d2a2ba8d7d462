"""Each system takes a recording and a core, and yields its events as soon as it has them."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import pocketsphinx
from ctranslate2.converters import TransformersConverter
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from benchmarks.data import to_pcm
from benchmarks.peers.core import Core
from streamasr import Engine, Recognizer
from streamasr.cache import cached_folder
from streamasr.errors import StreamasrError
from streamasr.events import Event, Final, Partial, Word
from streamasr.language.spelling import plain
from streamasr.units import FRAME_SAMPLES, SAMPLE_RATE, Floats, Seconds
from streamasr.whisper.hub import HUB_IDS, REVISIONS, bound_hub_timeout

System = Callable[[Floats, Core], Iterable[Event]]

_GREEDY = {"language": "en", "beam_size": 1, "temperature": 0}
_CUTS = VadOptions(min_silence_duration_ms=700, speech_pad_ms=300, max_speech_duration_s=28)  # our pause
_SPHINX_FRAME_SECONDS, _SPHINX_STEPS_A_PARTIAL = 0.01, 4
_REDECODE_SECONDS, _LONGEST_BUFFER_SECONDS = 1.0, 15.0
_PROMPT_WORDS = 40
_SLACK_SECONDS = 0.3  # Whisper's word times are rough, and should not cost it a word that is right


def faster_whisper(size: str, threads: int = 1) -> WhisperModel:
    """In int8, from the same checkpoint as ours."""
    if size not in HUB_IDS:
        raise StreamasrError(f"Whisper's sizes are {', '.join(HUB_IDS)}, not {size}.")

    def convert(folder: Path) -> None:
        bound_hub_timeout()
        name = HUB_IDS[size]
        converter = TransformersConverter(name, copy_files=["tokenizer.json"], revision=REVISIONS[name])
        converter.convert(str(folder), quantization="int8", force=True)

    folder = cached_folder(f"faster-whisper-{size}-v1", convert)
    return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)


def streamasr_live(engine: Engine, samples: Floats, core: Core) -> Iterator[Event]:
    recognizer = Recognizer(engine=engine, executor=core, live=True)
    for chunk in _as_captured(samples, FRAME_SAMPLES, core):
        yield from recognizer.feed(chunk)
    yield from recognizer.finish()


def pocketsphinx_live(decoder: pocketsphinx.Decoder, samples: Floats, core: Core) -> Iterator[Event]:
    """Behind its own endpointer."""
    endpointer, is_open = pocketsphinx.Endpointer(), False
    size = endpointer.frame_bytes // 2

    def words() -> list[Word]:
        times = (
            (one.word, *(endpointer.speech_start + _SPHINX_FRAME_SECONDS * at for at in _frames(one)))
            for one in decoder.seg() or ()
        )
        return [
            Word(word.partition("(")[0], start, end, 1) for word, start, end in times if word[0] not in "<[+("
        ]

    for step, chunk in enumerate(_as_captured(samples, size, core), 1):
        is_last = step * size >= len(samples)
        speech = (endpointer.end_stream if is_last else endpointer.process)(to_pcm(chunk))
        if speech:
            if not is_open:
                decoder.start_utt()
            is_open = True
            decoder.process_raw(speech)
        if is_open and (is_last or not endpointer.in_speech):
            decoder.end_utt()
            is_open = False
            yield _event(Final, words())
        elif is_open and step % _SPHINX_STEPS_A_PARTIAL == 0:
            yield _event(Partial, words())


def whisper_offline(model: WhisperModel, samples: Floats, core: Core) -> Iterator[Event]:
    segments, _ = model.transcribe(samples, **_GREEDY)
    for segment in segments:
        yield _spanning(segment.text, segment.start, segment.end)


def whisper_by_utterance(model: WhisperModel, samples: Floats, core: Core) -> Iterator[Event]:
    """Its own Silero detector makes the cuts, and each call waits for the closing pause."""
    for cut in get_speech_timestamps(samples, _CUTS):
        start, end = cut["start"] / SAMPLE_RATE, cut["end"] / SAMPLE_RATE
        closed = end + (_CUTS.min_silence_duration_ms - _CUTS.speech_pad_ms) / 1000
        core.wait_until(min(closed, len(samples) / SAMPLE_RATE))
        segments, _ = model.transcribe(samples[cut["start"] : cut["end"]], without_timestamps=True, **_GREEDY)
        yield _spanning("".join(segment.text for segment in segments), start, end)


def whisper_by_agreement(model: WhisperModel, samples: Floats, core: Core) -> Iterator[Event]:
    """Decodes its buffer again and again. Words are final once two runs in a row agree on them."""
    duration, start, end = len(samples) / SAMPLE_RATE, 0.0, 0.0
    settled: list[Word] = []
    pending: list[Word] = []
    while end < duration:
        core.wait_until(min(end + _REDECODE_SECONDS, duration))
        end = min(core.now(), duration)
        earlier = [one.word for one in settled if one.end <= start][-_PROMPT_WORDS:]
        segments, _ = model.transcribe(
            samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)],
            initial_prompt=" ".join(earlier) or None,
            word_timestamps=True,
            vad_filter=True,
            **_GREEDY,
        )
        parts = [
            [Word(one.word.strip(), start + one.start, start + one.end, 1) for one in segment.words]
            for segment in segments
        ]
        new = unsettled([word for part in parts for word in part], settled)
        pairs = takewhile(
            lambda pair: plain(pair[0].word) == plain(pair[1].word), zip(new, pending, strict=False)
        )
        count = len(new) if end >= duration else len(list(pairs))
        settled += new[:count]
        pending = new[count:]
        yield _event(Final, _widened(new[:count]))
        yield _event(Partial, _widened(pending))
        if end - start > _LONGEST_BUFFER_SECONDS:
            start = max(start, _next_start(parts, settled, end))


def unsettled(words: list[Word], settled: list[Word]) -> list[Word]:
    """Those after the settled ones. Times shift between runs, so a repeat at the joint is dropped too."""
    edge = settled[-1].end if settled else -math.inf
    new = [word for word in words if (word.start + word.end) / 2 > edge]
    if new and new[0].start < edge + 1:
        for count in range(min(5, len(new)), 0, -1):
            if [plain(one.word) for one in new[:count]] == [plain(one.word) for one in settled[-count:]]:
                return new[count:]
    return new


def _next_start(parts: list[list[Word]], settled: list[Word], end: Seconds) -> Seconds:
    """After the last settled segment; or where there is none, after the last settled word."""
    if not any(parts):
        return end - _REDECODE_SECONDS
    edge = settled[-1].end if settled else 0.0
    return max((part[-1].end for part in parts[:-1] if part and part[-1].end <= edge), default=edge)


def _as_captured(samples: Floats, size: int, core: Core) -> Iterator[Floats]:
    for start in range(0, len(samples), size):
        core.wait_until(min(start + size, len(samples)) / SAMPLE_RATE)
        yield samples[start : start + size]


def _frames(segment: pocketsphinx.Segment) -> tuple[int, int]:
    return segment.start_frame, segment.end_frame + 1


def _widened(words: list[Word]) -> list[Word]:
    return [Word(one.word, one.start - _SLACK_SECONDS, one.end + _SLACK_SECONDS, 1) for one in words]


def _spanning(text: str, start: Seconds, end: Seconds) -> Event:
    return _event(Final, [Word(word, start, end, 1) for word in text.split()])


def _event(kind: type[Partial | Final], words: list[Word]) -> Event:
    return kind(utterance=0, text=" ".join(word.word for word in words), words=words)
