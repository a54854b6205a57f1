"""Scores a model on dialogues, beside what a reader needs to judge the score."""

from collections.abc import Sequence

import numpy as np

from erc_jax.data.dialogue import Dialogue
from erc_jax.evaluation.gold import gold_of
from erc_jax.evaluation.metrics import Scores, all_scores, intensity_scores
from erc_jax.inference.model import Model
from erc_jax.models.heads import Outputs


def score_model(model: Model, dialogues: Sequence[Dialogue], outputs: Outputs, seen: Sequence[bool] | None) -> Scores:
    """Scores every labelled turn. `seen` says for each turn whether its text is also in train, if that is known."""
    task, gold = model.task, gold_of(dialogues, model.task)
    labelled = gold.weight > 0
    truth, probabilities = gold.labels[labelled] > 0, np.asarray(outputs.probabilities)[labelled]
    chosen = model.decision(probabilities)
    scores = all_scores(truth, chosen, probabilities, task)
    if outputs.intensity is not None:
        scores |= intensity_scores(gold.intensity[labelled], np.asarray(outputs.intensity)[labelled])

    def summary(rows: np.ndarray | slice, chosen: np.ndarray, probabilities: np.ndarray) -> Scores:
        found = all_scores(truth[rows], chosen[rows], probabilities[rows], task)
        return {name: value for name, value in found.items() if name != "labels"}

    constant = np.broadcast_to(np.array(task.labels) == model.origin.most_frequent, truth.shape)
    scores["most_frequent"] = summary(slice(None), constant, constant.astype(float))
    unseen = None if seen is None else ~np.array(seen)[labelled]
    scores["seen_in_train"] = None if unseen is None else float(1 - unseen.mean())
    scores["unseen"] = summary(unseen, chosen, probabilities) if unseen is not None and unseen.any() else None
    return scores
