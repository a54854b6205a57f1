"""Turns' labels as arrays."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from erc_jax.data.dialogue import Dialogue, Task, Turn, turns_of
from erc_jax.models.batch import Gold


def gold_of(dialogues: Sequence[Dialogue], task: Task) -> Any:
    """A Gold of NumPy arrays, with a row for each turn. Unlabelled turns have weight 0."""
    turns = list(turns_of(dialogues))
    column = {label: number for number, label in enumerate(task.labels)}
    labels = np.zeros((len(turns), len(column)), np.float32)
    intensity = np.zeros(labels.shape, np.int32)
    for row, turn in enumerate(turns):
        for label in turn.labels or ():
            labels[row, column[label]] = 1
            if turn.intensity and label != task.neutral:
                intensity[row, column[label]] = turn.intensity.get(label, 0)
    arrays: Any = labels, intensity, np.array([turn.labels is not None for turn in turns], np.float32)
    return Gold(*arrays)


def strongest_only(dialogues: Sequence[Dialogue], neutral: str | None) -> list[Dialogue]:
    """Keeps each turn's most intense label, the first of a tie. A turn with none is neutral, or else unlabelled."""

    def reduced(turn: Turn) -> Turn:
        if turn.labels is None:
            return turn
        label = max(turn.labels, key=lambda label: (turn.intensity or {}).get(label, 0), default=neutral)
        return dataclasses.replace(turn, labels=None if label is None else (label,))

    return [Dialogue(dialogue.id, tuple(map(reduced, dialogue.turns))) for dialogue in dialogues]
