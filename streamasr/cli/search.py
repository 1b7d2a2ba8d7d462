"""Words and names in an index of recordings."""

import logging
import sys
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from cyclopts import Parameter

from streamasr.archive.index import DEFAULT_HITS, hits
from streamasr.cli.subtitles import timestamp
from streamasr.cli.terminal import BOLD, PLAIN, is_terminal, printable
from streamasr.errors import StreamasrError

log = logging.getLogger(__name__)

_CONTEXT_WORDS = 6  # on each side, in a line of text


def search(
    query: Annotated[str, Parameter(help="A word, a name or a phrase.", allow_leading_hyphen=True)],
    /,
    *more: Annotated[str, Parameter(show=False)],  # a phrase without quotes
    db: Annotated[Path, Parameter(help="The index, from `streamasr index`.")],
    format: Annotated[Literal["text", "json"], Parameter(help="A line, or an object, a hit.")] = "text",
    limit: Annotated[int, Parameter(help="The most hits to show.")] = DEFAULT_HITS,
) -> None:
    """Find where something was said, by its words and by its sound. The best hits come first."""
    if more and query.startswith("--"):
        raise StreamasrError(f"There is no option {query}. To search for it, put the whole query in quotes.")
    found = hits.search(db, " ".join((query, *more)), limit)
    for hit in found:
        print(_json_line(hit) if format == "json" else _text_line(hit))
    sys.stdout.flush()
    if not found:
        log.info("Nothing was found.")


def _json_line(hit: hits.Hit) -> str:
    fields = msgspec.structs.asdict(hit)
    del fields["recording"]
    fields["context"] = " ".join(filter(None, (fields.pop("before"), hit.text, fields.pop("after"))))
    return msgspec.json.encode(fields).decode()


def _text_line(hit: hits.Hit) -> str:
    marked = f"[{printable(hit.text)}]"
    words = [
        *printable(hit.before).split()[-_CONTEXT_WORDS:],
        BOLD + marked + PLAIN if is_terminal(sys.stdout) else marked,
        *printable(hit.after).split()[:_CONTEXT_WORDS],
    ]
    speaker = f"{printable(hit.speaker)}: " if hit.speaker else ""
    place = f"{printable(hit.file)}  {timestamp(hit.start, '.')[:-2]}"
    return f"{place}  {hit.score:.2f} {hit.match:5}  {speaker}{' '.join(words)}"
