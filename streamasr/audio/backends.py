"""PortAudio, through sounddevice or PyAudio."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple, Protocol

from streamasr.audio.source import CAPTURE_SECONDS
from streamasr.errors import StreamasrError

BackendName = Literal["sounddevice", "pyaudio"]
Receiver = Callable[[bytes], None]  # of interleaved float32 frames, on PortAudio's thread

# ALSA's buffer is a block and this many more, in four periods. With fewer, a late callback loses audio; with
# more, a period is longer than a block, and adds delay. PyAudio has no such setting.
_SPARE_BLOCKS = 3


class Device(NamedTuple):
    number: int
    name: str
    rate: int
    channels: int
    is_default: bool


class Stream(Protocol):
    def close(self) -> None: ...


class Backend(Protocol):
    def inputs(self) -> list[Device]:
        """As at the last start. Under ALSA, hardware that was in use then is left out."""

    def open(self, device: Device, rate: int, channels: int, receive: Receiver) -> Stream:
        """Starts capturing, or raises OSError."""

    def restart(self) -> None:
        """PortAudio looks for devices only when it is initialised. No stream may be open."""


class SoundDevice:
    def __init__(self) -> None:
        try:
            import sounddevice
        except OSError as error:
            raise StreamasrError(
                "A microphone needs PortAudio: install it (on Debian, apt install libportaudio2), "
                "or give audio with --input."
            ) from error
        except Exception as error:  # the import initialises PortAudio, and its error class is lost with it
            raise StreamasrError(f"{error}. Check that the sound server is running.") from error
        self._library = sounddevice
        self._initialised = True

    def inputs(self) -> list[Device]:
        default, devices = self._library.default.device["input"], []
        for number in (number for host in self._library.query_hostapis() for number in host["devices"]):
            with suppress(UnicodeDecodeError):  # sounddevice can neither describe nor open one so named
                info = self._library.query_devices(number)
                if channels := info["max_input_channels"]:
                    rate = round(info["default_samplerate"])
                    devices.append(Device(number, info["name"], rate, channels, number == default))
        return devices

    def open(self, device: Device, rate: int, channels: int, receive: Receiver) -> Stream:
        with _quiet_stderr(), self._as_os_error():
            stream = self._library.RawInputStream(
                rate,
                round(rate * CAPTURE_SECONDS),
                device.number,
                channels,
                "float32",
                latency=_SPARE_BLOCKS * CAPTURE_SECONDS,
                callback=lambda data, *_: receive(data),
            )
            try:
                stream.start()
            except self._library.PortAudioError:
                stream.close()
                raise
        return stream

    def restart(self) -> None:
        with self._as_os_error():
            if self._initialised:
                self._initialised = False
                self._library._terminate()  # sounddevice has no public way
            self._library._initialize()
            self._initialised = True

    @contextmanager
    def _as_os_error(self) -> Iterator[None]:
        try:
            yield
        except self._library.PortAudioError as error:
            raise OSError(str(error)) from error


class PyAudio:
    def __init__(self) -> None:
        try:
            import pyaudio
        except ImportError as error:
            raise StreamasrError(
                "PyAudio is not installed: pip install 'streamasr[pyaudio]', or leave out --backend."
            ) from error
        self._library = pyaudio
        self._session: Any = None
        self.restart()

    def inputs(self) -> list[Device]:
        session = self._session
        default = session.get_default_host_api_info()["defaultInputDevice"]
        return [
            Device(number, _text(info["name"]), round(info["defaultSampleRate"]), channels, number == default)
            for number, info in enumerate(
                map(session.get_device_info_by_index, range(session.get_device_count()))
            )
            if (channels := info["maxInputChannels"])
        ]

    def open(self, device: Device, rate: int, channels: int, receive: Receiver) -> Stream:
        def callback(data: bytes, *_: object) -> tuple[None, int]:
            receive(data)
            return None, self._library.paContinue

        with _quiet_stderr():
            return self._session.open(
                rate,
                channels,
                self._library.paFloat32,
                input=True,
                input_device_index=device.number,
                frames_per_buffer=round(rate * CAPTURE_SECONDS),
                stream_callback=callback,
            )

    def restart(self) -> None:
        if self._session:
            self._session.terminate()
            self._session = None
        with _quiet_stderr():
            self._session = self._library.PyAudio()


BACKENDS: dict[BackendName, Callable[[], Backend]] = {"sounddevice": SoundDevice, "pyaudio": PyAudio}


def _text(name: str | bytes) -> str:
    """PyAudio leaves as bytes what it cannot decode, such as a name that ALSA has cut inside a character."""
    return name if isinstance(name, str) else name.decode(errors="replace")


@contextmanager
def _quiet_stderr() -> Iterator[None]:
    """ALSA and PortAudio print several lines from C for each device or format that they try in vain."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
