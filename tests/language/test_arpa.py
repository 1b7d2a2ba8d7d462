import bz2
import gzip
import lzma
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.errors import StreamasrError
from streamasr.language import arpa
from streamasr.language.arpa import read_arpa

MODEL = rb"""\data\
ngram 1=4
ngram 2=2
ngram 3=1

\1-grams:
-99 <s> -0.5
-0.7 red -0.25
-0.6 fox
-0.4 </s>

\2-grams:
-0.2 red fox -0.125
-0.1 <s> red

\3-grams:
-0.05 <s> red fox

\end\
"""
ENTRIES = {
    "<s>": (-99, -0.5),
    "red": (-0.7, -0.25),
    "fox": (-0.6, 0),
    "</s>": (-0.4, 0),
    "red fox": (-0.2, -0.125),
    "<s> red": (-0.1, 0),
    "<s> red fox": (-0.05, 0),
}
COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads a file's content into {n-gram: (log10 probability, log10 back-off)}."""
    folder = tmp_path_factory.mktemp("arpa")

    def read(content, suffix=".arpa"):
        path = folder / f"model{suffix}"
        path.write_bytes(content)
        vocabulary, orders = read_arpa(path)
        assert orders[0].words[:, 0].tolist() == list(range(len(vocabulary)))
        entries = {}
        for order in orders:
            assert [array.dtype for array in order] == [np.int32, np.float32, np.float32]
            for row, *logs in zip(*(array.tolist() for array in order), strict=True):
                text = " ".join(vocabulary[word] for word in row)
                assert text not in entries
                entries[text] = tuple(round(value / math.log(10), 4) for value in logs)
        return entries

    return read


def written(entries):
    sizes = range(1, max(len(text.split()) for text in entries) + 1)
    orders = {size: [text for text in entries if len(text.split()) == size] for size in sizes}
    lines = ["\\data\\", *(f"ngram {size}={len(texts)}" for size, texts in orders.items())]
    for size, texts in orders.items():
        lines += [f"\\{size}-grams:", *(f"{entries[text][0]}\t{text}\t{entries[text][1]}" for text in texts)]
    return "\n".join([*lines, "\\end\\"]).encode()


@pytest.mark.parametrize(
    "content",
    [
        MODEL,
        MODEL.rstrip(),
        MODEL.replace(b"\n", b"\r\n"),
        MODEL.replace(b" ", b" \t "),
        MODEL.replace(b"\n\n", b"\n"),
        MODEL.replace(b"=", b"=   "),
        MODEL.replace(b"-99", b"-inf"),
        MODEL.replace(b"red", b"RED").replace(b"s>", b"S>"),
        MODEL.replace(b"3=1\n", b"3=1\nngram 4=0\n"),
        b"\xef\xbb\xbf" + MODEL,
        b"Made by Ren\xe9e. It starts at \\data\\\nngram 1=nr\n\\1-grams:\n" + MODEL + b"Bye\n",
    ],
    ids=range(11),
)
def test_ways_to_write_one_model(read, content):
    assert read(content) == ENTRIES


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_whole_cut_short_and_misnamed(read, suffix):
    packed = COMPRESSORS[suffix](MODEL)
    assert read(packed, suffix) == ENTRIES
    for content in (packed[:-3], packed[:40], MODEL):
        with pytest.raises(StreamasrError, match=r"line \d+: cannot read on"):
            read(content, suffix)
    with pytest.raises(StreamasrError, match=r"its name must end \.gz"):
        read(packed)


WORDS = ["a", "7", "-1", "nan", "né"]
values = st.tuples(st.integers(-80, 0), st.integers(-16, 16)).map(lambda pair: (pair[0] / 8, pair[1] / 8))


def models(words):
    ngrams = st.lists(st.sampled_from(words), min_size=2, max_size=4).map(" ".join)
    unigrams = st.fixed_dictionaries(dict.fromkeys(words, values))
    return st.builds(dict.__or__, unigrams, st.dictionaries(ngrams, values, max_size=30))


@given(entries=models(WORDS))
def test_reads_back_any_model(read, entries):
    assert read(written(entries)) == entries


