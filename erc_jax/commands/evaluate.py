"""`erc evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from erc_jax.commands.convert import Columns


def evaluate(
    model: Annotated[Path, typer.Argument(help="A workdir, or its model folder.")],
    data: Annotated[
        str, typer.Argument(help="A corpus, a file, or a folder. Where it has a test split, that is scored.")
    ],
    json: Annotated[bool, typer.Option("--json", help="Print every score as JSON.")] = False,
    columns: Columns = None,
) -> None:
    """Score a model on labelled dialogues."""
    from json import dumps

    from erc_jax.evaluation.job import evaluate_model
    from erc_jax.evaluation.tables import show_scores

    metrics = evaluate_model(model, data, columns)
    if json:
        print(dumps(metrics, indent=2))
    else:
        show_scores({"test": metrics["test"]}, metrics["headline"], metrics["note"])
