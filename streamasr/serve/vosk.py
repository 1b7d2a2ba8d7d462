"""The WebSocket protocol of alphacep/vosk-server."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Annotated, Any

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from streamasr.audio.convert import MAX_RATE, MIN_RATE
from streamasr.errors import StreamasrError
from streamasr.events import MOST_ALTERNATIVES, Details
from streamasr.serve import MAX_MESSAGE_BYTES, vosk_results
from streamasr.serve.clients import Client, Clients, Dismissed, Full
from streamasr.serve.hints import limited_to
from streamasr.serve.origins import Origins
from streamasr.serve.stream import Stream, Utterance, Workers

_CLOSING_SECONDS = 2.0
_MAX_REASON_BYTES = 123  # in a close frame

# aiohttp would log a malformed request's bytes, which may be audio.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL + 1)


class _Config(msgspec.Struct):
    """`model` is ignored: it names a folder on the server."""

    sample_rate: Annotated[float, msgspec.Meta(ge=MIN_RATE, le=MAX_RATE)] = 8_000
    words: Any = True
    max_alternatives: int = 0
    phrase_list: list[str] | None = None


class _Command(msgspec.Struct):
    config: dict[str, Any] | None = None
    eof: Any = None
    reset: Any = None


class _Conversation:
    def __init__(self, websocket: web.WebSocketResponse, client: Client, workers: Workers) -> None:
        self._websocket, self._client, self._workers = websocket, client, workers
        self._config = _Config()
        self._stream: Stream | None = None
        self._shown, self._partial_reply = "", vosk_results.partial("")

    async def run(self) -> None:
        code, reason = WSCloseCode.OK, ""
        try:
            while await self._answer_next():
                pass
        except Dismissed as error:
            code, reason = WSCloseCode.GOING_AWAY, str(error)
            if finals := await self._flush():
                await self._send(self._result(finals))
        except StreamasrError as error:
            code, reason = WSCloseCode.POLICY_VIOLATION, str(error)
        message = reason.encode("ascii", "replace")[:_MAX_REASON_BYTES]
        await self._client.send(self._websocket.close(code=code, message=message))

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    async def _answer_next(self) -> bool:
        """Returns whether the conversation goes on."""
        message = await self._client.receive(self._websocket.receive)
        if message.type is WSMsgType.BINARY:
            await self._send(await self._hear(message.data))
        elif message.type is WSMsgType.TEXT:
            return await self._obey(message.data)
        elif message.type is WSMsgType.PING:  # answered here, so that it counts as a sign of life
            await self._client.send(self._websocket.pong(message.data))
        return message.type in (WSMsgType.BINARY, WSMsgType.PING, WSMsgType.PONG)

    async def _hear(self, pcm: bytes) -> str:
        self._stream = self._stream or await self._open_stream()
        await self._stream.feed(pcm)
        if finals := self._stream.take_finals():
            return self._result(finals)
        if (text := self._stream.partial) != self._shown:
            self._shown, self._partial_reply = text, vosk_results.partial(text)
        return self._partial_reply

    async def _open_stream(self) -> Stream:
        config = self._config
        workers = await self._workers.with_hints(limited_to, config.phrase_list)
        alternatives = min(config.max_alternatives, MOST_ALTERNATIVES) if config.max_alternatives > 1 else 0
        return Stream(workers, round(config.sample_rate), details=Details(alternatives))

    async def _obey(self, text: str) -> bool:
        try:
            command = msgspec.json.decode(text, type=_Command)
            if command.config is not None:
                settings = msgspec.structs.asdict(self._config) | command.config
                self._config = msgspec.convert(settings, _Config, strict=False)
                return True
        except msgspec.ValidationError as error:
            raise StreamasrError(f"Correct the message: {error}.") from error
        except msgspec.DecodeError, RecursionError:
            command = _Command()
        if not (command.eof or command.reset):
            raise StreamasrError(
                'Send audio as binary, and as text only JSON with "config", "reset" or "eof".'
            )
        await self._send(self._result(await self._flush()))
        return not command.eof

    async def _flush(self) -> list[Utterance]:
        if not self._stream:
            return []
        await self._stream.flush()
        return self._stream.take_finals()

    def _result(self, finals: list[Utterance]) -> str:
        config = self._config
        return vosk_results.result(finals, words=bool(config.words), alternatives=config.max_alternatives)

    async def _send(self, reply: str) -> None:
        await self._client.send(self._websocket.send_str(reply))


@asynccontextmanager
async def serving_vosk(
    listener: socket.socket, workers: Workers, clients: Clients, origins: Origins
) -> AsyncIterator[None]:
    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        transport = request.transport
        websocket = web.WebSocketResponse(
            timeout=_CLOSING_SECONDS, autoping=False, compress=False, max_msg_size=MAX_MESSAGE_BYTES + 1
        )
        if not transport or not websocket.can_prepare(request):
            return web.Response(status=400, text="This is a Vosk server. Connect with a WebSocket client.\n")
        local_address = transport.get_extra_info("sockname")[0]
        if not origins.allows(request.headers.get("Origin"), request.host, local_address):
            return web.Response(status=403, text="Give this page's origin to the server's --allow-origin.\n")
        try:
            with clients.admit(transport) as client:
                await websocket.prepare(request)
                with closing(_Conversation(websocket, client, workers)) as conversation:
                    await conversation.run()
        except Full as error:
            return web.Response(status=503, text=f"{error}\n")
        return websocket

    server = web.Server(
        handle,
        handler_cancellation=True,
        access_log=None,
        logger=_UNHEARD,
        keepalive_timeout=clients.idle_seconds,
    )
    runner = web.ServerRunner(server, shutdown_timeout=_CLOSING_SECONDS)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()
