import json
import math
import queue
import threading
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import get_args
from unittest.mock import Mock

import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from streamasr import StreamasrError, subscribe
from streamasr.events import Event, Final, Keyword, Partial, Ready, Speech, Status, Topic, Word, encode
from streamasr.live import DEFAULT_ENDPOINT, publisher, subscriber
from streamasr.live.endpoints import connect, is_exposed
from streamasr.live.keys import make_keys
from streamasr.live.publisher import Publisher
from tests.live.fakes import wait_until

ANY_PORT = "tcp://127.0.0.1:*"
HELLO = Ready(version="1", started="now")
WORDS = [Word("Dalí", 0.5, 1.0, 0.9)]
EVENTS = [
    Speech(active=True, time=0.2),
    Partial(utterance=0, text="Dalí", words=WORDS),
    Keyword(utterance=0, keyword="Dalí", topics=["art"], start=0.5, end=1.0, confidence=0.9, final=True),
    Final(utterance=0, text="Dalí", words=WORDS),
    Topic(topic=None, score=0.0, time=9.0, keywords=[]),
    Status(level_db=-30.0, load=0.1, backlog=0.0, dropped=0.0, topic="art", muted=False),
]


@pytest.fixture
def daemon():
    with closing(Publisher(ANY_PORT)) as daemon:
        yield daemon


@pytest.fixture
def socket(daemon):
    """A plain subscriber that is known to be connected."""
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo, socket.rcvhwm, socket.rcvbuf = 60_000, 10, 1 << 16
        socket.subscribe(b"")
        socket.connect(daemon.endpoint)
        wait_until(lambda: daemon.send([HELLO]) or socket.poll(50))
        yield socket


def test_an_event_is_its_type_and_then_its_json(daemon, socket):
    daemon.send([Speech(active=True, time=0.2, stream="hall", seq=7)])
    while (frames := socket.recv_multipart())[0] == b"ready":
        pass
    kind, body = frames
    assert kind == b"speech"
    assert json.loads(body) == {"type": "speech", "stream": "hall", "seq": 7, "active": True, "time": 0.2}


def test_a_subscriber_that_does_not_read_holds_nobody_up_and_sees_the_gap(daemon, socket):
    count = 4 * publisher.QUEUED_EVENTS
    daemon.send([Partial(utterance=0, text="word " * 400, words=[], seq=seq) for seq in range(1, count)])
    received = [0]
    while received[-1] < count:
        if not socket.poll(20):
            daemon.send([Speech(active=False, time=0.0, seq=count)])
        else:
            received.append(json.loads(socket.recv_multipart()[1])["seq"])
    assert received == sorted(received) and len(set(received)) < count


def test_subscribe_gives_typed_events_and_outlives_the_daemon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path has to be short
    received, events = queue.Queue(), subscribe("ipc://events")

    def receive():
        with closing(events):
            for _ in range(2):
                received.put(next(event for event in events if event == HELLO))
                received.put(list(islice((event for event in events if event != HELLO), len(EVENTS))))

    threading.Thread(target=receive, daemon=True).start()
    for _ in range(2):
        with closing(Publisher("ipc://events")) as daemon:
            wait_until(lambda: daemon.send([HELLO]) or not received.empty())
            daemon.send(EVENTS)
            assert [received.get(), received.get(timeout=60)] == [HELLO, EVENTS]


def test_subscribe_skips_what_is_not_an_event(caplog):
    with zmq.Context() as context, context.socket(zmq.XPUB) as sender:
        sender.bind(ANY_PORT)
        with closing(subscribe(sender.last_endpoint.decode(), timeout=60)) as events:
            assert sender.poll(60_000)
            for body in (b"\xff", b'{"type": "applause"}', b'{"type": "final"}', encode(HELLO)):
                sender.send_multipart([b"ready", body])
            assert next(events) == HELLO
    assert caplog.text.count("Skipped") == 3


def test_subscribe_ends_after_its_timeout(daemon):
    assert list(subscribe(daemon.endpoint, timeout=0.05)) == []


@pytest.mark.parametrize("timeout", [-1, math.nan])
def test_a_timeout_that_is_no_time_is_refused(daemon, timeout):
    with pytest.raises(StreamasrError, match="timeout must be"):
        subscribe(daemon.endpoint, timeout=timeout)


def test_each_kind_of_event_has_the_type_that_it_is_sent_with():
    assert all(kind.type == kind.__struct_config__.tag for kind in get_args(Event))


def test_a_subscriber_says_that_it_waits_and_outlives_a_daemon_with_other_keys(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subscriber, "CHECK_SECONDS", 0.05)
    make_keys(tmp_path)
    received, events = [], subscribe("ipc://changing")
    threading.Thread(target=lambda: received.append(next(events)), daemon=True).start()
    wait_until(lambda: "Nothing publishes on ipc://changing" in caplog.text)
    with closing(Publisher("ipc://changing", keys=tmp_path)):
        wait_until(lambda: "same keys" in caplog.text)
    with closing(Publisher("ipc://changing")) as daemon:
        wait_until(lambda: daemon.send([HELLO]) or received)
    assert received == [HELLO] and len(caplog.records) == 2


