"""Fits a temperature on dev (Guo et al., ICML 2017), and measures how far probabilities can be trusted."""

from typing import NamedTuple

import numpy as np

from erc_jax.inference.decision import to_log_probabilities

BINS = 15
# The standard deviation of a Gaussian prior on each fitted number. Without it, a tiny dev set would be believed, and
# one with no mistakes would drive the temperature to 0.
_SPREAD = 0.3
_TEMPERATURES = 0.25, 20.0


class Reliability(NamedTuple):
    """Turns, in bins of equal width by their highest probability. Empty bins are left out."""

    turns: np.ndarray
    confidence: np.ndarray  # the mean of that probability
    accuracy: np.ndarray  # how often its label is a true one

    @classmethod
    def of(cls, truth: np.ndarray, probabilities: np.ndarray) -> "Reliability":
        confidence, right = probabilities.max(1), truth[np.arange(len(truth)), probabilities.argmax(1)]
        bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
        turns = np.bincount(bins)
        used = turns > 0
        return cls(turns[used], *(np.bincount(bins, each)[used] / turns[used] for each in (confidence, right)))

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(np.abs(self.accuracy - self.confidence), weights=self.turns))


class Fit(NamedTuple):
    temperature: float
    offsets: np.ndarray
    bias: np.ndarray  # what the offsets take out as due to class weights
    cost: float = 0.0  # the negative log of the likelihood and the prior


def fit_temperature(
    truth: np.ndarray, logits: np.ndarray, known: np.ndarray, bias: np.ndarray, *, multi_label: bool
) -> Fit:
    """The temperature and offsets under which `logits / temperature + offsets` makes `truth` most likely.

    The offsets are `known`, less a fitted multiple of `bias`, plus for sigmoids one number that all labels share.
    `bias` is what class weights add to the logits in theory; a network that overfits shows less of it.
    """
    from scipy.optimize import minimize

    directions = np.stack([bias, np.full(len(bias), float(multi_label))])

    def unpack(free: np.ndarray) -> Fit:
        return Fit(float(np.exp(free[0])), known - bias + free[1:] @ directions, bias * (1 - free[1]))

    def cost(free: np.ndarray) -> tuple[float, np.ndarray]:
        temperature, offsets, *_ = unpack(free)
        cooled = logits / temperature
        logs = to_log_probabilities(cooled + offsets, multi_label)
        likelihood = logs[truth].sum() + ((logs - cooled - offsets)[~truth].sum() if multi_label else 0)
        residual = np.exp(logs) - truth
        slope = np.array([-(residual * cooled).sum(), *(directions @ residual.sum(0))])
        return (free @ free / 2 / _SPREAD**2 - likelihood) / len(truth), (free / _SPREAD**2 + slope) / len(truth)

    bounds = [tuple(np.log(_TEMPERATURES)), (None, None), (None, None)]
    best = minimize(cost, np.zeros(3), jac=True, bounds=bounds)
    return unpack(best.x)._replace(cost=best.fun * len(truth))
