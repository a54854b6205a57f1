"""`erc evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from erc_jax.commands.options import Columns, ModelPath, PrecisionOption


def evaluate(
    model: ModelPath,
    data: Annotated[
        str, typer.Argument(help="A corpus, a file, or a folder. Where it has a test split, that is scored.")
    ],
    json: Annotated[bool, typer.Option("--json", help="Print every score as JSON.")] = False,
    columns: Columns = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Where to write the report. By default a new file in the workdir."),
    ] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report; one quotes some turns.")] = False,
    precision: PrecisionOption = "auto",
) -> None:
    """Score a model on labelled dialogues, and write a report."""
    from json import dumps

    from erc_jax import hosts
    from erc_jax.evaluation.job import default_report, evaluate_model
    from erc_jax.evaluation.tables import show_scores

    page = None if no_report else report or default_report(model, data)
    metrics = evaluate_model(model, data, columns, page, precision)
    if not hosts.is_first():
        return
    if json:
        print(dumps(metrics, indent=2))
    else:
        show_scores(metrics)
