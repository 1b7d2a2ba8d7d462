"""A microphone as a source that outlives being unplugged."""

import logging
import re
import time
import unicodedata
from contextlib import suppress

import numpy as np

from streamasr.audio.array_finder import MAX_ARRAY_CHANNELS
from streamasr.audio.backends import Backend, Device, Stream
from streamasr.audio.convert import MAX_CHANNELS, Converter
from streamasr.audio.ring import RingBuffer
from streamasr.audio.source import MAX_BACKLOG_SECONDS, MAX_READ_SECONDS, Block
from streamasr.errors import StreamasrError
from streamasr.units import SAMPLE_RATE, Seconds

log = logging.getLogger(__name__)

STALL_SECONDS = 1.0  # without audio, before the device is opened again
START_SECONDS = 2.0  # the same for its first audio: Bluetooth takes a second to start
RETRY_SECONDS = 0.75  # between looks for a device that is away
GAP_SECONDS = 0.5  # audio that is later than this was lost in the driver
SETTLE_SECONDS = 0.3  # of audio passed over after such a gap
_NOTHING = np.empty(0, np.float32)
_CARD_NUMBER = re.compile(r" \(hw:\d+,(\d+)\)$")  # ALSA may give another one to a card that comes back
_IF_BUSY = "One that another program is using may not show."


def find_device(backend: Backend, query: str | None) -> Device:
    """The input with this number, name or part of a name; with None, the default."""
    devices = backend.inputs()
    if not devices:
        raise StreamasrError(
            f"No microphone was found: plug one in, or give audio with `listen --input`. {_IF_BUSY}"
        )
    if query is None:
        return next((device for device in devices if device.is_default), devices[0])
    if query.isdecimal():
        matches = [device for device in devices if str(device.number) == query]
    else:
        matches = [device for device in devices if _plain(query) in _plain(device.name)]
        matches = [device for device in matches if _plain(query) == _plain(device.name)][:1] or matches
    if not matches:
        raise StreamasrError(f"No microphone matches {query!r}: `streamasr devices` lists them. {_IF_BUSY}")
    if len(matches) > 1:
        choices = ", ".join(f"{device.number} ({device.name})" for device in matches)
        raise StreamasrError(f"Several microphones match {query!r}. Give one's number: {choices}.")
    return matches[0]


class Microphone:
    """Captures from the moment it is made. Time without the device counts as dropped audio.

    A `Device` must open at once. Given a query for `find_device` instead, it waits for a match.
    """

    def __init__(self, backend: Backend, wanted: Device | str | None) -> None:
        self.is_present = False  # audio is arriving
        self._backend = backend
        self._device = wanted if isinstance(wanted, Device) else None
        self._query = None if isinstance(wanted, Device) else wanted
        self._stream: Stream | None = None
        self._converter, self._ring = Converter(), RingBuffer(1)
        self._complaint: str | None = None
        if self._device:
            self._open(self._device)
        else:
            self._reconnect()
        self._clock = self._settled = time.monotonic()  # audio is accounted for up to `_clock`
        self._put_off_next_try()

    @property
    def backlog(self) -> Seconds:
        return len(self._ring) / self._converter.rate

    def read(self, timeout: Seconds) -> Block | None:
        rate = self._converter.rate
        frames, overflow = self._ring.read(round(MAX_READ_SECONDS * rate), timeout)
        if self._ring.closed and not len(frames):
            return None
        now = time.monotonic()
        if len(frames):
            self._next_try = now + STALL_SECONDS
            if now >= self._settled:
                return Block(self._converter.convert(frames), self._lost_before(len(frames), overflow, now))
            while len(self._ring):
                self._ring.read(len(self._ring), 0)
        elif now >= self._next_try:
            self._clock -= len(self._converter.flush()) / SAMPLE_RATE  # what it held back is lost too
            self._reconnect()
        else:
            return Block(_NOTHING)
        gap, self._clock = now - self._clock, now
        return Block(_NOTHING, gap)

    def _lost_before(self, frames: int, overflow: int, now: Seconds) -> Seconds:
        rate, reached = self._converter.rate, now - self.backlog
        gap = reached - self._clock - (frames + overflow) / rate
        self._clock = reached
        self.is_present = True
        if self._complaint:
            log.info("The microphone is back.")
            self._complaint = None
        elif gap > GAP_SECONDS:
            # A sound server now delivers what it held back, in a rush. Its time has just been counted.
            self._settled = now + SETTLE_SECONDS
        else:
            gap = 0.0
        return overflow / rate + max(0.0, gap)

    def close(self) -> None:
        self._ring.close()
        self._release()

    def _open(self, device: Device) -> None:
        # Hardware tells its true count. Sound servers and ALSA's plug-ins offer 32 or more, whatever is
        # behind them: of those, two are a stereo pair or else copies, which cost little.
        pair = min(2, device.channels)
        best = device.channels if device.channels <= MAX_ARRAY_CHANNELS else pair
        channel_counts = (best, pair, 1, min(device.channels, MAX_CHANNELS))
        formats = dict.fromkeys(
            (rate, count) for count in channel_counts for rate in (SAMPLE_RATE, device.rate)
        )
        *preferred, last = formats
        for rate, channels in preferred:
            with suppress(OSError):
                return self._capture(device, rate, channels)
        try:
            return self._capture(device, *last)
        except OSError as error:
            raise StreamasrError(
                f"Cannot open the microphone {device.name!r} ({error.strerror or error}). "
                "Close other programs that use it, or choose another device."
            ) from error

    def _capture(self, device: Device, rate: int, channels: int) -> None:
        converter, ring = Converter(rate, channels), RingBuffer(round(MAX_BACKLOG_SECONDS * rate), channels)
        self._stream = self._backend.open(
            device,
            rate,
            channels,
            lambda data: ring.write(np.frombuffer(data, np.float32).reshape(-1, channels)),
        )
        self._converter, self._ring = converter, ring

    def _release(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.close()

    def _reconnect(self) -> None:
        if self._stream and self._device and not self._complaint:
            self._complain(f"The microphone {self._device.name!r} gives no audio.")
        self.is_present = False
        try:
            self._release()
            self._backend.restart()
            if device := self._find():
                self._open(device)
                self._device = device
        except (OSError, StreamasrError) as error:
            if not self._device:  # otherwise the stall has been reported, and this is only its result
                self._complain(str(error))
        self._put_off_next_try()

    def _put_off_next_try(self) -> None:
        self._next_try = time.monotonic() + (START_SECONDS if self._stream else RETRY_SECONDS)

    def _find(self) -> Device | None:
        if known := self._device:
            if namesakes := [device for device in self._backend.inputs() if _model(device) == _model(known)]:
                return max(namesakes, key=lambda device: device.name == known.name)
            if self._query is None or self._query.isdecimal():  # by now, these mean another microphone
                return None
        return find_device(self._backend, self._query)

    def _complain(self, cause: str) -> None:
        if cause != self._complaint:
            log.warning("%s Waiting for it.", cause)
        self._complaint = cause


def _plain(name: str) -> str:
    """A pasted name may differ in its spaces, and in how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _model(device: Device) -> str:
    return _CARD_NUMBER.sub(r" \1", device.name)
