"""Each turn's labels, whether they stand in one column, in a column each, or come from several raters."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from erc_jax.data.files.cells import flag_of, intensities_of, is_flag, label_name, labels_of
from erc_jax.data.files.layout import Layout
from erc_jax.data.files.roles import label_of
from erc_jax.data.files.table import Table
from erc_jax.data.labels import NO_EMOTION
from erc_jax.errors import ErcError

Ratings = list[list[tuple[str, ...]]]  # for each turn that several raters labelled, what each of them said


class Labelling(NamedTuple):
    labels: tuple[str, ...] | None = None
    intensity: dict[str, int] | None = None


def read_labels(layout: Layout) -> tuple[list[Labelling], Ratings]:
    """By row. Where raters have a row each, their majority stands at the turn's own row."""
    table, roles = layout.table, layout.roles
    names = roles.get("labels", ())
    if len(names) > 1 and any(all(map(is_flag, table.columns[name])) and any(table.columns[name]) for name in names):
        found = _from_flags(table, names)
    else:
        found = _from_names(table, names, roles.get("intensity", ())) if names else [Labelling()] * len(table.numbers)

    votes = {row: [found[each] for each in (row, *others)] for row, others in layout.repeats.items()}
    if "raters" in roles:
        columns = [_from_names(table, [name], ()) for name in roles["raters"]]
        votes = dict(enumerate(map(list, zip(*columns, strict=True))))
    if votes and not (names and "raters" in roles):  # a column of agreed labels beside the raters' stands
        for row, cast in votes.items():
            found[row] = majority(cast)
        open_ = sum(
            found[row].labels is None and any(v.labels is not None for v in cast) for row, cast in votes.items()
        )
        table.how.append(f"Raters are merged by majority vote; {open_:,} turn(s) with no majority are left unlabelled.")
    ratings = ([vote.labels for vote in cast if vote.labels is not None] for cast in votes.values())
    return found, [said for said in ratings if len(said) > 1]


def majority(votes: Iterable[Labelling]) -> Labelling:
    """The labels that more than half of those who voted chose, each with the lower median of their intensities."""
    cast = [vote for vote in votes if vote.labels is not None]
    counts = Counter(label for vote in cast for label in vote.labels or ())
    labels = tuple(label for label, count in counts.items() if 2 * count > len(cast))
    if not labels and 2 * sum(not vote.labels for vote in cast) <= len(cast):
        return Labelling()
    given = [vote.intensity for vote in cast if vote.intensity is not None]
    levels = {label: [each[label] for each in given if label in each] for label in labels}
    rated = given and all(levels.values())
    return Labelling(labels, {label: statistics.median_low(levels[label]) for label in labels} if rated else None)


def _from_flags(table: Table, names: Sequence[str]) -> list[Labelling]:
    by_label = {label_name(label_of(name)): name for name in names}
    if len(by_label) < len(names):
        raise ErcError(f"{table.name}: two of the columns {', '.join(map(repr, names))} are for the same label.")
    labels = sorted(by_label)
    columns = [table.parse(by_label[label], flag_of) for label in labels]
    graded = any((level or 0) > 1 for column in columns for level in set(column))
    table.how.append(f"Each label has a column, which holds {'its intensity' if graded else 'yes or no'}.")
    known: dict[tuple[int | None, ...], Labelling] = {(None,) * len(names): Labelling()}
    found = []
    for levels in zip(*columns, strict=True):
        if levels not in known:
            held = {
                label: 0 if label in NO_EMOTION else level for label, level in zip(labels, levels, strict=True) if level
            }
            known[levels] = Labelling(tuple(held), held if graded else None)
        found.append(known[levels])
    return found


def _from_names(table: Table, names: Sequence[str], intensity: Sequence[str]) -> list[Labelling]:
    columns = [table.parse(name, labels_of) for name in names]
    levels = table.parse(intensity[0], intensities_of) if intensity else [None] * len(table.numbers)
    known: dict[object, Labelling] = {}
    found: list[Labelling] = []
    for cells, given in zip(zip(*columns, strict=True), levels, strict=True):
        key = cells, id(given)  # `parse` gives one object for equal cells
        if key not in known:
            pairs = [pair for cell in cells for pair in cell or ()]
            labelled = any(cell is not None for cell in cells)
            known[key] = _join(pairs, given, table.where(len(found))) if labelled else Labelling()
        found.append(known[key])
    return found


def _join(
    pairs: list[tuple[str, int | None]], given: tuple[int, ...] | dict[str, int | None] | None, where: str
) -> Labelling:
    """Gives labels their intensities. A label that is repeated keeps its highest."""
    if isinstance(given, dict):
        pairs = [(label, given.get(label)) for label, _ in pairs]
    elif given is not None and (pairs or any(given)):
        if len(given) != len(pairs):
            raise ErcError(f"{where}: has {len(pairs)} label(s) but {len(given)} intensities. Give one for each label.")
        pairs = [(label, level) for (label, _), level in zip(pairs, given, strict=True)]
    labels = tuple(dict.fromkeys(label for label, _ in pairs))
    if given is None and all(level is None for _, level in pairs):
        return Labelling(labels)
    highest: dict[str, int] = {}
    for label, level in pairs:
        if level is None and label not in NO_EMOTION:
            raise ErcError(f"{where}: some labels have an intensity and some have none. Give one for each label.")
        highest[label] = 0 if label in NO_EMOTION else max(level or 0, highest.get(label, 0))
    return Labelling(labels, highest)
