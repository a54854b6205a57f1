"""Where a command's results go: standard output, or a file that appears only once it is whole."""

import contextlib
import io
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from erc_jax.errors import ErcError
from erc_jax.storage import staged

# Half an emoji, which JSON input can hold, has no UTF-8.
_ERRORS = "backslashreplace"


def check_output(path: Path, inputs: Iterable[os.stat_result]) -> None:
    """Finds what would stop the writing, before any slow work."""
    folder = path.resolve().parent
    if path.is_dir():
        raise ErcError(f"{path} is a folder. Give --output the name of a file.")
    if not folder.is_dir():
        raise ErcError(f"{path}: there is no folder {path.parent}.")
    if path.is_file() and any(os.path.samestat(path.stat(), each) for each in inputs):
        raise ErcError(f"{path} is the input, and would be lost. Give --output another name.")
    needed = [path] * path.exists() + [folder] * (not _is_device(path))
    if not all(os.access(each, os.W_OK) for each in needed):
        raise ErcError(f"{path}: you may not write there.")


def _is_device(path: Path) -> bool:
    """Such as /dev/null or a named pipe, which must be written to and not replaced."""
    return path.exists() and (not path.is_file() or (path.parts[:2] == ("/", "dev") and path.is_symlink()))


@contextlib.contextmanager
def destination(path: Path | None) -> Iterator[TextIO]:
    """A UTF-8 stream, whatever the locale. A reader that stops early, such as `head`, ends the block quietly."""
    if path is not None:
        with (
            contextlib.nullcontext(path) if _is_device(path) else staged(path.resolve()) as target,
            target.open("a", encoding="utf-8", errors=_ERRORS, newline="") as stream,
        ):
            yield stream
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=_ERRORS, newline="")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
