import jax
import numpy as np
import pytest
from sklearn.metrics import log_loss

from erc_jax.data.dialogue import Task
from erc_jax.models.batch import Gold
from erc_jax.models.heads import Counts, Head
from erc_jax.settings import HeadSettings

VECTORS = np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32)
WEIGHT = np.array([1.0, 1, 1, 0])
SEVERAL = Gold(np.array([[1.0, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 0]]), np.array([[3, 1, 0], *[[0] * 3] * 3]), WEIGHT)


def run(task, gold, intensity="classes"):
    head, random = Head(HeadSettings(intensity=intensity), task), np.random.default_rng(1)
    params = jax.tree.map(lambda leaf: random.normal(0, 0.1, leaf.shape), head.init(jax.random.key(0), VECTORS))
    return (
        params["params"],
        head.apply(params, VECTORS),
        head.apply(params, VECTORS, gold, Counts.of(gold), method="loss"),
    )


def test_single_label_loss_is_cross_entropy_over_real_turns():
    _, outputs, loss = run(Task(("a", "b", "c")), Gold(np.eye(3)[[2, 0, 1, 1]], np.zeros((4, 3), int), WEIGHT))
    assert loss == pytest.approx(log_loss([2, 0, 1], outputs.probabilities[:3]), abs=1e-4)
    assert outputs.intensity is None


@pytest.mark.parametrize("kind", ["classes", "squared"])
def test_losses_are_weighted_by_uncertainty_and_intensity_counts_only_where_present(kind):
    params, outputs, loss = run(Task(("a", "b", "c"), multi_label=True, intensity=True), SEVERAL, kind)
    emotion = sum(log_loss(SEVERAL.labels[:3, k], outputs.probabilities[:3, k], labels=[0, 1]) for k in range(3))
    scores = np.einsum("w,wkl->kl", VECTORS[0], params["intensity"]["kernel"]) + params["intensity"]["bias"]
    if kind == "classes":
        chances = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
        level, intensity = chances @ [1, 2, 3], -np.log([chances[0, 2], chances[1, 0]]).mean()
    else:
        level = scores[:, 0] + 2
        intensity = np.square(level[:2] - [3, 1]).mean()
    expected = sum(np.exp(-s) * part + s for s, part in zip(params["log_variance"], (emotion, intensity), strict=True))
    assert loss == pytest.approx(expected, abs=1e-3)
    assert outputs.intensity[0].tolist() == pytest.approx(level.tolist(), abs=1e-3)


def test_sigmoids_start_at_about_one_label_a_turn():
    head = Head(HeadSettings(), Task(tuple("abcdefghijklmnop"), multi_label=True))
    outputs, _ = head.init_with_output(jax.random.key(0), VECTORS)
    assert outputs.probabilities.sum(1).tolist() == pytest.approx([1] * 4, abs=0.1)
