"""The lexicon, on dialogues whose telling words the toy encoder cannot read."""

import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import erc_jax
from erc_jax import Dialogue, Turn
from erc_jax.data.dialogue import turns_of
from erc_jax.evaluation.gold import gold_of
from erc_jax.inference.decision import to_log_probabilities
from erc_jax.inference.lexicon import LONGEST_TEXT, cues
from erc_jax.training import lexicon as fitting
from erc_jax.training.earlier import weights_digest
from erc_jax.training.lexicon import fit_weights
from erc_jax.training.preparation import Request, prepare
from tests import toys

pytestmark = pytest.mark.xdist_group("lexicon")

SLANG = {"joy": "khush", "neutral": "ठीक", "sad": "اداس"}


def in_slang(count, seed, words=SLANG, **options):
    def said(turn):
        return dataclasses.replace(turn, text=" ".join([*toys.FILLERS, *(words[label] for label in turn.labels)]))

    return [Dialogue(each.id, tuple(map(said, each.turns))) for each in toys.dialogues(count, seed, **options)]


def accuracy(model, dialogues):
    found = (each for dialogue in model.predict_many(dialogues) for each in dialogue)
    return np.mean(
        [set(each.labels) == set(turn.labels) for each, turn in zip(found, turns_of(dialogues), strict=True)]
    )


@pytest.fixture(scope="module")
def brief(toy_settings):
    return toy_settings["onepass"][1] | {"train.epochs": 1}


@pytest.fixture(scope="module")
def workdir(tmp_path_factory, brief):
    folder = tmp_path_factory.mktemp("lexicon")
    erc_jax.train("onepass", in_slang(150, 0), workdir=folder, settings=brief)
    return folder


@pytest.fixture(scope="module")
def model(workdir):
    return erc_jax.load(workdir)


def test_it_learns_words_that_the_encoder_cannot_read(model, workdir, brief, tmp_path):
    without = erc_jax.train("onepass", in_slang(150, 0), workdir=tmp_path, settings=brief | {"head.lexicon": False})
    assert without.lexicon is None
    assert accuracy(without, in_slang(30, 1)) < 0.5 < 0.95 < accuracy(model, in_slang(30, 1))
    metrics = json.loads((workdir / "metrics.json").read_bytes())
    assert metrics["lexicon_share"] == model.lexicon.share > 0.5
    assert min(metrics[split]["weighted_f1"] for split in ("dev", "test")) > 0.95


@pytest.mark.parametrize(("changes", "several"), [({}, True), ({"head.crf": True}, False)])
def test_it_works_with_several_labels_and_with_a_crf(changes, several, brief, tmp_path):
    data = in_slang(150, 0, multi_label=several)
    found = erc_jax.train("onepass", data, workdir=tmp_path, settings=brief | changes)
    assert accuracy(found, in_slang(30, 1, multi_label=several)) > 0.9


def test_it_is_left_out_where_only_the_context_tells(toy_settings, tmp_path):
    """Each turn names the label of the next."""

    def shifted(dialogue):
        texts = [toys.CUES[turn.labels[0]] for turn in dialogue.turns[1:]] + ["now"]
        labels = [None] + [turn.labels for turn in dialogue.turns[1:]]
        return Dialogue(dialogue.id, tuple(Turn(text, None, each) for text, each in zip(texts, labels, strict=True)))

    data = [shifted(each) for each in toys.dialogues(400, turns=(2, 3))]
    found = erc_jax.train("onepass", data, workdir=tmp_path, settings=toy_settings["onepass"][1] | {"train.epochs": 8})
    assert found.lexicon is None
    assert "lexicon" not in (tmp_path / "model/README.md").read_text().replace(tmp_path.name, "")


def test_live_equals_bulk(model):
    turns = [*in_slang(1, 2, turns=(20, 21))[0].turns, Turn(""), Turn("KHUSH 😀", "someone new")]
    chat = model.session()
    live = [chat.add(turn.text, turn.speaker) for turn in turns]
    assert_allclose(toys.probabilities(live), toys.probabilities(model.predict(turns)), atol=1e-4)
    assert live[-1].labels == ("joy",)


def test_the_model_spells_out_no_word_and_knows_only_frequent_speakers(model, workdir):
    assert not any(b"khush" in path.read_bytes() for path in (workdir / "model").iterdir())
    assert "a lexicon learned from train" in (workdir / "model/README.md").read_text()
    rare = {turn.speaker for turn in turns_of(in_slang(150, 0))} - {"Asha", "Ravi"}
    nobody, asha, *others = model.lexicon.logits(Turn("so", name) for name in (None, " ASHA", *rare))
    assert_allclose(others, [nobody] * len(rare))
    assert not np.allclose(asha, nobody)


