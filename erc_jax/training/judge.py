"""Judges an epoch's weights on dev."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from erc_jax.data.dialogue import Dataset
from erc_jax.errors import ErcError
from erc_jax.evaluation.decisions import Decider
from erc_jax.evaluation.gold import gold_of
from erc_jax.inference.predictor import Predictor
from erc_jax.models.heads import Outputs
from erc_jax.models.network import Params
from erc_jax.training.learner import Learner


@dataclass(frozen=True)
class Judgement:
    """What dev says of some weights."""

    outputs: Outputs
    score: float
    decider: Decider  # fits the calibration and the rule, which only the best epoch needs


def make_judge(learner: Learner, dataset: Dataset) -> Callable[[Params], Judgement]:
    network, task = learner.network, dataset.task
    turns, predictor = learner.reader.read(dataset.dev, cache=True), Predictor(network)
    train, dev = gold_of(dataset.train, task), gold_of(dataset.dev, task)
    soft = learner.lesson.targets if learner.lesson else None
    decider = Decider(task, dataset.headline, train, dev, network.settings.head.priors, network.class_weights, soft)

    def judge(params: Params) -> Judgement:
        outputs = predictor(params, turns)
        check_finite(float(outputs.probabilities.sum()))
        return Judgement(outputs, decider.best_score(outputs), decider)

    return judge


def check_finite(value: float) -> None:
    if not math.isfinite(value):
        raise ErcError(
            "Training diverged: the loss is no longer finite. The last checkpoint is kept. "
            "Train again with lower rates, or with train.clip=1."
        )
