import msgspec
import pytest

from streamasr.dashboard import kiosks
from streamasr.dashboard.captions import MAX_WORD_CHARACTERS, MAX_WORDS, caption
from streamasr.dashboard.profanity import mask
from streamasr.events import Final, Topic
from tests.dashboard.rig import final, keyword, partial, status, topic


class Room:
    def __init__(self):
        self.now = 0
        self.kiosks = kiosks.Kiosks(["here"], lambda: self.now)

    def hear(self, now, event, stream="Hall", seq=0):
        self.now, event.stream, event.seq = now, stream, seq
        return self.kiosks.hear("here", event)

    def state(self):
        return [each for each in msgspec.to_builtins(self.kiosks.snapshot()) if each["type"] == "kiosk"]


def test_turns_are_timed_and_counted_and_a_status_only_fills_in():
    room = Room()
    for now, event in enumerate([status(topic="a"), topic("b"), status(topic="b"), topic("a"), topic(None)]):
        room.hear(now, event)
    (state,) = room.state()
    assert [tuple(turn.values()) for turn in state["turns"]] == [("a", 0, 1), ("b", 1, 3), ("a", 3, 4)]
    assert dict(state["counts"]) == {"a": {"turns": 2, "seconds": 2}, "b": {"turns": 1, "seconds": 2}}


def test_a_silence_ends_the_turn_and_its_resumption_is_not_counted_again():
    room = Room()
    room.hear(0, topic("a"))
    room.hear(2, status(topic="a"), seq=1)
    room.now = 10
    _, silent = room.kiosks.tick()
    assert (silent["alive"], silent["topic"], silent["status"]) == (False, None, None)
    room.hear(11, status(topic="a"), seq=5)
    (state,) = room.state()
    assert (state["alive"], state["topic"], state["missed"]) == (True, "a", 3)
    assert dict(state["counts"]) == {"a": {"turns": 1, "seconds": 2}}


def test_a_restart_is_noticed_without_its_ready():
    room = Room()
    room.hear(0, topic("a"), seq=90)
    assert [each["type"] for each in room.hear(1, partial(0, "hi"), seq=2)] == ["restart", "kiosk", "partial"]
    assert room.state()[0]["topic"] is None


def test_no_word_is_kept():
    room = Room()
    for event in [keyword(0, 0, 1, True), final(0, "fossil"), Topic("a", 1, 0, ["fossil"])]:
        room.hear(0, event)
    assert room.state()[0]["topic"] == "a" and "fossil" not in str(room.state())


def test_memory_is_bounded_whatever_comes():
    room = Room()
    for number in range(1_000):
        room.hear(number, status(), stream=str(number))
        room.hear(number + 0.5, topic(f"{number}" + "x" * 1_000))
    states = {state["stream"]: state for state in room.state()}
    assert len(states) == kiosks.MAX_STREAMS and "999" in states
    hall = states["Hall"]
    assert (len(hall["turns"]), len(hall["counts"])) == (kiosks.MAX_TURNS, kiosks.MAX_COUNTED_TOPICS)
    assert len(hall["topic"]) == kiosks.MAX_NAME_CHARACTERS
    words = caption("k", final(0, ("w" * 99 + " ") * 1_000))["words"]
    assert (len(words), len(words[0][0])) == (MAX_WORDS, MAX_WORD_CHARACTERS)


def test_text_without_word_times_is_still_shown():
    assert caption("k", Final(0, "Oh, shit.", []))["words"] == [("Oh,", None), ("****.", None)]


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("What the FUCK?", "What the ****?"),
        ("motherfuckers and bullshit", "************* and ********"),
        ("that bastard's bitches, smart-ass", "that *******'s *******, smart-***"),
    ],
)
def test_profanity_is_masked(said, shown):
    assert mask(said) == shown


def test_a_museums_words_are_not_masked():
    said = "Homo erectus, Dickens, Moby-Dick, blue tits, Scunthorpe, cockatoo, bass, assess, spices, Cushites"
    assert mask(said) == said
