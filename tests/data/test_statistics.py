import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.statistics import agreement, comparable_texts, consistency, describe, fleiss_kappa, transitions

LABELS = st.sampled_from([None, (), ("a",), ("a",), ("b",), ("b",), ("a", "b"), ("b", "a")])
DIALOGUES = st.lists(st.lists(LABELS, min_size=1, max_size=20), max_size=5).map(
    lambda rows: [Dialogue("d", tuple(Turn("x", labels=labels) for labels in row)) for row in rows]
)


def said(*texts):
    return [Dialogue("d", tuple(map(Turn, texts)))]


def test_texts_are_compared_without_case_spacing_or_kind_of_quote():
    plain, retyped, other = comparable_texts(said("It's  fine", "it’s FINE ", "It's fine!"))
    assert plain == retyped != other


@given(DIALOGUES)
def test_transitions_match_plain_loops(dialogues):
    found = transitions(dialogues)
    for a in "ab":
        for b in "ab":
            expected = 0
            for dialogue in dialogues:
                for i in range(1, len(dialogue.turns)):
                    expected += a in (dialogue.turns[i - 1].labels or ()) and b in (dialogue.turns[i].labels or ())
            assert found.get(a, {}).get(b, 0) == expected


@given(DIALOGUES)
def test_consistency_matches_its_formula(dialogues):
    weights = {
        "uniform": [1 / 5] * 5,
        "exponential": [math.exp(5 - i) / sum(math.exp(j - 1) for j in range(1, 6)) for i in range(1, 6)],
    }
    runs = [[turn.labels for turn in d.turns[i : i + 6]] for d in dialogues for i in range(len(d.turns))]
    runs = [run for run in runs if len(run) == 6 and None not in run]
    found = consistency(dialogues)
    assert found["windows"] == len(runs)
    for name, weight in weights.items():
        scores = [100 * sum(weight[i - 1] for i in range(1, 6) if set(run[i]) == set(run[0])) for run in runs]
        assert found[name] == (pytest.approx(sum(scores) / len(scores)) if scores else None)


def test_consistency_of_one_window():
    found = consistency([Dialogue("d", tuple(Turn("x", labels=(label,)) for label in "aabbbb"))])
    assert found == pytest.approx({"windows": 1, "uniform": 20, "exponential": 63.64}, abs=0.01)


def test_fleiss_kappa_on_the_textbook_table():
    # Ten subjects, fourteen raters and five categories: the worked example of Wikipedia's "Fleiss' kappa".
    table = [
        [0, 0, 0, 0, 14],
        [0, 2, 6, 4, 2],
        [0, 0, 3, 5, 6],
        [0, 3, 9, 2, 0],
        [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0],
        [3, 2, 6, 3, 0],
        [2, 5, 3, 2, 2],
        [6, 5, 2, 1, 0],
        [0, 2, 2, 3, 7],
    ]
    items = [[category for category, votes in enumerate(row) for _ in range(votes)] for row in table]
    assert fleiss_kappa(items) == pytest.approx(0.210, abs=5e-4)


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=2, max_size=4), max_size=12))
def test_fleiss_kappa_matches_counting_pairs_of_raters(items):
    if len({answer for item in items for answer in item}) < 2:
        assert fleiss_kappa(items) is None
        return
    pairs = [[a == b for i, a in enumerate(item) for b in item[:i]] for item in items]
    observed = sum(sum(same) / len(same) for same in pairs) / len(items)
    chance = sum((sum(item.count(c) / len(item) for item in items) / len(items)) ** 2 for c in "abc")
    assert fleiss_kappa(items) == pytest.approx((observed - chance) / (1 - chance))


def test_agreement_is_on_sets_of_labels_and_skips_lone_raters():
    found = agreement([[("a", "b"), ("b", "a")], [("a",), ()], [(), ()], [("c",)]])
    assert found["turns"] == 3
    assert found["fleiss_kappa"] == pytest.approx(5 / 11)
    assert found["by_label"] == pytest.approx({"a": 1 / 3, "b": 1})


def test_describe_counts():
    train = [
        Dialogue("1", (Turn("Hi there", "A", ("joy", "fear"), {"joy": 2, "fear": 1}), Turn("hi", "B", ()))),
        Dialogue("2", (Turn("HI", None, ("joy",), {"joy": 2}), Turn("Bye", "A"))),
    ]
    found = describe({"train": train, "test": said("hi", "new", "hi", "bye"), "empty": []})
    assert found["splits"]["train"] == {
        "dialogues": 2,
        "turns": 4,
        "labelled_turns": 3,
        "distinct_texts": 3,
        "speakers": 2,
        "turns_per_dialogue": 2,
        "longest_dialogue": 2,
        "words_per_turn": 1.25,
        "distinct_words": 3,
        "labels_per_turn": 1,
        "labels_per_dialogue": 1.5,
        "turns_by_label_count": {0: 1, 1: 1, 2: 1},
        "labels": {"joy": 2, "fear": 1},
        "intensity": {"fear": {1: 1}, "joy": {2: 2}},
        "transitions": {},
        "consistency": {"windows": 0, "uniform": None, "exponential": None},
    }
    assert (found["total"]["turns"], found["total"]["distinct_texts"]) == (8, 4)
    assert found["shared_text"][0] == {"split": "test", "also_in": "train", "turns": 3, "share": 0.75}