@given(entries=models(["a", "A", "us", "Us", "US", "b"]))
def test_folding_keeps_every_ngram_once(read, entries):
    folded = read(written(entries))
    assert set(folded) == {text.lower() for text in entries}
    assert all(probability <= 0 and math.isfinite(backoff) for probability, backoff in folded.values())


def test_spellings_add_up_and_histories_mix(read):
    cased = {
        "new": (0.3, 0.5),
        "New": (0.1, 0.1),
        "York": (0.2, 1),
        "New York": (0.8, 1),
        "new New": (0.2, 1),
    }
    folded = read(written({text: tuple(map(math.log10, pair)) for text, pair in cased.items()}))
    assert 10 ** np.array(folded["new"]) == pytest.approx([0.4, 0.75 * 0.5 + 0.25 * 0.1], rel=1e-3)
    assert 10 ** folded["new york"][0] == pytest.approx(0.25 * 0.8, rel=1e-3)
    assert 10 ** folded["new new"][0] == pytest.approx(0.75 * 0.2, rel=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"-0.7", b"nan", "line 8: 'nan' is not a log probability"),
        (b"-0.7", b"inf", "line 8: 'inf' is not a log probability"),
        (b"-0.7", b"0.7", "line 8: '0.7' is not a log probability"),
        (b"-0.25", b"NaN", "line 8: 'NaN' is not a log back-off"),
        (b"-0.25", b"1e400", "line 8: '1e400' is not a log back-off"),
        (b"-0.7", b"-0,7", "line 8: expected a number"),
        (b"-0.1 <s> red", b"-0.1 red", "line 14: expected a number, 2 word"),
        (b"-0.1 <s> red", b"-0.1 <s> hen", "line 14: 'hen' is not among the 1-grams"),
        (b"-0.1 <s> red", b"-0.1 red fox", "line 14: the n-gram of line 13 is listed again"),
        (b"-0.6 fox", b"-0.6 red", "line 9: the n-gram of line 8 is listed again"),
        (b"-0.6 fox", b"-0.6 f\xf6x", "line 9: .* is not UTF-8"),
        (b"2=2", b"2=1", "line 14: the header counts only 1 2-grams"),
        (b"2=2", b"2=3", "line 16: there are 2 2-grams, but the header counts 3"),
        (b"ngram 3=1\n", b"", r"line 15: expected \\end\\"),
        (b"1=4", b"1=0", "line 2: the model has no words"),
        (b"1=4", b"1=2000001", "line 2: the model is too large"),
        (
            b"3=1",
            b"3=1" + b"".join(b"\nngram %d=0" % n for n in range(4, 12)),
            "line 12: the model is too large",
        ),
        (b"3=1", b"3=900000000", "line 4: the model is too large"),
    ],
)
def test_mistakes_are_named_with_their_line(read, old, new, message):
    with pytest.raises(StreamasrError, match=rf"model\.arpa, {message}"):
        read(MODEL.replace(old, new))


def test_a_file_cut_anywhere_is_refused(read):
    for size in range(len(MODEL) - 1):
        with pytest.raises(StreamasrError, match=r"^[^\n]*model\.arpa, line \d+: [^\n]*$"):
            read(MODEL[:size])


@given(place=st.integers(0, len(MODEL)), damage=st.binary(min_size=1, max_size=3))
def test_a_damaged_file_is_read_or_refused_in_one_line(read, place, damage):
    try:
        entries = read(MODEL[:place] + damage + MODEL[place + 1 :])
    except StreamasrError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert np.isfinite(list(entries.values())).all()


@pytest.mark.parametrize(
    ("filler", "message"), [(b"\0", "bytes long"), (b"\n", "not part of"), (b"x\n", "not part of")]
)
def test_endless_filler_is_refused(read, filler, message):
    for content in (filler * 10**6, MODEL + filler * 10**6):
        with pytest.raises(StreamasrError, match=message):
            read(gzip.compress(content), ".gz")


def test_size_is_limited_after_decompression(read, monkeypatch):
    monkeypatch.setattr(arpa, "MAX_BYTES", 2**20)
    with pytest.raises(StreamasrError, match="over 1 MiB"):
        read(gzip.compress((b"x" * 1000 + b"\n") * 2000 + MODEL), ".gz")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StreamasrError, match=r"absent\.gz: cannot read the model: No such file"):
        read_arpa(tmp_path / "absent.gz")
