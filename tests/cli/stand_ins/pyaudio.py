"""As much of PyAudio as streamasr uses."""

import os
from contextlib import suppress

from card import DEVICES, RATE, Capture

if "NO_PORTAUDIO" in os.environ:
    raise ImportError("No module named 'pyaudio'")

paContinue, paFloat32 = 0, 1


class PyAudio:
    def get_default_host_api_info(self):
        return {"defaultInputDevice": 1}

    def get_device_count(self):
        return len(DEVICES)

    def get_device_info_by_index(self, index):
        name, channels = DEVICES[index]
        with suppress(UnicodeDecodeError):
            name = name.decode()
        return {"name": name, "defaultSampleRate": float(RATE), "maxInputChannels": channels}

    def open(self, rate, channels, format, *, input, input_device_index, frames_per_buffer, stream_callback):
        assert (format, input, input_device_index) == (paFloat32, True, 1)
        stream = Capture(rate, channels, frames_per_buffer, stream_callback, OSError(-9997, "Invalid rate"))
        stream.start()
        return stream

    def terminate(self):
        pass
