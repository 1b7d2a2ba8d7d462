import pickle
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.events import Keyword, Topic, Word
from streamasr.language.lexicon import Lexicon
from streamasr.topics.file import TopicEntry, TopicFile
from streamasr.topics.settings import SpotterSettings
from streamasr.topics.spotter import Spotter
from streamasr.topics.vocabulary import keyword_phrases

TOPICS = TopicFile(
    Path("topics.toml"),
    {
        "dinosaurs": TopicEntry(("T. rex", "fossil", "fossil record", "bone", "museum")),
        "space": TopicEntry(("NASA", "1969", "R2-D2", "moon")),
        "art": TopicEntry(("Dalí", "museum")),
    },
)
EVERYDAY = {"moon": -8.5, "bone": -8.5, "museum": -9.0}
WORD_SECONDS = 0.4


def log_probability(word):
    return EVERYDAY.get(word, float("-inf"))


@cache
def phrases():
    return keyword_phrases(TOPICS, Lexicon())


def new_spotter():
    return Spotter(TOPICS, phrases(), log_probability)


def spoken(text, start=0.0, confidence=0.9):
    return [
        Word(word, start + place * WORD_SECONDS, start + (place + 1) * WORD_SECONDS, confidence)
        for place, word in enumerate(text.split())
    ]


def say(spotter, text, start=0, confidence=0.9):
    """One utterance, numbered by its start, as a final."""
    words = spoken(text, start, confidence)
    return spotter.hear(start, words, True, words[-1].end)


def keywords(events):
    return [event.keyword for event in events if isinstance(event, Keyword)]


def topics(events):
    return [event.topic for event in events if isinstance(event, Topic)]


@pytest.mark.parametrize(
    ("keyword", "texts"),
    [
        ("Dalí", ["dali", "dalis", "dali's", "Dalí,"]),
        ("R2-D2", ["r two d two", "r two d twos", "r two d two's"]),
        ("NASA", ["nasa", "nasas", "nasa's", "n a. s a.", "N.A.S.A."]),
        ("1969", ["nineteen sixty nine", "nineteen sixty nines", "nineteen sixty-nine's"]),
        ("T. rex", ["t rex", "t. rex", "t rexes", "t rex's", "T-Rex"]),
    ],
)
def test_keywords_are_found_in_every_form(keyword, texts):
    for text in texts:
        assert keywords(say(new_spotter(), f"about {text} then")) == [keyword], text


def test_a_keyword_spans_its_words_and_has_the_lowest_confidence():
    words = [Word("t", 1.0, 1.2, 0.9), Word("rex", 1.2, 1.6, 0.5)]
    assert new_spotter().hear(3, words, True, 2.0) == [
        Keyword(3, "T. rex", ["dinosaurs"], start=1.0, end=1.6, confidence=0.5, final=True)
    ]


def test_doubtful_words_and_broken_phrases_are_ignored():
    assert say(new_spotter(), "nasa", confidence=0.2) == []
    assert say(new_spotter(), "t and rex") == []
    assert new_spotter().hear(0, spoken("t") + spoken("rex", start=5), True, 6) == []


def test_a_keyword_is_announced_once_early_and_once_at_the_final():
    spotter = new_spotter()
    assert spotter.hear(0, spoken("the fossil"), False, 0.8) == []  # it may yet become "fossilized"
    early = spotter.hear(0, spoken("the fossil", confidence=1), False, 1.1)
    assert (keywords(early), early[0].final, topics(early)) == (["fossil"], False, ["dinosaurs"])
    assert spotter.hear(0, spoken("the fossil was", start=0.04), False, 1.3) == []
    (confirmed,) = spotter.hear(0, spoken("the fossil was old"), True, 2.0)
    assert (confirmed.keyword, confirmed.final) == ("fossil", True)


def test_a_final_withdraws_the_evidence_of_its_partials():
    spotter = new_spotter()
    assert topics(spotter.hear(0, spoken("dali said", confidence=1), False, 1.0)) == ["art"]
    assert topics(spotter.hear(0, spoken("dolly said"), True, 4.0)) == [None]


