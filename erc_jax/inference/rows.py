"""Predictions for a file, row by row in the file's own order."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from erc_jax.data.dialogue import Dialogue
from erc_jax.data.files.layout import Layout
from erc_jax.inference.prediction import Prediction


def other_columns(layout: Layout) -> list[str]:
    """The columns that a prediction does not already repeat."""
    repeated = {layout.roles.get(role) for role in ("text", "speaker")}
    name = layout.roles.get("dialogue", ())
    if name and name[0].lower() == "dialogue":
        repeated.add(name)
    return [column for column in layout.table.columns if (column,) not in repeated]


def predict_rows(
    layout: Layout, predict_each: Callable[[Iterable[Dialogue]], Iterable[list[Prediction]]]
) -> Iterator[tuple[Prediction, dict[str, Any]]]:
    """Yields each row once all above it are done, so only rows of interleaved dialogues ever wait."""
    columns = {name: layout.table.columns[name] for name in other_columns(layout)}
    waiting: dict[int, Prediction] = {}
    due = 0
    results = predict_each(map(layout.unlabelled, range(len(layout.groups))))
    for rows, predictions in zip(layout.groups, results, strict=True):
        for row, prediction in zip(rows, predictions, strict=True):
            waiting.update(dict.fromkeys((row, *layout.repeats.get(row, ())), prediction))
        while due in waiting:
            yield waiting.pop(due), {name: cells[due] for name, cells in columns.items()}
            due += 1
