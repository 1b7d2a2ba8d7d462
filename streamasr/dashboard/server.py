"""Runs the site, and the feeds that it shows."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamasr.dashboard.feed import Feed
from streamasr.dashboard.site import Site
from streamasr.events import Event
from streamasr.kiosk import http
from streamasr.live.endpoints import is_loopback

log = logging.getLogger(__name__)


def bind(host: str, port: int) -> socket.socket:
    return http.bind(host, port, "Give another --port, or a --host of this machine.")


@contextmanager
def serving(
    listener: socket.socket,
    endpoints: Sequence[str],
    *,
    topics: Path | None = None,
    keys: Path | None = None,
    index: Path | None = None,
    host_names: Sequence[str] = (),
) -> Iterator[str]:
    """Serves on a socket from `bind`, and closes it afterwards. Yields the URL of the operator's page."""
    with listener:
        site, stop = Site(endpoints, topics, host_names, index), threading.Event()
        feeds = [Feed(endpoint, keys) for endpoint in dict.fromkeys(endpoints)]
        with http.serve_app(site.app, listener) as loop:

            def deliver(endpoint: str, event: Event) -> None:
                # Waits, so that a flood backs up into ZeroMQ's bounded queue and not into the loop's.
                asyncio.run_coroutine_threadsafe(site.hear(endpoint, event), loop).result()

            for chore in (site.keep_time, site.watch_topics):
                asyncio.run_coroutine_threadsafe(chore(), loop)
            try:
                for feed in feeds:
                    feed.start(deliver, stop)
                yield _announce(listener, has_index=bool(index))
            finally:
                stop.set()


def _announce(listener: socket.socket, has_index: bool) -> str:
    host, port = listener.getsockname()[:2]
    if not is_loopback(host):
        exposed = "the captions, and search and play the recordings" if has_index else "the captions"
        log.warning("Anyone who can reach port %d can read %s: it has no password.", port, exposed)
    url = f"{http.url_of(listener)}/"
    log.info("The dashboard is at %s and the visitors' page at %svisitors", url, url)
    if has_index:
        log.info("Search the recordings at %ssearch", url)
    return url
