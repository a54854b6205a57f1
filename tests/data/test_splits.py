import pytest
from hypothesis import given
from hypothesis import strategies as st

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.splits import complete_splits
from erc_jax.errors import ErcError


def made(label_sets):
    return [Dialogue(str(index), (Turn("x", labels=labels),)) for index, labels in enumerate(label_sets)]


def labels_of(dialogues):
    return {label for dialogue in dialogues for turn in dialogue.turns for label in turn.labels or ()}


@given(st.lists(st.none() | st.lists(st.sampled_from("abcdefghijklmnop"), max_size=3, unique=True).map(tuple)))
def test_splits_are_an_ordered_partition_with_every_label_in_train(label_sets):
    dialogues = made([*label_sets, ("a",), ("a",), ("a",), ("a",)] * 2)
    train, dev, test = complete_splits(dialogues)
    assert sorted([*train, *dev, *test], key=lambda dialogue: int(dialogue.id)) == dialogues
    for split in train, dev, test:
        numbers = [int(dialogue.id) for dialogue in split]
        assert numbers and numbers == sorted(numbers)
    assert labels_of(train) == labels_of(dialogues)
    assert all(dialogue.turns[0].labels is not None for dialogue in [*dev, *test])


def test_labels_seen_once_stay_in_train():
    train, _, _ = complete_splits(made([(f"rare{n}",) for n in range(90)] + [("common",)] * 30))
    assert len(labels_of(train)) == 91


def test_dev_is_a_share_of_what_test_leaves():
    splits = complete_splits(made([("a",)] * 100), dev_share=0.2, test_share=0.2)
    assert [len(split) for split in splits] == [64, 16, 20]


def test_data_with_no_labels_is_split_for_a_teacher_to_label():
    assert [len(split) for split in complete_splits(made([None] * 100))] == [81, 9, 10]


def test_the_draw_never_changes():
    """Saved models are scored again on these splits."""
    _, dev, test = complete_splits(made([("a",)] * 20))
    assert [[dialogue.id for dialogue in split] for split in (dev, test)] == [["4", "17"], ["3", "15"]]


def test_given_splits_are_kept():
    dialogues = made([("a",)] * 14)
    train, dev, test = dialogues[:10], dialogues[10:12], dialogues[12:]
    assert complete_splits(train, dev, test) == (train, dev, test)
    assert complete_splits(train, test=test)[2] == test
    assert complete_splits(train, dev)[1] == dev


@pytest.mark.parametrize("label_sets", [[], [("a",)] * 2, [None] * 2, [("a",), ("b",), ("c",), ("d",)]])
def test_too_little_data_is_refused(label_sets):
    with pytest.raises(ErcError, match="too little data"):
        complete_splits(made(label_sets))
