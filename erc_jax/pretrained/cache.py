"""Arrays that are costly to compute, kept on disk."""

import hashlib
import json
import zipfile
from collections.abc import Callable

import numpy as np

from erc_jax.storage import cache_folder, staged


def cached_arrays(key: object, compute: Callable[[], tuple[np.ndarray, ...]]) -> tuple[np.ndarray, ...]:
    """`key` is JSON that holds all that the arrays depend on. A damaged file is computed again."""
    path = cache_folder("vectors") / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()}.npz"
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return tuple(stored.values())
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        arrays = compute()
    with staged(path) as stage:
        np.savez(stage, *arrays)
    return arrays
