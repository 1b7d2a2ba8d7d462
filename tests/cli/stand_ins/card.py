"""A sound card that accepts only 48 kHz stereo. It plays `room.npy` from the working folder, then silence."""

import threading
from pathlib import Path

import numpy as np

NAME, RATE, CHANNELS = "Ceiling Array", 48_000, 2
DEVICES = [("Lautsprecher für".encode()[:-2], 0), (NAME.encode(), CHANNELS)]  # ALSA cuts names at any byte


class Capture:
    def __init__(self, rate, channels, block, callback, refusal):
        Path("opened").touch()
        if (rate, channels) != (RATE, CHANNELS):
            raise refusal
        self._block, self._callback, self._closed = block, callback, threading.Event()

    def start(self):
        threading.Thread(target=self._play, daemon=True).start()

    def close(self):
        self._closed.set()

    def _play(self):
        # All at once, so that a busy machine cannot put a gap in it.
        frames = np.load("room.npy").astype(np.float32)
        while not self._closed.wait(self._block / RATE):
            self._callback(frames.tobytes(), len(frames), None, 0)
            frames = np.zeros((self._block, CHANNELS), np.float32)
