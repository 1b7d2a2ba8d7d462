"""Trains an acoustic model: python -m models.recipe SPEECH... --out FILE"""

import logging
import multiprocessing
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Annotated

import cyclopts
import numpy as np
import torch
from cyclopts.validators import Number
from torch import Tensor

from models.recipe.corpus import Utterance, audio_files, read_corpus
from models.recipe.finishing import with_space, with_traits
from models.recipe.forward import on_device
from models.recipe.realign import realigned
from models.recipe.tape import Speech, speech_tape, surroundings
from models.recipe.targets import Labeller
from models.recipe.teacher import SMALLEST_BATCH
from models.recipe.training import Schedule, Trainer, plan
from streamasr.acoustic.network import load_trained, save_trained, with_updates
from streamasr.audio.files import read_audio
from streamasr.errors import StreamasrError
from streamasr.language.lexicon import Lexicon
from streamasr.search.alignment import Text
from streamasr.units import Floats
from streamasr.whisper.weights import load_encoder

log = logging.getLogger(__name__)

_HELD_OUT_SHARE, _CLIPS_IN_MEMORY = 0.02, 2000
_FEWEST_TALKERS, _MOST_TALKERS, _MOST_TALKER_CLIPS = 8, 2000, 12


def train(
    speech: list[Path],
    /,
    *,
    out: Path,
    noise: Sequence[Path] = (),
    music: Sequence[Path] = (),
    rooms: Sequence[Path] = (),
    close_talk: bool = False,
    start: Path | None = None,
    all_layers: bool = False,
    minutes: Annotated[float, cyclopts.Parameter(validator=Number(gt=0))] = 20,
    batch: Annotated[int | None, cyclopts.Parameter(validator=Number(gte=SMALLEST_BATCH))] = None,
    learning_rate: float = Schedule.learning_rate,
    whisper: Path | None = None,
) -> None:
    """Train an acoustic model, on a GPU if there is one. Run it again to resume.

    Parameters
    ----------
    speech
        LibriSpeech-style folders, or manifests with a line of {"audio": ..., "text": ..., "speaker": ...}
        for each clip.
    out
        The model to write. Alignments and the checkpoint go in a folder beside it.
    noise
        Files or folders of sounds with no speech or music in them.
    music
        Files or folders of music without singing.
    rooms
        Files or folders of measured impulse responses.
    close_talk
        Train for a close microphone: no rooms, and little noise.
    start
        A trained model to go on from. It aligns the speech too.
    all_layers
        With --start, train the two lowest layers as well, and then new voice and sound heads.
    minutes
        How long to train the network. Alignment comes before, and the rest adds about a third.
    batch
        Ten-second examples in each step: by default 48 on a GPU and 6 without.
    learning_rate
        The highest that it gets.
    whisper
        A folder with openai/whisper-base, to use instead of downloading it.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    utterances = [utterance for source in speech for utterance in read_corpus(source)]
    first_weights = load_trained(start) if start else None
    around = surroundings(_sounds(noise), _sounds(music), _sounds(rooms), device)._replace(
        is_close=close_talk
    )
    work = out.with_name(f"{out.name}.work")
    encoder, labeller = load_encoder(whisper), Labeller(work / "alignments")
    log.info("Aligning %d clips", len(utterances))
    if first_weights:
        labels = _realigned(utterances, labeller, on_device(with_updates(encoder, first_weights), device))
    else:
        labels = _aligned(utterances, labeller)
    clips = _fitting(utterances, labels)
    random.Random(0).shuffle(clips)
    held_out = max(1, round(_HELD_OUT_SHARE * len(clips)))
    tape = _tape(clips[held_out:], device)
    talkers = _talkers(clips[held_out:], device)
    trainer = Trainer(encoder, first_weights, tape, around)
    checks = _tape(clips[:held_out], device)
    keeps_traits = bool(start) and not all_layers
    stages = plan(minutes, batch, learning_rate, device.type == "cuda", bool(start), keeps_traits)
    checkpoints = [work / f"stage-{number}.pt" for number in range(len(stages))]
    for schedule, checkpoint in zip(stages, checkpoints, strict=True):
        trained = trainer.run(schedule, checks, checkpoint)
    if not keeps_traits:
        trained = with_traits(encoder, trained, tape, talkers, around, minutes)
    save_trained(with_space(encoder, trained, talkers, around, minutes), out)
    for checkpoint in checkpoints:
        checkpoint.unlink()
    log.info("Wrote %s. Use it with --acoustic-model.", out)


def _sounds(paths: Sequence[Path]) -> Iterator[Floats]:
    return (read_audio(file) for path in paths for file in audio_files(path))


def _aligned(utterances: list[Utterance], labeller: Labeller) -> list[np.ndarray]:
    with multiprocessing.get_context("spawn").Pool() as pool:
        return pool.map(labeller, utterances, chunksize=8)


def _realigned(
    utterances: list[Utterance], labeller: Labeller, weights: dict[str, Tensor]
) -> list[np.ndarray]:
    lexicon, labels = Lexicon(), []
    for group in batched(utterances, _CLIPS_IN_MEMORY, strict=False):
        texts = (Text([*filter(None, map(lexicon.pronounce, labeller.words(one)))]) for one in group)
        labels += realigned(weights, [*zip((read_audio(one.audio) for one in group), texts, strict=True)])
    return labels


def _fitting(utterances: list[Utterance], labels: list[np.ndarray]) -> list[tuple[Utterance, np.ndarray]]:
    clips = [
        (utterance, senones) for utterance, senones in zip(utterances, labels, strict=True) if len(senones)
    ]
    log.info("%d fit their text: %.1f hours", len(clips), sum(map(len, labels)) / 360_000)
    if len(clips) < 2:
        raise StreamasrError("Fewer than two clips fit their text. Check the transcripts; spell out digits.")
    return clips


def _tape(clips: list[tuple[Utterance, np.ndarray]], device: torch.device) -> Speech:
    return speech_tape(((read_audio(utterance.audio), senones) for utterance, senones in clips), device)


def _talkers(clips: list[tuple[Utterance, np.ndarray]], device: torch.device) -> list[Speech]:
    """A tape of each. A clip with no speaker counts as a talker only if hardly any has one."""
    by_speaker = defaultdict(list)
    for utterance, senones in clips:
        by_speaker[utterance.speaker].append((utterance, senones))
    unnamed = by_speaker.pop(None, [])
    groups = [*by_speaker.values(), *([clip] for clip in unnamed if len(by_speaker) < _FEWEST_TALKERS)]
    return [_tape(group[:_MOST_TALKER_CLIPS], device) for group in groups[:_MOST_TALKERS]]


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    for name in (__name__, "models"):
        logging.getLogger(name).setLevel(logging.INFO)
    try:
        cyclopts.run(train)
    except StreamasrError as error:
        sys.exit(str(error))
