"""The review file: doubtful translations for a person to correct in a spreadsheet."""

import csv
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from erc_jax.data.files.options import Options
from erc_jax.data.files.reader import read_tables
from erc_jax.data.files.table import as_text
from erc_jax.errors import ErcError
from erc_jax.inference.output import spreadsheet_cell
from erc_jax.storage import staged

_SAVED_AS = ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"
_COLUMNS = "id", "first_seen", "confidence", "reasons", "source", "translation", "correction"
_READ_BACK = "id", "translation", "correction"


class Draft(NamedTuple):
    """One distinct text, as the models translated it."""

    source: str
    first_seen: str
    translation: str
    confidence: float
    reasons: str  # to doubt it

    @property
    def id(self) -> str:
        # The letter keeps a spreadsheet from reading it as a number.
        return "t" + hashlib.sha256(self.source.encode(errors="replace")).hexdigest()[:16]


def review_files(output: Path) -> list[Path]:
    """The review file, and any copy that a spreadsheet saved beside it in another format."""
    return [path for suffix in _SAVED_AS if (path := output.with_suffix(f".review{suffix}")).exists()]


def write_review(output: Path, drafts: Iterable[Draft]) -> None:
    """Writes the least confident first, so that a reviewer who stops early has seen the worst."""
    with (
        staged(output.with_suffix(".review.csv")) as path,
        path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,  # Excel needs the byte-order mark
    ):
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for one in sorted(drafts, key=lambda draft: draft.confidence):
            row = one.id, one.first_seen, f"{one.confidence:.2f}", one.reasons, one.source, one.translation, ""
            writer.writerow(map(spreadsheet_cell, row))


def _outline(text: str) -> str:
    """What survives a spreadsheet's tidying, but neither an edit nor an encoding that turns letters into `?`."""
    return "".join(character for character in text.casefold() if character.isalpha() or character == "?")


def _rows(path: Path) -> Iterable[tuple[str, ...]]:
    for table in read_tables(path, Options({"text": ("id",)})):
        columns = {name.casefold(): cells for name, cells in table.columns.items()}
        if missing := [name for name in _READ_BACK if name not in columns]:
            raise ErcError(f"{table.name}: the column {missing[0]!r} is missing.")
        for row in range(len(table.numbers)):
            yield table.where(row), *(as_text(columns[name][row]) for name in _READ_BACK)


def read_corrections(output: Path, drafts: Iterable[Draft]) -> dict[str, str]:
    """The corrected translation of each source text that has one."""
    by_id = {draft.id: draft for draft in drafts}
    corrections: dict[str, str] = {}
    for path in review_files(output):
        for where, name, translation, correction in _rows(path):
            if (draft := by_id.get(name)) is None:
                if correction:
                    raise ErcError(f"{where}: its id is not that of any text in this translation.")
                continue
            if _outline(translation) != _outline(draft.translation) or set(_outline(correction)) == {"?"}:
                raise ErcError(
                    f"{where}: is not as it was written. Either `translation` was edited, and the edit belongs under "
                    "`correction`, or the file was saved in an encoding that lost letters: save it as CSV UTF-8."
                )
            if correction.startswith("'") and spreadsheet_cell(correction[1:]) == correction:
                correction = correction[1:]  # copied along with the guard against formulas
            if correction and corrections.setdefault(draft.source, correction) != correction:
                raise ErcError(f"{where}: {name} already has a different correction, in this or another review file.")
    return corrections
