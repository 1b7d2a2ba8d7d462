"""The operator's, the visitors' and the search page."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from streamasr.cli.signals import stop_on_signals
from streamasr.dashboard import DEFAULT_HOST, DEFAULT_PORT
from streamasr.live import DEFAULT_ENDPOINT


def dashboard(
    *endpoints: Annotated[str, Parameter(help=f"Where kiosks publish; {DEFAULT_ENDPOINT} if none is given.")],
    topics: Annotated[Path | None, Parameter(help="The topic file, for titles and pictures.")] = None,
    db: Annotated[Path | None, Parameter(help="An index of recordings, for the search page.")] = None,
    host: Annotated[str, Parameter(help="The address to serve on.")] = DEFAULT_HOST,
    port: Annotated[
        int, Parameter(help="0 takes a free one.", validator=validators.Number(gte=0, lte=65_535))
    ] = DEFAULT_PORT,
    allow_host: Annotated[
        tuple[str, ...], Parameter(help="A name that browsers use for this machine.", show_default=False)
    ] = (),
    keys: Annotated[Path | None, Parameter(help="The key folder, for kiosks that encrypt.")] = None,
) -> None:
    """Serve live captions and topics from one or many kiosks, for an operator and for visitors."""
    from streamasr.dashboard.server import bind, serving

    stop = stop_on_signals()
    with serving(
        bind(host, port),
        endpoints or [DEFAULT_ENDPOINT],
        topics=topics,
        keys=keys,
        index=db,
        host_names=[host, *allow_host],
    ):
        while not stop.wait(1):  # a signal that lands on another thread does not end a wait
            pass
