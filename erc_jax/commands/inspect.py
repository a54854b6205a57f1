"""`erc inspect`."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from erc_jax.commands.options import Columns

if TYPE_CHECKING:
    from rich.table import Table

MOST_ROWS = 100  # of a table with a row for each label; more are usually a wrong column
WIDEST_MATRIX = 9  # labels; more do not fit in 80 columns

_SIZES = {
    "dialogues": "Dialogues",
    "turns": "Turns",
    "labelled_turns": "Labelled turns",
    "distinct_texts": "Distinct texts",
    "speakers": "Speakers",
    "turns_per_dialogue": "Turns a dialogue",
    "longest_dialogue": "Longest dialogue",
    "words_per_turn": "Words a turn",
    "distinct_words": "Distinct words",
    "labels_per_turn": "Labels a labelled turn",
    "labels_per_dialogue": "Distinct labels a dialogue",
}
_CONSISTENCY = {"windows": "Windows", "uniform": "Equal weights (WT1)", "exponential": "Falling weights (WT2)"}


def _cell(value: object) -> str:
    from erc_jax.terminal import printable

    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    return "-" if value is None else printable(str(value))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 0, 0, 1))
    for place, name in enumerate(header):
        table.add_column(_cell(name), justify="right" if place else "left", overflow="fold")
    rows = list(rows)
    for row in rows[:MOST_ROWS]:
        table.add_row(*map(_cell, row))
    if len(rows) > MOST_ROWS:
        table.caption = f"and {len(rows) - MOST_ROWS:,} more: see --json"
    return table


def _transitions(counts: Mapping[str, Mapping[str, int]], labels: Sequence[str]) -> "Table":
    totals = {label: sum(counts[label].values()) for label in labels if label in counts}
    shares = {label: {b: count / total for b, count in counts[label].items()} for label, total in totals.items()}
    if len(labels) <= WIDEST_MATRIX:
        rows = ([label, *(f"{row.get(b, 0):.0%}" for b in labels)] for label, row in shares.items())
        return _table(["From \\ to", *labels], rows)
    likeliest = {label: sorted(row.items(), key=lambda pair: -pair[1])[:3] for label, row in shares.items()}
    rows = ([label, *(f"{b} {share:.0%}" for b, share in row)] for label, row in likeliest.items())
    return _table(["From", "Most often to", "Second", "Third"], rows)


def _tables(report: Mapping[str, Any]) -> Iterator["Table"]:
    total = report["total"]
    splits = report["splits"] | ({"total": total} if len(report["splits"]) > 1 else {})
    labels = list(total["labels"])

    def across(title: str, part: str | None, rows: Mapping[Any, str]) -> "Table":
        columns = [split[part] if part else split for split in splits.values()]
        return _table([title, *splits], ([name, *(one.get(key, 0) for one in columns)] for key, name in rows.items()))

    yield across("Size", None, _SIZES)
    if labels:
        yield across("Label", "labels", {label: label for label in labels})
    if set(total["turns_by_label_count"]) - {1}:
        names = {count: f"{count} label{'s' * (count != 1)}" for count in total["turns_by_label_count"]}
        yield across("Turns with", "turns_by_label_count", names)
    if intensity := total["intensity"]:
        levels = sorted({level for row in intensity.values() for level in row})
        rows = ([label, *(intensity.get(label, {}).get(level, 0) for level in levels)] for label in labels)
        yield _table(["Intensity", *map(str, levels)], rows)
    if total["transitions"]:
        yield _transitions(total["transitions"], labels)
    if total["consistency"]["windows"]:
        yield across("Emotion consistency", "consistency", _CONSISTENCY)
    if shared := report["shared_text"]:
        rows = ([f"{one['split']}, in {one['also_in']}", one["turns"], f"{one['share'] or 0:.1%}"] for one in shared)
        yield _table(["Shared text", "Turns", "Share"], rows)
    if raters := report["agreement"]:
        rows = ([label, kappa] for label, kappa in raters["by_label"].items())
        header = [f"Agreement on {raters['turns']:,} turns", "Fleiss' kappa"]
        yield _table(header, [["Whole answers", raters["fleiss_kappa"]], *rows])


def inspect(
    data: Annotated[str, Argument(help="A corpus' name, a file, or a folder of train, dev and test files.")],
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
    columns: Columns = None,
) -> None:
    """Show how data is read, with its sizes, labels, transitions, repeated text and raters' agreement."""
    from erc_jax.data.sources import load_splits
    from erc_jax.data.statistics import agreement, describe
    from erc_jax.terminal import printable, results

    loaded = load_splits(data, columns)
    task = loaded.task
    report = {
        "how": loaded.how,
        "note": loaded.note,
        "task": task and dataclasses.asdict(task),
        "headline": loaded.headline,
        **describe(loaded.splits),
        "agreement": agreement(loaded.ratings) if loaded.ratings else None,
    }
    if as_json:
        print(json.dumps(report, indent=2))
        return
    summary = "No turn is labelled."
    if task:
        summary = (
            f"Task: {'any' if task.multi_label else 'one'} of {len(task.labels):,} labels a turn"
            f"{', with intensities' * task.intensity}.{f' {task.neutral} means no emotion.' * bool(task.neutral)}"
        )
    for line in filter(None, [*loaded.how, loaded.note, summary]):
        results.print(printable(line), soft_wrap=True)
    for table in _tables(report):
        results.print(table)
