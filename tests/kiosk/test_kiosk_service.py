"""Real capture through PulseAudio and PortAudio, with all that can go wrong around it. The tests that
share a kiosk follow it in order, from its start to its SIGTERM."""

import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import zmq

from streamasr.cache import cache_root
from streamasr.events import encode
from streamasr.live.keys import make_keys
from tests.cli.processes import Shell
from tests.cli.speech import MUSEUM, TOPICS, WEATHER, assert_says, spoken
from tests.kiosk.running import Kiosk
from tests.kiosk.sound_server import MICROPHONES
from tests.live.fakes import wait_until

SETTINGS = """
topics = "topics.toml"
publish = "tcp://127.0.0.1:*"
control = "127.0.0.1:0"
second_pass = "none"
"""
TWO_MICROPHONES = "".join(f'[[microphones]]\nname = "{name}"\ndevice = "{name}"\n' for name in MICROPHONES)
EXHIBIT = "http://localhost:8080"


def configure(folder, extra):
    (folder / "topics.toml").write_text(TOPICS)
    (folder / "kiosk.toml").write_text(SETTINGS + extra, "utf-8-sig", newline="\r\n")
    return folder / "kiosk.toml"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("kiosk")


@pytest.fixture(scope="module")
def kiosk(server, folder):
    """It starts without its right microphone. Whatever the tests do to it, no stream may skip a number."""
    server.plug("left")
    with Shell() as shell:
        kiosk = Kiosk(shell, server, configure(folder, f'origins = ["{EXHIBIT}"]\n{TWO_MICROPHONES}'))
        kiosk.wait_for_microphone("left")
        yield kiosk
        journal = kiosk.stop()[1]
    assert not any(word in journal for word in ("children", "dinosaur", "weather", "Traceback")), journal
    for name in MICROPHONES:
        numbers = [event.seq for event in kiosk.since(0, stream=name)]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))


def assert_hears(kiosk, server, name, text=WEATHER):
    mark = len(kiosk.events)
    server.play(name, spoken(text))
    final = kiosk.wait_for("final", mark, stream=name)
    assert_says(final.text, text)
    return final


def plug_both(kiosk, server):
    for name in MICROPHONES:
        server.plug(name)
        kiosk.wait_for_microphone(name)


def test_it_is_ready_and_alive_without_a_microphone_and_says_so(kiosk):
    wait_until(lambda: sum("WATCHDOG=1" in notice for notice in kiosk.notices) >= 2)
    assert kiosk.notices[0] == "READY=1" and "STATUS=right has no microphone" in kiosk.notices[-1]
    assert kiosk.ask("GET", "/health") == (503, "right has no microphone\n")
    assert kiosk.log.count("warning: right: Cannot open the microphone 'right'") == 1


def test_a_microphone_comes_and_goes_without_disturbing_the_other(kiosk, server):
    children, dropped = kiosk.children(), kiosk.wait_for("status", stream="left").dropped
    plug_both(kiosk, server)
    server.unplug("right")
    assert_hears(kiosk, server, "left", MUSEUM)
    kiosk.wait_for_microphone("right", up=False)
    plug_both(kiosk, server)
    assert_hears(kiosk, server, "right")
    assert set(children) & set(kiosk.children()), "the left microphone was never opened again"
    assert kiosk.wait_for("status", stream="left").dropped == dropped
    assert kiosk.metric("streamasr_topics_total", stream="left", topic="prehistory") == 1
    assert kiosk.ask("GET", "/health") == (200, "ok\n")


def test_a_muted_microphone_hears_nothing_until_it_is_resumed(kiosk, server):
    plug_both(kiosk, server)
    assert kiosk.ask("POST", "/mute?seconds=600&stream=left", Origin=EXHIBIT)[0] == 200
    mark = len(kiosk.events)
    with ThreadPoolExecutor() as threads:
        threads.submit(server.play, "left", spoken(WEATHER))
        assert_hears(kiosk, server, "right")
    assert kiosk.wait_for("status", mark, stream="left", paused=True).muted
    assert kiosk.ask("POST", "/resume")[0] == 200
    kiosk.wait_for("status", stream="left", paused=False)
    assert not kiosk.since(mark, "partial", stream="left")


