import json
import math
import shutil

import polars
import pytest
from filelock import FileLock

import erc_jax
from erc_jax import Dialogue, ErcError, Turn
from erc_jax.training.loop import Trainer
from tests import toys

DATA = toys.dialogues(30)
TINY = {"encoder.pretrained": None, "encoder.subwords": 50, "context.kind": "none", "train.epochs": 3}


def train(workdir, data=DATA, **changes):
    settings = TINY | {key.replace("__", "."): value for key, value in changes.items()}
    return erc_jax.train("cftrans", data, workdir=workdir, settings=settings)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("finished")
    train(workdir)
    return workdir


def test_a_workdir_holds_the_model_scores_checkpoints_and_events(finished):
    assert {"model", "metrics.json", "checkpoints", "events"} <= {path.name for path in finished.iterdir()}
    assert b"dev/weighted_f1" in next((finished / "events").iterdir()).read_bytes()


def test_a_finished_run_is_left_alone_and_a_different_one_is_refused(finished):
    before = contents(finished)
    assert train(finished).task.labels == ("joy", "neutral", "sad")
    with pytest.raises(ErcError, match="differs in seed"):
        train(finished, seed=1)
    with pytest.raises(ErcError, match="differs in the data"):
        train(finished, DATA[1:])
    with FileLock(finished / ".lock"), pytest.raises(ErcError, match="in use"):
        train(finished)
    assert contents(finished) == before


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(ErcError, match="holds other files"):
        train(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_the_default_workdir_is_this_runs_or_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (0, 1, 0):
        train(None, seed=seed)
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == ["cftrans-data", "cftrans-data-2"]


def test_training_stops_when_dev_stops_improving(tmp_path):
    train(tmp_path, train__epochs=9, train__patience=2, train__rate=0, train__subword_rate=0)
    found = json.loads((tmp_path / "metrics.json").read_bytes())
    assert (found["best_epoch"], len(found["epochs"])) == (1, 3)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_checkpoint(tmp_path, monkeypatch, finished):
    epoch = Trainer.epoch

    def poisoned(self, number, *rest):
        if number == 2:
            self.state = self.state._replace(trained={k: v * math.nan for k, v in self.state.trained.items()})
        return epoch(self, number, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "epoch", poisoned)
        with pytest.raises(ErcError, match="diverged"):
            train(tmp_path)
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["1"]
    with pytest.raises(ErcError, match="has not finished"):
        erc_jax.load(tmp_path)
    assert train(tmp_path).predict(DATA[0]) == erc_jax.load(finished).predict(DATA[0])


def test_an_encoder_that_cannot_read_the_text_is_refused(tmp_path, toy_transformer, toy_vectors):
    hindi = [Dialogue(str(n), (Turn("बहुत डर", None, ("fear",)), Turn("वाह", None, ("joy",)))) for n in range(20)]
    for encoder in (
        {"encoder__pretrained": toy_transformer, "encoder__row_tokens": 32},
        {"encoder__fasttext": toy_vectors},
    ):
        with pytest.raises(ErcError, match=r"cannot read 100% of the training words.*multilingual"):
            train(tmp_path / "run", hindi, **encoder)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["weights.safetensors", "subwords.model", "model.json"])
def test_a_cut_off_model_gets_a_clear_error(finished, tmp_path, name):
    path = shutil.copytree(finished / "model", tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ErcError, match="Copy the whole folder again"):
        erc_jax.load(tmp_path)


def test_a_newer_format_gets_a_clear_error(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 9}')
    with pytest.raises(ErcError, match=r"format 9.*Upgrade"):
        erc_jax.load(tmp_path)


def test_onepass_trains_on_a_workbook_with_several_labels_intensities_and_gaps(tmp_path, toy_settings, capsys):
    rows = [
        {"Chat ID": each.id, "From": turn.speaker, "Message": turn.text}
        | ({} if number == 1 else {"Emotions": ", ".join(f"{k}:{level}" for k, level in turn.intensity.items())})
        for each in toys.dialogues(150, multi_label=True)
        for number, turn in enumerate(each.turns)
    ]
    polars.DataFrame(rows).write_excel(tmp_path / "chats.xlsx")
    settings = toy_settings["onepass"][1] | {"train.epochs": 8}
    model = erc_jax.train("onepass", tmp_path / "chats.xlsx", workdir=tmp_path / "run", settings=settings)
    assert "text=Message" in capsys.readouterr().err
    [strong], [mild] = model.predict_many([[("Asha", "very yay")], [("Ravi", "the alas")]])
    assert (strong.labels[0], mild.labels[0]) == ("joy", "sad")
    assert strong.intensity["joy"] > mild.intensity["sad"]
