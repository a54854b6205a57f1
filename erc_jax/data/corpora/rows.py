"""The rows of a corpus' file, each of which can say where it stands when something is wrong with it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.files.decode import lines, read_text
from erc_jax.data.files.names import plain
from erc_jax.data.files.options import Options
from erc_jax.data.files.reader import read_tables
from erc_jax.data.files.table import as_name
from erc_jax.errors import ErcError

_ADVICE_ON_COLUMNS = re.compile(r" [^.]*--columns.*")  # that option is for users' own files, not for corpora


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
    digits = as_name(written)
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def table_rows(path: Path, columns: Sequence[str]) -> list[Row]:
    """The named columns of a table, however it was saved. The first holds text. With no header, they are numbers."""
    try:
        table, *others = read_tables(path, Options({"text": (columns[0],)}))
    except ErcError as error:
        raise ErcError(_ADVICE_ON_COLUMNS.sub("", str(error))) from None
    if others:
        raise ErcError(f"{path}: a corpus' file must hold one table, but this has several sheets of turns.")
    cells = []
    for column in columns:
        found = [values for name, values in table.columns.items() if plain(name) == plain(column)]
        if len(found) != 1:
            raise ErcError(f"{table.name}: has {'more than one' if found else 'no'} column {column!r}.")
        cells += found
    rows = enumerate(zip(*cells, strict=True))
    return [Row(table.where(index), dict(zip(columns, row, strict=True))) for index, row in rows]


def line_rows(text: str, where: str) -> list[Row]:
    """The lines that are not blank, each under `line`."""
    return [
        Row(f"{where}, line {number}", {"line": line}) for number, line in enumerate(lines(text), 1) if line.strip()
    ]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ErcError(f"{path}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}).") from None
    except RecursionError:
        raise ErcError(f"{path}: this JSON is nested too deeply.") from None


def json_rows(value: Any, where: str, kind: str) -> list[Row]:
    """The objects of a JSON list, each of which is a `kind`: a dialogue, a scene, a turn."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ErcError(f"{where}: expected a list with an object for each {kind}.")
    return [Row(f"{where}, {kind} {number}", item) for number, item in enumerate(value, 1)]


def gather(rows: Iterable[Row], ids: Sequence[str], order: str, read_turn: Callable[[Row], Turn]) -> list[Dialogue]:
    """Makes dialogues of rows that are a turn each. The columns `ids` name a dialogue, and `order` numbers turns."""
    dialogues: dict[str, dict[int, Turn]] = {}
    for row in rows:
        turns = dialogues.setdefault("_".join(as_name(row.required(column)) for column in ids), {})
        if (number := row.number(order)) in turns:
            raise row.error(f"its dialogue already has a turn with {order} {number}")
        turns[number] = read_turn(row)
    return [Dialogue(id, tuple(turns[number] for number in sorted(turns))) for id, turns in dialogues.items()]


def singles(turns: Iterable[Turn]) -> list[Dialogue]:
    """Makes a dialogue of each text that stands alone."""
    return [Dialogue(str(index), (turn,)) for index, turn in enumerate(turns)]
