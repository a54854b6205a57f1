"""Views: which turns are read together, as one token sequence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from erc_jax.settings import EncoderSettings


class Stretch(NamedTuple):
    """Turns `first` to `stop`, of which those before `fresh` are only context, having been labelled already."""

    first: int
    fresh: int
    stop: int


def carried_turns(lengths: Sequence[int], new: int, settings: EncoderSettings) -> int | None:
    """Where a turn of `new` tokens goes after a stretch whose turns have `lengths`.

    None if it joins that stretch; else how many of those turns begin the next one. The rule looks only backwards,
    so that a live session cuts a dialogue exactly where bulk labelling does.
    """
    if settings.view == "turn" or not lengths:
        return 0
    room = settings.row_tokens - 1 - new  # a start mark opens each stretch
    if sum(lengths) <= room:
        return None
    room, carried = min(room, settings.carry_tokens), 0
    while (room := room - lengths[-1 - carried]) >= 0:
        carried += 1
    return carried


def stretches(lengths: Sequence[int], place: Sequence[int], settings: EncoderSettings) -> Iterator[Stretch]:
    """Covers consecutive dialogues' turns, given each turn's number of tokens and its number in its dialogue."""
    first = fresh = 0
    for turn in range(1, len(lengths)):
        carried = carried_turns(lengths[first:turn], lengths[turn], settings) if place[turn] else 0
        if carried is not None:
            yield Stretch(first, fresh, turn)
            first, fresh = turn - carried, turn
    if lengths:
        yield Stretch(first, fresh, len(lengths))
