"""From a file, a folder, standard input or a Python value to Tables."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from erc_jax.data import limits
from erc_jax.data.files.decode import decode
from erc_jax.data.files.delimited import looks_delimited, read_delimited
from erc_jax.data.files.frames import is_frame, read_frame, read_parquet
from erc_jax.data.files.grid import turn_columns
from erc_jax.data.files.json_text import looks_like_json, read_json
from erc_jax.data.files.names import is_usual, split_named
from erc_jax.data.files.options import Options
from erc_jax.data.files.records import read_records
from erc_jax.data.files.table import Table, as_text
from erc_jax.data.files.transcript import read_transcript
from erc_jax.errors import ErcError


def _read_workbook(name: str, content: bytes, options: Options) -> list[Table]:
    from erc_jax.data.files.workbook import read_workbook  # slow to import

    return read_workbook(name, content, options)


# Binary formats go by their first bytes, since a file called .xls is often a CSV file.
_BINARY: dict[bytes, Callable[[str, bytes, Options], list[Table]]] = {
    b"PK\x03\x04": _read_workbook,
    b"\xd0\xcf\x11\xe0": _read_workbook,
    b"PAR1": read_parquet,
}
_TEXT = {".csv": read_delimited, ".tsv": read_delimited, ".json": read_json, ".jsonl": read_json, ".ndjson": read_json}
_SUFFIXES = {*_TEXT, ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"}


def read_tables(data: object, options: Options) -> list[Table]:
    if isinstance(data, str | Path):
        tables = (
            _read_stream("standard input", sys.stdin.buffer, options) if data == "-" else _read(Path(data), options)
        )
    elif is_frame(data):
        tables = [read_frame("The data frame", data, options)]
    elif isinstance(data, Iterable):
        values = [data] if isinstance(data, Mapping) else data
        tables = [read_records("The list", enumerate(values, 1), "item", options)]
    else:
        raise ErcError(f"Data must be a corpus' name, a path, a list or a data frame, not a {type(data).__name__}.")
    for table in tables:
        if not table.numbers:
            raise ErcError(f"{table.name} is empty: it holds no turns.")
    return [table if "text" in options.roles else _one_row_a_turn(table) for table in tables]


def split_files(folder: Path) -> dict[str, Path]:
    """A folder's train, dev and test files."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        split = split_named(path.stem)
        # Office and macOS leave hidden twins beside a file.
        if split and path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "~$")):
            if split in found:
                raise ErcError(f"{folder}: both {found[split].name} and {path.name} may be the {split} file. Keep one.")
            found[split] = path
    if not found:
        raise ErcError(f"{folder}: holds no file with train, dev or test in its name. Name one file, or rename them.")
    return {split: found[split] for split in ("train", "dev", "test") if split in found}


def _read(path: Path, options: Options) -> list[Table]:
    if not path.exists():
        raise ErcError(f"{path}: there is no such file or folder.")
    if not path.is_dir():
        limits.check_bytes(path.stat().st_size, str(path))
        with path.open("rb") as stream:
            return _read_stream(str(path), stream, options)
    tables = []
    for split, file in split_files(path).items():
        for table in _read(file, options):
            table.split = split
            tables.append(table)
    return tables


def _read_stream(name: str, stream: BinaryIO, options: Options) -> list[Table]:
    content = stream.read(limits.MAX_FILE_BYTES + 1)
    limits.check_bytes(len(content), name)
    if content[:4] in _BINARY:
        return _BINARY[content[:4]](name, content, options)
    text, encoding = decode(content, name)
    del content
    if not text or text.isspace():
        raise ErcError(f"{name} is empty.")
    read = _TEXT.get(Path(name).suffix.lower())
    if read is None and looks_like_json(text):
        read = read_json
    elif read is None and looks_delimited(text, options):
        read = read_delimited
    table = read(name, text, options) if read else read_transcript(name, text)
    if encoding not in ("utf_8", "ascii"):
        table.how.insert(0, f"The encoding is taken to be {encoding}.")
    return [table]


def _one_row_a_turn(table: Table) -> Table:
    """Spreads EmoContext's layout: two speakers alternate, and a row's labels belong to its last turn."""
    names = turn_columns(table.columns)
    if not names or table.groups:
        return table
    texts = zip(*(table.columns[name] for name in names), strict=True)
    columns: dict[str, list] = {"speaker": [], "text": []}
    rows: list[int] = []
    for row, cells in enumerate(texts):
        count = max((index + 1 for index, cell in enumerate(cells) if as_text(cell)), default=1)
        rows += [row] * count
        columns["text"] += cells[:count]
        columns["speaker"] += ("AB"[index % 2] for index in range(count))
    last = [row != following for row, following in zip(rows, [*rows[1:], None], strict=True)]
    outer = set()
    for name, column in table.columns.items():
        key = f"dialogue_{name}" if name in columns else name
        if is_usual(name, "dialogue") or is_usual(name, "split"):
            outer.add(key)
        if name not in names:
            columns[key] = [column[row] if key in outer or end else None for row, end in zip(rows, last, strict=True)]
    how = [*table.how, f"Each row is a dialogue, {names[0]!r} to {names[-1]!r}; only its last turn is labelled."]
    numbers = [table.numbers[row] for row in rows]
    return Table(table.name, columns, numbers, table.unit, how, rows, frozenset(outer), table.split)
