"""A paired bootstrap over dialogues: turns of one dialogue are not independent, so they are drawn together.

A resample is how often each dialogue was drawn. What a score needs is summed by dialogue once, so that scoring many
resamples is a matrix product.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from erc_jax.data.dialogue import Task
from erc_jax.evaluation.metrics import count_scores, label_counts

RESAMPLES = 5000
_CELLS_AT_ONCE = 1 << 20

Scorer = Callable[[np.ndarray], np.ndarray]  # from draws [resample, dialogue] to scores [resample]


class ScoredTurns(NamedTuple):
    """A row for each labelled test turn."""

    task: Task
    dialogue: np.ndarray  # rising from 0 without gaps
    truth: np.ndarray
    chosen: np.ndarray
    probabilities: np.ndarray

    @property
    def dialogues(self) -> int:
        return int(self.dialogue[-1]) + 1


class Difference(NamedTuple):
    difference: float
    low: float  # the central 95% of the resampled differences
    high: float
    p: float  # two-sided: twice the share of them on the rarer side of 0


def _count_scorer(turns: ScoredTurns, score: str) -> Scorer:
    starts = np.flatnonzero(np.diff(turns.dialogue)) + 1
    parts = map(label_counts, np.split(turns.truth, starts), np.split(turns.chosen, starts), strict=True)
    counts = np.array(list(parts), np.float32)  # [dialogue, 3, label]; whole numbers, so the products are exact

    def scorer(draws: np.ndarray) -> np.ndarray:
        drawn = np.tensordot(draws, counts, 1).astype(np.float64)
        return count_scores(drawn, turns.task.labels, turns.task.neutral)[score]

    return scorer


def _roc_auc_scorer(turns: ScoredTurns, score: str) -> Scorer:
    """A label's area is the share of (true, false) pairs of turns that are ranked rightly, with ties as halves."""
    from scipy.sparse import csr_array

    def tally(levels: np.ndarray, dialogues: np.ndarray, size: int) -> csr_array:
        return csr_array((np.ones(len(levels), np.float32), (levels, dialogues)), (size, turns.dialogues))

    tallies = []
    for true, probabilities in zip(turns.truth.T, turns.probabilities.T, strict=True):
        levels, ranks = np.unique(probabilities[true], return_inverse=True)
        left, right = (
            tally(np.searchsorted(levels, probabilities[~true], side), turns.dialogue[~true], len(levels) + 1)
            for side in ("left", "right")
        )
        tallies.append((tally(ranks, turns.dialogue[true], len(levels)), (left + right) / 2))

    def scorer(draws: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(draws.T)
        total, defined = np.zeros((2, len(draws)))
        for trues, falses in tallies:
            at_level, below_level = trues @ columns, np.cumsum(falses @ columns, 0, dtype=np.float64)
            pairs = at_level.sum(0) * below_level[-1]
            total += (at_level * below_level[:-1]).sum(0) / np.maximum(pairs, 1)
            defined += pairs > 0
        return total / np.where(defined, defined, np.nan)

    return scorer


def draws_of(dialogues: int, resamples: int) -> Iterator[np.ndarray]:
    """Blocks of `[resample, dialogue]`, the same at every call."""
    random, block = np.random.default_rng(0), max(_CELLS_AT_ONCE // dialogues, 1)
    for start in range(0, resamples, block):
        drawn = random.integers(dialogues, size=(min(block, resamples - start), dialogues))
        yield np.array([np.bincount(row, minlength=dialogues) for row in drawn], np.float32)


def differences(sides: Sequence[Sequence[ScoredTurns]], score: str, resamples: int = RESAMPLES) -> list[Difference]:
    """Each later side's mean score less the first side's. All runs must have been scored on the same turns."""
    make = _roc_auc_scorer if score == "macro_roc_auc" else _count_scorer
    scorers = [[make(turns, score) for turns in side] for side in sides]

    def gaps(draws: np.ndarray) -> np.ndarray:
        means = np.array([np.mean([scorer(draws) for scorer in side], 0) for side in scorers])
        return np.round(means[1:] - means[0], 12)  # so that a tie is not broken by rounding

    size = sides[0][0].dialogues
    observed = gaps(np.ones((1, size), np.float32))[:, 0]
    resampled = np.concatenate([gaps(draws) for draws in draws_of(size, resamples)], 1)
    return [_summed_up(gap, drawn[~np.isnan(drawn)]) for gap, drawn in zip(observed, resampled, strict=True)]


def _summed_up(observed: float, resampled: np.ndarray) -> Difference:
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    rarer = int(min((resampled <= 0).sum(), (resampled >= 0).sum()))
    return Difference(float(observed), low, high, min(2 * (rarer + 1) / (len(resampled) + 1), 1.0))
