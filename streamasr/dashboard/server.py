"""Runs the site on a thread of its own."""

import asyncio
import ipaddress
import logging
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from streamasr.dashboard.catalogue import Catalogue
from streamasr.dashboard.feed import Feed
from streamasr.dashboard.site import Site
from streamasr.errors import StreamasrError
from streamasr.events import Event

log = logging.getLogger(__name__)

_SILENT = logging.Logger("http", logging.CRITICAL)  # or each malformed request would be logged


def bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "No such host"
        raise StreamasrError(
            f"Cannot serve on {host}, port {port}: {cause}. Give another --port, or a --host of this machine."
        ) from error


@contextmanager
def serving(
    listener: socket.socket,
    endpoints: Sequence[str],
    *,
    topics: Path | None = None,
    spare_topics: Path | None = None,
    keys: Path | None = None,
    index: Path | None = None,
    host_names: Sequence[str] = (),
) -> Iterator[str]:
    """Serves on a socket from `bind`, and closes it afterwards. Yields the URL of the operator's page."""
    with listener, asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        site = Site(endpoints, Catalogue(topics, spare_topics), host_names, index)
        feeds = [Feed(endpoint, keys) for endpoint in dict.fromkeys(endpoints)]
        loop, stop = runner.get_loop(), threading.Event()
        http = web.AppRunner(site.app, access_log=None, logger=_SILENT, shutdown_timeout=1)
        url = _announce(listener, has_index=bool(index))

        def deliver(endpoint: str, event: Event) -> None:
            # Waits, so that a flood backs up into ZeroMQ's bounded queue and not into the loop's.
            asyncio.run_coroutine_threadsafe(site.hear(endpoint, event), loop).result()

        async def start() -> None:
            await http.setup()
            await web.SockSite(http, listener).start()

        runner.run(start())
        _chores = [loop.create_task(site.keep_time()), loop.create_task(site.watch_topics())]
        thread = threading.Thread(target=loop.run_forever, name="dashboard", daemon=True)
        thread.start()
        try:
            for feed in feeds:
                feed.start(deliver, stop)
            yield url
        finally:
            stop.set()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            runner.run(http.cleanup())


def _announce(listener: socket.socket, has_index: bool) -> str:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if not address.is_loopback:
        exposed = "the captions, and search and play the recordings" if has_index else "the captions"
        log.warning("Anyone who can reach port %d can read %s: it has no password.", port, exposed)
    name = "localhost" if address.is_unspecified else f"[{host}]" if address.version == 6 else host
    url = f"http://{name}:{port}/"
    log.info("The dashboard is at %s and the visitors' page at %svisitors", url, url)
    if has_index:
        log.info("Search the recordings at %ssearch", url)
    return url
