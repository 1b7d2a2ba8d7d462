"""Written English: what does not matter in a spelling, and how plurals are spelled."""

import re
import unicodedata
from collections.abc import Container

from anyascii import anyascii

_RETYPED = str.maketrans(
    dict.fromkeys("`\N{ACUTE ACCENT}\N{MODIFIER LETTER TURNED COMMA}", "'")
    | {"\N{DEGREE CELSIUS}": "°C", "\N{DEGREE FAHRENHEIT}": "°F", "\N{NUMERO SIGN}": "number "}
)
_UNSPOKEN = str.maketrans("", "", "™®©")
_LATIN_NAMES = ("LATIN", "FULLWIDTH", "COMBINING", "MODIFIER LETTER", "SUBSCRIPT")
_IRREGULAR_PLURALS = {
    **{"child": "children", "person": "people", "foot": "feet", "tooth": "teeth", "goose": "geese"},
    **{"mouse": "mice", "louse": "lice", "ox": "oxen", "larva": "larvae", "antenna": "antennae"},
    **{"cactus": "cacti", "fungus": "fungi", "nucleus": "nuclei", "bacterium": "bacteria"},
    **{"life": "lives", "knife": "knives", "wife": "wives", "leaf": "leaves", "loaf": "loaves"},
    **{"thief": "thieves", "hoof": "hooves", "scarf": "scarves", "dwarf": "dwarves"},
}
# These hold for only some of the words that end so; the dictionary tells which.
_OCCASIONAL_PLURALS = (("man", "men"), ("lf", "lves"), ("sis", "ses"), ("o", "oes"))


def unaccented(text: str) -> str:
    """Latin letters and punctuation as ASCII. Other scripts and symbols stay as they are."""
    if text.isascii():
        return text.replace("`", "'")
    text = unicodedata.normalize("NFC", text).translate(_RETYPED).translate(_UNSPOKEN)
    return "".join(anyascii(c) if _has_ascii_twin(c) else c for c in text)


def plain(text: str) -> str:
    """The text without its case, accents, extra spaces or the punctuation round its words."""
    words = (word.strip(".,;:!?\"'()[]") for word in unaccented(text).lower().split())
    return " ".join(filter(None, words))


def plurals(word: str, dictionary: Container[str]) -> list[str]:
    """The regular plural of a lower-case word, then any irregular ones."""
    if len(word.rstrip(".")) == 1:
        return [f"{word}'s"]
    if word.endswith(("s", "x", "z", "ch", "sh")):
        regular = word + "es"
    else:
        regular = re.sub(r"(?<=[^aeiou])y$", "ie", word) + "s"
    irregular = [_IRREGULAR_PLURALS[word]] if word in _IRREGULAR_PLURALS else []
    for ending, plural_ending in _OCCASIONAL_PLURALS:
        plural = word.removesuffix(ending) + plural_ending
        if word.endswith(ending) and word not in ("do", "to", "go") and plural in dictionary:
            irregular.append(plural)
    return [regular, *irregular]


def _has_ascii_twin(character: str) -> bool:
    category = unicodedata.category(character)
    is_punctuation_or_space = category[0] in "PZ" or category == "Cf"
    return is_punctuation_or_space or unicodedata.name(character, "").startswith(_LATIN_NAMES)
