"""Word and phone error of letter-to-sound, on dictionary words that are held out of its training."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.tables import Table
from streamasr.archive.scoring.edits import edits
from streamasr.language.letter_to_sound import LetterToSound, train
from streamasr.language.lexicon import Pronunciation, dictionary_entries

HELD_OUT_WORDS = 5000


def phone_errors(reference: Pronunciation, guess: Pronunciation) -> int:
    return sum(edit.kind != "equal" for edit in edits(reference, guess))


def letter_to_sound(_: Bench) -> Iterator[Table]:
    listed: dict[str, list[Pronunciation]] = defaultdict(list)
    for word, phones in dictionary_entries():
        listed[word].append(phones)
    candidates = [word for word in listed if word.replace("'", "").isalpha()]
    held_out = {word: listed.pop(word) for word in random.Random(0).sample(candidates, HELD_OUT_WORDS)}

    started = time.process_time()
    model = LetterToSound(train((word, phones) for word in listed for phones in listed[word]))
    model.guess("compile")
    trained = time.process_time()
    guesses = {word: model.guess(word) for word in held_out}
    guessed = time.process_time()

    # A guess is scored against the nearest of the word's listed variants.
    nearest = [
        min((phone_errors(phones, guesses[word][0]), len(phones)) for phones in variants)
        for word, variants in held_out.items()
    ]
    errors, lengths = zip(*nearest, strict=True)
    all_wrong = sum(set(guesses[word]).isdisjoint(variants) for word, variants in held_out.items())
    average = sum(map(len, guesses.values())) / len(held_out)
    table = Table("letter-to-sound", "Measure", "Result")
    table.add("Words whose first guess is wrong", f"{sum(map(bool, errors)) / len(held_out):.1%}")
    table.add(
        f"Words with no right guess, of {average:.1f} guesses on average", f"{all_wrong / len(held_out):.1%}"
    )
    table.add("Phone error of the first guess", f"{sum(errors) / sum(lengths):.1%}")
    table.add("Training", f"{trained - started:.1f} CPU s, once numba's kernels are compiled")
    table.add("One word", f"{1000 * (guessed - trained) / len(held_out):.2f} CPU ms")
    yield table
