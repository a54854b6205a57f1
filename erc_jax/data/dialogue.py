"""Turns, dialogues, and the labelled data that a model is trained on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

MAX_INTENSITY = 3


@dataclass(frozen=True, slots=True)
class Turn:
    """One message. `labels` is None if nobody labelled it, and empty if it shows no emotion."""

    text: str
    speaker: str | None = None
    labels: tuple[str, ...] | None = None
    intensity: Mapping[str, int] | None = None  # by label: 1 to MAX_INTENSITY, and 0 for neutral


@dataclass(frozen=True, slots=True)
class Dialogue:
    id: str
    turns: tuple[Turn, ...]


def turns_of(dialogues: Iterable[Dialogue]) -> Iterator[Turn]:
    return (turn for dialogue in dialogues for turn in dialogue.turns)


@dataclass(frozen=True)
class Task:
    """What is predicted for each turn."""

    labels: tuple[str, ...]
    multi_label: bool = False
    intensity: bool = False
    neutral: str | None = None  # the label that means "no emotion", if there is one


@dataclass(frozen=True)
class Dataset:
    """Three splits of dialogues, none empty, with what is known about them."""

    name: str
    task: Task
    train: Sequence[Dialogue]
    dev: Sequence[Dialogue]
    test: Sequence[Dialogue]
    # The score that chooses the epoch: weighted_f1, macro_f1, micro_f1, micro_f1_without_neutral or macro_roc_auc.
    headline: str = "weighted_f1"
    note: str = ""  # shown beside every score on this data
    licence: str = ""
    citation: str = ""
    how: Sequence[str] = ()  # sentences on how a user's files were read
