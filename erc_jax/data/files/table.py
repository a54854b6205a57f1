"""What every format is read into: named columns, and a row for each turn."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from erc_jax.errors import ErcError

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
WHOLE = sys.maxsize  # readers give a table in blocks of so many rows; a block has every column that was seen so far


class Typed(str):
    """A workbook's number, date or truth value. It is read as text, and keeps its value for writing a workbook."""

    value: object


@dataclass
class Table:
    name: str
    columns: dict[str, list[Any]]
    numbers: Sequence[int]  # where each row stands in the file
    unit: str = "row"  # what `numbers` counts
    how: list[str] = field(default_factory=list)
    # Where the format itself groups turns: each row's dialogue, and the columns that describe whole dialogues.
    groups: list[int] | None = None
    outer: frozenset[str] = frozenset()
    split: str | None = None  # from the name of the file or sheet
    blank: str | None = None  # what an empty cell holds

    def where(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.numbers[row]}"

    def rows(self, part: slice) -> "Table":
        columns = {name: cells[part] for name, cells in self.columns.items()}
        return replace(self, columns=columns, numbers=self.numbers[part], groups=self.groups and self.groups[part])

    def widened(self, names: Iterable[str]) -> "Table":
        empty = [self.blank] * len(self.numbers)
        return replace(self, columns={name: self.columns.get(name, empty) for name in names})

    def followed_by(self, block: "Table") -> "Table":
        columns = {name: cells + block.columns[name] for name, cells in self.widened(block.columns).columns.items()}
        groups = self.groups and [*self.groups, *(self.groups[-1] + 1 + group for group in block.groups or ())]
        return replace(block, columns=columns, numbers=[*self.numbers, *block.numbers], groups=groups)

    def parse[Value](self, column: str, parser: Callable[[Any], Value]) -> list[Value]:
        """Parses each distinct cell once, so that equal cells share their memory, and says where a mistake is."""
        known: dict[object, Value] = {}
        values: list[Value] = []
        try:
            for cell in self.columns[column]:
                key = cell if isinstance(cell, str) else (repr(cell),)
                if key not in known:
                    known[key] = parser(cell)
                values.append(known[key])
        except ErcError as error:
            raise ErcError(f"{self.where(len(values))}, column {column!r}: {error}") from None
        return values


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    return "" if cell is None else str(cell)


def as_name(cell: object) -> str:
    """An id or a label. Spreadsheets and data frames turn 7 into 7.0, so those are one name; 007 is another."""
    text = as_text(cell)
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(text)) else text


def distinct(names: Iterable[object]) -> list[str]:
    """Names every column, and no two alike. `text (2)` still counts as a usual name, so the doubt is not lost."""
    found: dict[str, None] = {}
    for number, cell in enumerate(names, 1):
        name = as_text(cell) or f"column {number}"
        while name in found:
            name += f" ({number})"
        found[name] = None
    return list(found)
