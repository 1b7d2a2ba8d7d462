import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from streamasr import __version__

ROOT = Path(__file__).parent.parent
PACKAGED = {"streamasr": "streamasr", "models/trained": "streamasr/trained"}


def test_the_wheel_has_every_module_and_data_file(tmp_path):
    """It is built from a copy, as files that an earlier build left behind would hide a gap."""
    for folder in PACKAGED:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md", "pyproject.toml", "setup.cfg"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        str(package / path.relative_to(tmp_path / folder))
        for folder, package in PACKAGED.items()
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)
    with ZipFile(tmp_path / f"dist/streamasr-{__version__}-py3-none-any.whl") as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
