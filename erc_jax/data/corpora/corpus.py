"""What is known about a corpus, and the ways in which its files may be laid out."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from erc_jax.data.dialogue import Dialogue, Task

Splits = dict[str, list[Dialogue]]  # those of train, dev and test that the files give
_TABLE_ENDINGS = ".csv", ".tsv", ".txt", ".xlsx"


@dataclass(frozen=True)
class Layout:
    """The files of a copy, as paths under its folder whose names may hold `*`, and how to read that folder."""

    patterns: tuple[str, ...]
    read: Callable[[Path], Splits]


@dataclass(frozen=True)
class Corpus:
    name: str
    description: str
    language: str
    task: Task
    headline: str
    licence: str
    citation: str
    origin: str  # where a user gets it; completes "Get it ..."
    layouts: tuple[Layout, ...]  # the first whose files are all there is read
    downloads: Mapping[str, str] = field(default_factory=dict)  # from address to SHA-256
    folder: str = ""  # under $ERC_CORPORA, if it is not `name`
    bundled: Path | None = None  # its folder, if it comes with the package
    note: str = ""
    held_out: float = 0.1  # the share of train that stands in for each missing split


def matching(folder: Path, pattern: str) -> list[Path]:
    """The files that a pattern stands for, in order, in any letter case. A table may also have another's ending."""
    wanted = folder / pattern
    # Hidden files are not data: macOS leaves a `._NAME` beside each file that it copies.
    files = sorted(path for path in wanted.parent.glob("[!.]*") if path.is_file())
    for ending in (wanted.suffix, *_TABLE_ENDINGS) if wanted.suffix in _TABLE_ENDINGS else (wanted.suffix,):
        if found := [path for path in files if fnmatch(path.name.lower(), wanted.stem.lower() + ending)]:
            return found
    return []


def file_a_split(read: Callable[[Path], list[Dialogue]], **files: str) -> Layout:
    """The usual layout. Ids get their split as a prefix, since most corpora count from zero in each file."""

    def read_all(folder: Path) -> Splits:
        return {split: _prefixed(split, read(matching(folder, name)[0])) for split, name in files.items()}

    return Layout(tuple(files.values()), read_all)


def _prefixed(split: str, dialogues: list[Dialogue]) -> list[Dialogue]:
    return [dataclasses.replace(dialogue, id=f"{split}-{dialogue.id}") for dialogue in dialogues]
