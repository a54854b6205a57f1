"""The rows of a corpus' file, each of which can say where it stands when something is wrong with it."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.files.decode import read_text
from erc_jax.errors import ErcError


@dataclass(frozen=True, slots=True)
class Row:
    """A row of a table, or an object in JSON. Errors never quote a cell that could be a turn's text."""

    where: str
    cells: Mapping[str, Any]

    def error(self, cause: str) -> ErcError:
        return ErcError(f"{self.where}: {cause}.")

    def optional(self, column: str) -> str | None:
        value = self.cells.get(column)
        return value.strip() or None if isinstance(value, str) else None

    def text(self, column: str) -> str:
        if not isinstance(value := self.cells.get(column), str):
            raise self.error(f"there is no text under {column!r}")
        return value.strip()

    def required(self, column: str) -> str:
        if (value := self.optional(column)) is None:
            raise self.error(f"{column!r} is empty")
        return value

    def number(self, column: str) -> int:
        if (number := whole_number(self.required(column))) is None:
            raise self.error(f"{column!r} is not a whole number")
        return number

    def label(self, written: str, names: Sequence[str]) -> str:
        if (label := written.strip().lower()) not in names:
            shown = f" {label!r}" if label.isalpha() and len(label) <= 20 else ""  # else it may be a shifted turn
            raise self.error(f"the label{shown} is not one of {', '.join(names)}")
        return label

    def one_label(self, column: str, names: Sequence[str]) -> tuple[str]:
        return (self.label(self.required(column), names),)

    def numbered_label(self, written: str, names: Sequence[str]) -> str:
        if (number := whole_number(written)) is None or number >= len(names):
            raise self.error(f"a label is not a number from 0 to {len(names) - 1}")
        return names[number]

    def items(self, key: str) -> list[Any]:
        if not isinstance(value := self.cells.get(key), list):
            raise self.error(f"there is no list under {key!r}")
        return value


def whole_number(written: str) -> int | None:
    """Also reads `3.0`, as data frames save a column with gaps."""
    digits = written.strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def table_rows(path: Path, columns: Sequence[str]) -> list[Row]:
    reader = csv.DictReader(io.StringIO(read_text(path), newline=""))
    if missing := [column for column in columns if column not in (reader.fieldnames or ())]:
        raise ErcError(f"{path} lacks the columns {', '.join(missing)}.")
    return [Row(f"{path}, row {number}", cells) for number, cells in enumerate(reader, 2)]


def headless_rows(path: Path, columns: Sequence[str]) -> list[Row]:
    reader = csv.DictReader(io.StringIO(read_text(path), newline=""), columns, delimiter="\t")
    return [Row(f"{path}, row {number}", cells) for number, cells in enumerate(reader, 1)]


def lines(text: str, where: str) -> list[Row]:
    """The lines that are not blank, each under `line`. `str.splitlines` would also cut at characters inside turns."""
    numbered = enumerate(io.StringIO(text, newline=None), 1)
    return [Row(f"{where}, line {number}", {"line": line}) for number, line in numbered if line.strip()]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ErcError(f"{path}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}).") from None


def json_rows(value: Any, where: str, kind: str) -> list[Row]:
    """The objects of a JSON list, each of which is a `kind`: a dialogue, a scene, a turn."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ErcError(f"{where}: expected a list with an object for each {kind}.")
    return [Row(f"{where}, {kind} {number}", item) for number, item in enumerate(value, 1)]


def gather(rows: Iterable[Row], ids: Sequence[str], order: str, read_turn: Callable[[Row], Turn]) -> list[Dialogue]:
    """Makes dialogues of rows that are a turn each. The columns `ids` name a dialogue, and `order` numbers turns."""
    dialogues: dict[str, dict[int, Turn]] = {}
    for row in rows:
        turns = dialogues.setdefault("_".join(row.required(column) for column in ids), {})
        if (number := row.number(order)) in turns:
            raise row.error(f"its dialogue already has a turn with {order} {number}")
        turns[number] = read_turn(row)
    return [Dialogue(id, tuple(turns[number] for number in sorted(turns))) for id, turns in dialogues.items()]


def singles(turns: Iterable[Turn]) -> list[Dialogue]:
    """Makes a dialogue of each text that stands alone."""
    return [Dialogue(str(index), (turn,)) for index, turn in enumerate(turns)]
