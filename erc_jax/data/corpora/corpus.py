"""What is known about a corpus, and the ways in which its files may be laid out."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from erc_jax.data.dialogue import Dialogue, Task

Splits = dict[str, list[Dialogue]]  # those of train, dev and test that the files give


@dataclass(frozen=True)
class Layout:
    """The files of a copy, as glob patterns under its folder, and how to read that folder."""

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
    folder: str | Path = ""  # a name under $ERC_CORPORA, if not `name`; the whole path of a bundled corpus
    note: str = ""
    held_out: float = 0.1  # the share of train that stands in for each missing split


def file_a_split(read: Callable[[Path], list[Dialogue]], **files: str) -> Layout:
    """The usual layout. Ids get their split as a prefix, since most corpora count from zero in each file."""

    def read_all(folder: Path) -> Splits:
        return {split: prefixed(split, read(folder / name)) for split, name in files.items()}

    return Layout(tuple(files.values()), read_all)


def prefixed(split: str, dialogues: list[Dialogue]) -> list[Dialogue]:
    return [dataclasses.replace(dialogue, id=f"{split}-{dialogue.id}") for dialogue in dialogues]
