"""What a cell says about a turn: its text, its speaker, its labels and their intensities."""

import re
import unicodedata
from collections.abc import Mapping

from erc_jax.data.dialogue import MAX_INTENSITY
from erc_jax.data.files.table import as_name, as_text
from erc_jax.errors import ErcError

# What R, pandas and people write for "no value". "None" is not among them: that is a label.
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "?"}
_FLAGS = {"": 0, "false": 0, "no": 0, "n": 0, "true": 1, "yes": 1, "y": 1, "x": 1, "✓": 1}
_LEVELS = {"low": 1, "medium": 2, "high": 3}
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_WITH_LEVEL = re.compile(r"(.+?)\s*(?:[:=]\s*(\d)|\((\d)\))")
_LONGEST_LABEL = 60


def text_of(cell: object) -> str:
    if isinstance(cell, list | tuple):  # a message in parts, as chat APIs give it
        return "\n".join(filter(None, map(text_of, cell)))
    return text_of(cell.get("text")) if isinstance(cell, Mapping) else as_text(cell)


def speaker_of(cell: object) -> str | None:
    """Several who speak at once, given as a list, are one speaker."""
    if isinstance(cell, list | tuple) or as_text(cell).startswith(("['", '["')):
        return ", ".join(map(as_name, _items(cell))) or None
    return as_name(cell) or None


def label_name(cell: object) -> str:
    name = " ".join(unicodedata.normalize("NFC", as_name(cell)).lower().split())
    if len(name) > _LONGEST_LABEL:
        raise ErcError(
            f"a label is over {_LONGEST_LABEL} characters long. Name the right column with --columns labels=NAME."
        )
    return name


def _is_missing(cell: object) -> bool:
    return as_text(cell).lower() in _MISSING


def _items(cell: object) -> list:
    """A list, or a list written out: `a,b`, `a; b`, `a|b`, `['a', 'b']`, `[ 8 20]`, `{"a": 2}`."""
    if isinstance(cell, Mapping):
        return [f"{label}:{as_name(level)}" for label, level in cell.items() if level is not None]
    if isinstance(cell, list | tuple | set | frozenset):
        return sorted(cell) if isinstance(cell, set | frozenset) else list(cell)
    text = as_text(cell)
    if text[:1] + text[-1:] in ("[]", "()", "{}"):
        if text[0] != "{" and (quoted := _QUOTED.findall(text)):
            return [single or double for single, double in quoted]
        text = re.sub(r"(?<=\d)\s+(?=\d)", ",", re.sub("['\"]", "", text[1:-1]))
    return [item.strip() for item in re.split("[,;|،\n]", text) if item.strip()]


def labels_of(cell: object) -> tuple[tuple[str, int | None], ...] | None:
    """Each label as written, with the intensity that stands beside it, as in `sad:2` or `sad (2)`."""
    if _is_missing(cell):
        return None
    items = [label_name(item) for item in _items(cell) if not _is_missing(item)]
    if len(items) > 2 and set(items) <= {"0", "1"}:
        raise ErcError("this is a list of 0s and 1s, which names no label. Give the labels' names, or a column each.")
    matches = [(item, _WITH_LEVEL.fullmatch(item)) for item in items]
    return tuple((match[1], _level(match[2] or match[3])) if match else (item, None) for item, match in matches)


def intensities_of(cell: object) -> tuple[int, ...] | dict[str, int | None] | None:
    """In the labels' order, or by label."""
    if _is_missing(cell):
        return None
    if isinstance(cell, Mapping) or ":" in as_text(cell):
        return dict(labels_of(cell) or ())
    return tuple(map(_level, _items(cell)))


def _number(text: str) -> int | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return _LEVELS.get(text.lower())
    return int(number) if number.is_integer() and 0 <= number <= MAX_INTENSITY else None


def _level(cell: object) -> int:
    if (level := _number(as_text(cell))) is None:
        raise ErcError(
            f"an intensity must be a whole number from 0 to {MAX_INTENSITY}, or low, medium or high. "
            "To leave out a column of intensities, use --columns intensity=none."
        )
    return level


def is_flag(cell: object) -> bool:
    text = as_text(cell).lower()
    return text in _FLAGS or _number(text) is not None


def flag_of(cell: object) -> int | None:
    """A cell in a label's own column: 0 if the label is absent, else its intensity. None if the cell is empty."""
    text = as_text(cell).lower()
    if not is_flag(text):
        raise ErcError(f"a label's column must hold 0 or 1, yes or no, or an intensity up to {MAX_INTENSITY}.")
    return _FLAGS.get(text, _number(text)) if text else None
