"""Which turns' text a model was trained on. The workdir keeps hashes for this; the model itself does not."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from erc_jax.data.dialogue import Dialogue
from erc_jax.data.statistics import comparable_texts
from erc_jax.storage import staged

_FILE = "train_texts.npy"


def _hashes(dialogues: Sequence[Dialogue]) -> np.ndarray:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in comparable_texts(dialogues))
    return np.frombuffer(b"".join(digests), "<u8")


def remember_texts(workdir: Path, train: Sequence[Dialogue]) -> None:
    with staged(workdir / _FILE) as stage:
        np.save(stage, np.unique(_hashes(train)))


def seen_by_run(workdir: Path, dialogues: Sequence[Dialogue]) -> list[bool] | None:
    """For each turn; None if `workdir` is no run's folder."""
    return np.isin(_hashes(dialogues), np.load(workdir / _FILE)).tolist() if (workdir / _FILE).is_file() else None
