"""Events on a ZeroMQ PUB socket."""

import logging
import threading
from contextlib import ExitStack
from pathlib import Path

import zmq
from zmq.auth.thread import ThreadAuthenticator

from streamasr.errors import StreamasrError
from streamasr.events import Event, encode
from streamasr.live.endpoints import bind, is_exposed
from streamasr.live.keys import key_pair, public_key

log = logging.getLogger(__name__)

QUEUED_EVENTS = 5_000  # for each subscriber; one who is further behind loses events, and nobody waits
LINGER_MILLISECONDS = 1_000  # at exit, for the last events to leave
MAX_SUBSCRIPTION_BYTES = 1_024  # all that a subscriber has to send is its handshake and a type's name


class Publisher:
    """Any thread may send. With a folder of `keys`, only the holders of its subscriber's key get anything."""

    def __init__(self, *endpoints: str, keys: Path | None = None, insecure: bool = False) -> None:
        if not keys:
            _check_unprotected(endpoints, insecure)
        self._lock = threading.Lock()
        self.endpoints: list[str] = []  # with the ports that were chosen for any *
        with ExitStack() as stack:
            context = zmq.Context()
            stack.callback(context.term)
            # It must outlast the socket: with nobody to ask, ZeroMQ admits everyone.
            authentication = stack.enter_context(ExitStack())
            self._socket = socket = stack.enter_context(context.socket(zmq.PUB))
            socket.sndhwm = QUEUED_EVENTS
            socket.linger = LINGER_MILLISECONDS
            socket.maxmsgsize = MAX_SUBSCRIPTION_BYTES
            if keys:
                socket.curve_publickey, socket.curve_secretkey = key_pair(keys, "publisher")
                socket.curve_server = True
                authenticator = ThreadAuthenticator(context)
                authenticator.configure_curve_callback("*", _Only(public_key(keys, "subscriber")))
                authenticator.start()
                authentication.callback(authenticator.stop)
            for endpoint in endpoints:
                bind(socket, endpoint)
                self.endpoints.append(socket.getsockopt_string(zmq.LAST_ENDPOINT))
            self._resources = stack.pop_all()

    @property
    def endpoint(self) -> str:
        return self.endpoints[0]

    def send(self, events: list[Event]) -> None:
        with self._lock:
            for event in events:
                self._socket.send_multipart([event.type.encode(), encode(event)])

    def close(self) -> None:
        with self._lock:
            self._resources.close()


class _Only:
    """What pyzmq calls a credentials provider."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def callback(self, _domain: str, key: bytes) -> bool:
        return key == self._key


def _check_unprotected(endpoints: tuple[str, ...], insecure: bool) -> None:
    for endpoint in filter(is_exposed, endpoints):
        if not insecure:
            raise StreamasrError(
                f"Other machines could read {endpoint}. Run `streamasr keys FOLDER` and give that folder as "
                "the keys option, or set the insecure option to let anyone read it."
            )
        log.warning("Anyone who can reach %s can read it: it has no password or encryption.", endpoint)
