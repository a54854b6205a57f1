"""Scores, from 0 to 1. `truth` and `chosen` are boolean `[turn, label]` arrays; an undefined score is None."""

from typing import Any

import numpy as np

from erc_jax.data.dialogue import Task

Scores = dict[str, Any]


def _ratio(top: Any, bottom: Any) -> Any:
    return top / np.maximum(bottom, 1)


def _by_label(hits: Any, given: Any, support: Any) -> dict[str, Any]:
    return {"precision": _ratio(hits, given), "recall": _ratio(hits, support), "f1": _ratio(2 * hits, given + support)}


def _counts(truth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.stack([(truth & chosen).sum(0), chosen.sum(0), truth.sum(0)])


def _averages(counts: np.ndarray) -> Scores:
    """A macro average leaves out the labels that are neither in the data nor predicted."""
    support, present = counts[2], counts[1] + counts[2] > 0
    scores = {f"micro_{name}": float(value) for name, value in _by_label(*counts.sum(1)).items()}
    for name, values in _by_label(*counts).items():
        scores[f"macro_{name}"] = float(_ratio(values @ present, present.sum()))
        scores[f"weighted_{name}"] = float(_ratio(values @ support, support.sum()))
    return scores


def label_scores(truth: np.ndarray, chosen: np.ndarray, task: Task) -> Scores:
    """The scores that need only the chosen labels."""
    counts = _counts(truth, chosen)
    scores = {"turns": len(truth), "accuracy": float((truth == chosen).all(1).mean())} | _averages(counts)
    if task.neutral is not None:
        emotions = _averages(counts[:, np.array(task.labels) != task.neutral])
        scores |= {f"{name}_without_neutral": value for name, value in emotions.items() if name.endswith("f1")}
    if task.multi_label:
        union = (truth | chosen).sum(1)
        scores["hamming_loss"] = float((truth != chosen).mean())
        scores["jaccard"] = float(np.where(union, _ratio((truth & chosen).sum(1), union), 1).mean())
    return scores


def _roc_auc(truth: np.ndarray, probabilities: np.ndarray) -> float | None:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, probabilities)) if 0 < truth.sum() < len(truth) else None


def all_scores(truth: np.ndarray, chosen: np.ndarray, probabilities: np.ndarray, task: Task) -> Scores:
    counts = _counts(truth, chosen)
    areas = [_roc_auc(*columns) for columns in zip(truth.T, probabilities.T, strict=True)]
    defined = [area for area in areas if area is not None]
    figures = {name: values.tolist() for name, values in _by_label(*counts).items()}
    figures |= {"roc_auc": areas, "support": counts[2].tolist()}
    return label_scores(truth, chosen, task) | {
        "macro_roc_auc": float(np.mean(defined)) if defined else None,
        "micro_roc_auc": _roc_auc(truth.ravel(), probabilities.ravel()),
        "labels": {label: {name: figures[name][k] for name in figures} for k, label in enumerate(task.labels)},
    }


def intensity_scores(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    """Over the emotions that are truly present, whether or not they were found. The errors are in levels."""
    truth, predicted = truth[truth > 0], predicted[truth > 0].astype(np.float64)
    if not len(truth):
        return {}
    varies = np.ptp(truth) > 0 and np.ptp(predicted) > 0
    return {
        "intensity_mae": float(np.abs(predicted - truth).mean()),
        "intensity_mse": float(np.square(predicted - truth).mean()),
        "intensity_correlation": float(np.corrcoef(truth, predicted)[0, 1]) if varies else None,
    }
