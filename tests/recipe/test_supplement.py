import gzip
import json

import pytest

from models.books import HeldOut, training_books
from models.supplement import main
from streamasr.language.arpa import read_arpa

READ_ALOUD = (
    "the old badger didn't leave his sett until the moon had risen well over the far side of the wood"
)


@pytest.fixture
def librispeech(tmp_path):
    folder = tmp_path / "LibriSpeech"
    (folder / "test-clean").mkdir(parents=True)
    (folder / "CHAPTERS.TXT").write_text(
        ";ID |READER|MINUTES| SUBSET | PROJ.|BOOK ID| CH. TITLE | PROJECT TITLE\n"
        "1 | 7 | 1.5 | test-other      | 3 | 50 | One | Otter's Year (version 2)\n"
        "2 | 8 | 1.5 | dev-other       | 4 | 51 | Two | Short Stories 12\n"
        "3 | 9 | 1.5 | train-clean-100 | 5 | 52 | Six | Herons\n"
    )
    (folder / "BOOKS.TXT").write_text("50 | Otters | \n51 | The Stoat: A Tale | \n52 | Herons | \n")
    (folder / "test-clean" / "7-1.trans.txt").write_text(f"7-1-0000 {READ_ALOUD.upper()}\n")
    return folder


def write_books(folder, books):
    for name, text in books.items():
        (folder / f"{name}.txt").write_text(text)


def test_books_of_the_dev_and_test_sets_are_left_out_by_title_or_by_text(tmp_path, librispeech):
    edition = READ_ALOUD.replace("'", "\u2019").replace(" until ", ",\nUntil--")
    books = {"A___The Otter_s Year": "otter", "A___Stoat, Volume 2": "stoat", "A___Herons": "heron"}
    write_books(tmp_path, books | {f"B___Tales {at}": "So " * at + edition for at in range(9)})
    assert [book.text for book in training_books(tmp_path, HeldOut(librispeech))] == ["heron"]


def test_training_without_the_transcripts_is_refused(librispeech):
    (librispeech / "test-clean" / "7-1.trans.txt").unlink()
    with pytest.raises(SystemExit, match="transcripts"):
        HeldOut(librispeech)


def test_the_model_has_general_words_and_nothing_from_the_test_sets(tmp_path, librispeech):
    def meeting(name, text):
        return {"id": name, "turns": [{"text": text}] * 2}

    files = {
        "qmsum/ami": [meeting("ES2004a", "{vocalsound} T_V_ tha ."), meeting("ES2002a", "walrus")],
        "qmsum/icsi": [meeting("Bed003", "I 'm {pause} here"), meeting("EN2001a", "otter")],
        "self_dialogue/conversations": [{"turns": ["Hello!", "Hello."]}],
    }
    for name, records in files.items():
        path = tmp_path / f"{name}.jsonl.gz"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    for author in range(10):
        text = "Wagon, waggon. Mornin, heav'n. Colour, vigour, axe. Waistcoat, dont, don't, don't."
        write_books(tmp_path, {f"{author}___Herons": text, f"{author}___Otters": "Otter."})
    write_books(tmp_path, {"0___Names": "Pecksniff, weasel. " * 20})
    main(tmp_path, tmp_path, librispeech, tmp_path / "model.arpa.gz")
    written = {"wagon", "color", "vigor", "axe", "waistcoat", "don't"}
    spoken = {"tv", "i'm", "here", "hello"}
    assert set(read_arpa(tmp_path / "model.arpa.gz").vocabulary) == {"<s>", "</s>"} | written | spoken
