import asyncio
import socket
import time

import numpy as np
import pytest
import soxr
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.ping import Ping

from streamasr.events import Final
from streamasr.serve import MAX_MESSAGE_BYTES, hints, wyoming
from tests.cli.speech import MUSEUM, WEATHER, spoken
from tests.serve.servers import PATIENCE_SECONDS, assert_heard, speech, wyoming_audio
from tests.synthesis import silence, to_pcm
from tests.transcripts import of_type, recognize


def test_home_assistants_exchange(server, engine):
    pcm = to_pcm(np.concatenate([speech(WEATHER), spoken(MUSEUM)]))

    async def exchange():
        async with (
            asyncio.timeout(PATIENCE_SECONDS),
            AsyncTcpClient("127.0.0.1", server.wyoming_port) as client,
        ):
            for message in (Describe(), Transcribe(language="en"), *wyoming_audio(pcm), AudioStop()):
                await client.write_event(message.event())
            events = [await client.read_event()]
            while events[-1].type != "transcript-stop":
                events.append(await client.read_event())
            return events

    info, start, *chunks, transcript, _ = asyncio.run(exchange())
    (program,) = Info.from_event(info).asr
    assert program.installed and program.supports_transcript_streaming
    assert not (program.prefers_auto_gain_enabled or program.prefers_noise_reduction_enabled)
    assert [(model.installed, model.languages) for model in program.models] == [(True, ["en"])]
    assert start.type == "transcript-start" and {chunk.type for chunk in chunks} == {"transcript-chunk"}
    first, second = (final.text for final in of_type(recognize(engine, pcm), Final))
    assert [chunk.data["text"] for chunk in chunks] == [first, f"{first} {second}"]
    assert Transcript.from_event(transcript).text == f"{first} {second}"
    assert_heard(first, WEATHER)


def test_names_are_favoured_in_their_request_only(server):
    audio = wyoming_audio(spoken("please turn on the lamp for Tessaline"))
    with server.wyoming() as client:
        client.send(Transcribe(transcript_names=["Tessaline", "☃"], transcript_terms=["", "lamp"]))
        heard = []
        for _ in range(2):
            client.send(*audio, AudioStop())
            heard.append("Tessaline" in client.until("transcript-stop")[-2].data["text"])
    assert heard == [True, False]


def test_terms_past_the_limit_are_passed_over(engine, monkeypatch, caplog):
    monkeypatch.setattr(hints, "MAX_TERM_WORDS", 2)
    vocabulary = hints.favouring(engine, ("hall lamp", "attic lamp")).language.vocabulary
    added = set(
        map(vocabulary.spelling, vocabulary.phrases.keys() - engine.language.vocabulary.phrases.keys())
    )
    assert "hall lamp" in added and "attic lamp" not in added and "passed over" in caplog.text


def test_a_transcript_that_is_too_long_is_interrupted(server, monkeypatch):
    monkeypatch.setattr(wyoming, "MAX_MESSAGE_BYTES", 10)
    with server.wyoming() as client:
        client.send(*wyoming_audio(speech(WEATHER, pause=2)), AudioStop())
        *_, chunk, error = client.until("error")
    assert chunk.type == "transcript-chunk" and "too long" in error.data["text"]
    assert_heard(chunk.data["text"], WEATHER)


def test_a_live_talkers_chunks_come_before_the_utterance_ends(server):
    with server.wyoming() as client:
        for message in wyoming_audio(silence(1.2)):
            client.send(message, Ping())
            client.until("pong")
            time.sleep(0.1)
        client.send(*wyoming_audio(spoken(WEATHER))[1:], Ping())
        *chunks, _ = client.until("pong")
    assert len(chunks) > 2
    assert_heard(chunks[-1].data["text"], WEATHER)


def test_one_connection_carries_requests_in_any_format(server):
    stereo = np.repeat(soxr.resample(spoken(WEATHER), 16_000, 44_100), 2)
    wide = (stereo * 2**31).astype("<i4").tobytes()
    packed = (spoken(WEATHER) * 2**31).astype("<i4").view(np.uint8).reshape(-1, 4)[:, 1:].tobytes()
    narrow = (spoken(MUSEUM) * 128 + 128).round().astype(np.uint8).tobytes()
    with server.wyoming() as client:
        # Some clients leave out audio-start.
        for audio, said in (
            (wyoming_audio(wide, (44_100, 4, 2)), WEATHER),
            (wyoming_audio(packed, (16_000, 3, 1)), WEATHER),
            (wyoming_audio(narrow, (16_000, 1, 1)), MUSEUM),
            (wyoming_audio(spoken(MUSEUM))[1:], MUSEUM),
        ):
            client.send(*audio, AudioStop())
            assert_heard(client.until("transcript-stop")[-2].data["text"], said)
        client.send(AudioStop())
        assert [event.data.get("text") for event in client.until("transcript-stop")] == [None, "", None]


@pytest.mark.parametrize(
    ("rubbish", "advice"),
    [
        (b"POST / HTTP/1.1\r\n\r\n" + b'{"type": "describe"}\n', "JSON line"),  # all that a web page can send
        (b"\xff" * 200_000, "JSON line"),
        (b'{"type": "\xff"}\n', "JSON line"),
        (b'{"type": "ping", "data_length": 2}\n[]', "JSON line"),
        (b'{"type": "ping", "payload_length": -1}\n', "JSON line"),
        (b'{"type": "audio-chunk", "payload_length": %d}\n' % (MAX_MESSAGE_BYTES + 1), "too long"),
        (b'{"type": "ping", "data_length": %d}\n' % (MAX_MESSAGE_BYTES + 1), "too long"),
        (b'{"type": "ping", "data": {"text": "%s"}}\n' % (b"x" * 2**16), "65,536 bytes"),
        ([Transcribe(transcript_names="Kitchen")], "lists of names"),
        (b'{"type": "audio-start"}\n', "rate"),
        ([AudioStart(0, 2, 1)], "sample rate"),
        ([AudioStart(16_000, 5, 1)], "width"),
        ([AudioStart(16_000, 2, 0)], "channels"),
        ([AudioChunk(16_000, 4, 1, b"12345")], "whole samples"),
        ([AudioStart(16_000, 2, 1), AudioChunk(8_000, 2, 1, b"12")], "format changed"),
    ],
    ids=range(15),
)
def test_rubbish_gets_an_error_and_the_end_of_its_connection(server, rubbish, advice):
    with server.wyoming() as bad, server.wyoming() as good:
        if isinstance(rubbish, bytes):
            bad.socket.sendall(rubbish)
        else:
            bad.send(*rubbish)
        assert advice in bad.until("error")[-1].data["text"]
        assert bad.receive() is None
        good.send(Ping("still here"))
        assert good.receive().data == {"text": "still here"}


def test_a_client_that_closes_its_own_half_is_still_answered(server):
    with server.wyoming() as client:
        client.send(*wyoming_audio(spoken(WEATHER)), AudioStop())
        client.socket.shutdown(socket.SHUT_WR)
        assert_heard(client.until("transcript")[-1].data["text"], WEATHER)
