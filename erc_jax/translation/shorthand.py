"""Spelling out chat shorthand, which translation models would copy or garble."""

from collections.abc import Mapping
from pathlib import Path

import regex

from erc_jax.data.files.decode import read_text
from erc_jax.errors import ErcError

ENGLISH = Path(__file__).with_name("shorthand.txt")

# Marks inside a word hold it together, so that "U.S.", "u-turn", "r/pics" and "R&D" are not taken for "u" and "r".
_WORD = regex.compile(r"\w+(?:[-./&']\w+)*")


def read_shorthand(path: Path) -> dict[str, str]:
    """Reads lines of `short = full`. Lines that start with # are comments."""
    table = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            short, _, full = (part.strip() for part in line.replace("’", "'").partition("="))
            if not (_WORD.fullmatch(short) and full):
                raise ErcError(f"{path}, line {number}: expected one word, = and its full form, as in `plz = please`.")
            table[short.casefold()] = full
    return table


def expand(text: str, table: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: table.get(word[0].casefold(), word[0]), text)
