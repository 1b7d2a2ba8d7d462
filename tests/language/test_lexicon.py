from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamasr.errors import StreamasrError
from streamasr.language.graphone_alignment import align
from streamasr.language.graphones import graphone_phones
from streamasr.language.letter_to_sound import LetterToSound, train
from streamasr.language.lexicon import Lexicon, dictionary_entries
from streamasr.language.respelling import read_respelling


@pytest.fixture(scope="module")
def entries():
    return list(dictionary_entries())


@pytest.fixture(scope="module")
def phones(entries):
    return {phone for _, pronunciation in entries for phone in pronunciation}


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon()


def test_lists_what_the_dictionary_has(lexicon, entries):
    assert all(pronunciation in lexicon.listed(word) for word, pronunciation in entries[::97])
    assert lexicon.listed("the") == [("DH", "AH"), ("DH", "IY")]
    assert "the(2)" not in lexicon
    assert lexicon.listed("x" * 500) == []


@pytest.mark.parametrize(
    ("word", "stem", "ending"),
    [("fossil's", "fossil", "Z"), ("sloth's", "sloth", "S"), ("walrus's", "walrus", "IH Z")],
)
def test_possessives_follow_their_stems(lexicon, word, stem, ending):
    assert word not in lexicon
    assert lexicon.pronounce(word)[0] == (*lexicon.listed(stem)[0], *ending.split())


def test_guesses_a_word_outside_the_dictionary(lexicon):
    assert "glimping" not in lexicon
    assert lexicon.pronounce("Glímping")[0] == ("G", "L", "IH", "M", "P", "IH", "NG")


@given(word=st.from_regex(r"[a-z][a-z']{0,40}", fullmatch=True))
def test_every_word_gets_a_pronunciation(lexicon, phones, word):
    variants = lexicon.pronounce(word)
    assert variants
    assert all(variant and set(variant) <= phones for variant in variants)


def test_alignment_keeps_every_phone_in_order(entries):
    sample = [(word, said) for word, said in entries[::300] if word.isalpha() and len(said) <= len(word)]
    aligned, lengths = align(sample)
    graphones = iter(aligned.tolist())
    rebuilt = [sum(map(graphone_phones, islice(graphones, length)), ()) for length in lengths.tolist()]
    assert rebuilt == [said for _, said in sample]


def test_letter_to_sound_generalises_to_unseen_words(entries):
    training = entries[::10]
    seen = {word for word, _ in training}
    unseen = [(word, said) for word, said in entries[5::500] if word.isalpha() and word not in seen]
    model = LetterToSound(train(training))
    assert sum(said in model.guess(word) for word, said in unseen) > 0.55 * len(unseen)


@pytest.mark.parametrize(
    ("respelling", "expected"),
    [
        ("ick thee oh sore us", "IH K TH IY OW S AO R AH S"),
        ("dah-LEE", "D AA L IY"),
        ("tee wrecks", "T IY R EH K S"),
        ("kye meer uh", "K AY M IH R AH"),
        ("yes", "Y EH S"),
        ("nice quake", "N AY S K W EY K"),
        ("water loo", "W AO T ER L UW"),
    ],
)
def test_respellings(lexicon, respelling, expected):
    assert read_respelling(respelling, lexicon)[0] == tuple(expected.split())


@given(respelling=st.from_regex(r"[a-z][a-z' -]{0,30}", fullmatch=True))
def test_any_respelling_in_letters_gives_phones(lexicon, phones, respelling):
    variants = read_respelling(respelling, lexicon)
    assert variants
    assert all(variant and set(variant) <= phones for variant in variants)


@pytest.mark.parametrize("respelling", ["D AA1 L IY0", "/dali/", "-"])
def test_a_respelling_in_other_symbols_is_refused(lexicon, respelling):
    with pytest.raises(StreamasrError, match="Use English letters"):
        read_respelling(respelling, lexicon)
