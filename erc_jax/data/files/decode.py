"""Bytes to text."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from erc_jax.data.limits import check_bytes
from erc_jax.errors import ErcError

# What English, Hindi and Urdu files are saved in. With every encoding allowed, short files are often misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1256"]
_MAX_CHAOS = 0.2  # the library's usual threshold
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def decode(content: bytes, name: str) -> tuple[str, str]:
    """The text, without a byte-order mark and with its line ends as they were, and the name of its encoding."""
    # Chats look chaotic, and the library would then rank valid UTF-8 below a code page, or reject it.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
    if match is None or (match.encoding.startswith("cp") and match.chaos > _MAX_CHAOS):
        raise ErcError(f"{name}: this is not text in a usual encoding, or it is damaged. Save it as UTF-8.")
    return str(match), match.encoding


def read_text(path: Path) -> str:
    check_bytes(path.stat().st_size, str(path))
    return decode(path.read_bytes(), str(path))[0]


def lines(text: str) -> Iterator[str]:
    """Lines with their ends. Unlike `str.splitlines`, it is lazy and does not cut at U+0085 or U+2028."""
    return (match[0] for match in _LINE.finditer(text))
