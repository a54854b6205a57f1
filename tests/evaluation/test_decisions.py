import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from erc_jax import Dialogue, Turn
from erc_jax.data.dialogue import Task
from erc_jax.evaluation.decisions import fit_decision
from erc_jax.evaluation.gold import strongest_only
from erc_jax.evaluation.metrics import label_scores
from erc_jax.inference.decision import Decision


def test_each_threshold_finds_the_optimum_that_theory_gives():
    random = np.random.default_rng(0)
    chance = random.random((100_000, 2))
    truth, probabilities = random.random(chance.shape) < chance, chance ** [1, 0.5]  # the second is overconfident
    best = (3 - 5**0.5) / 2  # where F1 = (1 - t^2) / (1.5 - t) peaks
    decision = fit_decision(truth, probabilities, Task(("a", "b"), multi_label=True), "macro_f1", truth)
    assert np.allclose(decision.thresholds, [best, best**0.5], atol=0.02)
    assert not decision.at_least_one


def test_a_turn_gets_no_label_only_if_training_turns_could():
    low = np.array([[0.1, 0.2], [0.9, 0.6]])
    assert Decision(thresholds=(0.5, 0.5))(low).tolist() == [[False, True], [True, True]]
    assert Decision(thresholds=(0.5, 0.5), at_least_one=False)(low).tolist() == [[False, False], [True, True]]


@given(st.integers(0, 1000))
def test_label_weights_never_lower_the_dev_score(seed):
    random, task = np.random.default_rng(seed), Task(("a", "b", "c"))
    probabilities = random.dirichlet([4, 1, 0.5], 50)
    truth = random.multinomial(1, probabilities) > 0
    decision = fit_decision(truth, probabilities, task, "macro_f1", truth)
    fitted, plain = (label_scores(truth, each(probabilities), task)["macro_f1"] for each in (decision, Decision()))
    assert fitted >= plain
    assert (decision(probabilities).sum(1) == 1).all()


def test_the_strongest_label_is_the_most_intense_and_the_first_of_a_tie():
    turns = (
        Turn("", None, ("a", "b", "c"), {"a": 1, "b": 2, "c": 2}),
        Turn("", None, ("c", "a")),
        Turn("", None, ()),
        Turn(""),
    )
    [reduced] = strongest_only([Dialogue("1", turns)], "neutral")
    assert [turn.labels for turn in reduced.turns] == [("b",), ("c",), ("neutral",), None]
