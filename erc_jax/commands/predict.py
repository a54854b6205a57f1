"""`erc predict`."""

import collections
import contextlib
import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import erc_jax
from erc_jax.commands.destination import check_output, check_review, destination, file_at, new_file_at
from erc_jax.commands.options import Columns, ModelPath, PrecisionOption
from erc_jax.errors import ErcError

if TYPE_CHECKING:
    from erc_jax.data.dialogue import Dialogue, Task
    from erc_jax.data.files.pieces import Pieces
    from erc_jax.inference.forms import Form
    from erc_jax.inference.prediction import Prediction
    from erc_jax.inference.rows import PredictEach

_FORMATS = {".csv": "csv", ".xlsx": "xlsx", ".jsonl": "jsonl", ".ndjson": "jsonl", ".txt": "table", "": "jsonl"}
_REVIEW_TURNS = 200


def predict(
    model: ModelPath,
    file: Annotated[str | None, Argument(help="A file of chats, or - for standard input.")] = None,
    text: Annotated[list[str] | None, Option(help="A turn to label. Several make one dialogue.")] = None,
    output: Annotated[Path | None, Option(help="The file to write, in place of standard output.")] = None,
    format: Annotated[
        Literal["table", "jsonl", "csv", "xlsx"] | None,
        Option(help="By default from the output's extension, else table on a terminal and jsonl in a pipe."),
    ] = None,
    top: Annotated[int | None, Option(min=1, metavar="K", help="Also give each turn's K most probable labels.")] = None,
    summary: Annotated[
        Literal["dialogue", "speaker", "dialogue-speaker"] | None,
        Option(help="In place of turns, sum up each dialogue, each speaker, or each speaker in each dialogue."),
    ] = None,
    review: Annotated[
        Path | None, Option(help="A new .xlsx or .csv file of the least certain turns, to label and then train on.")
    ] = None,
    review_turns: Annotated[int | None, Option(min=1, help=f"How many turns to review [{_REVIEW_TURNS}].")] = None,
    columns: Columns = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Label each turn of a file, or of the texts given."""
    from erc_jax import hosts
    from erc_jax.inference.review import Review
    from erc_jax.terminal import progress_bar, say

    if (file is None) == (not text):
        raise ErcError("Give either a file (- for standard input) or --text, and not both.")
    if columns and text:
        raise ErcError("--columns is for a file, not for --text.")
    if top and summary:
        raise ErcError("--top is for turns, not for a --summary.")
    if review_turns and not review:
        raise ErcError("--review-turns needs --review FILE.")
    only_review = review is not None and not (output or format or top or summary)
    output = None if output == Path("-") else output
    chosen = None if only_review else _format(format, output)
    writes = hosts.is_first()
    if output:
        hosts.from_first(lambda: check_output(output, _inputs(file)))
    if review:
        hosts.from_first(lambda: check_review(review, output))

    with contextlib.ExitStack() as stack:
        tables = _open(file, text or [], columns, stack)
        _check_fit(tables, chosen, summary, review)
        loaded = erc_jax.load(model, precision=precision)
        doubts = Review(loaded.task, loaded.decision, review_turns or _REVIEW_TURNS) if review else None
        # On a terminal the rows themselves show the progress, and a bar would be drawn over them.
        on_terminal = chosen is not None and output is None and sys.stdout.isatty()
        bar = stack.enter_context(progress_bar(shown=file is not None and sys.stderr.isatty() and not on_terminal))
        progress = bar.add_task("Labelling dialogues", total=sum(table.dialogues for table in tables))

        def predict_each(dialogues: Iterable["Dialogue"]) -> Iterator[list["Prediction"]]:
            results = loaded.predict_each(dialogues)
            for predictions in doubts.watch(results) if doubts else results:
                bar.advance(progress)
                yield predictions

        items, form = _results(tables, predict_each, loaded.task, top, summary)
        if chosen and writes:
            _write(chosen, output, items, form)
        if review or hosts.count() > 1:  # also after a reader such as `head` has stopped: other hosts wait for this one
            collections.deque(items, maxlen=0)
    if output:
        count = f"a summary of each {summary}" if summary else f"{sum(table.rows for table in tables):,} prediction(s)"
        say(f"Wrote {count} to {output}.")
    if review and doubts and writes:
        with new_file_at(review) as path:
            doubts.write(path)
        say(f"Wrote {doubts.turns:,} turn(s) to {review}. Fill in `labels` beside each suggestion, then train on it.")


def _format(given: str | None, output: Path | None) -> str:
    if output is None:
        if given == "xlsx":
            raise ErcError("--format xlsx needs --output FILE.")
        return given or ("table" if sys.stdout.isatty() else "jsonl")
    if not given and output.suffix.lower() not in _FORMATS:
        raise ErcError(f"{output}: name it .xlsx, .csv, .jsonl or .txt, or choose with --format.")
    return given or _FORMATS[output.suffix.lower()]


def _inputs(file: str | None) -> list[os.stat_result]:
    from erc_jax.data.files.reader import split_files

    with contextlib.suppress(OSError):  # reading the input will say what is wrong with it
        if file == "-":
            return [os.fstat(sys.stdin.fileno())]
        if file is not None:
            return [path.stat() for path in (split_files(Path(file)).values() if Path(file).is_dir() else [Path(file)])]
    return []


def _open(file: str | None, texts: list[str], columns: str | None, stack: contextlib.ExitStack) -> list["Pieces"]:
    from erc_jax.data.files.options import parse_options
    from erc_jax.data.files.pieces import Pieces
    from erc_jax.data.files.reader import open_tables
    from erc_jax.data.files.table import Table
    from erc_jax.terminal import say

    if file is None:
        if not any(map(str.strip, texts)):
            raise ErcError("--text is empty.")
        given = Table("--text", {"text": texts}, range(1, len(texts) + 1), "number")
        return [Pieces(lambda size: iter([given]), parse_options("dialogue=all"))]
    options = parse_options(columns)
    tables = [Pieces(blocks, options) for blocks in open_tables(file, options, stack)]
    for table in tables:
        say(f"{table.name}: {' '.join(table.how)}")
    return tables


def _check_fit(tables: Sequence["Pieces"], format: str | None, summary: str | None, review: Path | None) -> None:
    """Says, before the slow work, what the output cannot hold."""
    from erc_jax.inference.rows import all_other_columns
    from erc_jax.inference.sheets import check_cells, check_rows
    from erc_jax.terminal import say

    if format == "table" and not summary and all_other_columns(tables):
        say("The table leaves out the input's other columns; --format csv, jsonl and xlsx keep them.")
    if format == "xlsx" and summary != "speaker":
        check_rows(sum(table.dialogues if summary else table.rows for table in tables), tables[0].name)
    every_cell = format == "xlsx" and not summary
    if every_cell or (review and review.suffix.lower() == ".xlsx"):
        for layout in itertools.chain(*tables):
            check_cells(layout.table, layout.table.columns if every_cell else layout.roles["text"])


def _results(
    tables: Sequence["Pieces"], predict_each: "PredictEach", task: "Task", top: int | None, summary: str | None
) -> tuple[Iterator[Any], "Form"]:
    from erc_jax.inference.forms import SummaryForm, TurnForm
    from erc_jax.inference.rows import all_other_columns, dialogues_of, predict_rows
    from erc_jax.inference.summary import summarise

    if summary:
        dialogues = itertools.chain.from_iterable(map(dialogues_of, tables))
        return summarise(predict_each(dialogues), task, summary), SummaryForm(task, summary)
    rows = itertools.chain.from_iterable(predict_rows(table, predict_each) for table in tables)
    return rows, TurnForm(task, all_other_columns(tables), top or 0)


def _write(format: str, output: Path | None, items: Iterable[Any], form: "Form") -> None:
    from erc_jax.inference.output import WRITERS, write_workbook

    if output and format == "xlsx":
        with file_at(output) as path:
            write_workbook(path, items, form)
    else:
        with destination(output) as stream:
            WRITERS[format](stream, items, form)
