"""Whisper without its padding: it pays for the audio that there is, not for 30 seconds."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from streamasr.cache import cached_folder
from streamasr.errors import StreamasrError
from streamasr.frontend.cmn import whisper_scale
from streamasr.frontend.mel import LogMel
from streamasr.refine.tokens import TOKENIZER, Tokens
from streamasr.units import FRAME_SAMPLES, Floats
from streamasr.whisper.encoder import POSITIONS, STEM_MARGIN, mel_frames_for
from streamasr.whisper.hub import HUB_IDS, download
from streamasr.whisper.runtime import HIDDEN, RunOptions, open_session, time_axis
from streamasr.whisper.weights import readable

_PADDING_FRAMES = 16
# Padding frames that stand for all the rest. Base and small do with few; tiny loses its place without many.
_FEW_STAND_INS, _MANY_STAND_INS = 64, 512
_WIDTHS_FOR_FEW = (512, 768)
_DYNAMIC_RANGE = 8.0
_WEIGHT_FILES = "model*.safetensors"


class Whisper:
    """Holds no stream's state, so streams and threads share one."""

    def __init__(self, model: str | os.PathLike[str], threads: int = 1) -> None:
        folder = _compiled(model)
        self.tokens = Tokens(folder)
        self.embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self.encoder = open_session(folder / "encoder.onnx", threads)
        self.decoder = open_session(folder / "decoder.onnx", threads)


class Hearing:
    """One utterance, encoded, and the tokens that the decoder has read of it so far."""

    def __init__(self, whisper: Whisper, samples: Floats, run: RunOptions | None = None) -> None:
        self._whisper, self.run = whisper, run
        bands = next(entry.shape[1] for entry in whisper.encoder.get_inputs() if entry.name == "mel")
        stand_ins = _FEW_STAND_INS if whisper.embeddings.shape[1] in _WIDTHS_FOR_FEW else _MANY_STAND_INS
        inputs = _encoder_inputs(samples, bands, stand_ins)
        names = [entry.name for entry in whisper.encoder.get_outputs()]
        self._audio = dict(zip(names, whisper.encoder.run(names, inputs, run), strict=True))
        self._audio["audio_bias"] = inputs["bias"]
        self._past = {
            entry.name: np.empty([0 if size == "past" else size for size in entry.shape], np.float32)
            for entry in self._whisper.decoder.get_inputs()
            if "past" in entry.shape
        }
        self._new: list[Floats] = []
        self._length = 0

    def read(self, tokens: Sequence[int], scored: int) -> Floats:
        """[scored, sayable] log probabilities of what follows each of the last tokens."""
        places = np.arange(self._length + len(tokens))
        positions = places[self._length :]
        inputs = {
            "embeddings": self._whisper.embeddings[tokens].astype(np.float32),
            "positions": positions,
            "bias": HIDDEN * (places > positions[:, None]),
            "first_scored": np.array([len(tokens) - scored]),
        }
        names = ["log_probabilities", *(f"new_{name}" for name in self._past)]
        scores, *self._new = self._whisper.decoder.run(names, inputs | self._audio | self._past, self.run)
        return scores

    def keep(self, count: int) -> None:
        """So many of the tokens just read are what was said."""
        for (name, past), new in zip(self._past.items(), self._new, strict=True):
            self._past[name] = np.concatenate([past, _first(count, name, new)], time_axis(name))
        self._length += count

    def rewind(self, length: int) -> None:
        """Keeps only the first tokens."""
        self._past = {name: _first(length, name, past).copy() for name, past in self._past.items()}
        self._length = length


def _first(count: int, name: str, rows: Floats) -> Floats:
    return rows[:, :, :count] if time_axis(name) == 2 else rows[:, :count]


def _encoder_inputs(samples: Floats, bands: int, stand_ins: int) -> dict[str, np.ndarray]:
    """The stand-ins are spread over the positions left, and weigh in attention as much as all of those."""
    frames = len(samples) // FRAME_SAMPLES + _PADDING_FRAMES
    heard = LogMel(bands).push(np.pad(samples, (0, FRAME_SAMPLES)))
    mel = np.full((mel_frames_for(frames + stand_ins), bands), -10, np.float32)
    mel[STEM_MARGIN : STEM_MARGIN + len(heard)] = heard
    mel = whisper_scale(np.maximum(mel, mel.max() - _DYNAMIC_RANGE))
    mel[:STEM_MARGIN] = 0
    spread = np.linspace(frames, POSITIONS - 1, stand_ins).round().astype(np.int64)
    bias = np.zeros(frames + stand_ins, np.float32)
    bias[frames:] = np.log((POSITIONS - frames) / stand_ins)
    return {"mel": mel, "positions": np.concatenate([np.arange(frames), spread]), "bias": bias}


def _compiled(model: str | os.PathLike[str]) -> Path:
    """`model` is a size, a folder or a hub id."""
    is_folder = model not in HUB_IDS and Path(model).is_dir()
    name = HUB_IDS.get(str(model), str(model))
    if is_folder:  # hashing gigabytes at every start would be slow
        files = sorted(Path(model).glob(_WEIGHT_FILES))
        identity = repr([(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    elif re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        identity = name
    else:
        raise StreamasrError(
            f"The second pass is none, tiny, base, small, a hub id or a folder; {name!r} is none of these."
        )

    def build(folder: Path) -> None:
        from streamasr.refine.graphs import compile_whisper  # onnx is slow to import

        source = Path(model) if is_folder else download(name, [_WEIGHT_FILES, TOKENIZER], "--second-pass")
        with readable(source, f"It needs a Whisper checkpoint's model.safetensors and {TOKENIZER}."):
            compile_whisper(source, folder)

    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]
    return cached_folder(f"second-pass-model-v2-{digest}", build, one_of_many=True)
