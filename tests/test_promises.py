"""What every system promises, tested on tiny ones."""

import dataclasses
import json
import os
import shutil
import socket
import subprocess
import sys
from typing import NamedTuple

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

import erc_jax
from erc_jax import Dialogue, Turn, devices
from erc_jax.config import systems
from erc_jax.inference.steady import warm_up
from erc_jax.training import checkpoints, preparation
from tests import toys
from tests.toys import probabilities

KINDS = [*systems(), "cftrans-tuned", "onepass-crf"]
SEVERAL_LABELS = {"catrans", "bclstm_att", "emohind"}  # with intensities
LOOKS_AHEAD = {"bclstm", "bclstm_att", "dialoguegcn"}
EPOCHS = 12


class Run(NamedTuple):
    system: str
    settings: dict
    dataset: object
    workdir: object
    model: object

    def again(self, workdir, dataset=None):
        return train(self.system, self.settings, dataset or self.dataset, workdir)


def train(system, settings, dataset, workdir):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preparation, "load_dataset", lambda *_, **__: dataset)
        return erc_jax.train(system, "toy", workdir=workdir, settings=settings)


def metrics(workdir):
    return json.loads((workdir / "metrics.json").read_bytes())


def same_weights(first, second):
    return jax.tree.all(jax.tree.map(np.array_equal, first.params, second.params))


@pytest.fixture(scope="module", params=[pytest.param(kind, marks=pytest.mark.xdist_group(kind)) for kind in KINDS])
def run(request, toy_settings, tmp_path_factory):
    system, settings = toy_settings[request.param]
    settings = settings | {"train.epochs": EPOCHS, "train.patience": 0, "precision": "float32"}
    dataset = toys.dataset(150, multi_label=request.param in SEVERAL_LABELS)
    workdir = tmp_path_factory.mktemp("run")
    return Run(system, settings, dataset, workdir, train(system, settings, dataset, workdir))


def test_learns_what_only_the_context_tells_unless_it_reads_turns_alone(run):
    unseen = toys.dialogues(60, seed=7, multi_label=run.model.task.multi_label)
    turns = [turn for dialogue in unseen for turn in dialogue.turns]
    predictions = [each for dialogue in run.model.predict_many(unseen) for each in dialogue]
    tested = [
        (p, t) for p, t in zip(predictions, turns, strict=True) if ("ditto" in t.text) != (run.system == "emohind")
    ]
    right = [set(prediction.labels) == set(turn.labels) for prediction, turn in tested]
    assert np.mean(right) > 0.55  # by chance, a third at most


def test_a_prediction_ignores_padding_and_the_rest_of_the_batch(run):
    many = [*toys.dialogues(70, seed=8), Dialogue("long", (Turn("so " * 19),)), Dialogue("none", ())]
    together = run.model.predict_many(many)
    assert [len(each) for each in together] == [len(dialogue.turns) for dialogue in many]
    for number in (0, 41, 52, 70):
        assert_allclose(probabilities(run.model.predict(many[number])), probabilities(together[number]), atol=1e-4)


def test_later_turns_change_a_prediction_only_where_the_system_says_so(run):
    [dialogue] = toys.dialogues(1, seed=9, turns=(60, 61))
    whole = probabilities(run.model.predict(dialogue))
    moved = max(np.abs(probabilities(run.model.predict(dialogue.turns[:n])) - whole[:n]).max() for n in (1, 7, 22, 45))
    assert (moved < 1e-4) == metrics(run.workdir)["causal"] == (run.system not in LOOKS_AHEAD)


def test_a_warmed_up_model_labels_anything_alike_without_compiling(run, caplog):
    long = [Dialogue("long", (Turn("so " * 50),) * 3), *toys.dialogues(1, seed=13, turns=(70, 71))]
    requests = [[["yay"]], toys.dialogues(2, seed=13), toys.dialogues(30, seed=14), long]
    warm_up(run.model)
    with jax.log_compiles():
        found = [run.model.predict_many(each, steady=True) for each in requests]
    assert "Compiling" not in caplog.text
    expected = run.model.predict_many([dialogue for request in requests for dialogue in request])
    flat = (each for request in found for dialogue in request for each in dialogue)
    assert_allclose(probabilities(flat), probabilities(each for dialogue in expected for each in dialogue), atol=1e-4)


def test_an_accelerators_few_shapes_give_the_same_in_bulk_and_live(run, monkeypatch, caplog):
    many = toys.dialogues(40, seed=15)
    expected = run.model.predict_many(many)
    monkeypatch.setattr(devices, "on_cpu", lambda: False)
    model = erc_jax.load(run.workdir, precision="float32")
    found = model.predict_many(many)
    with jax.log_compiles():
        found += model.predict_many(many[:9])
    assert model.reader.futures or "Compiling" not in caplog.text  # a generator's rows cost too much to pad
    if run.system not in LOOKS_AHEAD:
        chat = model.session()
        found.append([chat.add(turn.text, turn.speaker) for turn in many[9].turns])
    for ours, theirs in zip(found, expected * 2, strict=False):
        assert_allclose(probabilities(ours), probabilities(theirs), atol=1e-4)


