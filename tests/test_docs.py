"""The examples of the README and the manual, taken from the pages themselves."""

import json
import re
import shlex
import subprocess
import sys
import threading
import tomllib
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from select import select

import numpy as np
import pytest
from cyclopts import CycloptsError, UnknownCommandError, UnknownOptionError
from markdown_it import MarkdownIt

import streamasr
from streamasr.cli.app import app, command_line
from streamasr.events import Final, Topic, decode
from streamasr.kiosk.config import load_config
from streamasr.live import DEFAULT_ENDPOINT
from streamasr.live.publisher import Publisher
from streamasr.refine.whisper import Whisper
from streamasr.topics.file import load_topics
from tests.cli.processes import Shell
from tests.cli.speech import MUSEUM, TOPICS, spoken, spoken_wav
from tests.live.fakes import wait_until

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]
# The other commands need a microphone, run until they are stopped, or take long. They are only parsed.
RUN = {"align", "index", "keys", "search", "transcribe"}
AUDIO = {".flac", ".m4a", ".mkv", ".mp3", ".mp4", ".opus", ".wav"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def examples(language):
    return [
        pytest.param(token.content, id=f"{page.relative_to(ROOT)}:{token.map[0] + 1}")
        for page in PAGES
        for token in tokens(page)
        if token.type == "fence" and token.info == language
    ]


def shell_lines(page):
    for token in tokens(page):
        if token.type == "fence" and token.info == "sh":
            yield from token.content.replace("\\\n", " ").splitlines()
        elif token.type == "fence" and not token.info:
            yield from re.findall(r"^\$ (.*)", token.content, re.MULTILINE)


def arguments_of(line, program=r"streamasr"):
    """What follows the program, up to any redirection. None if the line does not run it."""
    line = re.sub(
        r"^(?:sudo(?: -\w*u \w+)? |\w+=\S+ )+", "", line.rpartition(" | ")[2] if "| stream" in line else line
    )
    match = re.match(rf"(?:\S*/)?{program}(?: (.*?))?(?: [|&<>].*)?$", line)
    return match and shlex.split(match[1] or "", comments=True)


def commands(page):
    return [arguments for line in shell_lines(page) if (arguments := arguments_of(line))]


def parse(arguments):
    command_line(arguments).parse_args(arguments, print_error=False, exit_on_error=False)


def make(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


@pytest.fixture(scope="module")
def whisper():
    return Whisper("tiny", 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def smallest_model(whisper, monkeypatch):
    monkeypatch.setattr("streamasr.engine.Whisper", lambda *_: whisper)


@each_page
def test_commands_parse(page):
    subprocess.run(["sh", "-n"], input="\n".join(shell_lines(page)), text=True, check=True)
    for arguments in commands(page):
        parse(arguments)
    for token in tokens(page):
        if token.type == "code_inline" and (arguments := arguments_of(token.content)):
            try:
                parse(arguments)
            except CycloptsError as error:  # in prose, values are placeholders or are left out
                assert not isinstance(error, UnknownCommandError | UnknownOptionError), token.content


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    root = command_line([])
    for command in (name for name in root if not name.startswith("-")):
        for argument in root[command].assemble_argument_collection():
            if argument.show and argument.name.startswith("--"):
                assert re.search(rf"{argument.name}(?![\w-])", manual), (command, argument.name)


@each_page
def test_scripts_have_the_options_that_are_shown(page):
    """By their source, as importing them takes long."""
    for module, *arguments in filter(None, (arguments_of(line, "python -m") for line in shell_lines(page))):
        spec = find_spec(module)
        script = Path(
            find_spec(f"{module}.__main__").origin if spec.submodule_search_locations else spec.origin
        )
        for option in re.findall(r"--(?:no-)?([\w-]+)", " ".join(arguments)):
            assert re.search(rf"\b(no_)?{option.replace('-', '_')}: ", script.read_text()), (module, option)


@each_page
def test_commands_run(page, smallest_model, monkeypatch):
    """In the page's order, with a spoken sentence for each recording that they name."""
    monkeypatch.setattr("streamasr.cli.batch.stop_on_signals", threading.Event)
    wav, text = spoken_wav(MUSEUM), MUSEUM.encode()
    cue = b"1\n00:00:05,000 --> 00:00:08,000\n" + text
    files = {".toml": TOPICS.encode(), ".txt": text, ".srt": cue} | dict.fromkeys(AUDIO, wav)
    for command, *arguments in commands(page):
        if command not in RUN or {"-", "--lm", "--profile"} & {*arguments} or arguments[0].startswith("/"):
            continue
        arguments = [argument.replace("*", "talk") for argument in arguments]
        for before, name in zip([command, *arguments], arguments, strict=False):
            if Path(name).suffix in files:
                make(name, files[Path(name).suffix])
            elif name.endswith("/") and before in ("index", "transcribe"):
                make(f"{name}talk.wav", wav)
        assert app([command, *arguments]) == 0, arguments


@pytest.mark.parametrize("example", examples("toml"))
def test_toml_loads(example):
    document = tomllib.loads(example)
    for name in re.findall(r'"([\w/-]+\.(?:jpg|png|svg|txt|md|toml))"', example):
        make(name, TOPICS.encode())
    if document.keys() == {"sounds_like"}:
        example += f"[topics.any]\nkeywords = {json.dumps(list(document['sounds_like']), ensure_ascii=False)}"
    make("example.toml", example.encode())
    load = load_topics if "[topics." in example else load_config
    assert load(Path("example.toml"))


@pytest.mark.parametrize("example", examples("json"))
def test_json_loads(example):
    assert decode(example) if "type" in json.loads(example) else json.loads(example)


@pytest.mark.parametrize("example", [one for one in examples("python") if DEFAULT_ENDPOINT in one.values[0]])
def test_subscribers_print_the_topic(example):
    events = [Topic(topic="sailing", score=1.0, time=1.0, keywords=[]), Final(utterance=0, text="", words=[])]
    with closing(Publisher("tcp://127.0.0.1:*")) as daemon, Shell() as shell:
        out = shell.start(
            sys.executable, "-u", "-c", example.replace(DEFAULT_ENDPOINT, daemon.endpoint)
        ).stdout
        wait_until(lambda: daemon.send(events) or select([out], [], [], 0.05)[0])
        daemon.send(events)
        assert any(b"sailing" in line for line, _ in zip(out, events, strict=False))


@pytest.mark.parametrize(
    "example", [one for one in examples("python") if DEFAULT_ENDPOINT not in one.values[0]]
)
def test_python_runs(example, smallest_model, capsys):
    for name in re.findall(r'"([\w-]+\.(?:toml|wav))"', example):
        make(name, spoken_wav(MUSEUM) if name.endswith(".wav") else TOPICS.encode())
    text = " ".join([MUSEUM] * 6)
    given = {"streamasr": streamasr, "text": text, "samples": np.tile(spoken(MUSEUM), 6)}
    exec(example, given | {"engine": streamasr.Engine()})
    assert "print(" not in example or "children" in capsys.readouterr().out


@each_page
def test_links_lead_somewhere(page):
    for token in tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), link


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
