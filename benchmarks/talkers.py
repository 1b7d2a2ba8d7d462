"""Many talkers at once, as Vosk clients of `streamasr serve`."""

import asyncio
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from difflib import SequenceMatcher

import aiohttp
import numpy as np
import psutil

from benchmarks.bench import Bench
from benchmarks.data import Clip, to_pcm
from benchmarks.live import Arrival, percentiles, word_delays
from benchmarks.processes import cpu_of, mebibytes, serving
from benchmarks.tables import Cells, Table
from streamasr.events import Partial, Word
from streamasr.refine import DEFAULT_SECOND_PASS
from streamasr.units import FRAME_SAMPLES, FRAME_SECONDS, SAMPLE_RATE, Floats, Seconds

Reply = tuple[Seconds, dict]  # by the wall clock, since the talker began

_STAGGER_SECONDS = 0.96  # real talkers do not begin together, nor reach the network's steps together


def talkers(bench: Bench) -> Iterator[Table]:
    columns = "Word latency: median, 95th percentile", "Words right", "Server's cores", "Memory"
    table, seconds = Table("talkers", "At once", *columns), round(bench.seconds(1))
    table.offer("8 talkers", _serve, bench.kiosk, 8, seconds, DEFAULT_SECOND_PASS)
    table.offer("24 talkers, `--second-pass none`", _serve, bench.kiosk, 24, seconds, "none")
    yield table


def server(
    protocol: str, clients: int, second_pass: str
) -> AbstractContextManager[tuple[str, psutil.Process]]:
    options = f"--{protocol.lower()}", "127.0.0.1:0", "--max-clients", clients, "--second-pass", second_pass
    return serving(rf"Serving {protocol} on (\S+)\.", "serve", *options)


def _serve(clip: Clip, talkers: int, seconds: int, second_pass: str) -> Cells:
    """Each talker plays its own part of the recording."""
    kiosk, samples = clip
    seconds = min(seconds, len(samples) // SAMPLE_RATE)
    offsets = np.linspace(0, len(samples) // SAMPLE_RATE - seconds, talkers).astype(int).tolist()
    parts = [samples[offset * SAMPLE_RATE :][: seconds * SAMPLE_RATE] for offset in offsets]
    with server("Vosk", talkers, second_pass) as (address, process):
        before = cpu_of(process)
        replies = asyncio.run(_talk_together(f"ws://{address}", parts))
        cpu, memory = cpu_of(process) - before, process.memory_info().rss
    delays: list[Seconds] = []
    said = 0
    for offset, heard in zip(offsets, replies, strict=True):
        moved = ((start - offset, end - offset, who, word) for start, end, who, word in kiosk.words)
        truth = [word for word in moved if word[0] >= 0 and word[1] <= seconds]
        delays += word_delays(truth, list(timed_arrivals(heard)))
        said += len(truth)
    return (
        percentiles(delays),
        f"{len(delays) / said:.0%}",
        f"{cpu / seconds:.1f}",
        f"{mebibytes(memory):,} MiB",
    )


def timed_arrivals(replies: Sequence[Reply]) -> Iterator[Arrival]:
    """Vosk's partials have no times, so their words take those of the same words in the results to come."""
    results = [
        [
            Word(entry["word"], entry["start"], entry["end"], entry["conf"])
            for entry in reply.get("result", ())
        ]
        for _, reply in replies
        if "text" in reply
    ]
    for moment, reply in replies:
        if "text" in reply:
            words = results.pop(0)
        else:
            begun = [word for result in results for word in result if word.start < moment]
            matcher = SequenceMatcher(None, reply["partial"].split(), [word.word for word in begun], False)
            words = [
                word for _, at, count in matcher.get_matching_blocks() for word in begun[at : at + count]
            ]
        yield moment, Partial(utterance=0, text="", words=words)


async def _talk_together(url: str, parts: list[Floats]) -> list[list[Reply]]:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        return await asyncio.gather(
            *(
                _talk(session, url, to_pcm(part), _STAGGER_SECONDS * index / len(parts))
                for index, part in enumerate(parts)
            )
        )


async def _talk(session: aiohttp.ClientSession, url: str, pcm: bytes, delay: Seconds) -> list[Reply]:
    """Sends each 20 ms once it has passed, answered or not. Returns the replies that say something new."""
    await asyncio.sleep(delay)
    async with session.ws_connect(url) as websocket, asyncio.TaskGroup() as tasks:
        began, size = time.monotonic(), 2 * FRAME_SAMPLES

        async def play() -> None:
            await websocket.send_json({"config": {"sample_rate": SAMPLE_RATE}})
            for count, start in enumerate(range(0, len(pcm), size), 1):
                await asyncio.sleep(began + count * FRAME_SECONDS - time.monotonic())
                await websocket.send_bytes(pcm[start : start + size])
            await websocket.send_json({"eof": 1})

        tasks.create_task(play())
        replies, last = [], None
        async for message in websocket:
            if message.data != last:
                replies.append((time.monotonic() - began, json.loads(last := message.data)))
    return replies
