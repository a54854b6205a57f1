import re

import pytest

from erc_jax.data.corpora import load_corpus


@pytest.fixture(scope="module")
def sample():
    return load_corpus("sample")


@pytest.fixture(scope="module")
def texts(sample):
    return [turn.text for dialogue in (*sample.train, *sample.dev, *sample.test) for turn in dialogue.turns]


def test_size_and_shares(sample, texts):
    total = len(sample.train) + len(sample.dev) + len(sample.test)
    assert total >= 100 and len(texts) >= 1200
    assert len(sample.test) == round(0.2 * total)
    assert len(sample.dev) == round(0.2 * (total - len(sample.test)))


def test_train_has_all_sixteen_emotions_with_intensities(sample):
    turns = [turn for dialogue in sample.train for turn in dialogue.turns]
    assert len(sample.task.labels) == 16
    assert {label for turn in turns for label in turn.labels} == set(sample.task.labels)
    assert all(tuple(turn.intensity) == turn.labels for turn in turns)
    assert any(len(turn.labels) > 1 for turn in turns)


def test_turns_are_hindi_and_seldom_repeat(texts):
    assert all(re.search("[\u0900-\u097f]", text) for text in texts)
    assert len(texts) - len(set(texts)) <= 5


def test_nothing_looks_like_a_phone_number(texts):
    assert not [text for text in texts if re.search(r"\d(?:[ ()-]*\d){6}", text)]


def test_it_says_what_it_is(sample):
    assert all(words in sample.note for words in ("model-written", "model-labelled", "trying the tool"))
    assert sample.headline == "micro_f1"
