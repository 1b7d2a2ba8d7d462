"""Event to screen: from a kiosk's ZeroMQ socket, through `streamasr dashboard`, to a frame in Chromium."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.bench import Bench
from benchmarks.processes import serving
from benchmarks.tables import Table
from streamasr.cli.demonstration import TOPICS
from streamasr.events import Event, Final, Partial, Topic, Word
from streamasr.live.publisher import Publisher

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# A message posted from an animation frame is handled once that frame has been laid out and painted.
_STOPWATCH = """selector => {
  window.paintedAt = null;
  const node = document.querySelector(selector);
  const observer = new MutationObserver(() => {
    observer.disconnect();
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => { window.paintedAt = Date.now(); port1.close(); };
      port2.postMessage(null);
    });
  });
  observer.observe(node, { childList: true, subtree: true });
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        raise FileNotFoundError("Chromium is not on PATH. Install it: apt install chromium")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=_QUIET)) as browser,
    ):
        yield browser


def captions(count: int) -> Iterator[Event]:
    """Utterances that grow by a word an event."""
    for number in range(count):
        utterance, length = divmod(number, 10)
        words = [Word(f"word{index}", index, index + 1, 1) for index in range(length + 1)]
        kind = Final if length == 9 else Partial
        yield kind(utterance=utterance, text=" ".join(word.word for word in words), words=words)


def topics(count: int) -> Iterator[Event]:
    for number in range(count):
        yield Topic(topic=("dinosaurs", "astronomy")[number % 2], score=1, time=number, keywords=[])


def delays(page: Page, selector: str, kiosk: Publisher, events: Iterator[Event], gap: float) -> list[float]:
    """In milliseconds. The page is asked only after the `gap`, as asking would itself slow it."""
    found = []
    for event in events:
        page.evaluate(_STOPWATCH, selector)
        sent = time.time()
        kiosk.send([event])
        time.sleep(gap + np.random.uniform(0, 1 / 60))  # out of step with the frames
        while (painted := page.evaluate("window.paintedAt")) is None:
            if time.time() - sent > 10:
                raise TimeoutError("An event never reached the page.")
        found.append(painted - 1000 * sent)
    return found


def screen(_: Bench) -> Iterator[Table]:
    table = Table("screen", "Page", "Events", "Median", "95th percentile", "Worst")
    with (
        closing(Publisher("tcp://127.0.0.1:*")) as kiosk,
        chromium() as browser,
        serving(r"(http://\S+)", "dashboard", kiosk.endpoint, "--port", 0, "--topics", TOPICS) as (
            url,
            _server,
        ),
    ):
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        for label, address, selector, events, gap in [
            ("Operator's, captions", "", "#talk", captions(100), 0.1),
            ("Visitors', topics", "visitors", "#stage", topics(10), 2.0),
        ]:
            page.goto(url + address)
            time.sleep(1)  # for both sockets to connect
            times = delays(page, selector, kiosk, events, gap)
            table.add(label, len(times), *(f"{ms:.0f} ms" for ms in np.percentile(times, [50, 95, 100])))
    yield table
