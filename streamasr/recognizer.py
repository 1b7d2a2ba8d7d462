"""Audio in, events out. It starts no thread and opens no socket, and only `ready` reads the clock."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from datetime import UTC, datetime
from itertools import chain, groupby
from typing import Any

import numpy as np

from streamasr import __version__
from streamasr.acoustic.scorer import HURRIED_STEP, USUAL_STEP, Scored, Scorer
from streamasr.acoustic.sounds import Change, SoundTracker
from streamasr.adapt.adapter import DELAY_FRAMES, Adapter
from streamasr.adapt.profile import Profile
from streamasr.adapt.talkers import Talkers, Turn, speaker_name
from streamasr.announcer import Announcer, Heard, Piece
from streamasr.audio.convert import Chunk, Converter
from streamasr.engine import Engine, PathLike
from streamasr.errors import StreamasrError
from streamasr.events import MOST_ALTERNATIVES, NO_DETAILS, Details, Event, Ready, Sound, Status
from streamasr.refine.jobs import Job, Jobs, unrevised
from streamasr.search.beam import HURRIED_SEARCH, SearchSettings
from streamasr.search.details import describe
from streamasr.search.segmenter import Excerpt, Gate, Segmenter, Transcript, frame_at, seconds
from streamasr.units import FRAME_SAMPLES, SAMPLE_RATE, Decibels, Floats, Seconds

_SLICE_SAMPLES = 10 * SAMPLE_RATE  # a long chunk is analysed in pieces, to bound memory
_NO_SAMPLES = np.empty(0, np.float32)
_MOST_UNFINISHED = 8  # finals; each holds up to 15 MB of scores
_MOST_UNFINISHED_LIVE = 3
_SWITCH_PATIENCE_SECONDS = 15.0  # for a pause in which to change engines


class Recognizer:
    """One stream of audio. The events are the same however it is split into chunks.

    The second pass runs inline, or on the `executor`, whose finals come with a later call's events. A `live`
    recognizer does not wait for it: partials overtake finals, and when it falls behind, finals are the first
    pass's.
    """

    def __init__(
        self,
        topics: PathLike | None = None,
        *,
        engine: Engine | None = None,
        stream: str = "",
        rate: int = SAMPLE_RATE,
        channels: int = 1,
        dereverberate: bool = True,
        executor: Executor | None = None,
        live: bool = False,
        speakers: bool = False,
        details: Details = NO_DETAILS,
        talkers: Talkers | None = None,
    ) -> None:
        if engine and topics is not None:
            raise StreamasrError("Give the topics to the Engine, not to a Recognizer that uses it.")
        self._converter, self._dryer = Converter(rate, channels), Converter(dereverberate=dereverberate)
        engine = engine or Engine(topics)
        if not 0 <= details.alternatives <= MOST_ALTERNATIVES:
            raise StreamasrError(
                f"There can be up to {MOST_ALTERNATIVES} alternatives, not {details.alternatives}."
            )
        _, mel_mean, room = engine.profile or (None, None, None)
        self._scorer, self._executor = Scorer(engine.acoustic_model, mel_mean), executor
        self._talkers, self._sounds = talkers or Talkers(), SoundTracker()
        self._adapter = engine.space and Adapter(
            engine.space, engine.language.lexicon, self._talkers, live, room
        )
        if self._adapter:
            self._scorer.transform = self._adapter.transform
        self._has_speakers, self._details = speakers, details
        self._search_with(engine)
        self._announcer = Announcer(engine.new_spotter(), live)
        self._wanted: tuple[Engine, Seconds] = engine, 0.0  # and by when
        self._stream, self._is_live = stream, live
        self._held = _NO_SAMPLES
        self._seq = self._samples = self._due_samples = self._skipped_revisions = 0
        self._time: Seconds = 0.0  # as far as the search has come
        self._is_finished = self._is_resting = False

    @property
    def hurry(self) -> bool:
        """Whether to save time with larger steps and a narrower search."""
        return self._scorer.step == HURRIED_STEP

    @hurry.setter
    def hurry(self, hurry: bool) -> None:
        self._scorer.step = HURRIED_STEP if hurry else USUAL_STEP
        self._decoder.settings = HURRIED_SEARCH if hurry else SearchSettings()

    @property
    def unfinished(self) -> int:
        """The finals that are still to come for utterances that have ended."""
        return self._announcer.unfinished

    def profile(self) -> Profile:
        """What has been learnt so far, of all talkers together."""
        if not self._adapter:
            raise StreamasrError("A recognizer that does not adapt has no profile.")
        model = self._engine.acoustic_model.fingerprint
        return Profile(model, self._scorer.normaliser.lasting_mean, self._adapter.room.statistics)

    def start(self) -> list[Event]:
        """`ready`, which otherwise comes with the first other call's events."""
        return self._numbered([])

    def feed(self, chunk: Chunk) -> list[Event]:
        """Takes 16-bit little-endian bytes, or an int16 or float array of shape (n,) or (n, channels)."""
        self._check_open()
        self._hold(self._converter.convert(chunk))
        return self._numbered(self._hear() if self._samples >= self._due_samples else self._report(()))

    def skip(self, duration: Seconds) -> list[Event]:
        """Accounts for audio that was lost. It ends the utterance, and later times stay true."""
        self._check_open()
        if not 0 <= duration < math.inf:
            raise StreamasrError(f"Cannot skip {duration} seconds.")
        events = self._numbered(self._drain())
        self._samples += round(duration * SAMPLE_RATE)
        self._scorer.restart(round(self._samples / FRAME_SAMPLES))
        self._time = seconds(self._samples // FRAME_SAMPLES)
        self._announcer.skip(duration)
        self._announcer.add(self._time, None)  # a topic fades while the microphone is away
        return events + self._numbered(self._report(()))

    def wait(self) -> list[Event]:
        """Waits for the finals of the utterances that have ended."""
        return self._numbered(self._announcer.events(0))

    def switch(self, engine: Engine) -> None:
        """Goes on with the topics of an engine from `with_topics`, from the next pause. Numbers and times
        run on. Any thread may call this."""
        self._wanted = engine, self._time + _SWITCH_PATIENCE_SECONDS

    def status(
        self,
        *,
        level_db: Decibels,
        load: float,
        backlog: Seconds,
        dropped: Seconds,
        muted: bool,
        paused: bool = False,
    ) -> Event:
        """A `status` with the current topic, numbered in the stream."""
        status = Status(
            level_db=level_db,
            load=load,
            backlog=backlog,
            dropped=dropped,
            topic=self._announcer.topic,
            muted=muted,
            hurried=self.hurry,
            unrevised=self._skipped_revisions + self._announcer.abandoned,
            paused=paused,
        )
        return self._number(status)

    def finish(self) -> list[Event]:
        """Ends the stream, and returns the remaining events."""
        events = [] if self._is_finished else self._numbered(chain(self._drain(), self._announcer.events(0)))
        self._is_finished = True
        if self._adapter:
            self._adapter.learn_until(math.inf)
        return events

    def _check_open(self) -> None:
        if self._is_finished:
            raise StreamasrError("This stream has finished. Make a new Recognizer for the next.")

    def _numbered(self, events: Iterable[Event]) -> list[Event]:
        started = [] if self._seq else [Ready(version=__version__, started=_utc_now())]
        return [self._number(event) for event in (*started, *events)]

    def _number(self, event: Event) -> Event:
        event.stream, event.seq = self._stream, self._seq
        self._seq += 1
        return event

    def _hold(self, samples: Floats) -> None:
        """Until they could complete a block: small chunks cost far more one by one than together."""
        self._held = np.concatenate([self._held, samples])
        self._samples += len(samples)

    def _hear(self) -> Iterator[Event]:
        samples, self._held = self._held, _NO_SAMPLES
        for start in range(0, len(samples), _SLICE_SAMPLES):
            dry = self._dryer.convert(samples[start : start + _SLICE_SAMPLES])
            yield from self._search(self._scorer.push(dry))
        block, ahead = self._scorer.step
        self._due_samples = (frame_at(self._time) + block + ahead) * FRAME_SAMPLES
        if self._is_resting:  # the first word after a rest has to wait for its look-ahead anyway
            self._due_samples = self._samples + ahead * FRAME_SAMPLES
        yield from self._report(())

    def _drain(self) -> Iterator[Event]:
        self._hold(self._converter.flush())
        yield from self._hear()
        yield from self._search(self._scorer.push(self._dryer.flush()))
        yield from self._search(self._scorer.flush())
        self._report_sounds(self._sounds.decide())
        yield from self._report(self._segmenter.close())
        self._scorer.stay_awake = False

    def _search(self, blocks: Iterable[Scored]) -> Iterator[Event]:
        for block in blocks:
            self._time, self._is_resting = seconds(block.end), not len(block.scores)
            self._report_sounds(self._sounds.push(block))
            yield from self._report(self._segmenter.push(block))
            if self._adapter:
                self._adapter.advance(block)
                self._scorer.transform = self._adapter.transform
            yield from self._switch_if_due()
            self._scorer.stay_awake = self._segmenter.is_open
            if not self._segmenter.is_open:
                self._announcer.add(self._time, None)

    def _search_with(self, engine: Engine) -> None:
        self._engine, self._decoder = engine, engine.new_decoder()
        self._segmenter = Segmenter(self._decoder, engine.language.vocabulary)
        self._jobs = Jobs(engine.reviser, self._executor) if engine.reviser else None
        self.hurry = self.hurry  # for the new decoder

    def _switch_if_due(self) -> Iterator[Event]:
        engine, deadline = self._wanted
        if engine is not self._engine and (not self._segmenter.is_open or self._time >= deadline):
            yield from self._report(self._segmenter.close())
            self._search_with(engine)
            yield from self._announcer.replace_spotter(engine.new_spotter())

    def _report(self, results: Iterable[Gate | Transcript]) -> Iterator[Event]:
        for result in results:
            self._announcer.add(self._time, result if isinstance(result, Gate) else self._heard(result))
        return self._announcer.events(math.inf if self._is_live else _MOST_UNFINISHED)

    def _report_sounds(self, changes: Iterable[Change]) -> None:
        for sound, frame in changes:
            self._announcer.add(self._time, Sound(sound=sound, time=seconds(frame)))

    def _heard(self, transcript: Transcript) -> Heard:
        words, is_final, excerpt = transcript
        job = self._job(transcript)
        if not (is_final and job and excerpt):
            return Heard(words, job, [Piece(fields={"speaker": ""} if self._has_speakers else {})])
        turns = self._talkers.turns(excerpt, words) if self._adapter or self._has_speakers else []
        if self._adapter:
            self._adapter.expect(
                frame_at(self._time) + (DELAY_FRAMES if self._jobs else 0), job, excerpt, turns
            )
        return Heard(words, job, list(self._pieces(excerpt, turns)))

    def _pieces(self, excerpt: Excerpt, turns: list[Turn]) -> Iterator[Piece]:
        first, last = excerpt.first, excerpt.first + len(excerpt.scores)
        for talker, run in groupby(turns, lambda turn: turn.talker) if self._has_speakers else [(0, None)]:
            own = list(run or ())
            start, end = (own[0].start, own[-1].end) if own else (first, last)
            fields: dict[str, Any] = {"speaker": speaker_name(talker)} if own else {}
            if any(self._details):
                decoder, vocabulary = self._engine.new_decoder(), self._engine.language.vocabulary
                fields |= describe(
                    self._details, decoder, vocabulary, excerpt.scores[start - first : end - first], start
                )
            yield Piece(seconds(start), seconds(end) if end < last else math.inf, fields)

    def _job(self, transcript: Transcript) -> Job | None:
        words, is_final, excerpt = transcript
        is_behind = self._is_live and self._announcer.unfinished >= _MOST_UNFINISHED_LIVE
        if self._jobs and is_final and excerpt and not is_behind:
            return self._jobs.revise(excerpt)
        if self._jobs:
            # An early start saves only delay, and is worth its waste only with time to spare.
            has_time = self._is_live and not (is_final or self.hurry or self._announcer.unfinished)
            self._jobs.expect(excerpt, start=has_time)
            self._skipped_revisions += is_final and bool(excerpt)
        return unrevised(words) if is_final else None


def _utc_now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
