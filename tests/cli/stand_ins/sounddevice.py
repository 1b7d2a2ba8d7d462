"""As much of sounddevice as streamasr uses."""

import os
from types import SimpleNamespace

from card import DEVICES, RATE, Capture

if "NO_PORTAUDIO" in os.environ:
    raise OSError("PortAudio library not found")

default = SimpleNamespace(device={"input": 1})


class PortAudioError(Exception):
    pass


def query_hostapis():
    return [{"devices": list(range(len(DEVICES)))}]


def query_devices(index):
    name, channels = DEVICES[index]
    return {"name": name.decode(), "default_samplerate": float(RATE), "max_input_channels": channels}


def RawInputStream(samplerate, blocksize, device, channels, dtype, latency, callback):
    assert (device, dtype) == (1, "float32")
    return Capture(samplerate, channels, blocksize, callback, PortAudioError("Invalid sample rate"))


def _initialize():
    pass


_terminate = _initialize
