"""ZeroMQ addresses."""

import ipaddress
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socket import AF_UNIX
from socket import socket as PlainSocket

import zmq

from streamasr.errors import StreamasrError
from streamasr.live import DEFAULT_ENDPOINT

MAX_PORT = 65_535
# No other transport: multicast, for one, would ignore the keys.
_ENDPOINT = re.compile(r"tcp://(?P<host>.+):(?P<port>[0-9]{1,5}|\*)|ipc://.+")


def bind(socket: zmq.Socket, endpoint: str) -> None:
    with _attaching(socket, endpoint, "publish on") as address:
        if address.startswith("ipc://"):
            _check_vacant(Path(address.removeprefix("ipc://")))
        socket.bind(address)


def connect(socket: zmq.Socket, endpoint: str) -> str:
    """Returns the endpoint as ZeroMQ knows it."""
    with _attaching(socket, endpoint, "subscribe to") as address:
        socket.connect(address)
    return address


def is_exposed(endpoint: str) -> bool:
    """Whether another machine could reach a socket that is bound there."""
    match = _ENDPOINT.fullmatch(endpoint)
    return bool(match and match["host"] and not is_loopback(match["host"]))


def is_loopback(host: str) -> bool:
    """Without looking the name up: what a name server says may change."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


@contextmanager
def _attaching(socket: zmq.Socket, endpoint: str, action: str) -> Iterator[str]:
    match = _ENDPOINT.fullmatch(endpoint) if endpoint.isprintable() else None
    try:
        # ZeroMQ would wrap a large port round to another.
        if not match or (match["port"] not in (None, "*") and int(match["port"]) > MAX_PORT):
            raise zmq.ZMQError(zmq.EINVAL)
        socket.ipv6 = "://[" in endpoint
        yield endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")  # bind does not look up names
    except (zmq.ZMQError, OSError) as error:
        advice = (
            "Stop the program that has it, or publish on another port"
            if error.errno == zmq.EADDRINUSE
            else f"Give an endpoint such as {DEFAULT_ENDPOINT}"
        )
        raise StreamasrError(
            f"Cannot {action} {endpoint}: {zmq.strerror(error.errno or zmq.EINVAL)}. {advice}."
        ) from error


def _check_vacant(path: Path) -> None:
    """ZeroMQ deletes whatever is at the path, be it a document or a running publisher's socket."""
    if path.is_socket():
        with PlainSocket(AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(str(path)) != zmq.ECONNREFUSED:
                raise zmq.ZMQError(zmq.EADDRINUSE)
    elif os.path.lexists(path):
        raise StreamasrError(f"Publishing on ipc://{path} would delete the file {path}. Give another path.")
