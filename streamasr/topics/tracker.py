"""Decides, from the keywords heard, which topic the talk is about."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from streamasr.events import Topic
from streamasr.topics.matcher import Match
from streamasr.topics.settings import SpotterSettings
from streamasr.units import Seconds

_REMEMBERED_HALF_LIVES = 8


class _Mention(NamedTuple):
    utterance: int
    keyword: str
    time: Seconds
    weight: float


class TopicTracker:
    def __init__(self, settings: SpotterSettings) -> None:
        self.topic: str | None = None
        self._settings = settings
        self._previous_topic: str | None = None
        self._started = float("-inf")
        self._mentions: dict[str, list[_Mention]] = {}

    def take_over(self, earlier: TopicTracker, keywords: Mapping[str, Container[str]]) -> None:
        """Keeps the evidence for each topic's `keywords`, and the current topic if it has any left."""
        self._mentions = {
            topic: kept
            for topic, mentions in earlier._mentions.items()
            if (kept := [mention for mention in mentions if mention.keyword in keywords.get(topic, ())])
        }
        if earlier.topic in self._mentions:
            self.topic, self._previous_topic = earlier.topic, earlier._previous_topic
            self._started = earlier._started

    def revise(self, utterance: int, matches: Iterable[Match]) -> None:
        """Replaces the utterance's evidence."""
        for mentions in self._mentions.values():
            mentions[:] = [mention for mention in mentions if mention.utterance != utterance]
        counted: dict[str, list[Match]] = defaultdict(list)
        for match in sorted((match for match in matches if match.topics), key=_weight, reverse=True):
            for topic in match.topics:
                # "fossil" inside "fossil record" is no further evidence.
                if all(match.start >= other.end or match.end <= other.start for other in counted[topic]):
                    counted[topic].append(match)
                    mention = _Mention(utterance, match.keyword, match.end, _weight(match))
                    self._mentions.setdefault(topic, []).append(mention)

    def decide(self, time: Seconds, unconfirmed: Container[str]) -> list[Topic]:
        """The change of topic that is due, if any. An `unconfirmed` topic awaits a final, and cannot end."""
        self._forget(before=time - _REMEMBERED_HALF_LIVES * self._settings.half_life)
        if self.topic is not None and time - self._started < self._settings.min_duration:
            return []
        if rivals := [topic for topic in self._mentions if self._can_start(topic, time)]:
            return [self._turn_to(max(rivals, key=lambda topic: self._recent_score(topic, time)), time)]
        if self.topic is None or self.topic in unconfirmed:
            return []
        return [self._turn_to(None, time)] if self._has_faded(self.topic, time) else []

    def _forget(self, before: Seconds) -> None:
        kept = {
            topic: [m for m in mentions if m.time >= before] for topic, mentions in self._mentions.items()
        }
        self._mentions = {topic: mentions for topic, mentions in kept.items() if mentions}

    def _can_start(self, topic: str, time: Seconds) -> bool:
        settings, latest = self._settings, self._latest(topic)
        if topic == self.topic or time - latest > settings.max_start_delay or self._has_faded(topic, time):
            return False
        # Scored as of its last keyword, so that waiting for a final costs a topic nothing.
        if self._score(topic, latest, settings.half_life) < settings.start_score:
            return False
        if self.topic is None:
            return True
        factor = settings.return_factor if topic == self._previous_topic else settings.switch_factor
        return self._recent_score(topic, time) > factor * self._recent_score(self.topic, time)

    def _turn_to(self, topic: str | None, time: Seconds) -> Topic:
        self._previous_topic, self.topic, self._started = self.topic, topic, time
        if topic is None:
            return Topic(topic=None, score=0.0, time=time, keywords=[])
        mentions = sorted(self._mentions[topic], key=lambda mention: mention.time)
        return Topic(
            topic=topic,
            score=round(self._score(topic, time, self._settings.half_life), 3),
            time=time,
            keywords=list(dict.fromkeys(mention.keyword for mention in mentions)),
        )

    def _latest(self, topic: str) -> Seconds:
        return max(mention.time for mention in self._mentions[topic])

    def _has_faded(self, topic: str, time: Seconds) -> bool:
        return self._score(topic, time, self._settings.half_life) < self._settings.end_score

    def _recent_score(self, topic: str, time: Seconds) -> float:
        return self._score(topic, time, self._settings.recent_half_life)

    def _score(self, topic: str, time: Seconds, half_life: Seconds) -> float:
        by_keyword: dict[str, list[float]] = defaultdict(list)
        for mention in self._mentions.get(topic, ()):
            age = max(0.0, time - mention.time)
            by_keyword[mention.keyword].append(mention.weight * 0.5 ** (age / half_life))
        share = self._settings.repeat_share
        return sum((1 - share) * max(weights) + share * sum(weights) for weights in by_keyword.values())


def _weight(match: Match) -> float:
    return match.confidence * match.specificity / len(match.topics)
