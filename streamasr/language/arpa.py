"""Reads and writes back-off n-gram models in the ARPA text format."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from array import array
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from streamasr.atomic import replacing
from streamasr.errors import StreamasrError
from streamasr.language.case_folding import fold_case, row_labels
from streamasr.language.ngrams import NGrams, Order

MAX_NGRAMS = 30_000_000
MAX_WORDS = 2_000_000
MAX_ORDER = 10
MAX_BYTES = 2 * 2**30  # after decompression
MAX_LINE_BYTES = 4096
MAX_SKIPPED_LINES = 100_000  # blank, before \data\ or after \end\

_LN_10 = np.float32(np.log(10))
_NEVER = -99.0  # the format's stand-in for log10(0)
_ROUNDING = 1e-4  # some toolkits write a certainty as slightly above log10(1)
_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=5),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_LINES_AT_ONCE = 100_000
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_WHAT_IS_READ = (
    "Give an ARPA model as UTF-8 text with LF or CRLF line ends; "
    "if it is compressed, its name must end .gz, .bz2 or .xz."
)


def read_arpa(path: Path) -> NGrams:
    """The model with natural logs, and its words in lower case."""
    try:
        with _open(path, "rb") as file:
            model = _Parser(path, file).parse()
    except OSError as error:
        raise StreamasrError(f"{path}: cannot read the model: {error.strerror}. Check the path.") from error
    return fold_case(model)


def write_arpa(model: NGrams, path: Path, decimals: int = 5) -> None:
    """Compressed if the name says so. The file appears whole or not at all."""
    if model.size > MAX_NGRAMS or len(model.vocabulary) > MAX_WORDS:
        raise StreamasrError(f"{path}: the model is too large to load. Prune it to {MAX_NGRAMS:,} n-grams.")
    try:
        with replacing(path) as unfinished, _open(unfinished, "wb") as file:
            file.writelines(text.encode() for text in _arpa_text(model, decimals))
    except OSError as error:
        raise StreamasrError(f"{path}: cannot write the model: {error.strerror}. Check the path.") from error


def _open(path: Path, mode: str) -> BinaryIO:
    return _OPENERS.get(path.suffix.lower(), open)(path, mode)


def _arpa_text(model: NGrams, decimals: int) -> Iterator[str]:
    yield "\\data\\\n"
    yield from (f"ngram {size}={len(order.words)}\n" for size, order in enumerate(model.orders, 1))
    spellings = np.array(model.vocabulary, object)
    for size, order in enumerate(model.orders, 1):
        yield f"\n\\{size}-grams:\n"
        has_backoff = size < len(model.orders)
        line = f"%.{decimals}f\t" + " ".join(["%s"] * size) + (f"\t%.{decimals}f\n" if has_backoff else "\n")
        for first in range(0, len(order.words), _LINES_AT_ONCE):
            words, log_probability, backoff = order.select(slice(first, first + _LINES_AT_ONCE))
            fields = [log_probability / _LN_10, *spellings[words.T], *([backoff / _LN_10] * has_backoff)]
            yield "".join(map(line.__mod__, zip(*(field.tolist() for field in fields), strict=True)))
    yield "\n\\end\\\n"


class _Parser:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        self._lines = self._filled_lines(file)
        self._line_number = 0
        self._skipped_lines = 0
        self._line = b""  # the first that is not yet parsed; empty at the end of the file
        self._vocabulary: list[str] = []
        self._ids: dict[bytes, int] = {}

    def parse(self) -> NGrams:
        self._skip_preamble()
        orders = [self._read_order(size, count) for size, count in enumerate(self._read_counts(), 1)]
        self._expect("\\end\\")
        for _ in self._lines:  # a compressed file's checksum is at its very end
            self._skip_line()
        while not len(orders[-1].words):
            orders.pop()
        return NGrams(self._vocabulary, orders)

    def _filled_lines(self, file: BinaryIO) -> Iterator[bytes]:
        total_bytes = 0
        try:
            for line in iter(partial(file.readline, MAX_LINE_BYTES + 1), b""):
                self._line_number += 1
                total_bytes += len(line)
                if len(line) > MAX_LINE_BYTES:
                    raise self._error(f"the line is over {MAX_LINE_BYTES:,} bytes long. {_WHAT_IS_READ}")
                if total_bytes > MAX_BYTES:
                    raise self._error(f"the text is over {MAX_BYTES >> 20:,} MiB. Prune the model.")
                if line := line.strip():
                    yield line
                else:
                    self._skip_line()
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise self._error(f"cannot read on: {error}. Check the file's name, or copy it again.") from error

    def _skip_line(self) -> None:
        self._skipped_lines += 1
        if self._skipped_lines > MAX_SKIPPED_LINES:
            raise self._error(f"over {MAX_SKIPPED_LINES:,} lines are not part of a model. {_WHAT_IS_READ}")

    def _skip_preamble(self) -> None:
        for line in self._lines:
            if line.removeprefix(codecs.BOM_UTF8) == b"\\data\\":
                return
            self._skip_line()
        raise self._error(f"the file ends without a \\data\\ line. {_WHAT_IS_READ}")

    def _read_counts(self) -> list[int]:
        counts: list[int] = []
        self._line = next(self._lines, b"")
        while (match := _COUNT.fullmatch(self._line)) and int(match[1]) == len(counts) + 1:
            counts.append(int(match[2]))
            if not counts[0]:
                raise self._error("the model has no words. Build it again.")
            if counts[0] > MAX_WORDS or sum(counts) > MAX_NGRAMS or len(counts) > MAX_ORDER:
                raise self._error(
                    f"the model is too large. Prune it to {MAX_WORDS:,} words, "
                    f"{MAX_NGRAMS:,} n-grams and order {MAX_ORDER}."
                )
            self._line = next(self._lines, b"")
        if not counts:
            raise self._unexpected("ngram 1=<count>")
        return counts

    def _read_order(self, size: int, count: int) -> Order:
        words, values, line_numbers = array("i"), array("f"), array("i")
        word_id = self._add_word if size == 1 else self._ids.__getitem__
        heading = f"\\{size}-grams:"
        if count or self._line == heading.encode():
            self._expect(heading)
            for line in self._lines:
                if line.startswith(b"\\"):
                    self._line = line
                    break
                if len(line_numbers) == count:
                    raise self._error(f"the header counts only {count:,} {size}-grams. Correct it.")
                fields = line.split()
                values.extend(self._read_values(fields, size))
                try:
                    words.extend(map(word_id, fields[1 : size + 1]))
                except KeyError as error:
                    raise self._error(f"{_quoted(error.args[0])} is not among the 1-grams. Add it.") from None
                line_numbers.append(self._line_number)
            else:
                raise self._unexpected("\\end\\", at_end=True)
        if len(line_numbers) < count:
            raise self._error(
                f"there are {len(line_numbers):,} {size}-grams, but the header counts {count:,}. Correct it."
            )
        rows = np.frombuffer(words, np.int32).reshape(-1, size)
        self._refuse_repeats(rows, np.frombuffer(line_numbers, np.int32))
        log10 = np.frombuffer(values, np.float32).reshape(-1, 2)
        log_probability, backoff = np.clip(log10[:, 0], _NEVER, 0), np.maximum(log10[:, 1], _NEVER)
        return Order(rows, log_probability * _LN_10, backoff * _LN_10)

    def _read_values(self, fields: list[bytes], size: int) -> tuple[float, float]:
        has_backoff = len(fields) == size + 2
        try:
            log_probability, backoff = float(fields[0]), float(fields[-1]) if has_backoff else 0.0
            is_well_formed = has_backoff or len(fields) == size + 1
        except ValueError:
            is_well_formed = False
        if not is_well_formed:
            raise self._error(
                f"expected a number, {size} word(s) and perhaps a back-off, not {_quoted(b' '.join(fields))}."
                " Correct the line, or copy the file again if it is cut short."
            )
        # NaN fails both comparisons.
        if not log_probability <= _ROUNDING:
            raise self._error(f"{_quoted(fields[0])} is not a log probability. Build the model again.")
        if not backoff <= -_NEVER:
            raise self._error(f"{_quoted(fields[-1])} is not a log back-off weight. Build the model again.")
        return log_probability, backoff

    def _add_word(self, word: bytes) -> int:
        if word not in self._ids:
            try:
                self._vocabulary.append(word.decode())
            except UnicodeDecodeError as error:
                raise self._error(f"{_quoted(word)} is not UTF-8. Save the model as UTF-8.") from error
        return self._ids.setdefault(word, len(self._ids))

    def _refuse_repeats(self, rows: np.ndarray, line_numbers: np.ndarray) -> None:
        labels = row_labels(rows)
        if len(repeated := np.flatnonzero(np.bincount(labels) > 1)):
            first, self._line_number = line_numbers[labels == repeated[0]][:2].tolist()
            raise self._error(f"the n-gram of line {first} is listed again. Remove one of the two.")

    def _expect(self, heading: str) -> None:
        if self._line != heading.encode():
            raise self._unexpected(heading)

    def _unexpected(self, expected: str, at_end: bool = False) -> StreamasrError:
        if at_end or not self._line:
            return self._error(f"the file ends before {expected}, so it is cut short. Copy it again.")
        return self._error(f"expected {expected}, not {_quoted(self._line)}. Correct the line or the header.")

    def _error(self, cause: str) -> StreamasrError:
        return StreamasrError(f"{self._path}, line {max(1, self._line_number)}: {cause}")


def _quoted(text: bytes) -> str:
    shown = text[:60].decode(errors="replace")
    return "'" + "".join(character if character.isprintable() else " " for character in shown) + "'"
