"""The web application: the pages, the topics' pictures and the stream."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from aiohttp import web

from streamasr.dashboard.audience import Audience
from streamasr.dashboard.catalogue import PICTURE_TYPES, Catalogue
from streamasr.dashboard.guard import PICTURE_POLICY, add_headers, same_site_only
from streamasr.dashboard.kiosks import Kiosks
from streamasr.events import Event

PAGES = Path(__file__).with_name("pages")
TICK_SECONDS = 0.5
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ADDRESSES = {"operator.html": "", "visitors.html": "visitors", "search.html": "search"}


class Site:
    def __init__(
        self, endpoints: Iterable[str], topics: Path | None, host_names: Iterable[str], index: Path | None
    ) -> None:
        self._catalogue, self._kiosks = Catalogue(topics), Kiosks(endpoints)
        offers = [{"type": "archive"}] if index else []
        self._audience = Audience(lambda: [*offers, self._catalogue.message, *self._kiosks.snapshot()])
        self._files = {_ADDRESSES.get(path.name, path.name): path for path in PAGES.iterdir()}
        self.app = web.Application(middlewares=[same_site_only(host_names)])
        self.app.router.add_get("/events", self._audience.attend)
        self.app.router.add_get("/pictures/{key}", self._picture)
        if index:
            from streamasr.dashboard.archive import Archive  # FFmpeg's libraries are slow to load

            self.app.add_routes(Archive(index).routes)
        else:
            self.app.router.add_get("/search", _no_index)
        self.app.router.add_get("/{name:[^/]*}", self._file)
        self.app.on_response_prepare.append(add_headers)
        self.app.on_shutdown.append(self._audience.dismiss)

    async def hear(self, endpoint: str, event: Event) -> None:
        self._audience.tell(self._kiosks.hear(endpoint, event))

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self._audience.tell(self._kiosks.tick())

    async def watch_topics(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            if await asyncio.to_thread(self._catalogue.refresh):
                self._audience.tell([self._catalogue.message])

    async def _file(self, request: web.Request) -> web.FileResponse:
        path = self._files.get(request.match_info["name"])
        if path is None or path.suffix not in _PAGE_TYPES:
            raise web.HTTPNotFound
        return web.FileResponse(path, headers={"Content-Type": f"{_PAGE_TYPES[path.suffix]}; charset=utf-8"})

    async def _picture(self, request: web.Request) -> web.FileResponse:
        path = self._catalogue.pictures.get(request.match_info["key"])
        if path is None:
            raise web.HTTPNotFound
        kind = PICTURE_TYPES[path.suffix.lower()]
        return web.FileResponse(
            path, headers={"Content-Type": kind, "Content-Security-Policy": PICTURE_POLICY}
        )


async def _no_index(_request: web.Request) -> web.Response:
    raise web.HTTPNotFound(text="There is nothing to search. Start the dashboard with --db FILE.")
