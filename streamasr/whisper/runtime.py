"""How ONNX Runtime runs our graphs."""

from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession, RunOptions, SessionOptions

# Other modules take ONNX Runtime from here, so that this package has turned its telemetry off first.
__all__ = ["HIDDEN", "RunOptions", "open_session", "time_axis"]

HIDDEN = np.float32(-1e4)  # an attention bias


def open_session(graph: Path, threads: int) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # steps are far apart
    options.enable_mem_pattern = False  # it would keep a plan for every shape that it has seen
    return InferenceSession(graph, options, ["CPUExecutionProvider"])


def time_axis(name: str) -> int:
    """Of an input or output of keys or values."""
    return 2 if "keys" in name else 1