def test_one_name_starts_a_topic_but_one_everyday_word_does_not():
    assert topics(say(new_spotter(), "nasa")) == ["space"]
    assert topics(say(new_spotter(), "over the moon")) == []
    assert topics(say(new_spotter(), "the moon's out")) == []


def test_a_shared_keyword_names_all_its_topics():
    (event,) = say(new_spotter(), "museum")
    assert event.topics == ["dinosaurs", "art"]


def test_a_phrase_and_a_keyword_inside_it_count_once():
    *heard, topic = say(new_spotter(), "fossil record")
    assert keywords(heard) == ["fossil", "fossil record"]
    assert topic.score <= 0.9


def test_a_topic_follows_the_talk_and_fades_once():
    spotter = new_spotter()
    assert topics(say(spotter, "t rex fossil")) == ["dinosaurs"]
    assert topics(say(spotter, "dali", 2)) == []  # a passing mention
    assert topics(say(spotter, "nasa in nineteen sixty nine", 12)) == ["space"]
    (faded,) = [event for tick in range(30, 400) for event in spotter.advance(tick / 2)]
    assert (faded.topic, spotter.topic) == (None, None)
    assert 30 < faded.time < 60


@pytest.mark.parametrize("loses_finals", [False, True])
def test_state_does_not_grow_with_the_stream(loses_finals):
    spotter, sizes = new_spotter(), []
    for utterance in range(900):
        words = spoken(["nasa and the moon", "a t rex bone", "dali museum"][utterance % 3], 5 * utterance)
        spotter.hear(utterance, words, False, words[-1].end)
        if not (loses_finals and utterance % 2 == 0):
            spotter.hear(utterance, words, True, words[-1].end + 0.5)
        if utterance in (299, 899):
            sizes.append(len(pickle.dumps(spotter)))
    assert sizes[1] < 1.05 * sizes[0]


pieces = st.sampled_from(["nasa", "t rex", "t", "dali", "museum", "moon", "fossil", "record", "the", "and"])
utterances = st.tuples(st.lists(pieces, min_size=1, max_size=8), st.floats(0, 1), st.integers(1, 40))


@given(st.lists(utterances, max_size=8))
def test_any_stream_keeps_the_rules_of_events(stream):
    spotter, changes, time = new_spotter(), [], 0.0
    for number, (texts, confidence, pause) in enumerate(stream):
        words = spoken(" ".join(texts), time, confidence)
        events = [
            event
            for size, word in enumerate(words, 1)
            for delay in (0.0, 0.3)
            for event in spotter.hear(number, words[:size], False, word.end + delay)
        ]
        final = spotter.hear(number, words, True, words[-1].end + 0.5)
        assert sorted(keywords(events)) == sorted(keywords(final))
        assert keywords(final) == keywords(new_spotter().hear(0, words, True, words[-1].end))
        time = words[-1].end + pause
        changes += [event for event in events + final + spotter.advance(time) if isinstance(event, Topic)]
        assert spotter.topic == (changes[-1].topic if changes else None)
    for before, after in pairwise(changes):
        assert before.topic != after.topic
        assert after.time - before.time >= (SpotterSettings().min_duration if before.topic else 0)
    spotter.advance(time + 200)
    assert spotter.topic is None


@pytest.mark.parametrize(
    ("edit", "topic"),
    [
        ({"art": TopicEntry(("Dalí", "Miró")), "music": TopicEntry(("Bach",))}, "art"),
        ({"art": TopicEntry(("Miró",))}, None),
        ({"painting": TopicEntry(("Dalí",))}, None),
    ],
)
def test_a_topic_outlasts_an_edit_that_keeps_its_evidence(edit, topic):
    earlier, edited = new_spotter(), TopicFile(TOPICS.path, edit)
    assert topics(say(earlier, "dali")) == ["art"]
    spotter = Spotter(edited, keyword_phrases(edited, Lexicon()), log_probability)
    spotter.take_over(earlier)
    assert (spotter.topic, spotter.advance(10)) == (topic, [])
    assert topics(spotter.advance(40)) == ([None] if topic else [])
