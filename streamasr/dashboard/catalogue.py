"""The titles and pictures of the topic file, kept up to date."""

import hashlib
import logging
from pathlib import Path

from streamasr.dashboard.captions import Message
from streamasr.errors import StreamasrError
from streamasr.kiosk.topic_file import load_or_spare, stamp
from streamasr.topics.file import TopicEntry, load_topics

log = logging.getLogger(__name__)

PICTURE_TYPES = {
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


class Catalogue:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._version = stamp(path) if path else None
        self._topics = load_or_spare(path, _load)[0] if path else {}
        self.pictures: dict[str, Path] = {}  # by the name in their URL, so no path ever comes from a client
        self.message: Message = {}
        self.refresh()

    def refresh(self) -> bool:
        """Looks at the files again. Returns whether `message` has changed."""
        if self._path and (version := stamp(self._path)) != self._version:
            self._version = version
            try:
                self._topics = _load(self._path)
            except StreamasrError as mistake:
                log.warning("%s The dashboard keeps the last good topics.", mistake)
        pictures, topics = {}, []
        for name, topic in self._topics.items():
            key = _picture_key(topic.image) if topic.image else None
            if key and topic.image:
                pictures[key] = topic.image
            topics.append({"name": name, "title": topic.title or name, "picture": key and f"pictures/{key}"})
        before = self.message
        self.pictures, self.message = pictures, {"type": "topics", "topics": topics}
        return self.message != before


def _load(path: Path) -> dict[str, TopicEntry]:
    topics = load_topics(path).topics
    for topic in topics.values():
        if topic.image and topic.image.suffix.lower() not in PICTURE_TYPES:
            log.warning("%s is not shown. Give a picture in one of %s.", topic.image, " ".join(PICTURE_TYPES))
    return topics


def _picture_key(path: Path) -> str | None:
    """Changes with the file, so that pages fetch it again."""
    version = stamp(path) if path.suffix.lower() in PICTURE_TYPES else None
    return hashlib.sha256(repr((path, version)).encode()).hexdigest()[:20] if version else None
