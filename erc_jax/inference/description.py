"""Finds a saved model, and reads its `model.json`. This needs no JAX."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import safetensors

from erc_jax.errors import ErcError
from erc_jax.settings import Settings

FORMAT = 2  # format 1 has no lexicon


def is_model(path: Path) -> bool:
    """Whether `path` is a model folder or a workdir, finished or not."""
    return any((path / name).is_file() for name in ("model.json", "model/model.json", "run.json"))


def model_folder(path: Path) -> Path:
    for folder in (path, path / "model"):
        if (folder / "model.json").is_file():
            return folder
    if (path / "run.json").is_file():
        raise ErcError(f"The run in {path} has not finished. Repeat its command to resume it.")
    raise ErcError(f"{path} holds no model. Give a workdir of `erc train`, or its model folder.")


@contextlib.contextmanager
def opened(path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The model's folder and description. Whatever damage the block meets becomes one clear error."""
    folder = model_folder(path)
    try:
        description = json.loads((folder / "model.json").read_bytes())
        if (format := description["format"]) > FORMAT:
            raise ErcError(f"{folder} has format {format}, and this erc-jax reads up to {FORMAT}. Upgrade it.")
        for name, size in description["files"].items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise ErcError(f"{folder / name} is missing or cut off. Copy the whole folder again.")
        yield folder, description
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise ErcError(f"The model in {folder} is damaged ({error!r}). Copy the whole folder again.") from error


def stored_settings(path: Path) -> Settings:
    with opened(path) as (_, description):
        return Settings.from_dict(description["settings"])
