"""Turns a stream's partials and finals into keyword and topic events."""

from collections.abc import Callable, Iterable

from streamasr.events import Keyword, Topic, Word
from streamasr.topics.file import TopicFile
from streamasr.topics.matcher import KeywordMatcher, Match
from streamasr.topics.settings import SpotterSettings
from streamasr.topics.tracker import TopicTracker
from streamasr.topics.vocabulary import Phrase
from streamasr.units import Seconds


class Spotter:
    def __init__(
        self,
        topic_file: TopicFile,
        phrases: Iterable[Phrase],
        log_probability: Callable[[str], float],
        settings: SpotterSettings | None = None,
    ) -> None:
        """`log_probability` is a word's natural-log unigram probability, or -inf if it is unknown."""
        self._settings = settings or SpotterSettings()
        self._matcher = KeywordMatcher(topic_file, phrases, log_probability, self._settings)
        self._keywords = {name: topic.keywords for name, topic in topic_file.topics.items()}
        self._tracker = TopicTracker(self._settings)
        self._announced: dict[int, list[Match]] = {}  # early keywords of utterances that await their final
        self._time = 0.0

    @property
    def topic(self) -> str | None:
        return self._tracker.topic

    def take_over(self, earlier: Spotter) -> None:
        """Goes on from a spotter of the topic file as it was, so that an edit does not end the topic."""
        self._tracker.take_over(earlier._tracker, self._keywords)
        self._announced, self._time = earlier._announced, earlier._time

    def hear(self, utterance: int, words: list[Word], final: bool, time: Seconds) -> list[Keyword | Topic]:
        """Takes a partial or the final, from a search that has reached `time`.

        Passing an unchanged partial again, with a later time, lets its last word count during a pause.
        """
        if final:
            # Finals come in order, so no earlier utterance can still be waiting for one.
            self._announced = {later: early for later, early in self._announced.items() if later > utterance}
            news = evidence = self._matcher.find(words)
        else:
            still_spoken = bool(words) and time - words[-1].end < self._settings.settle_time
            matches = self._matcher.find(words[:-1] if still_spoken else words)
            news = self._announce(utterance, matches)
            evidence = [
                match._replace(confidence=self._settings.early_share * match.confidence)
                for match in matches
                if match.confidence >= self._settings.early_confidence
            ]
        self._tracker.revise(utterance, evidence)
        return [*(_event(match, utterance, final) for match in news), *self.advance(time)]

    def advance(self, time: Seconds) -> list[Topic]:
        """Lets evidence fade. Call it at fixed points of audio time, in speech and in silence."""
        self._time = max(self._time, time)
        early = (match for matches in self._announced.values() for match in matches)
        return self._tracker.decide(self._time, {topic for match in early for topic in match.topics})

    def _announce(self, utterance: int, matches: list[Match]) -> list[Match]:
        """The matches that are not earlier ones at slightly different times."""
        unpaired = self._announced.pop(utterance, [])
        news = []
        for match in matches:
            earlier = next((other for other in unpaired if self._is_same(match, other)), None)
            if earlier is None:
                news.append(match)
            else:
                unpaired.remove(earlier)
        if matches or unpaired:
            self._announced[utterance] = sorted(matches + unpaired, key=lambda match: match.start)
        return news

    def _is_same(self, match: Match, other: Match) -> bool:
        gap = max(match.start - other.end, other.start - match.end)
        return match.keyword == other.keyword and gap < self._settings.max_shift


def _event(match: Match, utterance: int, final: bool) -> Keyword:
    return Keyword(
        utterance=utterance,
        keyword=match.keyword,
        topics=list(match.topics),
        start=match.start,
        end=match.end,
        confidence=match.confidence,
        final=final,
    )
