"""Listening sockets."""

import errno
import logging
import re
import socket

from streamasr.errors import StreamasrError
from streamasr.live.endpoints import is_loopback
from streamasr.serve import DEFAULT_ADDRESSES

log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/]+)):(?P<port>[0-9]{1,5})")


def chosen_addresses(**given: str | None) -> dict[str, str]:
    """By protocol: those that were given, or else all the usual ones."""
    chosen = {protocol: address for protocol, address in given.items() if address is not None}
    return chosen or DEFAULT_ADDRESSES


def bind(protocol: str, address: str) -> socket.socket:
    advice = f"Give --{protocol} a HOST:PORT of this machine, such as {DEFAULT_ADDRESSES[protocol]}."
    match = _ADDRESS.fullmatch(address)
    if not match:
        raise StreamasrError(f"{address!r} is not an address. {advice}")
    try:
        listener = socket.create_server(
            (match["ipv6"] or match["host"], int(match["port"])),
            family=socket.AF_INET6 if match["ipv6"] else socket.AF_INET,
        )
    except (OSError, OverflowError, TypeError) as error:  # the last two for a huge port and an odd name
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            advice = f"Stop the program that has it, or give --{protocol} another port."
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        raise StreamasrError(f"Cannot serve on {address}: {cause}. {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # connections inherit it
    if not is_loopback(listener.getsockname()[0]):
        log.warning(
            "Anyone who can reach %s can use it and overhear its clients: it has no password or encryption.",
            address_of(listener),
        )
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
