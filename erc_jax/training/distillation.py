"""Learning from a trained model: a student is taught the teacher's probabilities, beside any labels of the data."""

import dataclasses
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from erc_jax.data.dialogue import Dataset, Dialogue, Turn
from erc_jax.data.labels import check_labels, headline_for, is_labelled
from erc_jax.errors import ErcError
from erc_jax.evaluation.gold import gold_of, strongest_only
from erc_jax.inference.model import Model
from erc_jax.models.heads import Outputs
from erc_jax.pretrained.cache import cached_arrays
from erc_jax.terminal import progress_bar
from erc_jax.training.earlier import weights_digest

_DIALOGUES_A_CALL = 256  # each call is cached, so a stopped run loses little


@dataclass(frozen=True)
class Lesson:
    targets: np.ndarray  # [turn, label], for each turn of train
    teacher: str  # a digest
    teachers_data: str
    model_labelled: int  # turns of train that had no labels of their own


def with_teachers_task(dataset: Dataset, teacher: Model) -> Dataset:
    """The student gives the teacher's labels. Data with others is refused."""
    given, splits = dataset.task, {"train": dataset.train, "dev": dataset.dev, "test": dataset.test}
    if teacher.origin.several_labels and not teacher.task.multi_label:
        splits = {name: strongest_only(split, teacher.task.neutral) for name, split in splits.items()}
    for name, split in splits.items():
        check_labels(split, teacher.task, f"{dataset.name}, {name}", "the teacher")
    task = dataclasses.replace(teacher.task, intensity=(given if given.labels else teacher.task).intensity)
    alike = given.labels and given.multi_label == task.multi_label
    headline = dataset.headline if alike else headline_for(task)
    return dataclasses.replace(dataset, task=task, headline=headline, **splits)  # type: ignore[arg-type]


def taught(dataset: Dataset, teacher: Model, share: float) -> tuple[Dataset, Lesson]:
    """The data with the teacher's labels where train has none, and in a dev or test split that has none at all.

    A labelled turn's target is its own labels, mixed with `share` of the teacher's probabilities. Those are calibrated,
    which softens them as the temperature of Hinton et al. (2015) does.
    """
    if dataset.task.multi_label != teacher.task.multi_label:
        raise ErcError("The teacher gives several labels a turn, so its student cannot have head.single_label=true.")
    reading = weights_digest(teacher), teacher.network.settings, teacher.decision
    digest = hashlib.sha256(repr(reading).encode()).hexdigest()
    own, outputs = gold_of(dataset.train, dataset.task), _outputs(teacher, digest, dataset.train)
    theirs = teacher.decision.calibrate(np.asarray(outputs.probabilities))
    targets = theirs + (1 - share) * own.weight[:, None] * (own.labels - theirs)

    changes: dict[str, Any] = {
        name: _filled(split, teacher, _outputs(teacher, digest, split))
        for name, split in {"dev": dataset.dev, "test": dataset.test}.items()
        if not any(map(is_labelled, split))
    }
    if changes:
        note = f"The run's {' and '.join(changes)} scores measure agreement with its teacher, which labelled the turns."
        changes["note"] = f"{dataset.note} {note}".lstrip()
    lesson = Lesson(targets.astype(np.float32), digest, teacher.origin.data, int((own.weight == 0).sum()))
    return dataclasses.replace(dataset, train=_filled(dataset.train, teacher, outputs), **changes), lesson


def _outputs(teacher: Model, digest: str, dialogues: Sequence[Dialogue]) -> Outputs:
    def labelled(part: Sequence[Dialogue]) -> tuple[np.ndarray, ...]:
        said = [[(turn.speaker, turn.text) for turn in dialogue.turns] for dialogue in part]
        key = digest, np.dtype(teacher.network.dtype).name, said
        # What the teacher does not give is stored as an empty array.
        return cached_arrays(key, lambda: tuple(np.asarray(() if a is None else a) for a in teacher.outputs(part)))

    found = []
    with progress_bar() as bar:
        task = bar.add_task("Asking the teacher", total=len(dialogues))
        for start in range(0, len(dialogues), _DIALOGUES_A_CALL):
            found.append(labelled(part := dialogues[start : start + _DIALOGUES_A_CALL]))
            bar.advance(task, len(part))
    return Outputs(*(np.concatenate(each) if each[0].size else None for each in zip(*found, strict=True)))  # type: ignore[arg-type]


def _filled(dialogues: Sequence[Dialogue], teacher: Model, outputs: Outputs) -> list[Dialogue]:
    turns = [(dialogue.id, number, turn) for dialogue in dialogues for number, turn in enumerate(dialogue.turns)]
    predictions = iter(teacher.describe(turns, outputs))

    def filled(turn: Turn) -> Turn:
        found = next(predictions)
        return Turn(turn.text, turn.speaker, found.labels, found.intensity) if turn.labels is None else turn

    return [Dialogue(dialogue.id, tuple(map(filled, dialogue.turns))) for dialogue in dialogues]
