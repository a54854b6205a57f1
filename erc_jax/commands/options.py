"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from erc_jax.settings import Precision

ModelPath = Annotated[Path, typer.Argument(help="A workdir, or its model folder.")]
Columns = Annotated[
    str | None,
    typer.Option(
        metavar="ROLE=NAME,...",
        help="Names a file's columns outright, as in text=Body,speaker=From. "
        "Roles: text, speaker, dialogue, turn, time, labels, intensity, split, rater, raters.",
    ),
]
PrecisionOption = Annotated[
    Precision, typer.Option(help="auto is float32 on a CPU. bfloat16 is faster on CPUs with instructions for it.")
]
