"""Fits the rule that turns probabilities into labels, on dev."""

import numpy as np

from erc_jax.data.dialogue import Task
from erc_jax.evaluation.metrics import label_scores
from erc_jax.inference.decision import Decision

# Each in order of preference, as the first of equals wins.
_THRESHOLDS = np.array(sorted(np.arange(2, 96, 2) / 100, key=lambda threshold: abs(threshold - 0.5)))
_PRIOR_POWERS = np.arange(0, 11) / 10
# A label with this many dev turns gets a threshold halfway between its own best and the shared one.
_HALF_TRUST = 300
_SMOOTHING = 0.05
_NOISE = 0.25  # over the root of the turns, about the standard error of a difference between two rules


def fit_decision(
    truth: np.ndarray,
    probabilities: np.ndarray,
    task: Task,
    headline: str,
    train_labels: np.ndarray,
    *,
    mild: bool = True,
) -> Decision:
    """Maximises the headline score, with few free numbers, since dev sets are small.

    `train_labels` is `[turn, label]` for the labelled training turns. Unless `mild` is off, label weights are the
    mildest within noise of the best, since on held-out dialogues dev's very best overshoot.
    """
    goal = "macro_f1" if "roc_auc" in headline else headline

    def score(decision: Decision) -> float:
        return label_scores(truth, decision(probabilities), task)[goal]

    if not task.multi_label:
        # Dividing by a power of the label's share gives rare labels the chance that F1 rewards.
        counts = train_labels.sum(0, dtype=np.float64)
        rarity = np.where(counts > 0, counts.max() / np.maximum(counts, 1), 1)
        decisions = [Decision(weights=tuple((rarity**power).tolist())) for power in _PRIOR_POWERS]
        scores = np.array([score(decision) for decision in decisions])
        return decisions[np.argmax(scores >= scores.max() - mild * _NOISE / np.sqrt(len(truth)))]

    at_least_one = bool(train_labels.any(1).all())
    shared = _best_threshold([score(Decision(None, (t,) * len(task.labels), at_least_one)) for t in _THRESHOLDS])
    support, given = truth.sum(0), (probabilities >= threshold for threshold in _THRESHOLDS)
    own = _best_threshold([2 * (truth & each).sum(0) / np.maximum(each.sum(0) + support, 1) for each in given])
    thresholds = shared + (own - shared) * support / (support + _HALF_TRUST)
    return Decision(None, tuple(thresholds.round(4).tolist()), at_least_one)


def _best_threshold(scores: list) -> np.ndarray:
    """Each threshold is judged with its neighbours, since the raw curve's peak is mostly noise."""
    nearness = np.exp(-0.5 * ((_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING) ** 2)
    return _THRESHOLDS[(nearness / nearness.sum(1, keepdims=True) @ scores).round(9).argmax(0)]
