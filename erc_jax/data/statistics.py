"""Statistics of a corpus."""

from collections.abc import Sequence

from erc_jax.data.dialogue import Dialogue
from erc_jax.text.normalise import normalise


def _texts(dialogues: Sequence[Dialogue]) -> list[str]:
    return [normalise(turn.text).casefold() for dialogue in dialogues for turn in dialogue.turns]


def seen_in(train: Sequence[Dialogue], other: Sequence[Dialogue]) -> list[bool]:
    """For each turn of `other`, whether its text is also in `train`, once both are normalised and case is ignored."""
    known = set(_texts(train))
    return [text in known for text in _texts(other)]
