"""Learning from a teacher, on labelled, unlabelled and mixed dialogues."""

import dataclasses
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import erc_jax
from erc_jax import Dialogue, ErcError, Turn
from erc_jax.evaluation.gold import gold_of
from erc_jax.inference.model import Model
from erc_jax.training.preparation import Request, prepare
from tests import toys

pytestmark = pytest.mark.xdist_group("distillation")

DATA = toys.dialogues(120, seed=5)


def bare(dialogues):
    return [Dialogue(each.id, tuple(Turn(turn.text, turn.speaker) for turn in each.turns)) for each in dialogues]


@pytest.fixture(scope="module")
def student(toy_settings):
    return toy_settings["onepass"][1] | {"train.epochs": 8}


@pytest.fixture(scope="module")
def teacher(tmp_path_factory, toy_settings):
    workdir = tmp_path_factory.mktemp("teacher")
    erc_jax.train("catrans", toys.dialogues(150), workdir=workdir, settings=toy_settings["catrans"][1])
    return workdir


@pytest.fixture(scope="module")
def teacher_of_several(tmp_path_factory, toy_settings):
    workdir, data = tmp_path_factory.mktemp("several"), toys.dialogues(150, multi_label=True)
    erc_jax.train("catrans", data, workdir=workdir, settings=toy_settings["catrans"][1])
    return workdir


def prepared(data, teacher, settings):
    overrides = [f"{key}={value}" for key, value in settings.items()]
    return prepare(Request("onepass", data, overrides=overrides, teacher=teacher))


@pytest.mark.parametrize("crf", [False, True])
def test_a_student_learns_from_dialogues_with_no_labels_and_says_so(crf, teacher, student, tmp_path):
    model = erc_jax.train(
        "onepass", bare(DATA), workdir=tmp_path, settings=student | {"head.crf": crf}, teacher=teacher
    )
    new = toys.dialogues(30, seed=6)
    right = model.outputs(new).probabilities.argmax(1) == gold_of(new, model.task).labels.argmax(1)
    assert model.task == erc_jax.load(teacher).task
    assert right.mean() > 0.75
    assert "dev and test scores measure agreement" in json.loads((tmp_path / "metrics.json").read_bytes())["note"]
    assert "which labelled" in (tmp_path / "model/README.md").read_text()


def test_targets_mix_own_labels_with_the_teachers_probabilities_and_scores_use_own_labels(teacher, student):
    run = prepared(DATA[:40] + bare(DATA[40:]), teacher, student | {"train.teacher_share": 0.25})
    alone = prepared(DATA[:40], None, student).dataset
    assert (run.dataset.dev, run.dataset.test, run.dataset.note) == (alone.dev, alone.test, "")
    assert len(run.dataset.train) == len(alone.train) + 80

    theirs = np.concatenate(
        [toys.probabilities(each) for each in erc_jax.load(teacher).predict_many(run.dataset.train)]
    )
    own = gold_of(alone.train, run.dataset.task).labels
    expected = np.concatenate([0.75 * own + 0.25 * theirs[: len(own)], theirs[len(own) :]])
    examples = run.learner.examples(run.dataset.train)
    assert_allclose(run.learner.lesson.targets, expected, atol=1e-5)
    shown = sum((block.gold.labels * block.gold.weight[..., None]).reshape(-1, 3).sum(0) for block in examples.epoch(1))
    assert_allclose(shown, expected.sum(0), rtol=1e-4)


def test_several_labels_and_intensities_come_from_the_teacher(teacher_of_several, student):
    run = prepared(bare(toys.dialogues(30, multi_label=True)), teacher_of_several, student)
    assert (run.dataset.task.multi_label, run.dataset.task.intensity, run.dataset.headline) == (True, True, "macro_f1")
    gold = gold_of(run.dataset.train, run.dataset.task)
    assert gold.labels.sum(1).max() > 1
    assert gold.intensity.max() > 1
    # Labels without intensities would leave that head untaught.
    assert not prepared(DATA, teacher_of_several, student).dataset.task.intensity


def test_data_that_lacks_a_label_keeps_all_of_the_teachers(teacher, student):
    def only_joy(turn):
        return turn if turn.labels == ("joy",) else dataclasses.replace(turn, labels=None)

    data = [Dialogue(each.id, tuple(map(only_joy, each.turns))) for each in DATA]
    assert prepared(data, teacher, student).dataset.task.labels == ("joy", "neutral", "sad")


def test_the_teacher_is_asked_once_and_is_part_of_the_run(teacher, teacher_of_several, student, monkeypatch):
    first = prepared(bare(DATA[:20]), teacher, student).identity
    assert prepared(bare(DATA[:20]), teacher_of_several, student).identity["the teacher"] != first["the teacher"]
    monkeypatch.delattr(Model, "outputs")
    assert prepared(bare(DATA[:20]), teacher, student).identity == first


def test_what_the_teacher_cannot_teach_is_refused(teacher, teacher_of_several, student, tmp_path):
    other = [*DATA, Dialogue("x", (Turn("okay", None, ("bored",)),))]
    for data, model, settings, message in [
        (other, teacher, {}, "the teacher does not have the label 'bored'"),
        (toys.dialogues(30, multi_label=True), teacher, {}, "the teacher has exactly one a turn"),
        (DATA, teacher_of_several, {"head.single_label": True}, "cannot have head.single_label"),
        (DATA, None, {"train.teacher_share": 1}, "no effect unless there is a --teacher"),
        (DATA, tmp_path, {}, "holds no model"),
        (bare(DATA[:1]), teacher, {}, "too little data"),
    ]:
        with pytest.raises(ErcError, match=message):
            prepared(data, model, student | settings)
