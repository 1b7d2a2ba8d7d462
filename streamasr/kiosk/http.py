"""Serves HTTP from a thread, for the kiosk and for its dashboard."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from streamasr.errors import StreamasrError

_SILENT = logging.Logger("http", logging.CRITICAL)  # or any client could fill the journal with rubbish
_IDLE_SECONDS = 30.0
_SHUTDOWN_SECONDS = 0.5


def bind(host: str, port: int, advice: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "No such host"
        raise StreamasrError(f"Cannot serve on {host}, port {port}: {cause}. {advice}") from error


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"


@contextmanager
def serve_app(app: web.Application, listener: socket.socket) -> Iterator[asyncio.AbstractEventLoop]:
    """Tasks that are left on the loop are cancelled at the end."""
    http = web.AppRunner(
        app,
        access_log=None,
        logger=_SILENT,
        keepalive_timeout=_IDLE_SECONDS,
        shutdown_timeout=_SHUTDOWN_SECONDS,
    )
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(http.setup())
        runner.run(web.SockSite(http, listener).start())
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever, name="http", daemon=True)
        thread.start()
        try:
            yield loop
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            runner.run(http.cleanup())
