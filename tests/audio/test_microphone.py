from types import SimpleNamespace

import numpy as np
import pytest

from streamasr.audio import microphone as module
from streamasr.audio.backends import Device
from streamasr.audio.microphone import Microphone, find_device
from streamasr.errors import StreamasrError
from tests.audio.signals import assert_is_tone, tone

BUILT_IN = Device(0, "Built-in (hw:0,0)", 44_100, 2, False)
ARRAY = Device(1, "USB Array (hw:1,0)", 48_000, 6, False)
USB = Device(2, "USB", 48_000, 1, True)


class Card:
    """A back end on a clock of its own. Like PortAudio, it sees a change of devices only when restarted."""

    def __init__(self):
        self.plugged = self.known = [BUILT_IN, ARRAY, USB]
        self.accepts = lambda rate, channels: True
        self.opened, self.now = None, 0.0

    def inputs(self):
        return self.known

    def restart(self):
        assert not self.opened
        self.known = self.plugged

    def open(self, device, rate, channels, receive):
        if device not in self.plugged or not self.accepts(rate, channels):
            raise OSError("Device unavailable")
        self.opened, self.receive = (device, rate, channels), receive
        return self

    def close(self):
        self.opened = None

    def play(self, seconds):
        _, rate, channels = self.opened
        self.now += seconds
        self.receive(tone(seconds, rate).repeat(channels).tobytes())


@pytest.fixture
def card(monkeypatch):
    card = Card()
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: card.now))
    return card


def drain(microphone):
    """The samples that are waiting, and the seconds dropped."""
    blocks = [microphone.read(0)]
    while microphone.backlog:
        blocks.append(microphone.read(0))
    return np.concatenate([block.samples for block in blocks]), sum(block.dropped for block in blocks)


@pytest.mark.parametrize(
    ("query", "device"),
    [(None, USB), ("0", BUILT_IN), ("array", ARRAY), ("usb ", USB), ("USB\xa0Array", ARRAY)],
)
def test_a_device_is_found_by_number_or_name(card, query, device):
    assert find_device(card, query) == device


@pytest.mark.parametrize(
    ("query", "cause"), [("7", "streamasr devices"), ("headset", "No microphone matches"), ("hw", "Several")]
)
def test_an_unknown_or_ambiguous_device_is_refused(card, query, cause):
    with pytest.raises(StreamasrError, match=cause):
        find_device(card, query)


def test_having_no_microphone_says_what_to_do(card):
    card.known = []
    with pytest.raises(StreamasrError, match="plug one in"):
        find_device(card, None)


@pytest.mark.parametrize("only", [(16_000, 1), (48_000, 1), (16_000, 2), (48_000, 2), (48_000, 6)])
def test_a_device_that_refuses_16_khz_or_mono_is_converted(card, only):
    card.accepts = lambda *asked: asked == only
    microphone = Microphone(card, ARRAY)
    card.play(1.2)
    samples, dropped = drain(microphone)
    assert_is_tone(samples[:16_000], 1)
    assert not dropped


@pytest.mark.parametrize(("offered", "opened"), [(1, 1), (2, 2), (6, 6), (16, 16), (32, 2), (128, 2)])
def test_hardware_opens_with_all_its_channels_and_a_virtual_device_with_two(card, offered, opened):
    card.plugged = [device := ARRAY._replace(channels=offered)]
    Microphone(card, device)
    assert card.opened == (device, 16_000, opened)


def test_a_busy_device_is_refused_with_its_cause(card):
    card.accepts = lambda *_: False
    with pytest.raises(StreamasrError, match=r"Cannot open the microphone 'USB' \(Device unavailable\)"):
        Microphone(card, USB)


def test_a_stalled_reader_loses_audio_but_not_time(card):
    microphone = Microphone(card, USB)
    for _ in range(24):
        card.play(0.5)
        assert microphone.backlog <= 5
    samples, dropped = drain(microphone)
    assert (len(samples) / 16_000, dropped) == (2, 10)


def test_audio_lost_in_the_driver_is_counted(card):
    microphone = Microphone(card, USB)
    card.now += 1.5
    card.play(0.1)
    assert drain(microphone)[1] == pytest.approx(1.5)


def test_an_unplugged_microphone_resumes_under_a_new_number(card, caplog):
    microphone = Microphone(card, ARRAY)
    card.plugged, dropped = [BUILT_IN, USB], 0.0
    for second in range(10):
        if second == 8:
            assert not card.opened, "no other microphone may be opened in its place"
            card.plugged = [BUILT_IN, USB, returned := ARRAY._replace(number=5, name="USB Array (hw:3,0)")]
        card.now += 1
        dropped += drain(microphone)[1]
    assert card.opened[0] == returned
    card.play(1.2)
    samples, more = drain(microphone)
    assert_is_tone(samples[:16_000], 1)
    assert dropped + more == pytest.approx(10)
    assert caplog.text.count("gives no audio") == 1


def test_audio_held_back_when_an_array_is_unplugged_counts_as_dropped(card):
    microphone = Microphone(card, ARRAY)
    card.play(1)
    heard = len(drain(microphone)[0]) / 16_000
    card.now += 2
    assert heard < 1 and heard + drain(microphone)[1] == pytest.approx(3)


def test_closing_releases_the_device_and_keeps_its_last_audio(card):
    microphone = Microphone(card, USB)
    card.play(0.25)
    microphone.close()
    assert not card.opened
    assert_is_tone(microphone.read(0).samples, 0.25)
    assert microphone.read(0) is None


def test_a_microphone_that_is_absent_at_first_is_waited_for(card, caplog):
    card.plugged = [BUILT_IN]
    microphone, dropped = Microphone(card, "array"), 0.0
    for second in range(5):
        assert not card.opened
        card.plugged = [BUILT_IN, ARRAY] if second == 4 else [BUILT_IN]
        card.now += 1
        dropped += drain(microphone)[1]
    card.play(1.2)
    assert_is_tone(drain(microphone)[0][:16_000], 1)
    assert dropped == 5 and caplog.text.count("No microphone matches") == 1


def test_audio_that_rushes_in_after_a_freeze_is_not_counted_twice(card):
    microphone, counted = Microphone(card, USB), 0.0
    for waited, seconds in [(0, 1), (10, 0.1), *[(-1, 1)] * 9, (0, 0.5), (0, 1)]:
        card.now += waited
        card.play(seconds)
        samples, dropped = drain(microphone)
        counted += len(samples) / 16_000 + dropped
    assert counted == pytest.approx(card.now)
