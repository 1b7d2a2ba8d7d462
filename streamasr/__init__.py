"""Real-time speech recognition and topic spotting for distant microphones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamasr.errors import StreamasrError

if TYPE_CHECKING:
    from streamasr import events
    from streamasr.engine import Engine
    from streamasr.live.subscriber import subscribe
    from streamasr.recognizer import Recognizer

__version__ = "0.2.0"
__all__ = ["Engine", "Recognizer", "StreamasrError", "events", "subscribe"]

# Imported on first use, so that a subscriber or `--help` does not wait for numba and ONNX Runtime.
_HOMES = {"Engine": "engine", "Recognizer": "recognizer", "subscribe": "live.subscriber"}


def __getattr__(name: str) -> Any:
    if name == "events":
        return import_module("streamasr.events")
    if name not in _HOMES:
        raise AttributeError(f"module 'streamasr' has no attribute {name!r}")
    return getattr(import_module(f"streamasr.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
