import shutil
import threading
from contextlib import closing

import pytest

from streamasr import StreamasrError, subscribe
from streamasr.events import Ready
from streamasr.live import subscriber
from streamasr.live.keys import make_keys
from streamasr.live.publisher import Publisher
from tests.live.fakes import wait_until

HELLO = Ready(version="1", started="now")


@pytest.fixture
def keys(tmp_path):
    make_keys(tmp_path / "keys")
    return tmp_path / "keys"


@pytest.fixture
def endpoint(keys):
    """Of a publisher with keys, which says hello again and again."""
    stop = threading.Event()

    def repeat():
        while not stop.wait(0.01):
            daemon.send([HELLO])

    with closing(Publisher("tcp://127.0.0.1:*", keys=keys)) as daemon:
        (thread := threading.Thread(target=repeat)).start()
        yield daemon.endpoint
        stop.set()
        thread.join()


def first_event(endpoint, keys, timeout):
    with closing(subscribe(endpoint, keys=keys, timeout=timeout)) as events:
        return next(events, None)


def test_secrets_are_private_and_never_overwritten(keys):
    before = {path.name: path.read_bytes() for path in keys.iterdir()}
    assert [path.stat().st_mode & 0o777 for path in keys.glob("*.secret")] == [0o600, 0o600]
    with pytest.raises(StreamasrError, match="never overwritten"):
        make_keys(keys)
    assert {path.name: path.read_bytes() for path in keys.iterdir()} == before


def test_a_subscriber_needs_two_files_however_they_were_saved(endpoint, keys, tmp_path):
    for name in ("publisher.public", "subscriber.secret"):
        (tmp_path / name).write_text((keys / name).read_text(), "utf-8-sig", newline="\r\n")
    assert first_event(endpoint, tmp_path, 60) == HELLO


def test_knowing_the_publishers_public_key_is_not_enough(endpoint, keys, tmp_path):
    make_keys(stranger := tmp_path / "stranger")
    shutil.copy(keys / "publisher.public", stranger)
    assert first_event(endpoint, stranger, 0.7) is None
    assert first_event(endpoint, None, 0.3) is None
    assert first_event(endpoint, keys, 60) == HELLO


@pytest.mark.parametrize("content", [None, b"", b"\xff" * 40, b"#" * 40])
@pytest.mark.parametrize(("open_socket", "role"), [(Publisher, "publisher"), (subscribe, "subscriber")])
def test_a_missing_or_damaged_key_is_named(keys, open_socket, role, content):
    path = keys / f"{role}.secret"
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(StreamasrError, match=rf"{role}\.secret.*streamasr keys"):
        open_socket("tcp://127.0.0.1:*", keys=keys)


@pytest.mark.parametrize("mistake", [None, "publisher.public", "subscriber.secret"])
def test_a_subscriber_without_the_right_keys_is_told(endpoint, keys, tmp_path, caplog, mistake):
    subscriber._warn_once.cache_clear()
    make_keys(others := tmp_path / "others")
    if mistake:
        shutil.copy(others / mistake, keys)
    wait_until(lambda: first_event(endpoint, mistake and keys, 0.3) or "same keys" in caplog.text)
    assert caplog.text.count("same keys") == 1
