"""Turns a passage of prose into the words that a reader would say."""

import re
from contextlib import suppress

from streamasr.errors import StreamasrError
from streamasr.language.lexicon import Lexicon
from streamasr.language.ngrams import JOINER, SENTENCE_END
from streamasr.language.numbers import Words
from streamasr.language.spelling import unaccented
from streamasr.language.spoken import spoken_forms

_MAX_CHARACTERS = 40  # anything longer is a checksum or an address
_MONARCHS = (
    "alexander|charles|edward|elizabeth|frederick|george|henry|james|louis|paul|philip|richard|william"
)
_CHUNK = re.compile(
    rf"""
      [("']? [$£€][0-9][0-9.,]{{0,20}} \s+ (?:thousand|[mb]illion|trillion)\b \S*
    | [0-9][0-9.,]{{0,20}} \s+ (?:[kcm]m|kg|ft)\b \S*
    | no\. \s+ [0-9]\S*
    | (?:{_MONARCHS}) \s+ [ivx]{{2,5}}\b \S*
    | \S+
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MAY_HAVE_PAIR = re.compile(r"[0-9ivxIVX](?:(?<=[0-9])|(?<=\s.)[ivxIVX])")
_PLAIN_WORD = re.compile("(?=.*[aeou])[A-Za-z][a-z]{4,}")
_READ_BY_RULE = re.compile(r"[IVX]{2,}|.*\..*")  # even if the dictionary has them: II, U.S.
_HYPHENATED = re.compile(r"[a-z']+(?:-[a-z']+)+")
_PUNCTUATION = "\"'()[]{}<>*_~.,;:!?"
_UNSPOKEN = re.compile(r"[*~^<>\\]|#(?![0-9])(?<!\w#)")
_NOT_A_WORD = re.compile(r"[^A-Za-z0-9'.,-]")
_ENDS_SENTENCE = re.compile(r"[.!?][\"')\]*_]*$")
_SHORTENED = re.compile(r"(?:[a-z]\.)*[a-z]|mrs?|ms|dr|prof|st|mt|capt|vs|cf|fig|approx", re.IGNORECASE)
_YEARS = re.compile(r"(?<=[0-9]{4})-(?=[0-9]{4}\b)|(?<=[0-9])\u2013(?=[0-9])")
_WHOLE_HOUR = re.compile(r"(?<=[0-9]):00\b")
# The dictionary has other acronyms with their letters' sounds, but these only as ordinary words.
_ACRONYM = re.compile(r"\b(?:US|IT|WHO|LED)\b")


def chunks(passage: str) -> list[str]:
    """What stands between spaces, and a few pairs that are read together, such as "$5 million"."""
    if passage.isupper():  # then capitals are no sign of an acronym
        passage = _ACRONYM.sub(lambda match: match[0].lower(), passage)
    return _CHUNK.findall(passage) if _MAY_HAVE_PAIR.search(passage) else passage.split()  # which is quicker


def verbalize(chunk: str, lexicon: Lexicon) -> Words:
    """The likeliest reading, then `SENTENCE_END` if one is due. What has no English reading is left out.

    The words of a hyphenated compound, and the letters of an acronym, come joined as one.
    """
    chunk = unaccented(_WHOLE_HOUR.sub("", _YEARS.sub(" to ", chunk)))
    bare = chunk.strip(_PUNCTUATION)
    is_shortened = chunk.endswith(".") and _SHORTENED.fullmatch(bare)
    end = (SENTENCE_END,) if _ENDS_SENTENCE.search(chunk) and not is_shortened else ()
    if not bare or len(bare) > _MAX_CHARACTERS:
        return end
    if bare.isdigit() and chunk.startswith(f".{bare}"):
        bare = f".{bare}"
    elif f"{bare}'" in chunk and bare.lower() not in lexicon and f"{bare.lower()}'" in lexicon:  # doin'
        bare += "'"
    return _read(bare, lexicon) + end


def _read(written: str, lexicon: Lexicon) -> Words:
    word = written.lower()
    is_listed = word in lexicon and not (_ACRONYM.fullmatch(written) or _READ_BY_RULE.fullmatch(written))
    if is_listed or _PLAIN_WORD.fullmatch(written):
        return (word,)
    if _HYPHENATED.fullmatch(word):
        parts = written.split("-")
        closed_up = word.replace("-", "")
        if closed_up in lexicon and min(map(len, parts)) > 1:  # dino-saur, but not T-rex
            return (closed_up,)
        return _joined(tuple(said for part in parts for said in _read(part, lexicon)))
    words = _by_rule(written)
    is_acronym = len(words) > 1 and all(len(said.removesuffix("'s").rstrip(".")) == 1 for said in words)
    return _joined(words) if is_acronym else words


def _by_rule(written: str) -> Words:
    for text in (_UNSPOKEN.sub(" ", written), _NOT_A_WORD.sub(" ", written)):
        with suppress(StreamasrError):
            return spoken_forms(text)[0]
    return ()


def _joined(words: Words) -> Words:
    return (JOINER.join(words),) if words else ()