def test_an_event_that_is_too_large_is_dropped_and_later_ones_come(monkeypatch):
    monkeypatch.setattr(subscriber, "CHECK_SECONDS", 0.05)
    with zmq.Context() as context, context.socket(zmq.XPUB) as sender:
        sender.rcvtimeo, sender.xpub_verbose = 60_000, True
        sender.bind(ANY_PORT)

        def send_at_each_subscription():
            for event in (Ready(version="1" * subscriber.MAX_EVENT_BYTES, started="now"), HELLO):
                while sender.recv() != b"\x01":
                    pass
                sender.send_multipart([b"ready", encode(event)])

        with closing(subscribe(sender.last_endpoint.decode(), timeout=60)) as events:
            (thread := threading.Thread(target=send_at_each_subscription)).start()
            assert next(events) == HELLO
            thread.join()


def test_closing_a_subscription_that_was_never_read_ends_it():
    with zmq.Context() as context, context.socket(zmq.XPUB) as sender:
        sender.rcvtimeo = 60_000
        sender.bind(ANY_PORT)
        events = subscribe(sender.last_endpoint.decode())
        assert sender.recv() == b"\x01"
        events.close()
        assert sender.recv() == b"\x00"


def test_a_subscriber_that_sends_too_much_is_disconnected(socket):
    with socket.get_monitor_socket(zmq.Event.DISCONNECTED) as reports:
        socket.subscribe(bytes(publisher.MAX_SUBSCRIPTION_BYTES + 1))
        assert reports.poll(60_000)
        socket.disable_monitor()


def test_a_path_is_taken_over_only_from_a_publisher_that_has_ended(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").write_text("kept")
    with pytest.raises(StreamasrError, match="would delete"):
        Publisher("ipc://notes")
    assert Path("notes").read_text() == "kept"
    with closing(Publisher("ipc://events")), pytest.raises(StreamasrError, match="already in use"):
        Publisher("ipc://events")
    assert Path("events").is_socket()
    Publisher("ipc://events").close()


def test_a_port_in_use_says_what_to_do(daemon):
    with pytest.raises(StreamasrError, match=r"already in use.*another port"):
        Publisher(daemon.endpoint)


@pytest.mark.parametrize("open_socket", [Publisher, subscribe])
@pytest.mark.parametrize(
    "endpoint",
    [
        "",
        "5556",
        "smoke://signals",
        "tcp://127.0.0.1",
        "tcp://127.0.0.1:70000",
        "inproc://a",
        "ipc://a\0b",
        "ipc://\udcff",
    ],
)
def test_a_malformed_endpoint_is_refused_with_an_example(open_socket, endpoint):
    with pytest.raises(StreamasrError, match="such as tcp://"):
        open_socket(endpoint)


def test_only_loopback_and_local_sockets_are_not_exposed():
    assert not any(map(is_exposed, [DEFAULT_ENDPOINT, "tcp://[::1]:1", "tcp://localhost:*", "ipc://events"]))
    assert all(map(is_exposed, ["tcp://0.0.0.0:1", "tcp://[::]:1", "tcp://*:1", "tcp://eth0:1"]))


def test_publishing_beyond_this_machine_needs_keys_or_a_plain_request(caplog, monkeypatch, tmp_path):
    monkeypatch.setattr(publisher, "is_exposed", lambda endpoint: True)
    with pytest.raises(StreamasrError, match="streamasr keys"):
        Publisher(ANY_PORT)
    make_keys(tmp_path)
    Publisher(ANY_PORT, keys=tmp_path).close()
    assert not caplog.text
    Publisher(ANY_PORT, insecure=True).close()
    assert "no password or encryption" in caplog.text


@given(st.sampled_from(EVENTS), st.data())
def test_a_damaged_event_is_read_or_skipped(event, data):
    body, start = encode(event), data.draw(st.integers(0, 150))
    damage = data.draw(st.binary(max_size=4) | st.sampled_from([b"[" * 100_000, b"9" * 5_000, b"\\ud800"]))
    damaged = body[:start] + damage + body[start + data.draw(st.integers(0, 4)) :]
    with zmq.Context() as context, context.socket(zmq.XPUB) as sender:
        sender.bind(ANY_PORT)
        with closing(subscribe(sender.last_endpoint.decode(), timeout=60)) as events:
            assert sender.poll(60_000)
            for message in (damaged, encode(HELLO)):
                sender.send_multipart([b"", message])
            assert HELLO in islice(events, 2)


@given(
    st.sampled_from(["", "tcp://", "tcp://[", "ipc://"]), st.text(st.characters()), st.integers(-1, 70_000)
)
def test_any_endpoint_reaches_zeromq_whole_or_is_refused(start, middle, port):
    endpoint, socket = f"{start}{middle}:{port}", Mock()
    try:
        address = connect(socket, endpoint)
    except StreamasrError:
        socket.connect.assert_not_called()
    else:
        assert b"\0" not in address.encode() and (address.startswith("ipc://") or 0 <= port <= 65_535)
