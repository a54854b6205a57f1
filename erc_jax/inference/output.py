"""Writing predictions as they come: as a table to read, as JSON Lines, or as CSV."""

import csv
import dataclasses
import json
import os
import re
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TextIO

from rich.cells import cell_len

from erc_jax.data.dialogue import Task
from erc_jax.data.files.jsonl import json_line
from erc_jax.inference.prediction import Prediction
from erc_jax.terminal import printable

Rows = Iterable[tuple[Prediction, Mapping[str, Any]]]  # each with the input's other cells
_FIELDS = [field.name for field in dataclasses.fields(Prediction)]
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def _renamed(columns: Sequence[str], taken: Iterable[str]) -> dict[str, str]:
    """A name for each of the input's columns: its own, or `input_` and its own where the output uses that."""
    ours = {name.casefold() for name in taken}
    used = ours | {name.casefold() for name in columns}
    names = {}
    for column in columns:
        name = column
        if name.casefold() in ours:
            while name.casefold() in used:
                name = f"input_{name}"
            used.add(name.casefold())
        names[column] = name
    return names


def write_jsonl(stream: TextIO, rows: Rows, task: Task, columns: Sequence[str]) -> None:
    names = _renamed(columns, _FIELDS)
    for prediction, cells in rows:
        record = {field: getattr(prediction, field) for field in _FIELDS}
        stream.write(json_line(record | {names[column]: cell for column, cell in cells.items()}) + "\n")


def write_csv(stream: TextIO, rows: Rows, task: Task, columns: Sequence[str]) -> None:
    ours = ["dialogue", "turn", "speaker", "text", "labels", *["intensity"] * task.intensity]
    ours += [f"p_{label}" for label in task.labels]
    if _is_file(stream):
        stream.write("\ufeff")  # without it, Excel garbles Hindi and Urdu; in a pipe, it would spoil the first name
    writer = csv.writer(stream)
    shown = printable if stream.isatty() else str
    writer.writerow(shown(spreadsheet_cell(name)) for name in (*ours, *_renamed(columns, ours).values()))
    for prediction, cells in rows:
        row = [prediction.dialogue, prediction.turn, prediction.speaker, prediction.text, ",".join(prediction.labels)]
        if task.intensity:
            row.append(",".join(str(level) for level in map((prediction.intensity or {}).get, prediction.labels)))
        row += [f"{prediction.probabilities[label]:.6f}" for label in task.labels]
        writer.writerow(shown(spreadsheet_cell(value)) for value in (*row, *map(cells.get, columns)))


def _is_file(stream: TextIO) -> bool:
    try:
        return stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False


def spreadsheet_cell(value: object) -> str:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def write_table(stream: TextIO, rows: Rows, task: Task, columns: Sequence[str]) -> None:
    """Widths are fixed, so that rows need not wait for later ones. Text comes last, so Urdu moves no other column."""
    one_label = max(map(cell_len, task.labels)) + len(" 100%") + len(" (3)") * task.intensity
    widths = 8, 4, 12, max(one_label * (1 + task.multi_label) + 2 * task.multi_label, len("no emotion")), 0

    def write(*cells: str) -> None:
        shown = (printable(" ".join(cell.split())) for cell in cells)
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(shown, widths, strict=True))
        stream.write("  ".join(padded) + "\n")

    write("dialogue", "turn", "speaker", "emotion", "text")
    for prediction, _ in rows:
        labels = ", ".join(
            f"{label} {prediction.probabilities[label]:.0%}"
            + (f" ({prediction.intensity[label]})" if prediction.intensity else "")
            for label in prediction.labels
        )
        write(
            prediction.dialogue, str(prediction.turn), prediction.speaker or "", labels or "no emotion", prediction.text
        )


WRITERS: dict[str, Callable[[TextIO, Rows, Task, Sequence[str]], None]] = {
    "table": write_table,
    "jsonl": write_jsonl,
    "csv": write_csv,
}
