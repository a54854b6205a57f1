"""From probabilities to labels."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Decision:
    """Has one weight or one threshold for each of the task's labels."""

    weights: tuple[float, ...] | None = None  # one label a turn: that with the highest weight times probability
    thresholds: tuple[float, ...] | None = None  # several: each whose probability reaches its threshold
    at_least_one: bool = True  # if none does, the most probable

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        """`[turn, label]`: whether the turn gets the label."""
        best = np.arange(probabilities.shape[1]) == (probabilities * (self.weights or 1)).argmax(1)[:, None]
        if self.thresholds is None:
            return best
        chosen = probabilities >= np.asarray(self.thresholds)
        return np.where(chosen.any(1, keepdims=True), chosen, best & self.at_least_one)
