"""Events from a recognizer in another process."""

import logging
import math
from collections.abc import Generator
from contextlib import ExitStack, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from time import monotonic
from typing import cast

import msgspec
import zmq
from zmq.utils.monitor import recv_monitor_message

from streamasr.errors import StreamasrError
from streamasr.events import Event, decode
from streamasr.live import DEFAULT_ENDPOINT
from streamasr.live.endpoints import connect
from streamasr.live.keys import key_pair, public_key

log = logging.getLogger(__name__)

KEEPALIVE_SECONDS = 5
CHECK_SECONDS = 1.0  # of quiet, before a look at the connection
MAX_EVENT_BYTES = 2**20  # a final of 15 s has about 4,000

_numbers = count()
_REFUSED = (
    zmq.Event.HANDSHAKE_FAILED_NO_DETAIL
    | zmq.Event.HANDSHAKE_FAILED_PROTOCOL
    | zmq.Event.HANDSHAKE_FAILED_AUTH
)


def subscribe(
    endpoint: str = DEFAULT_ENDPOINT, *, timeout: float | None = None, keys: Path | str | None = None
) -> Generator[Event]:
    """The events published from about now on. Waits for a daemon that is not there yet, and follows it
    through restarts. Ends only after `timeout` seconds without a message. `keys` is a folder from
    `streamasr keys`, for a daemon that uses them."""
    if timeout is not None and not timeout >= 0:
        raise StreamasrError(f"timeout must be 0 or more seconds, or None, not {timeout}.")
    events = _events(endpoint, math.inf if timeout is None else timeout, keys)
    next(events)
    return cast(Generator[Event], events)


def _events(endpoint: str, timeout: float, keys: Path | str | None) -> Generator[Event | None]:
    """Yields None first, as a generator that has not started would neither connect nor close."""
    with _Subscription(endpoint, keys) as subscription:
        yield None
        while (message := subscription.receive(timeout)) is not None:
            try:
                event = decode(message)
            except (
                msgspec.DecodeError,
                UnicodeDecodeError,
                RecursionError,
            ) as error:  # as from a newer daemon
                log.warning("Skipped a message that is not a known event: %s", error)
            else:
                yield event


class _Subscription(ExitStack):
    def __init__(self, endpoint: str, keys: Path | str | None) -> None:
        super().__init__()
        context: zmq.Context = zmq.Context.instance()
        with ExitStack() as stack:
            self._reports = stack.enter_context(context.socket(zmq.PAIR))
            self._socket = socket = stack.enter_context(context.socket(zmq.SUB))
            socket.linger, socket.maxmsgsize = 0, MAX_EVENT_BYTES
            if keys:
                socket.curve_serverkey = public_key(keys, "publisher")
                socket.curve_publickey, socket.curve_secretkey = key_pair(keys, "subscriber")
            # A subscriber sends nothing, so without probes it would never notice a host that lost power.
            socket.tcp_keepalive = 1
            socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = KEEPALIVE_SECONDS
            socket.subscribe(b"")
            monitor = f"inproc://subscription-{next(_numbers)}"
            socket.monitor(monitor, _REFUSED | zmq.Event.HANDSHAKE_SUCCEEDED | zmq.Event.DISCONNECTED)
            stack.callback(socket.disable_monitor)
            self._reports.rcvhwm = 0  # a full queue of reports would stop all of ZeroMQ's work
            self._reports.connect(monitor)
            self._endpoint, self._was_answered = connect(socket, endpoint), False
            self.push(stack.pop_all())

    def receive(self, timeout: float) -> bytes | None:
        deadline = monotonic() + timeout
        while not self._socket.poll(math.ceil(1000 * max(0, min(CHECK_SECONDS, deadline - monotonic())))):
            self._check_connection()
            if monotonic() >= deadline:
                return None
            if timeout == math.inf and not self._was_answered:
                _warn_once("Nothing publishes on %s yet. Waiting for `streamasr listen`.", self._endpoint)
        return self._socket.recv_multipart()[-1]

    def _check_connection(self) -> None:
        reports = []
        while self._reports.poll(0):
            reports.append(recv_monitor_message(self._reports)["event"])
        self._was_answered |= bool(reports)
        if zmq.Event.HANDSHAKE_SUCCEEDED not in reports and any(report & _REFUSED for report in reports):
            _warn_once("%s refuses us. Both sides need the same keys, or none.", self._endpoint)
        # ZeroMQ gives up for good on a peer that broke its protocol, as one with other keys does.
        if reports and reports[-1] != zmq.Event.HANDSHAKE_SUCCEEDED:
            with suppress(zmq.ZMQError):
                self._socket.disconnect(self._endpoint)
            self._socket.connect(self._endpoint)


@lru_cache
def _warn_once(message: str, endpoint: str) -> None:
    log.warning(message, endpoint)
