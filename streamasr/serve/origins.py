"""Which web pages may connect. A browser lets any page open a WebSocket, and only says whose it is."""

import re
from collections.abc import Iterable

from streamasr.errors import StreamasrError
from streamasr.live.endpoints import is_loopback

ANY = "*"
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/\s]+|null|\*")


class Origins:
    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._allowed = {origin.lower().removesuffix("/") for origin in allowed}
        for origin in self._allowed:
            if not _ORIGIN.fullmatch(origin):
                raise StreamasrError(
                    f"{origin!r} is not an origin. Give --allow-origin one such as http://localhost:8080."
                )

    def allows(self, origin: str | None, host: str, local_address: str) -> bool:
        """`origin` and `host` are the request's headers, and `local_address` is where it arrived."""
        if origin is None or not self._allowed.isdisjoint((ANY, origin.lower())):
            return True
        # Some libraries give the server itself as their origin. So does a page whose own name has been
        # pointed at this machine, which is why only this machine's names count on loopback.
        name = re.sub(r":[0-9]+$", "", host).lower()
        return origin.partition("://")[2] == host and (is_loopback(name) or not is_loopback(local_address))
