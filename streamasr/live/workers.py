"""Threads for the second pass."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

_NICENESS = 10


def background(threads: int = 1) -> ThreadPoolExecutor:
    """Where they share a core with the first pass, it goes first."""
    return ThreadPoolExecutor(threads, "second pass", give_way)


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def give_way() -> None:
    if sys.platform == "linux":  # elsewhere, priority belongs to the whole process
        os.nice(_NICENESS)
