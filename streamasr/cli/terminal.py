"""Writing to terminals: messages on stderr, and text that cannot act as a control code."""

import io
import logging
import os
import re
import sys
from pathlib import Path
from typing import TextIO

from rich.cells import cell_len, split_text

ERASE_LINE = "\r\x1b[K"
BOLD, DIM, PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[0m"

# C0 and C1 controls, line separators, bidirectional overrides, and the undecodable bytes of file names.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def is_terminal(file: TextIO) -> bool:
    return file.isatty() and os.environ.get("TERM") != "dumb"


def tail(text: str, columns: int) -> str:
    """The end of the text, so that it fits: a line that wraps cannot be erased in place."""
    excess = cell_len(text) - columns
    return "…" + split_text(text, excess + 1)[1] if excess > 0 else text


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        erase = ERASE_LINE if is_terminal(sys.stderr) else ""  # a partial may be on the line
        label = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return erase + label + printable(record.getMessage())


def set_up_output() -> None:
    """Results are UTF-8 in any locale. Progress, warnings and errors go to stderr, a line each."""
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115 - a service may start without one
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logger = logging.getLogger("streamasr")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