@pytest.mark.parametrize(
    ("method", "path", "options", "status"),
    [
        ("POST", "/mute", {"Origin": "https://elsewhere.example"}, 403),
        ("POST", "/mute", {"Origin": "null"}, 403),
        ("POST", "/mute", {"Host": "elsewhere.example"}, 403),
        ("GET", "/metrics", {"Host": "elsewhere.example"}, 403),
        ("GET", "/mute", {}, 405),
        ("POST", "/mute?seconds=600.1", {}, 400),
        pytest.param("POST", "/mute?stream=" + "x" * 8_190, {}, 400, id="long address"),
        ("POST", "/mute?seconds=inf", {}, 400),
        ("POST", "/mute?seconds=nan", {}, 400),
        ("POST", "/mute?seconds=long", {}, 400),
        ("POST", "/mute?second=5", {}, 400),
        ("POST", "/mute", {"body": "seconds=5"}, 400),
        ("POST", "/mute?stream=left&stream=middle", {}, 404),
    ],
)
def test_a_foreign_or_mistaken_request_is_refused(kiosk, method, path, options, status):
    assert kiosk.ask(method, path, **options)[0] == status


def test_rubbish_and_stalled_clients_harm_no_other(kiosk):
    ports = kiosk.port, int(kiosk.endpoint.rpartition(":")[2])
    with zmq.Context() as context, context.socket(zmq.SUB) as stalled, Shell() as stack:
        stalled.rcvhwm, stalled.rcvbuf, stalled.linger = 1, 1, 0
        stalled.subscribe(b"")
        stalled.connect(kiosk.endpoint)
        for port in ports:
            stack.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(b"POST /mu")
            with socket.create_connection(("127.0.0.1", port)) as vanishing:
                vanishing.sendall(bytes(range(255, -1, -1)) * 20)
        assert kiosk.ask("GET", "/metrics")[0] == 200
        kiosk.wait_for("status")


def test_a_wrong_topic_file_is_passed_over_and_a_right_one_taken_up(kiosk, server, folder):
    topics, dropped = folder / "topics.toml", kiosk.wait_for("status", stream="left").dropped
    topics.write_text("[topics.seasons]\nkeywords = weather\n")
    before = assert_hears(kiosk, server, "left", MUSEUM)
    kiosk.wait_for_log(f"Keeping the old topics. {topics}: not valid TOML")
    assert kiosk.metric("streamasr_topic_file_ok", file=str(topics)) == 0

    mark = len(kiosk.events)
    topics.write_text('[topics.seasons]\nkeywords = ["weather", "cold", "morning"]\n')
    kiosk.wait_for_log("Reloaded")
    after = assert_hears(kiosk, server, "left")
    assert kiosk.wait_for("keyword", mark, stream="left").topics == ["seasons"]
    assert after.utterance == before.utterance + 1 and after.words[0].start > before.words[-1].end
    assert kiosk.metric("streamasr_topic_file_ok", file=str(topics)) == 1
    assert kiosk.wait_for("status", stream="left").dropped == dropped


def test_it_outlives_its_capture_processes_and_the_sound_server(kiosk, server):
    plug_both(kiosk, server)
    for child in kiosk.children():
        child.kill()
    kiosk.wait_for_microphone("left", up=False)
    kiosk.wait_for_microphone("left")
    server.kill()
    kiosk.wait_for_microphone("left", up=False)
    server.start()
    plug_both(kiosk, server)
    assert_hears(kiosk, server, "left")


