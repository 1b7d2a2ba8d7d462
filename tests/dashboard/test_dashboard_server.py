import os
import signal
import socket
import struct
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from streamasr.kiosk.topic_file import keep_spare, stamp
from streamasr.live.publisher import Publisher
from tests.archive.made_up import add_recording
from tests.cli.processes import finish, streamasr
from tests.cli.test_without_models import assert_refused
from tests.dashboard.rig import PATIENCE_SECONDS, PICTURE, TOPICS, Dashboard, final, read_until, status, topic

UPGRADE = (
    b"GET /events?words HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def raw_client(shell, dashboard, request=UPGRADE):
    client = shell.enter_context(socket.socket())
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4_096)
    client.settimeout(PATIENCE_SECONDS)
    client.connect(("127.0.0.1", dashboard.port))
    client.sendall(request)
    client.recv(1)
    return client


def test_other_sites_are_refused_and_only_pictures_are_served(dashboard):
    for origin in ["http://other.test", "null", "http://127.0.0.1:1"]:
        with pytest.raises(InvalidStatus, match="403"):
            dashboard.watch(origin=origin)
    for host, code in [("other.test", 403), ("127.0.0.1.other.test", 403), ("museum.test:80", 200)]:
        assert dashboard.get("/", Host=host, Origin=f"http://{host}").status == code

    good, not_a_picture = read_until(dashboard.watch(origin=dashboard.url[:-1]), "topics")[-1]["topics"]
    assert dashboard.get("/" + good["picture"]).read().decode() == PICTURE
    assert not_a_picture["picture"] is None
    for path in ["/topics.toml", "/pictures/dinosaurs.svg", "/pictures/..%2Ftopics.toml", "/..%2Fsite.py"]:
        assert dashboard.get(path).status == 404


def test_the_topic_file_is_reloaded_unless_it_is_wrong(dashboard):
    client = dashboard.watch()
    before = read_until(client, "topics")[-1]
    Path("topics.toml").write_text("[topics")
    dashboard.await_log("not valid TOML.*keeps the last good")
    assert read_until(dashboard.watch(), "topics")[-1] == before
    Path("topics.toml").write_text('[topics.art]\nkeywords = ["paint"]')
    read_until(client, "topics", topics=[{"name": "art", "title": "art", "picture": None}])
    assert dashboard.get("/" + before["topics"][0]["picture"]).status == 404


def test_it_starts_with_the_kiosks_spare_while_the_topic_file_is_wrong(shell, monkeypatch):
    monkeypatch.setenv("STREAMASR_CACHE", str(Path("cache").absolute()))
    Path("dinosaurs.svg").write_text(PICTURE)
    (path := Path("topics.toml")).write_text(TOPICS)
    keep_spare(path, stamp(path))
    path.write_text("[topics")
    dashboard = Dashboard(shell, "ipc://kiosk", "--topics", "topics.toml")
    first, _ = read_until(dashboard.watch(), "topics")[-1]["topics"]
    assert first["title"] == "Dinosaurs" and dashboard.get("/" + first["picture"]).read().decode() == PICTURE


def test_rubbish_and_vanishing_harm_nobody_and_no_word_is_logged(shell, kiosk, dashboard):
    client, wordless, chatty = dashboard.watch(), dashboard.watch(""), dashboard.watch()
    for each in (client, wordless):
        read_until(each, "roster")
    raw_client(shell, dashboard, b"\x00\xff rubbish\r\n\r\n")
    raw_client(shell, dashboard, UPGRADE.replace(b"websocket", b"\xff"))
    raw_client(shell, dashboard).sendall(b"\xff" * 5_000)
    with raw_client(shell, dashboard) as vanishing:
        vanishing.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    chatty.send("hello")
    with pytest.raises(ConnectionClosed):
        read_until(chatty, "final")
    for body in [b"", b"\xff\xfe", b'{"type": "final", "text": "private"}', b'{"type": "new"}']:
        kiosk.send_frames(b"final", body)

    kiosk.send(final(0, "private"), topic("dinosaurs"))
    assert read_until(client, "final")[-1]["words"] == [["private", 0.5]]
    assert "private" not in str(read_until(wordless, "kiosk", topic="dinosaurs"))
    dashboard.process.terminate()
    code, out, err = finish(dashboard.process)
    assert (code, out) == (0, "") and "private" not in err and "error" not in err.lower()


def test_what_is_too_long_is_refused(shell):
    Path("talk.wav").touch()
    add_recording(Path("db"), Path("talk.wav").absolute(), "Hello.")
    dashboard = Dashboard(shell, "ipc://kiosk", "--db", "db")
    assert dashboard.get("/?" + "x" * 8_190).status == 400
    with closing(HTTPConnection("127.0.0.1", dashboard.port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("POST", "/hits", '{"query": "hello"}' + " " * 2**20)
        assert connection.getresponse().status == 413


def test_a_stalled_page_is_cut_off_and_another_misses_nothing(shell, kiosk, dashboard):
    stalled, client = raw_client(shell, dashboard), dashboard.watch()
    read_until(client, "roster")
    text = ("-" * 59 + " ") * 200
    for number in range(800):  # 11 MB: more than the queue and the kernel's buffers
        kiosk.send(final(number, text))
        assert read_until(client, "final")[-1]["utterance"] == number
    received = 0
    while more := stalled.recv(2**16):
        received += len(more)
        assert received < 700 * len(text)


def test_a_stalled_dashboard_catches_up(kiosk, dashboard):
    client = dashboard.watch()
    read_until(client, "roster")
    dashboard.process.send_signal(signal.SIGSTOP)
    os.waitpid(dashboard.process.pid, os.WUNTRACED)
    kiosk.send(*(final(number, "word") for number in range(1_500)))
    dashboard.process.send_signal(signal.SIGCONT)
    seen = read_until(client, "final", utterance=1_499)
    assert [each["utterance"] for each in seen if each["type"] == "final"] == list(range(1_500))


def test_an_encrypted_kiosk_is_heard_with_its_keys(shell):
    assert shell.run(*streamasr("keys", "keys")).status == 0
    with closing(Publisher("tcp://127.0.0.1:*", keys=Path("keys"))) as kiosk:
        client = Dashboard(shell, kiosk.endpoint, "--keys", "keys").watch()
        for _ in range(2 * PATIENCE_SECONDS):
            kiosk.send([status()])
            if '"alive":true' in client.recv(PATIENCE_SECONDS):
                return
    pytest.fail("The kiosk was never heard.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("5556 --port 0", "such as tcp://"),
        ("ipc://kiosk --port 0 --topics absent.toml", "absent.toml"),
        ("ipc://kiosk --port 0 --keys absent", "absent"),
        ("ipc://kiosk --port {busy}", "another --port"),
    ],
)
def test_a_mistake_gets_one_line(shell, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        words = arguments.format(busy=holder.getsockname()[1]).split()
        assert_refused(shell.run(*streamasr("dashboard", *words)), cause)
