import errno
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock, patch

import numpy as np
import pytest
from huggingface_hub.errors import RepositoryNotFoundError

import streamasr
from streamasr import StreamasrError
from streamasr.cache import cache_root, cached_arrays, cached_folder
from streamasr.engine import prepare_everything
from streamasr.whisper.hub import download


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_build_that_was_cut_short_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMASR_CACHE", str(tmp_path))

    def cut_short(folder):
        (folder / "half.npy").write_bytes(b"half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("table-v1", cut_short)
    assert list(cached_arrays("table-v1", lambda: {"whole": np.arange(3)})) == ["whole"]
    assert cached_arrays("table-v1", pytest.fail)["whole"].tolist() == [0, 1, 2]


def test_an_unwritable_cache_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STREAMASR_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(StreamasrError, match="Set STREAMASR_CACHE"):
        cached_arrays("table-v1", dict)


def test_an_entry_replaces_older_formats_at_once_and_others_when_long_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMASR_CACHE", str(tmp_path))
    stale = ["table-v9-a", "table-v9-b.unfinished", "table-v10-unused"]
    kept = ["table-v10-recent", "table-v11-a", "custom-table-v1-unused", "model-v1-unused"]
    for name in stale + kept:
        (tmp_path / name).mkdir()
        if "unused" in name:
            os.utime(tmp_path / name, (0, 0))
    cached_folder("table-v10-new", lambda _: None)
    cached_folder("model-v1-new", lambda _: None, one_of_many=True)
    left = {path.name for path in tmp_path.iterdir() if path.is_dir()}
    assert left == {*kept, "table-v10-new", "model-v1-new"}


def test_an_entry_that_another_version_is_building_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMASR_CACHE", str(tmp_path))

    def build(folder):
        cached_folder("table-v2", lambda _: None)
        (folder / "whole").touch()

    assert (cached_folder("table-v1", build) / "whole").exists()


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """It would write a device id and a queue of reports under the home folder."""
    streamasr.Engine(second_pass="none")
    code = """
import os, streamasr
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
streamasr.Engine(second_pass="none")
"""
    run_python(code, HOME=str(tmp_path), XDG_CACHE_HOME=str(tmp_path), STREAMASR_CACHE=str(cache_root()))
    assert list(tmp_path.iterdir()) == []


def test_a_later_start_needs_no_network_no_torch_and_no_compiler(tmp_path):
    prepare_everything("small", None)
    (tmp_path / "topics.toml").write_text('[topics.new]\nkeywords = ["blorptastic"]')
    code = f"""
import sys, numpy, streamasr
recognizer = streamasr.Recognizer({str(tmp_path / "topics.toml")!r})
recognizer.feed(numpy.random.default_rng(0).normal(0, 0.1, 16000)), recognizer.finish()
assert not {{"torch", "onnx", "huggingface_hub", "pocketsphinx"}} & set(sys.modules)
"""
    report = run_python(code, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path), NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in report
    assert "data saved" not in report


def test_kernels_are_cached_outside_the_package(tmp_path):
    code = "import numpy; from streamasr.frontend.mel import LogMel; LogMel().push(numpy.zeros(9, 'f4'))"
    report = run_python(code, STREAMASR_CACHE=str(tmp_path), NUMBA_CACHE_DIR="", NUMBA_DEBUG_CACHE="1")
    assert list(tmp_path.rglob("mel.*.nbc"))
    assert str(Path(streamasr.__file__).parent) not in report


def test_a_first_start_without_network_says_what_to_do(tmp_path):
    code = """
from streamasr import StreamasrError
from streamasr.whisper.weights import load_encoder
try: load_encoder()
except StreamasrError as error: print(error)
"""
    (message,) = run_python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path)).splitlines()
    assert "Connect to the network once, or give --whisper" in message


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "Set HF_HUB_CACHE"),
        (RepositoryNotFoundError("401", response=Mock(headers={})), "Check its name"),
    ],
)
def test_a_download_that_fails_for_another_cause_does_not_blame_the_network(error, advice):
    with (
        patch("huggingface_hub.snapshot_download", side_effect=error),
        pytest.raises(StreamasrError, match=advice),
    ):
        download("someone/whisper", ["*.json"], "--second-pass")
