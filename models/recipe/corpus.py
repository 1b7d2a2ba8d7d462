"""Finds training speech and its transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from streamasr.errors import StreamasrError

AUDIO_SUFFIXES = {".flac", ".mp3", ".ogg", ".opus", ".wav"}


class Utterance(msgspec.Struct):
    audio: str
    text: str | None = None
    speaker: str | int | None = None


def spoken_words(text: str) -> list[str]:
    """None at all if there are digits, which do not say how they were read."""
    words = re.findall(r"[^\W_]+(?:'[^\W_]+)*", text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return [] if re.search(r"\d", text) else words


def audio_files(path: Path) -> list[Path]:
    if not path.exists():
        raise StreamasrError(f"{path} does not exist.")
    found = [path] if path.is_file() else path.rglob("*")
    return sorted(file for file in found if file.suffix.lower() in AUDIO_SUFFIXES)


def read_corpus(source: Path) -> list[Utterance]:
    """The utterances of a LibriSpeech-style folder or of a manifest."""
    try:
        utterances = list(_read_folder(source) if source.is_dir() else _read_manifest(source))
    except (OSError, UnicodeDecodeError) as error:
        raise StreamasrError(f"Cannot read {source}: {error}") from error
    if not utterances:
        raise StreamasrError(f"{source} holds no audio.")
    return utterances


def _read_folder(folder: Path) -> Iterator[Utterance]:
    texts = {}
    for transcript in folder.rglob("*.trans.txt"):
        for line in transcript.read_text("utf-8-sig").splitlines():
            if fields := line.split():
                texts[fields[0]] = " ".join(fields[1:])
    for audio in audio_files(folder):
        reader, *rest = audio.stem.split("-")
        yield Utterance(str(audio), texts.get(audio.stem), reader if len(rest) == 2 else None)


def _read_manifest(manifest: Path) -> Iterator[Utterance]:
    for number, line in enumerate(manifest.read_text("utf-8-sig").split("\n"), 1):
        if line.strip():
            try:
                utterance = msgspec.json.decode(line, type=Utterance)
            except msgspec.DecodeError as error:
                raise StreamasrError(f"{manifest}, line {number}: {error}") from error
            yield msgspec.structs.replace(utterance, audio=str(manifest.parent / utterance.audio))
