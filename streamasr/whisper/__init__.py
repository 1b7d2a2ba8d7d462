"""Whisper's weights and its encoder, and the libraries that fetch and run them."""

import os

# Both report to their makers unless told otherwise before they load. ONNX Runtime does so at every start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
