"""Whatever comes is answered or refused. An internal error would be logged, which fails a test here."""

import json
import socket
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from websockets import ConnectionClosed

from streamasr import StreamasrError
from streamasr.serve.hints import favouring, limited_to
from tests.serve.servers import EOF, RESET

one_server = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)
PHRASE = st.lists(st.sampled_from(["[unk]", "a", "no", "<s>", "_", "'s", "1st", "$", " ", "."]) | st.text())
PHRASES = st.lists(PHRASE.map("".join), max_size=4)


def fields(**usual):
    return st.fixed_dictionaries({}, optional={name: values | VALUES for name, values in usual.items()})


CONFIGS = fields(
    sample_rate=st.floats(900, 400_000),
    words=st.booleans(),
    max_alternatives=st.integers(),
    phrase_list=PHRASES,
)
COMMANDS = (fields(config=CONFIGS, eof=st.none(), reset=st.none()) | VALUES).map(json.dumps)
FORMATS = st.fixed_dictionaries(
    {"rate": st.integers(900, 400_000), "width": st.integers(0, 5), "channels": st.integers(0, 65)}
)
DATA = FORMATS | fields(rate=st.just(16_000), text=st.text(), transcript_names=PHRASES, timestamp=st.none())
TYPES = st.sampled_from(
    ["audio-start", "audio-chunk", "audio-stop", "transcribe", "ping", "describe", "other"]
)


@st.composite
def wyoming_events(draw):
    data, payload = json.dumps(draw(DATA)).encode(), draw(st.binary(max_size=12)) * draw(st.integers(0, 300))
    header = {"type": draw(TYPES), "data_length": len(data), "payload_length": len(payload)}
    if draw(st.integers(0, 5)) == 5:
        header |= draw(fields(type=TYPES, data=DATA, data_length=st.integers(), payload_length=st.integers()))
    return json.dumps(header).encode() + b"\n" + data + payload


@one_server
@given(st.lists(COMMANDS | st.just(RESET) | st.binary().map(lambda pcm: 200 * pcm), max_size=5))
def test_vosk_messages(server, messages):
    with server.vosk() as client:
        with suppress(ConnectionClosed):
            for message in (*messages, EOF):
                client.send(message)
        with pytest.raises(ConnectionClosed) as closed:
            while reply := client.recv(60):
                assert json.loads(reply).keys() & {"partial", "text", "alternatives"}
    assert closed.value.rcvd.code in (1000, 1008)


@one_server
@given(st.lists(wyoming_events(), max_size=5), st.binary(max_size=8))
def test_wyoming_events(server, caplog, events, rest):
    caplog.clear()
    with server.wyoming() as client:
        client.socket.sendall(b"".join(events) + rest)
        client.socket.shutdown(socket.SHUT_WR)
        with suppress(ConnectionResetError):  # for half an event
            replies = [reply.type for reply in iter(client.receive, None)]
            assert "error" not in replies[:-1]
    assert "internal" not in caplog.text


@given(PHRASES.map(tuple))
def test_hints_leave_the_servers_engine_as_it_was(engine, phrases):
    graph, known = engine.language.graph, dict(engine.language.vocabulary.phrases)
    favouring(engine, phrases)
    with suppress(StreamasrError):
        limited_to(engine, phrases)
    assert engine.language.graph is graph and engine.language.vocabulary.phrases == known and engine.reviser
