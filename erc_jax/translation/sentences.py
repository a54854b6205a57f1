"""Taking a turn apart into the sentences that a model translates and the emoji that it must not touch."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import ftfy
import regex

from erc_jax.translation.shorthand import expand

MAX_CHARACTERS = 300  # in one piece; even at a token a character that fits the 512 positions of the smallest models

_KEPT = regex.compile(
    r"""(
      (?=[\p{Extended_Pictographic}\p{Emoji_Modifier}] | [0-9#*]\ufe0f?\u20e3) \X                       # an emoji
    | \p{Regional_Indicator}++                                          # flags; \X is quadratic on a long run of them
    | (?<!\w) (?:https?://|www\.) \S* [^\s.,;:!?)"']                                                    # a link
    | (?<![\w.+-]) [\w.+-]++ @ [\w-]++ (?:\.[\w-]++)+                                                   # an address
    | (?: >?[:;]'?-?(?:\)+|\(+|[DPpO/|*]) | (?<!\w)(?:</?3+|[xX]D+|=[()]+|\^_*\^|-_+-|T_T) ) (?!\w)     # an emoticon
    )""",
    regex.VERBOSE,
)
_SENTENCE_END = regex.compile(
    r"""(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|e\.g|i\.e|[A-Z])) (?<!\.) \. ["')]? \K \s
    | [\p{Sentence_Terminal}--.] ["')]? \K \s
    | [。！？] \K (?=\w)
    | \n""",
    regex.VERBOSE | regex.VERSION1,
)
_LETTER = regex.compile(r"\p{L}")


class Piece(NamedTuple):
    text: str
    translate: bool


def _sentence_pieces(sentence: str, shorthand: Mapping[str, str]) -> Iterator[Piece]:
    parts = _KEPT.split(sentence)  # words at even places, and what is kept at odd ones
    first = next((place for place in range(0, len(parts), 2) if _LETTER.search(parts[place])), len(parts))
    # Cutting at an emoji would leave the model half a sentence, so those in the middle move to the end.
    words = " ".join(expand(" ".join(parts[first::2]), shorthand).split())
    last = max((place for place in range(first, len(parts), 2) if parts[place].strip()), default=first)
    yield Piece("".join(parts[:first]).strip(), False)
    for line in textwrap.wrap(words, MAX_CHARACTERS, break_on_hyphens=False):
        yield Piece(line, bool(_LETTER.search(line)))
    for kept in [*parts[first + 1 : last : 2], "".join(parts[last + 1 :]).strip()]:
        yield Piece(kept, False)


def take_apart(text: str, shorthand: Mapping[str, str]) -> list[Piece]:
    """The pieces of a turn, to be joined with spaces. Models trained on single sentences drop some if given several."""
    # Not `normalise`, which respells Arabic as Urdu: the model should see the source language as it is written.
    text = ftfy.fix_text(text, unescape_html=True)
    pieces = (piece for sentence in _SENTENCE_END.split(text) for piece in _sentence_pieces(sentence, shorthand))
    return [piece for piece in pieces if piece.text]
