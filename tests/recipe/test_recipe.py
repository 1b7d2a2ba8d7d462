import json

import numpy as np
import pytest
import soundfile

from models.recipe.__main__ import train
from models.recipe.corpus import Utterance, read_corpus
from models.recipe.targets import Labeller
from streamasr import Engine, StreamasrError
from streamasr.acoustic.model import bundled_weights
from streamasr.acoustic.network import load_trained
from streamasr.acoustic.phones import PHONES
from streamasr.search.hmms import load_hmms
from tests.synthesis import say
from tests.transcripts import recognize, word_errors

TEXTS = ["GOOD MORNING TO YOU", "THE TRAIN IS LATE", "PLEASE CLOSE THE DOOR"]


@pytest.fixture
def corpus(tmp_path):
    chapter = tmp_path / "corpus" / "1" / "2"
    chapter.mkdir(parents=True)
    for number, text in enumerate(TEXTS):
        soundfile.write(chapter / f"1-2-{number}.flac", say(text.lower()), 16_000)
    (chapter / "1-2.trans.txt").write_text("".join(f"1-2-{n} {text}\r\n" for n, text in enumerate(TEXTS)))
    return tmp_path / "corpus"


def test_a_folder_and_its_manifest_are_the_same_corpus(corpus):
    lines = [
        json.dumps({"audio": f"1/2/1-2-{n}.flac", "text": text, "speaker": "1"})
        for n, text in enumerate(TEXTS)
    ]
    manifest = corpus / "manifest.jsonl"
    manifest.write_text("\n".join(lines), "utf-8-sig")
    assert read_corpus(manifest) == read_corpus(corpus)
    assert [utterance.text for utterance in read_corpus(corpus)] == TEXTS
    manifest.write_text(f'{lines[0]}\n{{"text": "no audio"}}')
    with pytest.raises(StreamasrError, match=r"line 2.*audio"):
        read_corpus(manifest)


def test_targets_spell_the_words_even_outside_the_dictionary(tmp_path):
    soundfile.write(tmp_path / "clip.wav", say("The blick is big."), 16_000)
    senones = Labeller(tmp_path)(Utterance(str(tmp_path / "clip.wav"), "The blick is big."))
    phones = [PHONES[phone] for phone in load_hmms().phone_of_senone[senones[senones > 125]]]
    assert "".join(
        phone for phone, after in zip(phones, [*phones[1:], ""], strict=True) if phone != after
    ).endswith("BLIHKIHZBIHG")


def test_training_writes_a_model_that_recognizes(corpus, tmp_path):
    out = tmp_path / "mine.safetensors"
    train([corpus], out=out, start=bundled_weights(), minutes=1e-4, batch=6, learning_rate=0.05)
    before, after = load_trained(bundled_weights()), load_trained(out)
    assert not np.array_equal(before["head.hidden.weight"], after["head.hidden.weight"])
    assert np.array_equal(before["log_prior"], after["log_prior"])
    assert (
        word_errors(
            TEXTS[1], recognize(Engine(acoustic_model=out, second_pass="none"), say("The train is late."))
        )
        <= 1
    )
