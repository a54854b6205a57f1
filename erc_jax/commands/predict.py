"""`erc predict`."""

import contextlib
import itertools
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import erc_jax
from erc_jax.commands.convert import Columns
from erc_jax.commands.destination import check_output, destination
from erc_jax.errors import ErcError

if TYPE_CHECKING:
    from erc_jax.data.files.layout import Layout

_FORMATS = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".txt": "table", "": "jsonl"}


def predict(
    model: Annotated[Path, typer.Argument(help="A workdir, or its model folder.")],
    file: Annotated[str | None, typer.Argument(help="A file of chats, or - for standard input.")] = None,
    text: Annotated[list[str] | None, typer.Option(help="A turn to label. Several make one dialogue.")] = None,
    output: Annotated[Path | None, typer.Option(help="The file to write, in place of standard output.")] = None,
    format: Annotated[
        Literal["table", "jsonl", "csv"] | None,
        typer.Option(help="By default from the output's extension, else table on a terminal and jsonl in a pipe."),
    ] = None,
    columns: Columns = None,
) -> None:
    """Label each turn of a file, or of the texts given."""
    from erc_jax.inference.output import WRITERS
    from erc_jax.inference.rows import other_columns, predict_rows
    from erc_jax.terminal import progress_bar, say

    if (file is None) == (not text):
        raise ErcError("Give either a file (- for standard input) or --text, and not both.")
    if columns and text:
        raise ErcError("--columns is for a file, not for --text.")
    output = None if output == Path("-") else output
    chosen = format or _default_format(output)
    if output:
        check_output(output, _inputs(file))
    layouts = _read(file, text or [], columns)
    kept = list(dict.fromkeys(itertools.chain.from_iterable(map(other_columns, layouts))))
    if kept and chosen == "table":
        say("The table leaves out the input's other columns; --format csv and jsonl keep them.")

    loaded = erc_jax.load(model)
    total = sum(len(layout.texts) for layout in layouts)
    rows = itertools.chain.from_iterable(predict_rows(layout, loaded.predict_each) for layout in layouts)
    # On a terminal the rows themselves show the progress, and a bar would be drawn over them.
    shown = file is not None and sys.stderr.isatty() and (output is not None or not sys.stdout.isatty())
    with destination(output) as stream, progress_bar(shown=shown) as bar:
        WRITERS[chosen](stream, bar.track(rows, total, description="Labelling"), loaded.task, kept)
    if output:
        say(f"Wrote {total:,} prediction(s) to {output}.")


def _default_format(output: Path | None) -> str:
    if output is None:
        return "table" if sys.stdout.isatty() else "jsonl"
    if output.suffix.lower() not in _FORMATS:
        raise ErcError(f"{output}: name it .csv (which Excel opens), .jsonl or .txt, or choose with --format.")
    return _FORMATS[output.suffix.lower()]


def _inputs(file: str | None) -> list[os.stat_result]:
    from erc_jax.data.files.reader import split_files

    with contextlib.suppress(OSError):  # reading the input will say what is wrong with it
        if file == "-":
            return [os.fstat(sys.stdin.fileno())]
        if file is not None:
            return [path.stat() for path in (split_files(Path(file)).values() if Path(file).is_dir() else [Path(file)])]
    return []


def _read(file: str | None, texts: list[str], columns: str | None) -> list["Layout"]:
    from erc_jax.data.files.layout import lay_out
    from erc_jax.data.files.options import parse_options
    from erc_jax.data.files.reader import read_tables
    from erc_jax.data.files.table import Table
    from erc_jax.terminal import say

    if file is None:
        if not any(map(str.strip, texts)):
            raise ErcError("--text is empty.")
        table = Table("--text", {"text": texts}, range(1, len(texts) + 1), "number")
        return [lay_out(table, parse_options("dialogue=all"), labelled=False)]
    options = parse_options(columns)
    layouts = [lay_out(table, options, labelled=False) for table in read_tables(file, options)]
    for table in (layout.table for layout in layouts):
        say(f"{table.name}: {' '.join(table.how)}")
        if table.split:  # dialogue ids may start again in each
            table.columns.setdefault("split", [table.split] * len(table.numbers))
    return layouts
