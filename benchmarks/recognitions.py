"""Recognitions that several tables read, each made once in a run and timed by stage."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple
from unittest.mock import patch

from streamasr import Engine, Recognizer
from streamasr.acoustic.stepper import Stepper
from streamasr.adapt.adapter import Adapter
from streamasr.adapt.talkers import Talkers
from streamasr.archive.scoring.edits import transcript
from streamasr.audio.convert import Converter
from streamasr.audio.files import read_audio
from streamasr.events import Event, Partial, first_pass_text
from streamasr.frontend.gain import GainControl
from streamasr.frontend.mel import LogMel
from streamasr.frontend.voicing import VoiceDetector
from streamasr.refine.reviser import Reviser
from streamasr.refine.whisper import Hearing
from streamasr.search.decoder import Decoder
from streamasr.topics.spotter import Spotter
from streamasr.units import Floats, Seconds

SECOND_PASS = {
    "Whisper's encoder": [(Hearing, "__init__")],
    "Whisper's decoder, and checking": [(Reviser, "revise")],
}
_STAGES: dict[str, Any] = {
    "Conversion and dereverberation": [(Converter, "convert")],
    "Gain control and webrtcvad": [(GainControl, "apply"), (VoiceDetector, "voiced")],
    "Log-mel": [(LogMel, "push")],
    "Network": [(Stepper, "step")],
    "Adaptation": [(Adapter, "advance"), (Talkers, "turns")],
    "Search": [(Decoder, "advance")],
    "Best path and confidence": [(Decoder, "partial"), (Decoder, "likely")],
    **SECOND_PASS,
    "Keywords and topics": [(Spotter, "hear")],
}


class Heard(NamedTuple):
    events: list[Event]  # without the partials
    text: str
    first_pass_text: str
    cpu: dict[str, Seconds]  # by stage


def recognize(engine: Engine, samples: Floats, **options: Any) -> list[Event]:
    recognizer = Recognizer(engine=engine, **options)
    return recognizer.feed(samples) + recognizer.finish()


def hear(engine: Engine, samples: Floats, **options: Any) -> Heard:
    with _timing_stages() as cpu:
        events = recognize(engine, samples, **options)
    kept: list[Event] = [event for event in events if not isinstance(event, Partial)]
    return Heard(kept, transcript(events), first_pass_text(events), cpu)


@cache
def heard(engine: Engine, audio: str) -> Heard:
    """With speakers' labels, which change no word, unless they could split a keyword."""
    return hear(engine, read_audio(audio), speakers=not engine.language.phrases)


@contextmanager
def _timing_stages() -> Iterator[dict[str, Seconds]]:
    """A stage that another calls, as Whisper does log-mel, counts for the caller."""
    cpu, is_inside = dict.fromkeys(_STAGES, 0.0), False

    def timed(function: Callable[..., Any], stage: str) -> Callable[..., Any]:
        def measured(*arguments: Any, **options: Any) -> Any:
            nonlocal is_inside
            if is_inside:
                return function(*arguments, **options)
            is_inside, began = True, time.process_time()
            try:
                return function(*arguments, **options)
            finally:
                is_inside = False
                cpu[stage] += time.process_time() - began

        return measured

    with ExitStack() as stack:
        for stage, methods in _STAGES.items():
            for owner, name in methods:
                stack.enter_context(patch.object(owner, name, timed(getattr(owner, name), stage)))
        began = time.process_time()
        yield cpu
        cpu["The rest"] = time.process_time() - began - sum(cpu.values())
