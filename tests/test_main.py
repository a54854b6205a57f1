"""The first run, and the commands that follow it, as a user types them."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import erc_jax
from erc_jax.evaluation.job import evaluate_model

ROOT = Path(__file__).parents[1]
ERC = shutil.which("erc", path=Path(sys.executable).parent)


def call(*command, cwd=None):
    return subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8", cwd=cwd)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first run")
    flags = f"--config={ROOT / 'configs/cftrans.py'}", "--config.train.epochs=14"
    done = call(sys.executable, "-m", "erc_jax.main", *flags, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "runs/cftrans-sample", done


def test_the_first_run_shows_scores_and_a_command_that_works(first_run):
    workdir, done = first_run
    assert "Training" in done.stderr
    assert all(words in done.stdout for words in ("Micro F1", "Most frequent", "also in train", "model-labelled"))
    labelled = call(*shlex.split(done.stdout.strip().splitlines()[-1]), cwd=workdir.parents[1])
    prediction = json.loads(labelled.stdout)
    assert list(prediction) == ["dialogue", "turn", "speaker", "text", "labels", "probabilities", "intensity"]
    assert prediction["probabilities"]["fear"] > 2 * prediction["probabilities"]["joy"]
    assert list(prediction["intensity"]) == prediction["labels"]
    assert labelled.stderr == ""


def test_evaluate_repeats_the_runs_test_scores(first_run):
    workdir, _ = first_run
    stored = json.loads((workdir / "metrics.json").read_bytes())
    assert json.loads(call(ERC, "evaluate", workdir / "model", "sample", "--json").stdout)["test"] == stored["test"]
    assert stored["test"]["micro_f1"] > 2 * stored["test"]["most_frequent"]["micro_f1"]
    assert stored["causal"] is True
    assert json.loads((workdir / "run.json").read_bytes())["train.epochs"] == 14


def test_evaluate_sets_apart_the_text_that_was_trained_on(first_run, tmp_path):
    from erc_jax.data.corpora import load_corpus

    rows = [
        (load_corpus("sample").train[0].turns[0].text, "sad"),
        ("नया", "joy"),
        ("और", "sad"),
        ("बस", "joy"),
        ("क", ""),
    ]
    path = tmp_path / "few.csv"
    path.write_text("text,label\n" + "".join(f'"{text}",{label}\n' for text, label in rows), encoding="utf-8")
    scores = evaluate_model(first_run[0], str(path))["test"]
    assert (scores["turns"], scores["seen_in_train"], scores["unseen"]["turns"]) == (4, 0.25, 3)
    moved = shutil.copytree(first_run[0] / "model", tmp_path / "moved")
    assert evaluate_model(moved, str(path))["test"]["seen_in_train"] is None
    path.write_text("text,label\nhello,glee\n")
    with pytest.raises(erc_jax.ErcError, match="does not have the label 'glee'"):
        evaluate_model(moved, str(path))


def test_predicting_imports_neither_tfds_nor_training(first_run):
    code = f"import sys, erc_jax; erc_jax.load({str(first_run[0])!r}).predict(['a']); print(*sys.modules)"
    modules = set(call(sys.executable, "-c", code).stdout.split())
    assert "jax" in modules
    assert not modules & {"tensorflow_datasets", "erc_jax.training", "orbax", "sklearn", "torch"}


def test_help_imports_nothing_heavy():
    modules = set(call(sys.executable, "-c", "import sys, erc_jax.cli; print(*sys.modules)").stdout.split())
    assert "typer" in modules
    assert not modules & {"jax", "numpy", "polars", "ftfy"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["train", "cftrans", "--set", "sed=1"], "Did you mean seed"),
        (["evaluate", "nowhere", "sample"], "holds no model"),
    ],
)
def test_a_mistake_gets_one_message(arguments, words, tmp_path):
    done = call(ERC, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert words in done.stderr


def test_the_manuals_python_examples_run(first_run, monkeypatch, capsys):
    monkeypatch.chdir(first_run[0].parents[1])
    manual = (ROOT / "docs/predicting.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert capsys.readouterr().out.count("'joy': ") >= 2
