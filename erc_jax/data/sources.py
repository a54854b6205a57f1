"""The one door for DATA: a corpus' name, a file, a folder of splits, or from Python a list or a data frame."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from erc_jax.data import corpora
from erc_jax.data.dialogue import Dataset, Dialogue, Task, Turn
from erc_jax.data.files.corrections import declared_task
from erc_jax.data.files.labelling import Ratings, read_labels
from erc_jax.data.files.layout import Layout, lay_out
from erc_jax.data.files.names import SPLITS, plain
from erc_jax.data.files.options import parse_options
from erc_jax.data.files.reader import read_tables
from erc_jax.data.files.table import as_text
from erc_jax.data.labels import check_labels, headline_for, infer_task, is_labelled
from erc_jax.data.splits import complete_splits
from erc_jax.errors import ErcError


@dataclass(frozen=True)
class Loaded:
    """Data as it was given, with nothing held out."""

    splits: dict[str, Sequence[Dialogue]]  # some of train, dev and test, or else "all"
    task: Task | None  # None if nothing is labelled
    how: list[str] = field(default_factory=list)  # sentences on how it was read
    ratings: Ratings | None = None
    headline: str | None = None
    note: str = ""


def load_splits(data: object, columns: str | None = None) -> Loaded:
    if name := _corpus_name(data, columns):
        corpus = corpora.facts(name)
        how = [f"Read the corpus {name}."]
        if Path(name).exists():
            how.append(f"To read the file or folder of that name instead, write ./{name}.")
        return Loaded(dict(corpora.published_splits(name)), corpus.task, how, None, corpus.headline, corpus.note)

    options = parse_options(columns)
    tables = read_tables(data, options)
    found: dict[str, list[Dialogue]] = {}
    how, ratings, declared = [], [], []
    for table in tables:
        layout = lay_out(table, options, labelled=True)
        labellings, rated = read_labels(layout)
        ratings += rated
        if offered := declared_task(table, (each.labels for each in labellings)):
            declared.append(offered)
        for name, rows, split in zip(layout.ids, layout.groups, _splits(layout), strict=True):
            turns = tuple(Turn(layout.texts[row], layout.speakers[row], *labellings[row]) for row in rows)
            found.setdefault(split, []).append(Dialogue(name, turns))
        blank = sum(labellings[row].labels is None for rows in layout.groups for row in rows)
        if 0 < blank < sum(map(len, layout.groups)):
            table.how.append(f"{blank:,} turn(s) have no label, and serve as context only.")
        how += [f"{table.split}: {sentence}" if len(tables) > 1 else sentence for sentence in table.how]
    splits: dict[str, Sequence[Dialogue]] = {key: found[key] for key in ("all", "train", "dev", "test") if key in found}
    everything = list(itertools.chain(*splits.values()))
    task = infer_task(_called(data), splits.get("train", everything), everything, declared)
    return Loaded(splits, task, how, ratings or None, headline_for(task) if task else None)


def load_dataset(data: object, columns: str | None = None, *, taught: bool = False) -> Dataset:
    """Three splits to train on. What is not given is held out from train.

    Data that will be `taught` by a model keeps its unlabelled training dialogues, and its task may have no labels.
    """
    if name := _corpus_name(data, columns):
        return corpora.load_corpus(name)
    loaded, where = load_splits(data, columns), _called(data)
    if not loaded.splits.keys() & {"train", "all"}:
        raise ErcError(f"{where}: has no train split, only {' and '.join(loaded.splits)}.")
    how = " ".join(loaded.how)
    task = loaded.task or Task(())
    if not task.labels and not taught:
        raise ErcError(f"{where}: found no labels to train on. Name their column with --columns labels=NAME. {how}")
    if len(task.labels) < 2 and not task.multi_label and not taught:
        raise ErcError(f"{where}: every labelled turn is {task.labels[0]!r}. Training needs two labels or more.")
    given = {"train" if split == "all" else split: dialogues for split, dialogues in loaded.splits.items()}
    for split, dialogues in given.items():
        # A dialogue with no label at all teaches nothing and scores nothing.
        given[split] = [each for each in dialogues if is_labelled(each) or (taught and split == "train")]
        if not taught:
            check_labels(dialogues, task, f"{where}, {split}", "the train split")
    try:
        train, dev, test = complete_splits(given["train"], given.get("dev"), given.get("test"))
    except ErcError as error:  # often because all the rows were read as one dialogue
        raise ErcError(f"{where}: {error} {how}") from None
    unscored = [split for split, dialogues in given.items() if not dialogues]
    note = " ".join(f"The {split} data has no labels, so a part of train stands in for it." for split in unscored)
    return Dataset(_short_name(data), task, train, dev, test, headline_for(task), note, how=loaded.how)


def _corpus_name(data: object, columns: str | None) -> str | None:
    if not isinstance(data, str):
        return None
    if not corpora.is_corpus(data):
        if data != "-" and not Path(data).suffix and not Path(data).exists():
            raise ErcError(f"{data}: there is no such file, folder or corpus. `erc corpora` lists the corpora.")
        return None
    if columns:
        raise ErcError(f"--columns is for files, and {data} is a corpus. For a file or folder, write ./{data}.")
    return data


def _called(data: object) -> str:
    return str(data) if isinstance(data, str | Path) and data != "-" else "The data"


def _short_name(data: object) -> str:
    return (Path(data).resolve().stem if isinstance(data, str | Path) and data != "-" else "") or "data"


def _split_of(cell: object) -> str:
    if (split := SPLITS.get(plain(as_text(cell)))) is None:
        raise ErcError("a split must be train, dev or test. To ignore the column, use --columns split=none.")
    return split


def _splits(layout: Layout) -> Iterator[str]:
    """Each dialogue's split."""
    table = layout.table
    if table.split or "split" not in layout.roles:
        yield from [table.split or "all"] * len(layout.groups)
        return
    [column] = layout.roles["split"]
    splits = table.parse(column, _split_of)
    for rows in layout.groups:
        if torn := [row for row in rows if splits[row] != splits[rows[0]]]:
            raise ErcError(
                f"{table.where(torn[0])}: its dialogue is in both {splits[rows[0]]} and {splits[torn[0]]}, which would "
                "leak one into the other. Use --columns split=none to split by dialogue, or, if ids start again in "
                f'each split, --columns "dialogue={"+".join((column, *layout.roles.get("dialogue", ())))}".'
            )
        yield splits[rows[0]]
