import re
import socket
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr import StreamasrError
from streamasr.kiosk.config import _KEYS, MicrophoneConfig, load_config
from streamasr.live.endpoints import is_exposed
from tests.cli.processes import streamasr
from tests.cli.test_without_models import assert_refused

MANUAL = Path(__file__).parents[2] / "docs/kiosk.md"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", newline="\n"):
        (tmp_path / "kiosk.toml").write_text(text, encoding, newline=newline)
        return load_config(tmp_path / "kiosk.toml")

    return load


def test_by_default_nothing_is_reachable_from_another_machine(load):
    config = load("")
    assert not any(map(is_exposed, config.publish))
    assert (config.control.host, config.metrics, config.insecure) == ("127.0.0.1", None, False)


def test_microphones_share_the_topics_unless_they_have_their_own(load, tmp_path):
    text = """
        topics = "all.toml"
        [[microphones]]
        name = "Dalí"
        device = 0
        [[microphones]]
        name = "café"
        device = "USB"
        topics = "food.toml"
    """
    assert load(text, "utf-8-sig", "\r\n").microphones == [
        MicrophoneConfig("Dalí", "0", tmp_path / "all.toml"),
        MicrophoneConfig("café", "USB", tmp_path / "food.toml"),
    ]


def test_a_pasted_name_is_the_one_that_is_typed_in_a_url(load):
    assert load('name = "Great\xa0Hall "').microphones[0].name == "Great Hall"


_VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text() | st.text("[]:/.htp0129é\0", min_size=1),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(list(_KEYS)), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(table=st.dictionaries(st.sampled_from(list(_KEYS)), _VALUES, max_size=2))
def test_any_table_gives_a_configuration_or_one_line(tmp_path_factory, table):
    (path := tmp_path_factory.getbasetemp() / "any.toml").write_bytes(msgspec.toml.encode(table))
    try:
        assert load_config(path).microphones
    except StreamasrError as error:
        assert "\n" not in str(error)


def test_the_manuals_configurations_load(load):
    examples = re.findall(r"```toml\n(# /etc/streamasr/kiosk.toml.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len([load(example) for example in examples]) == 2


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("topic_only = true", "Did you mean 'topics_only'"),
        ('topics_only = "yes"', "true or false"),
        ("topics_only = true", "needs a topic file"),
        ("device = USB", "line 1"),
        ('name = " "', "is empty"),
        ("publish = []", "is empty"),
        ("device = -1", "part of a name"),
        ("threads = 257", "from 1 to 256"),
        pytest.param("#" * 2**21 + "\n", "up to 2 MiB", id="huge"),
        ("control = 5557", "127.0.0.1:5557"),
        ('control = "127.0.0.1:70000"', "127.0.0.1:5557"),
        ('control = "0.0.0.0:5557"', "set metrics"),
        ('origins = ["null"]', "http://localhost:8080"),
        ('[topics.art]\nkeywords = ["Dalí"]', "a file of their own"),
        ('[microphones]\nname = "a"', "[[microphones]]"),
        ('device = "a"\n[[microphones]]\nname = "a"', "Move them there"),
        ('[[microphones]]\nname = "a"\ntopics_only = true', "unknown key 'topics_only' in microphone 1"),
        ('[[microphones]]\nname = "a"\n[[microphones]]\nname = "b"', "same device"),
        ('[[microphones]]\ndevice = "a"\n[[microphones]]\ndevice = "b"', "same name"),
    ],
)
def test_a_mistake_is_named_with_what_to_do(load, text, advice):
    with pytest.raises(StreamasrError, match=rf"kiosk\.toml: .*{re.escape(advice)}"):
        load(text)


def test_a_port_in_use_gets_one_line(shell):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        Path("kiosk.toml").write_text(f'publish = "tcp://127.0.0.1:*"\ncontrol = "127.0.0.1:{port}"')
        assert_refused(shell.run(*streamasr("kiosk", "kiosk.toml")), "another port")
