"""Fits, on dev, the calibration and then the rule that turns probabilities into labels."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from erc_jax.data.dialogue import Task
from erc_jax.evaluation.calibration import Fit, fit_temperature
from erc_jax.evaluation.metrics import count_scores, label_counts, label_f1, macro_roc_auc
from erc_jax.evaluation.weights import declared_shares
from erc_jax.inference.decision import Decision, to_log_probabilities, to_logits
from erc_jax.models.batch import Gold
from erc_jax.models.heads import Outputs

# Each in order of preference, as the first of equals wins.
_THRESHOLDS = np.array(sorted(np.arange(2, 96, 2) / 100, key=lambda threshold: abs(threshold - 0.5)))
_PRIOR_POWERS = np.arange(0, 11) / 10
# A label with this many dev turns gets a threshold halfway between its own best and the shared one.
_HALF_TRUST = 300
_SMOOTHING = 0.05
_NOISE = 0.25  # over the root of the turns, about the standard error of a difference between two rules
_BORROWED_TURNS = 10  # with train's shares, so that a label that dev lacks stays possible


class Decider:
    """Its methods take the network's outputs on dev. It fits few free numbers, since dev sets are small."""

    def __init__(
        self,
        task: Task,
        headline: str,
        train_gold: Gold,
        dev_gold: Gold,
        priors: str = "auto",
        class_weights: Sequence[float] | None = None,
        soft_targets: np.ndarray | None = None,  # what train's turns were taught, if not their labels
    ) -> None:
        train, dev = (np.asarray(gold.labels[gold.weight > 0] > 0) for gold in (train_gold, dev_gold))
        self._labelled = np.asarray(dev_gold.weight > 0)
        self._task, self._headline, self._truth, self._priors = task, headline, dev, priors
        self._at_least_one, self._train_counts = bool(train.any(1).all()), train.sum(0, dtype=np.float64)
        self._bias = np.log(class_weights or [1.0] * len(task.labels))

        # The labels' shares: in train, those that dev is taken to have, and those that the model will meet.
        taught = self._train_counts if soft_targets is None else soft_targets.sum(0, dtype=np.float64)
        in_train = np.clip(taught, 0.5, len(train) - 0.5) / len(train)
        in_dev = in_train
        if priors not in ("auto", "none"):
            in_dev = (dev.sum(0) + _BORROWED_TURNS * in_train) / (len(dev) + _BORROWED_TURNS)
        declared = declared_shares(priors, task)
        self._shares = _completed(declared, in_train, task) if declared else in_dev
        logits = to_logits(np.stack([in_train, in_dev, self._shares]), task.multi_label)
        self._to_dev, self._from_dev = np.diff(logits, axis=0)
        # Dev's turns count as often as they would under the declared shares, or the rule would undo those.
        self._importance = None
        if declared and task.multi_label:
            self._importance = np.where(dev, self._shares / in_dev, (1 - self._shares) / (1 - in_dev))
        elif declared:
            self._importance = (dev @ (self._shares / in_dev))[:, None]

    @property
    def most_frequent(self) -> str:
        return self._task.labels[self._train_counts.argmax()]

    def best_score(self, outputs: Outputs) -> float:
        """The headline score under the best rule. It compares epochs, which the margin of `fit` would blur."""
        raw = np.asarray(outputs.probabilities)[self._labelled]
        if self._headline == "macro_roc_auc":
            return macro_roc_auc(self._truth, raw) or 0.0
        if outputs.path is not None:
            return self._score(self._counts(Decision().apply(outputs)[1][self._labelled]))
        probabilities = self._shifted(raw, self._to_dev + self._from_dev - self._bias)
        return self._score(self._counts(self._rule(probabilities, self._bias, margin=None)(probabilities)))

    def cost(self, outputs: Outputs) -> float:
        """How unlikely dev's labels are, once the outputs are calibrated. It is far steadier than an F1 score."""
        return self._calibrated(outputs)[1].cost

    def _calibrated(self, outputs: Outputs) -> tuple[np.ndarray, Fit]:
        several = self._task.multi_label
        logits = to_logits(np.asarray(outputs.probabilities)[self._labelled], several)
        return logits, fit_temperature(self._truth, logits, self._to_dev, self._bias, multi_label=several)

    def fit(self, outputs: Outputs) -> Decision:
        several = self._task.multi_label
        logits, (temperature, offsets, bias, _) = self._calibrated(outputs)
        temperature, offsets = round(temperature, 3), (offsets + self._from_dev).round(3)
        rule = Decision()
        if outputs.path is None:
            probabilities = np.exp(to_log_probabilities(logits / temperature + offsets, several))
            rule = self._rule(probabilities, bias, margin=_NOISE / np.sqrt(len(logits)))
        return dataclasses.replace(
            rule, temperature=temperature, offsets=tuple(offsets.tolist()) if offsets.any() else None
        )

    def _shifted(self, probabilities: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        if not offsets.any():
            return probabilities
        several = self._task.multi_label
        return np.exp(to_log_probabilities(to_logits(probabilities, several) + offsets, several))

    def _counts(self, chosen: np.ndarray) -> np.ndarray:
        return label_counts(self._truth, chosen, self._importance)

    def _score(self, counts: np.ndarray) -> float:
        goal = "macro_f1" if "roc_auc" in self._headline else self._headline
        return float(count_scores(counts, self._task.labels, self._task.neutral)[goal])

    def _rule(self, probabilities: np.ndarray, bias: np.ndarray, margin: float | None) -> Decision:
        """Starts from the `bias` that calibration took out, so that class weights still sway the labels."""
        if not self._task.multi_label:
            return self._weights(probabilities, bias, margin)
        thresholds = np.full(len(bias), 0.5)
        if self._priors != "none":
            thresholds = self._thresholds(self._shifted(probabilities, bias))
        return Decision(None, _rounded(self._shifted(thresholds, -bias)), self._at_least_one)

    def _weights(self, probabilities: np.ndarray, bias: np.ndarray, margin: float | None) -> Decision:
        # Dividing by a power of the label's share gives rare labels the chance that F1 rewards.
        rarity = np.where(self._train_counts > 0, self._shares.max() / self._shares, 1)
        powers = [0.0] if self._priors == "none" else _PRIOR_POWERS
        rules = [Decision(weights=_rounded(np.exp(bias) * rarity**power)) for power in powers]
        counts = [self._counts(rule(probabilities)) for rule in rules]
        scores = np.array([self._score(each) for each in counts])
        if margin is None:
            return rules[scores.argmax()]
        # Dev's very best overshoots on other dialogues. So of the rules within noise of it, take the mildest of those
        # that leave the fewest labels with a score of zero.
        found = np.array([np.count_nonzero(hits) for hits, _, _ in counts])
        return rules[np.where(scores >= scores.max() - margin, found, -1).argmax()]

    def _thresholds(self, probabilities: np.ndarray) -> np.ndarray:
        rules = (Decision(None, (each,) * probabilities.shape[1], self._at_least_one) for each in _THRESHOLDS)
        shared = _best_threshold([self._score(self._counts(rule(probabilities))) for rule in rules])
        own = _best_threshold([label_f1(self._counts(probabilities >= each)) for each in _THRESHOLDS])
        support = self._truth.sum(0)
        return shared + (own - shared) * support / (support + _HALF_TRUST)


def _completed(declared: dict[str, float], in_train: np.ndarray, task: Task) -> np.ndarray:
    """Labels that are not named keep their shares of train, or with one label a turn, their proportions."""
    shares = np.array([declared.get(label, 0) for label in task.labels])
    rest = np.where(shares > 0, 0, in_train)
    if rest.any() and not task.multi_label:
        rest *= (1 - shares.sum()) / rest.sum()
    return shares + rest


def _best_threshold(scores: list) -> np.ndarray:
    """Each threshold is judged with its neighbours, since the raw curve's peak is mostly noise."""
    nearness = np.exp(-0.5 * ((_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING) ** 2)
    return _THRESHOLDS[(nearness / nearness.sum(1, keepdims=True) @ scores).round(9).argmax(0)]


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    """Short enough to show in full, so that what users see is what decides."""
    return tuple(float(f"{value:.4g}") for value in values)