def test_live_equals_bulk_for_1000_turns_in_fixed_memory_without_compiling(run, caplog):
    if run.system in LOOKS_AHEAD:
        with pytest.raises(erc_jax.ErcError, match="reads later turns"):
            run.model.session()
        return
    [dialogue] = toys.dialogues(1, seed=10, turns=(1000, 1001))
    odd = {3: Turn(""), 50: Turn("yay " * 100, "Asha"), 51: Turn("alas " * 15), 52: Turn("</s> 😀", "someone new")}
    turns = [odd.get(number, turn) for number, turn in enumerate(dialogue.turns)]
    chat, other = run.model.session(), run.model.session()
    live = []
    with jax.log_compiles():
        for number, turn in enumerate(turns):
            live.append(chat.add(turn.text, turn.speaker))
            if number < 20:
                other.add("alas", "Ravi")
            if number == 100:
                arrays = len(jax.live_arrays())
    assert len(jax.live_arrays()) <= arrays
    assert "Compiling" not in caplog.text
    settings = run.model.network.settings.encoder
    assert ("tokens. The first is turn 50" in caplog.text) == bool(settings.pretrained or settings.subwords)
    assert "yay" not in caplog.text
    bulk = run.model.predict(turns)
    assert_allclose(probabilities(live), probabilities(bulk), atol=1e-4)
    assert [(each.turn, each.speaker, each.text) for each in live] == [(p.turn, p.speaker, p.text) for p in bulk]


def test_bfloat16_stays_close(run):
    unseen = toys.dialogues(1, seed=11, turns=(40, 41))[0]
    rounded = probabilities(erc_jax.load(run.workdir, precision="bfloat16").predict(unseen))
    assert 0 < np.abs(rounded - probabilities(run.model.predict(unseen))).max() < 0.05


def test_the_model_folder_is_whole(run, tmp_path, monkeypatch, toy_transformer, toy_vectors, toy_generator):
    shutil.copytree(run.workdir / "model", tmp_path / "moved")
    description = (tmp_path / "moved/model.json").read_text()
    gone = description.replace(toy_transformer, "gone").replace(toy_vectors, "gone").replace(toy_generator, "gone")
    (tmp_path / "moved/model.json").write_text(gone)
    monkeypatch.setattr(socket, "socket", None)
    loaded = erc_jax.load(tmp_path / "moved", precision="float32")
    assert loaded.predict(run.dataset.test[0]) == run.model.predict(run.dataset.test[0])
    assert json.loads(description)["format"] == 2
    assert {path.suffix for path in (tmp_path / "moved").iterdir()} <= {".json", ".safetensors", ".model", ".md"}


def test_resuming_is_exact_and_test_data_decides_nothing(run, tmp_path, monkeypatch):
    other_test = [Dialogue("new", (Turn("unheard-of words", "Zed", ("sad",)),) * 20)]
    dataset, save = dataclasses.replace(run.dataset, test=other_test), checkpoints.Checkpoints.save

    def save_and_die(self, progress):
        save(self, progress)
        raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints.Checkpoints, "save", save_and_die)
    with pytest.raises(KeyboardInterrupt):
        run.again(tmp_path, dataset)
    monkeypatch.setattr(checkpoints.Checkpoints, "save", save)
    resumed = run.again(tmp_path, dataset)
    assert same_weights(resumed, run.model)
    assert resumed.decision == run.model.decision
    assert metrics(tmp_path)["dev"] == metrics(run.workdir)["dev"]


def test_the_best_dev_epoch_is_kept_and_every_test_turn_is_scored(run, tmp_path):
    found = metrics(run.workdir)
    scores = [epoch["dev"] for epoch in found["epochs"]]
    assert found["best_epoch"] == 1 + np.argmax(scores)
    dev = found["dev"]
    if run.model.lexicon:  # epochs are judged without it
        alone = train(run.system, run.settings | {"head.lexicon": False}, run.dataset, tmp_path)
        assert same_weights(alone, run.model)
        dev = metrics(tmp_path)["dev"]
    assert 0 <= max(scores) - dev[found["headline"]] <= 0.25 / np.sqrt(dev["turns"])
    assert found["test"]["turns"] == sum(len(dialogue.turns) for dialogue in run.dataset.test)


ON_DEVICES = """
import json, sys, jax, erc_jax
from erc_jax.training import preparation
from tests import toys
system, settings, multi_label, workdir, trained = json.loads(sys.argv[1])
preparation.load_dataset = lambda *_, **__: toys.dataset(20, multi_label=multi_label)
erc_jax.train(system, "toy", workdir=workdir, settings=settings)
model, [dialogue] = erc_jax.load(trained), toys.dialogues(1, seed=12, turns=(300, 301))
print(json.dumps([jax.device_count(), toys.probabilities(model.predict(dialogue)).tolist()]))
"""


def test_the_number_of_devices_changes_nothing(run, tmp_path):
    settings, multi_label = run.settings | {"train.epochs": 1}, run.model.task.multi_label
    arguments = json.dumps([run.system, settings, multi_label, str(tmp_path / "four"), str(run.workdir)])
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "4"}
    done = subprocess.run(
        [sys.executable, "-c", ON_DEVICES, arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    devices, found = json.loads(done.stdout)
    assert devices == 4
    assert_allclose(found, probabilities(run.model.predict(toys.dialogues(1, 12, turns=(300, 301))[0])), atol=1e-4)
    train(run.system, settings, toys.dataset(20, multi_label=multi_label), tmp_path / "one")
    one, four = (metrics(tmp_path / name)["epochs"][0]["loss"] for name in ("one", "four"))
    assert four == pytest.approx(one, abs=1e-4)
