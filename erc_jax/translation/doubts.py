"""A translation, and the reasons to doubt it."""

import unicodedata
from typing import NamedTuple

import regex

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_SHORTEST_TELLING_WORD = 5  # languages that share a script share many shorter words by chance: "in", "was", "will"


class Translation(NamedTuple):
    text: str
    confidence: float  # the geometric mean of its tokens' probabilities
    fault: str = ""  # why part of the source may be missing from it


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def kept_words(source: str, translation: str) -> list[str]:
    """Words of the source that still stand in the translation, and seem to be untranslated."""
    words = _WORD.findall(source)
    known = {word.casefold() for word in words}
    translated = {word.casefold() for word in _WORD.findall(translation)}
    kept = [word for word in dict.fromkeys(words) if word.casefold() in translated]
    scripts = {_script(word) for word in translated - known}
    # In another script any kept word stands out. In the same one, a capital usually marks a name.
    return [w for w in kept if _script(w) not in scripts or (w.islower() and len(w) >= _SHORTEST_TELLING_WORD)]


def doubts(source: str, translation: Translation, threshold: float) -> list[str]:
    """Why a person should check this translation. Empty if nothing speaks against it."""
    kept = kept_words(source, translation.text)
    reasons = [
        translation.fault,
        "low confidence" if translation.confidence < threshold else "",
        f"kept words: {' '.join(kept)}" if kept else "",
    ]
    return [reason for reason in reasons if reason]
