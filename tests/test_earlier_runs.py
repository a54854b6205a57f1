"""Two stages, and going on from a model."""

import dataclasses
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import erc_jax
from erc_jax import Dialogue, ErcError
from erc_jax.config import read_settings
from tests import toys

DATA = toys.dialogues(40)
STILL = {"train.epochs": 1, "train.rate": 0, "train.encoder_rate": 0}


@pytest.fixture(scope="module")
def first(tmp_path_factory, toy_settings):
    workdir = tmp_path_factory.mktemp("first")
    erc_jax.train("onepass", DATA, workdir=workdir, settings=toy_settings["onepass"][1] | {"train.epochs": 3})
    return workdir


def renamed(names):
    def turn(old):
        return dataclasses.replace(old, labels=tuple(names.get(label, label) for label in old.labels))

    return [Dialogue(each.id, tuple(map(turn, each.turns))) for each in DATA]


def test_a_context_model_reads_the_vectors_of_an_earlier_runs_encoder(first, tmp_path):
    earlier, moved = erc_jax.load(first), shutil.copytree(first / "model", tmp_path / "moved")
    settings = {"encoder.pretrained": moved, "encoder.subwords": 0, "context.width": 8, "train.epochs": 1}
    erc_jax.train("cmn", DATA, workdir=tmp_path / "second", settings=settings)
    shutil.rmtree(moved)
    second = erc_jax.load(tmp_path / "second")
    expected = earlier.predictor.encoding.rows(earlier.params["encoder"], earlier.reader.read(DATA))
    expected /= np.sqrt(np.square(expected).mean(1, keepdims=True))
    assert_allclose(second.reader.read(DATA).vectors, expected, atol=1e-4)
    assert "encoder" not in second.params


def test_going_on_keeps_every_weight_and_renews_only_new_labels(first, tmp_path):
    old = erc_jax.load(first)
    new = erc_jax.train("onepass", renamed({"sad": "blue"}), workdir=tmp_path, settings=STILL, start=first)
    assert (old.task.labels, new.task.labels) == (("joy", "neutral", "sad"), ("blue", "joy", "neutral"))
    networks = (model.predictor(model.params, model.reader.read(DATA[:3])) for model in (old, new))
    before, after = (np.log(outputs.probabilities) for outputs in networks)
    assert_allclose(after[:, 1] - after[:, 2], before[:, 0] - before[:, 1], atol=1e-4)
    kernels = [model.params["head"]["emotion"]["kernel"] for model in (old, new)]
    assert not np.allclose(kernels[0][:, 2], kernels[1][:, 0])
    with pytest.raises(ErcError, match="differs in the pretrained weights, the model that it goes on from"):
        erc_jax.train(
            "onepass", renamed({"sad": "blue"}), workdir=tmp_path, settings=STILL, start=again(first, tmp_path)
        )


def test_going_on_lowers_the_encoders_rate_unless_one_is_set(first):
    rates = (
        read_settings("onepass", "", overrides=overrides, start=first).train
        for overrides in ([], ["train.encoder_rate=0.5"])
    )
    assert [(each.encoder_rate, each.rate) for each in rates] == [(2e-5, 0.01), (0.5, 0.01)]


def again(first, folder):
    """The same settings, with other weights."""
    erc_jax.train("onepass", DATA, workdir=folder / ".again", settings={"train.epochs": 1}, start=first)
    return folder / ".again"


def test_going_on_from_one_label_a_turn_to_several_with_intensities(first, tmp_path):
    data = toys.dialogues(150, multi_label=True)
    model = erc_jax.train(
        "onepass", data, workdir=tmp_path, settings={"train.epochs": 10, "train.encoder_rate": 0.01}, start=first
    )
    [prediction] = model.predict([("Asha", "very yay")])
    assert prediction.labels[0] == "joy"
    assert prediction.intensity["joy"] > 1


def test_what_does_not_fit_the_model_or_the_data_is_refused_before_training(first, tmp_path, toy_settings):
    with pytest.raises(ErcError, match=r"has context.kind=none"):
        erc_jax.train("cftrans", DATA, workdir=tmp_path / "run", start=first)
    with pytest.raises(ErcError, match=r"encoder.row_tokens=24, which --from cannot change"):
        erc_jax.train("onepass", DATA, workdir=tmp_path / "run", start=first, settings={"encoder.row_tokens": 32})
    with pytest.raises(ErcError, match="holds no model"):
        erc_jax.train("onepass", DATA, workdir=tmp_path / "run", start=tmp_path)
    with pytest.raises(ErcError, match="A CRF gives each turn one label"):
        erc_jax.train("emotionflow", toys.dialogues(30, multi_label=True), workdir=tmp_path / "run")
    assert not (tmp_path / "run").exists()
