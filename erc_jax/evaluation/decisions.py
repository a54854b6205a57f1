"""Fits the rule that turns probabilities into labels, on dev."""

import numpy as np

from erc_jax.data.dialogue import Task
from erc_jax.evaluation.metrics import label_scores
from erc_jax.inference.decision import Decision

# Each in order of preference, as the first of equals wins.
_THRESHOLDS = np.array(sorted(np.arange(2, 96, 2) / 100, key=lambda threshold: abs(threshold - 0.5)))
_PRIOR_POWERS = np.arange(0, 11) / 10
# A label with this many dev turns gets a threshold halfway between its own best and the shared one.
_HALF_TRUST = 100


def fit_decision(
    truth: np.ndarray, probabilities: np.ndarray, task: Task, headline: str, train_labels: np.ndarray
) -> Decision:
    """Maximises the headline score, with few free numbers, since dev sets are small.

    `train_labels` is `[turn, label]` for the labelled training turns.
    """
    goal = "macro_f1" if "roc_auc" in headline else headline

    def score(decision: Decision) -> float:
        return label_scores(truth, decision(probabilities), task)[goal]

    if not task.multi_label:
        # Dividing by a power of the label's share gives rare labels the chance that F1 rewards.
        counts = train_labels.sum(0, dtype=np.float64)
        rarity = np.where(counts > 0, counts.max() / np.maximum(counts, 1), 1)
        return max((Decision(weights=tuple((rarity**power).tolist())) for power in _PRIOR_POWERS), key=score)

    at_least_one = bool(train_labels.any(1).all())
    shared = max(_THRESHOLDS, key=lambda value: score(Decision(None, (value,) * len(task.labels), at_least_one)))
    support = truth.sum(0)
    f1 = [
        2 * (truth & (given := probabilities >= t)).sum(0) / np.maximum(given.sum(0) + support, 1) for t in _THRESHOLDS
    ]
    thresholds = shared + (_THRESHOLDS[np.argmax(f1, axis=0)] - shared) * support / (support + _HALF_TRUST)
    return Decision(None, tuple(thresholds.round(4).tolist()), at_least_one)
