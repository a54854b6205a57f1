"""Holding out the splits that a data set lacks."""

import random
from collections import Counter
from collections.abc import Sequence

from erc_jax.data.dialogue import Dialogue
from erc_jax.data.labels import is_labelled
from erc_jax.errors import ErcError

# Not the run's seed: every run on the same data must be scored on the same dialogues.
_SEED = 0


def complete_splits(
    train: Sequence[Dialogue],
    dev: Sequence[Dialogue] | None = None,
    test: Sequence[Dialogue] | None = None,
    *,
    dev_share: float = 0.1,
    test_share: float = 0.1,
) -> tuple[Sequence[Dialogue], Sequence[Dialogue], Sequence[Dialogue]]:
    """Takes a missing test set from train, then a missing dev set from the rest. Every split keeps train's order."""
    if not test:
        train, test = _hold_out(train, test_share, "test")
    if not dev:
        train, dev = _hold_out(train, dev_share, "dev")
    if not train:
        raise ErcError("There are no dialogues to train on.")
    return train, dev, test


def _hold_out(dialogues: Sequence[Dialogue], share: float, split: str) -> tuple[list[Dialogue], list[Dialogue]]:
    """Draws a share of the labelled dialogues, or of all if none is, but never the last one that holds some label."""
    any_labelled = any(map(is_labelled, dialogues))
    labels = {
        index: {label for turn in dialogue.turns for label in turn.labels or ()}
        for index, dialogue in enumerate(dialogues)
        if is_labelled(dialogue) or not any_labelled
    }
    left = Counter(label for found in labels.values() for label in found)
    wanted = min(max(1, round(share * len(labels))), len(labels) - 1)
    draw = random.Random(_SEED).random  # unlike `shuffle`, promised to stay the same in every version of Python
    held: set[int] = set()
    for index in sorted(labels, key=lambda _: draw()):
        if len(held) >= wanted:
            break
        if all(left[label] > 1 for label in labels[index]):
            left.subtract(labels[index])
            held.add(index)
    if not held:
        raise ErcError(
            f"There is too little data to hold out a {split} set and keep every label in train: {len(labels)} "
            f"{'labelled ' * any_labelled}dialogue(s) with {len(left)} label(s) are left to take it from. "
            "Splits are made of whole dialogues, so add dialogues, or give train, dev and test files."
        )
    kept = [dialogue for index, dialogue in enumerate(dialogues) if index not in held]
    return kept, [dialogues[index] for index in sorted(held)]
