"""From a user's request to the data and the learner, with every refusal made before training starts."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from erc_jax import places
from erc_jax.config import read_settings
from erc_jax.data.dialogue import Dataset
from erc_jax.data.sources import load_dataset
from erc_jax.inference.saved import load_model
from erc_jax.terminal import say
from erc_jax.training.distillation import taught, with_teachers_task
from erc_jax.training.identity import Identity, identify_inputs
from erc_jax.training.learner import Learner, with_head


@dataclass(frozen=True)
class Request:
    system: str
    data: object = "sample"
    variant: str | None = None
    overrides: Sequence[str] = ()
    columns: str | None = None
    start: Path | None = None  # a trained model to go on from
    teacher: Path | None = None  # a trained model to learn from


class Prepared(NamedTuple):
    learner: Learner
    dataset: Dataset  # as the head is taught it
    several_labels: bool  # whether its turns came with several labels
    name: str  # for the default workdir
    identity: Identity  # all that the result depends on


def prepare(request: Request) -> Prepared:
    with places.local_copy(request.start) if request.start else contextlib.nullcontext() as start:
        return _prepare(dataclasses.replace(request, start=start))


def _prepare(request: Request) -> Prepared:
    data = request.data if isinstance(request.data, str) else ""
    has_teacher = request.teacher is not None
    settings = read_settings(
        request.system,
        data,
        variant=request.variant,
        overrides=request.overrides,
        start=request.start,
        taught=has_teacher,
    )
    given = load_dataset(request.data, request.columns, taught=has_teacher)
    teacher = load_model(request.teacher, settings.precision) if request.teacher else None
    if teacher:
        given = with_teachers_task(given, teacher)
    dataset, lesson = with_head(given, settings), None
    for sentence in dataset.how:
        say(sentence)
    sizes = (sum(len(dialogue.turns) for dialogue in split) for split in (dataset.train, dataset.dev, dataset.test))
    say("{}: {:,} turns to train on, {:,} for dev and {:,} for test.".format(dataset.name, *sizes))
    name = "-".join(filter(None, [Path(request.system).stem, request.variant, dataset.name]))
    inputs = identify_inputs(settings, dataset)  # without the teacher's labels, which rounding can sway
    if teacher:
        dataset, lesson = taught(dataset, teacher, settings.train.teacher_share)
    learner = Learner.create(dataset, settings, request.start, lesson)
    several_labels = teacher.origin.several_labels if teacher else given.task.multi_label
    return Prepared(learner, dataset, several_labels, name, inputs | learner.digests)
