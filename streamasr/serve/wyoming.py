"""Speech to text over the Wyoming protocol, which Home Assistant uses."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Literal

import msgspec
import numpy as np
from wyoming.asr import Transcribe, Transcript, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.ping import Ping, Pong

from streamasr import __version__
from streamasr.errors import StreamasrError
from streamasr.serve import MAX_MESSAGE_BYTES
from streamasr.serve.clients import Client, Clients, Dismissed, Full
from streamasr.serve.hints import favouring
from streamasr.serve.stream import SAMPLE_BYTES, Stream, Workers
from streamasr.serve.wyoming_events import MAX_LINE_BYTES, read_event

LANGUAGE = "en"
_LINGER_SECONDS = 2.0


class _Format(msgspec.Struct):
    rate: int
    width: Literal[1, 2, 3, 4]
    channels: int


class _Hints(msgspec.Struct):
    transcript_names: list[str] | None = None
    transcript_terms: list[str] | None = None


def _data[Data](event: Event, kind: type[Data], wanted: str) -> Data:
    try:
        return msgspec.convert(event.data, kind)
    except msgspec.ValidationError as error:
        raise StreamasrError(f"Give {event.type} {wanted}: {error}.") from error


def _format_of(event: Event) -> _Format:
    return _data(event, _Format, "a rate, channels and a width of 1 to 4")


def _in_16_bits(audio: bytes, width: int) -> bytes:
    """The wyoming package's converter fails on 24 bits, and loops over the samples in Python."""
    if width == SAMPLE_BYTES:
        return audio
    if len(audio) % width:
        raise StreamasrError("An audio-chunk ended inside a sample. Send whole samples.")
    samples = np.frombuffer(audio, np.uint8).reshape(-1, width)
    if width == 1:  # unsigned, as in WAV
        return ((samples.astype("<i2") - 128) << 8).tobytes()
    return samples[:, -SAMPLE_BYTES:].tobytes()


def _info() -> Info:
    name, description = "streamasr", "Real-time speech recognition for distant microphones"
    about = name, Attribution(name, ""), True, description, __version__
    program = AsrProgram(
        *about,
        [AsrModel(*about, [LANGUAGE])],
        supports_transcript_streaming=True,
        # We control the gain ourselves, and the network was trained on noise as it comes.
        prefers_auto_gain_enabled=False,
        prefers_noise_reduction_enabled=False,
    )
    return Info(asr=[program])


class _Request:
    """From audio-start to audio-stop."""

    def __init__(self, workers: Workers, format: _Format) -> None:
        self.stream = Stream(workers, format.rate, format.channels)
        self._format = format
        self._settled = ""

    async def hear(self, event: Event) -> None:
        if _format_of(event) != self._format:
            raise StreamasrError("The audio's format changed. Send audio-stop and audio-start first.")
        await self.stream.feed(_in_16_bits(event.payload or b"", self._format.width))
        if len(self._settled) > MAX_MESSAGE_BYTES:
            raise Dismissed("The transcript is too long for one event. Send the rest as a new request.")

    def text(self) -> str:
        """Each chunk repeats the whole transcript, so a recording's leave out what is not yet final."""
        if words := [word.word for final in self.stream.take_finals() for word in final.words]:
            self._settled = " ".join([self._settled, *words]).lstrip()
        return f"{self._settled} {self.stream.partial if self.stream.is_live else ''}".strip()


class _Conversation:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, client: Client, workers: Workers
    ) -> None:
        self._reader, self._writer, self._client, self._workers = reader, writer, client, workers
        self._request: _Request | None = None
        self._shown = ""
        self._terms: list[str] = []  # for the next request

    async def run(self) -> None:
        try:
            while event := await self._client.receive(lambda: read_event(self._reader)):
                await self._answer(event)
        except StreamasrError as error:
            if isinstance(error, Dismissed) and self._request:
                # Not as a transcript, or Home Assistant would act on half a command.
                await self._request.stream.flush()
                await self._send(TranscriptChunk(self._request.text()))
            await _refuse(self._reader, self._writer, error)

    def close(self) -> None:
        if self._request:
            self._request.stream.close()
        self._request, self._shown = None, ""

    async def _answer(self, event: Event) -> None:
        """Other events are dropped, as the protocol asks."""
        if AudioChunk.is_type(event.type):
            request = self._request or await self._start(event)
            await request.hear(event)
            await self._show(request.text())
        elif AudioStart.is_type(event.type):
            await self._start(event)
        elif AudioStop.is_type(event.type):
            await self._stop()
        elif Transcribe.is_type(event.type):
            hints = _data(event, _Hints, "lists of names and terms")
            self._terms = [*(hints.transcript_names or ()), *(hints.transcript_terms or ())]
        elif Describe.is_type(event.type):
            await self._send(_info())
        elif Ping.is_type(event.type):
            await self._send(Pong(Ping.from_event(event).text))

    async def _start(self, event: Event) -> _Request:
        self.close()
        workers, self._terms = await self._workers.with_hints(favouring, self._terms), []
        self._request = _Request(workers, _format_of(event))
        await self._send(TranscriptStart(language=LANGUAGE))
        return self._request

    async def _show(self, text: str) -> None:
        # Some clients read nothing until they have sent all. A chunk replaces the last, so skipping is safe.
        if text != self._shown and not self._writer.transport.get_write_buffer_size():
            self._shown = text
            await self._send(TranscriptChunk(text))

    async def _stop(self) -> None:
        text = ""
        if self._request:
            await self._request.stream.flush()
            text = self._request.text()
        else:
            await self._send(TranscriptStart(language=LANGUAGE))
        await self._show(text)
        self.close()
        await self._send(Transcript(text, language=LANGUAGE))
        await self._send(TranscriptStop())

    async def _send(self, message: Eventable) -> None:
        if self._writer.is_closing():
            raise ConnectionResetError
        await self._client.send(async_write_event(message.event(), self._writer))


async def _refuse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, error: StreamasrError) -> None:
    try:
        async with asyncio.timeout(_LINGER_SECONDS):
            await async_write_event(Error(str(error)).event(), writer)
            writer.write_eof()
            while await reader.read(MAX_MESSAGE_BYTES):  # closing with input unread could destroy the error
                pass
    except OSError:
        writer.transport.abort()


@asynccontextmanager
async def serving_wyoming(listener: socket.socket, workers: Workers, clients: Clients) -> AsyncIterator[None]:
    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # So that sending a chunk to a client that is not yet reading never waits.
        writer.transport.set_write_buffer_limits(2 * MAX_MESSAGE_BYTES)
        with closing(writer):
            try:
                with (
                    clients.admit(writer.transport) as client,
                    closing(_Conversation(reader, writer, client, workers)) as conversation,
                ):
                    await conversation.run()
            except Full as error:
                await _refuse(reader, writer, error)

    with closing(await asyncio.start_server(handle, sock=listener, limit=MAX_LINE_BYTES)):
        yield
