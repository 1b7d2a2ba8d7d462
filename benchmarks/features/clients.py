"""What clients cost the process that serves them, once it has started. They send as fast as it answers."""

import asyncio
import subprocess
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import psutil
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

from benchmarks.features.costs import FIRST_PASS, cells
from benchmarks.live import free_endpoint
from benchmarks.processes import STREAMASR, Cost, cpu_of
from benchmarks.tables import Cells
from benchmarks.talkers import server
from streamasr import subscribe
from streamasr.events import Final, decode
from streamasr.units import SAMPLE_RATE, Seconds

_PATIENCE_SECONDS = 10


def pieces(pcm: bytes, length: Seconds) -> list[bytes]:
    size = 2 * round(length * SAMPLE_RATE)
    return [pcm[start : start + size] for start in range(0, len(pcm), size)]


def served(protocol: str, messages: list[bytes], clients: int) -> Cells:
    talk: Callable[[str, list[bytes]], Awaitable[None]] = {"Vosk": _vosk, "Wyoming": _wyoming}[protocol]

    async def together(address: str) -> None:
        await asyncio.gather(*(talk(address, messages) for _ in range(clients)))

    with server(protocol, clients, "none") as (address, process):
        before = cpu_of(process)
        asyncio.run(together(address))
        return cells(Cost(cpu_of(process) - before, process.memory_info().rss))


async def _vosk(address: str, messages: list[bytes]) -> None:
    async with aiohttp.ClientSession() as session, session.ws_connect(f"ws://{address}") as websocket:
        await websocket.send_json({"config": {"sample_rate": SAMPLE_RATE}})
        for message in messages:
            await websocket.send_bytes(message)
            await websocket.receive_str()
        await websocket.send_json({"eof": 1})
        await websocket.receive_str()


async def _wyoming(address: str, messages: list[bytes]) -> None:
    form = SAMPLE_RATE, 2, 1
    chunks = (AudioChunk(*form, message) for message in messages)
    async with AsyncClient.from_uri(f"tcp://{address}") as client:
        for request in (Transcribe(), AudioStart(*form), *chunks, AudioStop()):
            await client.write_event(request.event())
        while (event := await client.read_event()) and event.type != "transcript":
            pass
    if not event:
        raise ConnectionError("The server sent no transcript.")


def published(pcm: bytes, subscribers: int) -> Cells:
    """`listen` on a pipe, which it takes for a recording."""
    endpoint = free_endpoint()
    command = [*STREAMASR, "listen", "--input", "-", "--format", "events", "--publish", endpoint, *FIRST_PASS]
    streams = [subscribe(endpoint, timeout=_PATIENCE_SECONDS) for _ in range(subscribers)]
    with (
        psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemon,
        ThreadPoolExecutor() as threads,
    ):
        daemon.stdout.readline()  # ready
        before, output = cpu_of(daemon), threads.submit(daemon.stdout.readlines)
        daemon.stdin.write(pcm)
        memory = daemon.memory_info().rss
        daemon.stdin.close()
        *_, last = (event for event in map(decode, output.result()) if isinstance(event, Final))
        cpu = cpu_of(daemon) - before
    if not all(last in stream for stream in streams):
        raise ConnectionError("A subscriber missed the last final.")
    return cells(Cost(cpu, memory))