def test_going_on_keeps_the_old_words_under_their_labels_and_learns_new_ones(workdir, tmp_path):
    def renamed(turn):
        return dataclasses.replace(turn, labels=tuple({"neutral": "calm"}.get(each, each) for each in turn.labels))

    words = {"joy": "mazza", "neutral": "sahi", "sad": "dukh"}
    data = [Dialogue(each.id, tuple(map(renamed, each.turns))) for each in in_slang(60, 3, words)]
    new = erc_jax.train("onepass", data, workdir=tmp_path, settings={"train.epochs": 1}, start=workdir)
    said = [f"the day was so very long now {word}" for word in ("khush", "اداس", *words.values())]
    assert [each.labels[0] for each in new.predict(said)] == ["joy", "sad", "joy", "calm", "sad"]


def test_a_teachers_lexicon_teaches_too_and_tells_teachers_apart(model, workdir, brief, tmp_path):
    bare = [Dialogue(each.id, tuple(Turn(turn.text) for turn in each.turns)) for each in in_slang(80, 4)]
    student = erc_jax.train("onepass", bare, workdir=tmp_path, settings=brief, teacher=workdir)
    assert accuracy(student, in_slang(30, 1)) > 0.9
    other = erc_jax.load(workdir)
    other.lexicon = dataclasses.replace(model.lexicon, weights=-model.lexicon.weights)
    assert weights_digest(other) != weights_digest(model)


@pytest.mark.parametrize(("several", "weights"), [(False, None), (False, (1.0, 0.5, 3.0)), (True, (1.0, 0.5, 3.0))])
def test_the_fit_is_scikit_learns_logistic_regression(several, weights):
    dataset = toys.dataset(40, multi_label=several)
    turns, targets = list(turns_of(dataset.train)), gold_of(dataset.train, dataset.task).labels
    matrix = fitting._design(turns, 10_000)[1].toarray()

    def reference(labels, class_weight):
        regression = LogisticRegression(
            alpha=1 / fitting._VARIANCE, fit_intercept=False, class_weight=class_weight, tol=1e-6
        )
        return regression.fit(matrix, labels).predict_proba(matrix)

    if several:
        expected = np.stack([reference(targets[:, k], {0: 1, 1: weights[k]})[:, 1] for k in range(3)], axis=1)
    else:
        expected = reference(targets.argmax(1), weights and dict(enumerate(weights)))
    logits = fit_weights(turns, targets, several, weights).logits(turns)
    assert_allclose(np.exp(to_log_probabilities(logits, several)), expected, atol=0.01)


def test_a_large_train_split_is_sampled_with_its_labels(monkeypatch, brief):
    monkeypatch.setattr(fitting, "_MOST_CHARACTERS", 5000)
    run = prepare(Request("onepass", in_slang(150, 0), overrides=[f"{key}={value}" for key, value in brief.items()]))
    turns, targets = fitting._examples(run.learner, run.dataset)
    assert 4900 < sum(len(turn.text) for turn in turns) <= 5000
    assert [turn.text.split()[-1] for turn in turns] == [SLANG[run.dataset.task.labels[k]] for k in targets.argmax(1)]


def test_with_too_many_weights_the_commonest_cues_stay(monkeypatch):
    turns = [Turn("x")] * 5 + [Turn("other words")] * 3
    monkeypatch.setattr(fitting, "_MOST_WEIGHTS", 2 * len(cues(turns[0])[0]))
    assert fit_weights(turns, np.eye(2)[[0] * 5 + [1] * 3], False).keys.tolist() == sorted(cues(turns[0])[0])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.text(max_size=12), st.none() | st.text(max_size=3)), min_size=1, max_size=5))
def test_any_turns_give_finite_logits_that_ignore_the_other_turns(said):
    turns = [Turn(*each) for each in said]
    lexicon = fit_weights(turns, np.eye(2)[np.arange(len(turns)) % 2], multi_label=False)
    together = lexicon.logits(turns)
    assert np.isfinite(together).all()
    assert_allclose(together, np.concatenate([lexicon.logits([turn]) for turn in turns]))


def test_cues_ignore_case_spacing_and_the_end_of_a_very_long_turn():
    assert cues(Turn("Kya  BAAT hai!"))[0].tolist() == cues(Turn("kya baat hai !"))[0].tolist()
    long = "a" * LONGEST_TEXT
    assert cues(Turn(long + " khush"))[0].tolist() == cues(Turn(long))[0].tolist()
