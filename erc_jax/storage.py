"""Where cached files live, and writing files so that none is ever seen half-written."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


def cache_folder(kind: str) -> Path:
    """A folder under `$ERC_CACHE` (by default `~/.cache/erc-jax`). It derives from chats, so it is private."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "erc-jax"
    folder = Path(os.environ.get("ERC_CACHE") or default) / kind
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yields a path at which to write a file or a new folder, and moves that to `path` if the block succeeds."""
    stage = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    try:
        yield stage / path.name
        if path.is_file():
            shutil.copymode(path, stage / path.name)
        (stage / path.name).replace(path)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
