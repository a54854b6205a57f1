"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook

from erc_jax.data.files.grid import HEAD, Row, filled, find_header, known_names, read_grid
from erc_jax.data.files.names import split_named
from erc_jax.data.files.options import Options
from erc_jax.data.files.table import WHOLE, Table, Typed
from erc_jax.data.limits import check_bytes
from erc_jax.errors import ErcError

_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?:v|f|is)\b')
_MOST_EMPTY_CELLS = 20_000_000
_EXACT = 1e15  # a sheet holds every number as a float, of 15 digits


def read_workbook(name: str, content: bytes, options: Options) -> list[Table]:
    """The one sheet that holds turns, or several if they are named after splits."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _check_size(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = _choose(name, book, options)
        tables = [next(read_grid(f"{name}, sheet {sheet!r}", _rows(book, sheet), options, WHOLE)) for sheet in sheets]
    except CalamineError, zipfile.BadZipFile, zlib.error:
        raise ErcError(f"{name}: not a workbook that can be read. It may be damaged, or have a password.") from None
    for sheet, table in zip(sheets, tables, strict=True):
        table.how.insert(0, f"Read sheet {sheet!r}, of {len(book.sheet_names)} in the workbook.")
        table.split = split_named(sheet) if len(sheets) > 1 else None
    return tables


def _check_size(name: str, content: bytes) -> None:
    """A sheet is unpacked into a full rectangle, so one stray cell far from the table would use up all memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), f"{name}, unpacked")
        for member in archive.namelist():
            if member.startswith("xl/worksheets/"):
                _check_sheet(name, archive.read(member))


def _check_sheet(name: str, sheet: bytes) -> None:
    columns, row, cells = {b"A"}, b"1", 0
    for cell in _CELL.finditer(sheet):
        if len(cell[1]) > 2:
            raise ErcError(f"{name}: cell {(cell[1] + cell[2]).decode()} is past the limit of column ZZ. Clear it.")
        columns.add(cell[1])
        row, cells = cell[2], cells + 1  # rows are stored in order
    last = max(columns, key=lambda column: (len(column), column))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))
    if width * int(row) - cells > _MOST_EMPTY_CELLS:
        raise ErcError(
            f"{name}: a sheet reaches column {last.decode()} and row {int(row)}, and is past the limit of "
            f"{_MOST_EMPTY_CELLS:,} empty cells. Clear what stands far from the table."
        )


def _rows(book: CalamineWorkbook, sheet: str, count: int | None = None) -> Iterator[Row]:
    # Empty rows at the top are kept, so that rows are numbered as Excel numbers them.
    rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False, nrows=count)
    return ([cell if isinstance(cell, str) else _typed(cell) for cell in row] for row in rows)


def _typed(value: object) -> Typed:
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT:
        value = int(value)
    cell = Typed(str(value).lower())
    cell.value = value
    return cell


def _choose(name: str, book: CalamineWorkbook, options: Options) -> list[str]:
    sheets = book.sheet_names
    if options.sheet is not None:
        named = [sheet for sheet in sheets if sheet.strip().casefold() == options.sheet.casefold()]
        if not named:
            raise ErcError(f"{name}: has no sheet {options.sheet!r}. Its sheets are {', '.join(map(repr, sheets))}.")
        return named[:1]
    if len(sheets) == 1:
        return sheets
    heads = {sheet: list(_rows(book, sheet, HEAD)) for sheet in sheets}
    used = [sheet for sheet, head in heads.items() if any(map(filled, head))]
    headers = {sheet: find_header(heads[sheet], options) for sheet in used}
    scores = {sheet: known_names(heads[sheet][index]) for sheet, index in headers.items() if index is not None}
    # A sheet of notes may have a cell that says "Comments", but no second usual name beside it.
    found = [sheet for sheet in scores if scores[sheet] > 1] or list(scores) or used or sheets[:1]
    if len(found) > 1 and not all(map(split_named, found)):
        listed = ", ".join(map(repr, found))
        raise ErcError(f"{name}: the turns may be in any of the sheets {listed}. Choose with --columns sheet=NAME.")
    return found
