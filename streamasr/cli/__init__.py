"""The command line."""

import logging
import os
import sys
from typing import NoReturn

from streamasr.cli.terminal import set_up_output
from streamasr.errors import StreamasrError

log = logging.getLogger(__name__)

FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads: its idle threads spin
    set_up_output()
    try:
        status = _run_command()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except StreamasrError as error:
        log.error("%s", error)
        status = FAILED
    except BrokenPipeError:  # the reader has had enough, as `head` does
        _discard_output()
        status = 0
    except OSError as error:
        _discard_output()
        log.error("%s", error)
        status = FAILED
    sys.exit(status)


def _run_command() -> int:
    from cyclopts import CycloptsError

    from streamasr.cli.app import app

    try:
        return app(sys.argv[1:])
    except CycloptsError as error:
        log.error("%s See --help.", " ".join(str(error).split()))
        return MISUSED


def _discard_output() -> None:
    """Otherwise Python tries again at exit to write what is buffered, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
