"""Emotion recognition in conversations, in JAX and Flax.

Importing this package is quick: JAX is imported by the first call that needs it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.errors import ErcError
from erc_jax.inference.prediction import Prediction
from erc_jax.inference.summary import Summary, summarise
from erc_jax.settings import Precision

if TYPE_CHECKING:
    from erc_jax.inference.model import Model

__all__ = ["Dialogue", "ErcError", "Prediction", "Summary", "Turn", "load", "summarise", "train"]


def load(path: str | Path, *, precision: Precision = "auto") -> "Model":
    """Opens a workdir or its `model` folder. The "auto" precision is float32 on a CPU and bfloat16 elsewhere."""
    from erc_jax.inference.saved import load_model

    return load_model(Path(path), precision)


def train(
    system: str,
    data: object = "sample",
    *,
    workdir: str | Path | None = None,
    variant: str | None = None,
    settings: Mapping[str, object] | None = None,
    columns: str | None = None,
    start: str | Path | None = None,
    teacher: str | Path | None = None,
) -> "Model":
    """Does what `erc train` does. `data` may also be a list of dialogues or a data frame; `start` is `--from`."""
    from erc_jax.training.job import run_job
    from erc_jax.training.preparation import Request

    overrides = [f"{key}={value}" for key, value in (settings or {}).items()]
    models = (Path(path) if path else None for path in (start, teacher))
    return run_job(Request(system, data, variant, overrides, columns, *models), workdir).model
