"""Results as Markdown tables, and the marked blocks of the docs that hold them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock
from matplotlib import rc_context
from matplotlib.figure import Figure

from streamasr.atomic import replacing
from streamasr.errors import StreamasrError

Cells = Sequence[object]

_LOCK = Path(gettempdir(), "streamasr-benchmarks.lock")


class Table:
    """In the docs it stands between `<!-- table: NAME -->` and `<!-- end -->`, with its note below it."""

    def __init__(self, name: str, *columns: str, note: str = "") -> None:
        self.name, self.columns, self.note = name, columns, note
        self.plots: dict[str, Figure] = {}  # by file name
        self._rows: list[tuple[str, Cells | Callable[[], Cells]]] = []

    def add(self, label: str, *cells: object) -> None:
        self._rows.append((label, cells))

    def offer(self, label: str, measure: Callable[..., Cells], *arguments: object, **options: object) -> None:
        """A row that is measured only if it is chosen. No other row may have its label."""
        self._rows.append((label, partial(measure, *arguments, **options)))

    def measured(self, chosen: str = "") -> Iterator[str]:
        """The rows' lines as they become known. Of those on offer, only where the label has the pattern."""
        for place, (label, cells) in enumerate(self._rows):
            if callable(cells):
                if not re.search(chosen, label):
                    continue
                self._rows[place] = label, (cells := cells())
            yield _line([label, *cells])

    def heading(self) -> str:
        return f"{_line(self.columns)}\n{'|---' * len(self.columns)}|"

    def markdown(self, before: str = "") -> str:
        """Rows that were not measured stay as they are in the text from `before`."""
        lines = [self.heading()]
        for label, cells in self._rows:
            if callable(cells):
                lines += [line for line in before.splitlines() if line.startswith(_line([label]))]
            else:
                lines.append(_line([label, *cells]))
        return "\n".join([*lines, "", self.note]).strip()


def _line(cells: Iterable[object]) -> str:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell).replace("|", "\\|") for cell in cells)
    return "".join(f"| {text} " if text else "| " for text in texts) + "|"


def write(table: Table, folder: Path) -> None:
    """Into its block on one of the folder's pages, or else on a new page."""
    opening, closing = f"<!-- table: {table.name} -->", "<!-- end -->"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(_LOCK):  # another run may be writing to the same page
        pages = {path: path.read_text("utf-8") for path in folder.glob("*.md")}
        page = next((path for path in pages if opening in pages[path]), folder / f"{table.name}.md")
        above, is_marked, rest = pages.get(page, "").partition(opening)
        before, is_closed, below = rest.partition(closing)
        if is_marked and (not is_closed or "<!-- table:" in before):
            raise StreamasrError(f"{page}: {opening} lacks its {closing}.")
        with replacing(page) as unfinished:
            unfinished.write_text(
                f"{above}{opening}\n{table.markdown(before)}\n{closing}{below or '\n'}", "utf-8"
            )
    for name, figure in table.plots.items():
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):  # small, and the same each time
            figure.savefig(folder / name, metadata={"Date": None})