def test_after_ten_seconds_frozen_it_hears_again_and_has_counted_the_loss(kiosk, server):
    dropped = kiosk.wait_for("status", stream="left").dropped
    kiosk.process.send_signal(signal.SIGSTOP)
    time.sleep(10)
    kiosk.process.send_signal(signal.SIGCONT)
    for _ in range(2):
        status = kiosk.wait_for("status", stream="left")
    kiosk.wait_for_microphone("left")
    assert status.dropped > dropped + 5
    assert_hears(kiosk, server, "left")


def test_sigterm_in_mid_sentence_delivers_the_final_and_leaves_nothing_behind(kiosk, server):
    mark, children = len(kiosk.events), kiosk.children()
    with ThreadPoolExecutor() as threads:
        threads.submit(server.play, "left", spoken(WEATHER))
        partial = kiosk.wait_for("partial", mark)
        assert kiosk.stop()[0] == 0
    kiosk.wait_for("final", mark, utterance=partial.utterance)
    wait_until(lambda: kiosk.notices[-1] == "STOPPING=1")
    assert children and not any(child.is_running() for child in children)


def test_restarted_with_a_wrong_topic_file_it_gives_the_old_topics_and_no_words(shell, server, tmp_path):
    make_keys(keys := tmp_path / "keys")
    config = configure(tmp_path, 'device = "left"\ntopics_only = true\nkeys = "keys"\n')
    server.plug("left")
    first = Kiosk(shell, server, config, keys=keys)
    (child,) = first.children()
    first.process.kill()
    wait_until(lambda: has_ended(child))

    same_ports = config.read_text("utf-8-sig").replace("tcp://127.0.0.1:*", first.endpoint)
    config.write_text(same_ports.replace("127.0.0.1:0", f"127.0.0.1:{first.port}"))
    (tmp_path / "topics.toml").write_text("[topics")
    mark = len(first.events)
    Kiosk(shell, server, config, keys=keys).wait_for_microphone("kiosk")
    server.play("left", spoken(MUSEUM))
    first.wait_for("topic", mark, topic="prehistory")
    first.wait_for("speech", mark, active=False)
    events = first.since(mark)
    assert not any(word in encode(event) for event in events for word in (b"dinosaur", b"children", b"text"))
    assert [event.seq for event in events] == list(range(events[0].seq, events[-1].seq + 1))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


# A small disk of the kiosk's own, with links to what is compiled, and no room left for bytes or names.
FULL_DISK = """
mount -t tmpfs -o size=64k,nr_inodes=500 cache "$STREAMASR_CACHE" && cd "$STREAMASR_CACHE" || exit
ln -s "$WARM"/* .
cat /dev/zero > filler 2> /dev/null
seq -f filler%g 500 | xargs touch 2> /dev/null
exec "$@"
"""


@pytest.mark.usefixtures("kiosk")  # which fills the cache
def test_with_a_full_disk_it_starts_and_keeps_the_topics_that_it_has(shell, server, tmp_path):
    (cache := tmp_path / "cache").mkdir()
    private = "unshare", "--map-root-user", "--mount"
    if subprocess.run([*private, "mount", "-t", "tmpfs", "trial", cache], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    server.plug("left")
    config, wrapper = configure(tmp_path, 'device = "left"\n'), (*private, "sh", "-c", FULL_DISK, "sh")
    variables = {"STREAMASR_CACHE": str(cache), "WARM": str(cache_root().absolute())}
    kiosk = Kiosk(shell, server, config, wrapper=wrapper, **variables)
    Path("notes.txt").write_text("A text needs a new search graph, and so needs room in the cache.\n")
    Path("topics.toml").write_text('[topics.other]\nkeywords = ["children"]\ntext = ["notes.txt"]\n')
    kiosk.wait_for_log("Keeping the old topics. Cannot write the cache")
    assert "No space left" in kiosk.log
    server.play("left", spoken(MUSEUM))
    kiosk.wait_for("topic", 0, topic="prehistory")
