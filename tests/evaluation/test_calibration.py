import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from erc_jax.evaluation.calibration import Reliability, fit_temperature
from erc_jax.inference.decision import Decision


def fit(truth, logits, multi_label=False):
    zero = np.zeros(truth.shape[1])
    return fit_temperature(truth, logits, zero, zero, multi_label=multi_label)


@given(st.integers(0, 1000), st.integers(1, 200))
def test_the_bins_are_scikit_learns(seed, turns):
    random = np.random.default_rng(seed)
    probabilities, labels = random.dirichlet([0.5] * 4, turns), random.integers(0, 4, turns)
    found = Reliability.of(np.eye(4, dtype=bool)[labels], probabilities)
    accuracy, confidence = calibration_curve(
        probabilities.argmax(1) == labels, probabilities.max(1), n_bins=15, strategy="uniform"
    )
    counts = np.histogram(probabilities.max(1), 15, (0, 1))[0]
    assert np.allclose([found.accuracy, found.confidence], [accuracy, confidence])
    assert found.error == pytest.approx(np.abs(accuracy - confidence) @ counts[counts > 0] / turns)


def test_a_probability_of_one_is_in_the_last_bin():
    found = Reliability.of(np.array([[True, False], [False, True]]), np.array([[1, 0], [0.96, 0.04]]))
    assert (found.turns.tolist(), found.error) == ([2], pytest.approx(0.48))


def test_on_much_data_sigmoids_get_the_fit_of_a_logistic_regression():
    random = np.random.default_rng(0)
    logits = random.normal(-2, 4, (5000, 5))
    truth = random.random(logits.shape) < expit(logits / 2 - 0.7)
    peer = LogisticRegression(alpha=1e-6).fit(logits.reshape(-1, 1), truth.ravel())
    temperature, offsets, *_ = fit(truth, logits, multi_label=True)
    assert 1 / temperature == pytest.approx(peer.coef_.item(), abs=0.005)
    assert np.allclose(offsets, peer.intercept_, atol=0.01)


def test_a_tiny_dev_set_without_mistakes_does_not_make_a_model_certain():
    truth = np.eye(3, dtype=bool)[[0, 1, 2, 0, 1, 2]]
    logits = np.log(np.where(truth, 0.8, 0.1))
    assert 0.8 < softmax(logits / fit(truth, logits)[0], axis=1).max() < 0.93


def test_tiny_dev_sets_leave_a_calibrated_model_about_as_good():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (4000, 4))
    truth = random.multinomial(1, softmax(logits, axis=1)) > 0

    def loss(temperature):
        return -np.log(softmax(logits / temperature, axis=1)[truth]).mean()

    temperatures = [fit(truth[start : start + 8], logits[start : start + 8])[0] for start in range(0, 240, 8)]
    assert np.mean([loss(each) for each in temperatures]) < 1.02 * loss(1)


@given(st.floats(0.25, 5), st.floats(0, 20))
def test_the_rounding_of_a_sigmoid_is_not_magnified(temperature, logit):
    raw = np.float32(expit(logit))
    both = Decision(thresholds=(0.5, 0.5), temperature=temperature).calibrate(np.array([[raw, np.nextafter(raw, 0)]]))
    assert np.ptp(both) < 1e-4
