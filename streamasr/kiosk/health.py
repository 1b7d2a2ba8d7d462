"""How the kiosk is doing, for people and for Prometheus. Nothing here holds a visitor's words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streamasr.kiosk.reloading import TopicWatcher
from streamasr.kiosk.station import Station

_FROM_STATUS = {
    "level_db": (GaugeMetricFamily, "level_dbfs", "RMS level of the last second"),
    "load": (GaugeMetricFamily, "load_ratio", "Share of the last second spent on the first pass"),
    "backlog": (GaugeMetricFamily, "backlog_seconds", "Audio that waits to be recognized"),
    "muted": (GaugeMetricFamily, "muted", "1 if the input is silent, absent or paused"),
    "paused": (GaugeMetricFamily, "paused", "1 while the exhibit has muted the kiosk"),
    "hurried": (GaugeMetricFamily, "hurried", "1 while accuracy is traded for speed"),
    "dropped": (CounterMetricFamily, "dropped_seconds", "Audio lost"),
    "unrevised": (CounterMetricFamily, "unrevised_finals", "Finals that the second pass had no time for"),
}


@dataclass(frozen=True, eq=False)
class Health:
    stations: Sequence[Station]
    watchers: Sequence[TopicWatcher]

    def problems(self) -> list[str]:
        return [
            *(f"{one.config.name} is stuck" for one in self.stations if one.is_stuck),
            *(f"{one.config.name} has no microphone" for one in self.stations if not one.has_microphone),
            *(f"{one.path.name} could not be reloaded" for one in self.watchers if not one.is_current),
        ]

    def metrics(self) -> bytes:
        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(self)
        return generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        for field, (family, name, meaning) in _FROM_STATUS.items():
            metric = family(f"streamasr_{name}", meaning, labels=["stream"])
            for station in self.stations:
                if status := station.status:
                    metric.add_metric([station.config.name], getattr(status, field))
            yield metric
        present = GaugeMetricFamily("streamasr_microphone_up", "1 while audio arrives", labels=["stream"])
        events = CounterMetricFamily("streamasr_events", "Events", labels=["stream", "type"])
        topics = CounterMetricFamily("streamasr_topics", "Turns to a topic", labels=["stream", "topic"])
        for station in self.stations:
            present.add_metric([station.config.name], station.has_microphone)
            for counter, counts in ((events, station.events), (topics, station.topics)):
                for label, count in dict(counts).items():  # a copy, as the station's thread adds to them
                    counter.add_metric([station.config.name, label], count)
        loaded = GaugeMetricFamily("streamasr_topic_file_ok", "0 after a failed reload", labels=["file"])
        for watcher in self.watchers:
            loaded.add_metric([str(watcher.path)], watcher.is_current)
        yield from (present, events, topics, loaded)
