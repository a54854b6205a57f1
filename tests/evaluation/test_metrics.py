import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics

from erc_jax.data.dialogue import Task
from erc_jax.evaluation.metrics import all_scores, intensity_scores

LABELS = ("joy", "neutral", "sad", "fear")


def check_averages(scores, truth, chosen, present):
    for average in ("micro", "macro", "weighted"):
        options = {"average": average, "zero_division": 0}
        expected = metrics.precision_recall_fscore_support(truth, chosen, labels=present, **options)[:3]
        assert [scores[f"{average}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
        if emotions := [label for label in present if label != 1]:
            expected = metrics.f1_score(truth, chosen, labels=emotions, **options)
            assert scores[f"{average}_f1_without_neutral"] == pytest.approx(expected)
    by_label = metrics.precision_recall_fscore_support(truth, chosen, labels=range(4), average=None, zero_division=0)
    for name, expected in zip(("precision", "recall", "f1", "support"), by_label, strict=True):
        assert [scores["labels"][label][name] for label in LABELS] == pytest.approx(expected)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, chosen))


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(3, 30))
def test_single_label_scores_equal_scikit_learns(seed, turns):
    random = np.random.default_rng(seed)
    truth, probabilities = random.integers(0, 4, turns), random.dirichlet(np.ones(4), turns)
    chosen = probabilities.argmax(1)
    scores = all_scores(*np.eye(4, dtype=bool)[[truth, chosen]], probabilities, Task(LABELS, neutral="neutral"))
    check_averages(scores, truth, chosen, sorted({*truth, *chosen}))
    if len(set(truth)) == 4:
        assert scores["macro_roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, probabilities, multi_class="ovr"))


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(3, 30))
def test_multi_label_scores_equal_scikit_learns(seed, turns):
    random = np.random.default_rng(seed)
    truth, probabilities = random.random((turns, 4)) < 0.3, random.random((turns, 4))
    truth[0], truth[1] = True, False
    chosen = probabilities > 0.7
    scores = all_scores(truth, chosen, probabilities, Task(LABELS, multi_label=True, neutral="neutral"))
    check_averages(scores, truth, chosen, [0, 1, 2, 3])
    assert scores["hamming_loss"] == pytest.approx(metrics.hamming_loss(truth, chosen))
    assert scores["jaccard"] == pytest.approx(metrics.jaccard_score(truth, chosen, average="samples", zero_division=1))
    for average in ("macro", "micro"):
        expected = metrics.roc_auc_score(truth, probabilities, average=average)
        assert scores[f"{average}_roc_auc"] == pytest.approx(expected)


def test_intensity_scores_count_only_present_emotions():
    truth, predicted = np.array([[1, 0], [3, 2], [0, 2]]), np.array([[1.5, 3], [2, 2.2], [1, 1.1]])
    pairs = [1, 3, 2, 2], [1.5, 2, 2.2, 1.1]
    expected = metrics.mean_absolute_error(*pairs), metrics.mean_squared_error(*pairs), pearsonr(*pairs).statistic
    assert list(intensity_scores(truth, predicted).values()) == pytest.approx(expected)
    assert intensity_scores(np.ones((2, 2), int), predicted[:2])["intensity_correlation"] is None
    assert intensity_scores(truth * 0, predicted) == {}
