"""A whole run: read the data, train, save the model, and score it on test once."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from erc_jax.config import read_settings
from erc_jax.data.dialogue import Dataset
from erc_jax.data.sources import load_dataset
from erc_jax.evaluation.gold import gold_of
from erc_jax.evaluation.overlap import remember_texts, seen_by_run
from erc_jax.evaluation.scoring import score_model
from erc_jax.inference.model import Model, Origin
from erc_jax.inference.saved import load_model, save_model
from erc_jax.terminal import say
from erc_jax.training.learner import Learner, with_head
from erc_jax.training.loop import fit
from erc_jax.training.workdir import claim, default_workdir, identify, write_json


class Finished(NamedTuple):
    workdir: Path
    model: Model
    metrics: dict[str, Any]


def run_job(
    system: str, data: object, workdir: Path | None, variant: str | None, overrides: Iterable[str], columns: str | None
) -> Finished:
    settings = read_settings(system, data if isinstance(data, str) else "", variant=variant, overrides=overrides)
    given = load_dataset(data, columns)
    dataset = with_head(given, settings)
    for sentence in dataset.how:
        say(sentence)
    sizes = (sum(len(dialogue.turns) for dialogue in split) for split in (dataset.train, dataset.dev, dataset.test))
    say("{}: {:,} turns to train on, {:,} for dev and {:,} for test.".format(dataset.name, *sizes))
    learner = Learner.create(dataset, settings)
    identity = identify(learner, dataset)
    workdir = workdir or default_workdir("-".join(filter(None, [Path(system).stem, variant, dataset.name])), identity)
    with claim(workdir, identity):
        if (workdir / "metrics.json").is_file() and (workdir / "model").is_dir():
            say(f"This run has already finished in {workdir}.")
            metrics = json.loads((workdir / "metrics.json").read_bytes())
            return Finished(workdir, load_model(workdir, settings.precision), metrics)
        say(f"Training in {workdir}.")
        return _train(learner, dataset, given.task.multi_label, workdir)


def _train(learner: Learner, dataset: Dataset, several_labels: bool, workdir: Path) -> Finished:
    params, dev, progress = fit(learner, dataset, workdir)
    most_frequent = dataset.task.labels[gold_of(dataset.train, dataset.task).labels.sum(0).argmax()]
    origin = Origin(dataset.name, dataset.headline, dataset.note, most_frequent, several_labels)
    model = Model(learner.network, params, learner.reader, dev.decision, origin)
    shutil.rmtree(workdir / "model", ignore_errors=True)  # this very run's, if it was stopped while scoring
    save_model(model, workdir / "model")
    remember_texts(workdir, dataset.train)

    test = model.outputs(dataset.test, cache=True)
    metrics = {
        "data": dataset.name,
        "note": dataset.note,
        "headline": dataset.headline,
        "causal": True,  # no view or context looks ahead
        "best_epoch": progress.best_epoch,
        "epochs": progress.history,
        "dev": score_model(model, dataset.dev, dev.outputs, seen_by_run(workdir, dataset.dev)),
        "test": score_model(model, dataset.test, test, seen_by_run(workdir, dataset.test)),
    }
    write_json(workdir / "metrics.json", metrics)
    return Finished(workdir, model, metrics)
