"""Learns a lexicon by logistic regression on train, and gives it the share that suits dev.

It is fitted apart from the network, since subword vectors that were trained with the encoder gained nothing.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from erc_jax.data.dialogue import Dataset, Turn, turns_of
from erc_jax.evaluation.gold import gold_of
from erc_jax.inference.decision import to_log_probabilities
from erc_jax.inference.lexicon import LONGEST_TEXT, Lexicon, blended, cues
from erc_jax.terminal import say
from erc_jax.text.speakers import speaker_key
from erc_jax.training.judge import Judgement
from erc_jax.training.learner import Learner

_MOST_CHARACTERS = 2_000_000  # beyond which train is sampled, to bound time and memory
_LEAST_CHARACTERS = 20  # that a turn counts for
_MOST_WEIGHTS = 2_000_000  # beyond which the rarest cues are left out
_LEAST_TURNS = 2  # that a cue must be in
_VARIANCE = 0.05  # of a Gaussian prior on the weights, times the square of a cue's rarity
_ITERATIONS = 60
_SHARES = np.arange(10) / 10
_SHARE_SPREAD = 0.3  # of a Gaussian prior on the share, so that a tiny dev set is not believed


def learn_lexicon(learner: Learner, dataset: Dataset, dev: Judgement) -> Lexicon | None:
    """None if dev is better off without one."""
    several, earlier = dataset.task.multi_label, _earlier(learner)
    turns, targets = _examples(learner, dataset)
    lexicon = fit_weights(turns, targets, several, learner.network.class_weights, earlier)
    logits = lexicon.logits(turns_of(dataset.dev))
    costs = [dev.decider.cost(blended(dev.outputs, logits, share, several)) for share in _SHARES]
    share = _SHARES[np.argmin(costs + ((_SHARES - lexicon.share) / _SHARE_SPREAD) ** 2 / 2)]
    say(f"By dev, a lexicon of the training words gets a share of {share:.0%} beside the network.")
    return dataclasses.replace(lexicon, share=float(share)) if share else None


def _earlier(learner: Learner) -> Lexicon | None:
    """That of the model to go on from, with a column for each of this task's labels."""
    if not (learner.start and (lexicon := learner.start.lexicon)):
        return None
    columns = dict(zip(learner.start.task.labels, lexicon.weights.T, strict=True))
    nothing = np.zeros(len(lexicon.keys), np.float32)
    weights = np.stack([columns.get(label, nothing) for label in learner.network.task.labels], axis=1)
    return dataclasses.replace(lexicon, weights=weights)


def _examples(learner: Learner, dataset: Dataset) -> tuple[list[Turn], np.ndarray]:
    """Labelled turns and their targets. As in the encoder, only frequent speakers keep their names."""
    turns, gold = list(turns_of(dataset.train)), gold_of(dataset.train, dataset.task)
    order = np.random.default_rng(learner.network.settings.seed).permutation(np.flatnonzero(gold.weight))
    sizes = np.clip([len(turns[each].text) for each in order], _LEAST_CHARACTERS, LONGEST_TEXT)
    taken, named = np.sort(order[sizes.cumsum() <= _MOST_CHARACTERS]), set(map(speaker_key, learner.reader.speakers))
    chosen = (turns[each] for each in taken)
    return (
        [turn if speaker_key(turn.speaker or "") in named else Turn(turn.text) for turn in chosen],
        np.asarray(learner.lesson.targets if learner.lesson else gold.labels)[taken],
    )


def fit_weights(
    turns: Sequence[Turn],
    targets: np.ndarray,
    multi_label: bool,
    class_weights: Sequence[float] | None = None,
    earlier: Lexicon | None = None,
) -> Lexicon:
    """Under the head's own loss. It learns what to add to an `earlier` lexicon, and so keeps what that one knows."""
    keys, matrix, rarity = _design(turns, _MOST_WEIGHTS // targets.shape[1])
    known = earlier.logits(turns) if earlier else 0
    present = targets * (class_weights or 1)
    total = present + 1 - targets if multi_label else present.sum(1, keepdims=True)

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logits = matrix @ flat.reshape(len(keys), -1).astype(np.float32) + known
        logs = to_log_probabilities(logits.astype(np.float64), multi_label)
        likelihood = (present * logs).sum() + (((1 - targets) * (logs - logits)).sum() if multi_label else 0)
        slope = matrix.T @ (total * np.exp(logs) - present).astype(np.float32)
        return flat @ flat / 2 / _VARIANCE - likelihood, flat / _VARIANCE + slope.ravel()

    options = {"maxiter": _ITERATIONS, "maxcor": 5, "ftol": 1e-5}
    found = minimize(cost, np.zeros(len(keys) * targets.shape[1]), jac=True, method="L-BFGS-B", options=options)
    weights = found.x.reshape(len(keys), -1) * rarity[:, None]
    if earlier:
        keys, row = np.unique(np.concatenate([keys, earlier.keys]), return_inverse=True)
        both, weights = np.concatenate([weights, earlier.weights]), np.zeros((len(keys), targets.shape[1]))
        np.add.at(weights, row, both)
    return Lexicon(keys, weights.astype(np.float32), earlier.share if earlier else 0.0)


def _design(turns: Sequence[Turn], most: int) -> tuple[np.ndarray, csr_array, np.ndarray]:
    """The cues' keys, `[turn, cue]` strengths times rarity, and that rarity, which is TF-IDF's IDF."""
    each_keys, strengths = zip(*map(cues, turns), strict=True)
    keys, column, counts = np.unique(np.concatenate(each_keys), return_inverse=True, return_counts=True)
    rarity, commonest = 1 + np.log(len(turns) / counts), np.argsort(-counts, kind="stable")[:most]
    kept = np.sort(commonest[counts[commonest] >= min(_LEAST_TURNS, len(turns))])
    starts = np.cumsum([0, *map(len, each_keys)])
    matrix = csr_array(((np.concatenate(strengths) * rarity[column]).astype(np.float32), column, starts))
    return keys[kept], matrix[:, kept], rarity[kept]
