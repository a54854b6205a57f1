import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import erc_jax
from erc_jax.commands.predict import predict
from erc_jax.data.dialogue import Task
from erc_jax.errors import ErcError
from erc_jax.inference.prediction import Prediction

CHATS = 'chat,turn,text,labels,note\nx,10,मुझे,gold,1\ny,0,b,,2\nx,9,c,"a,b",3\n'


class FakeModel:
    task = Task(("joy", "sad"))

    def predict_each(self, dialogues):
        for dialogue in dialogues:
            if dialogue.id == "crash":
                raise RuntimeError("out of memory")
            yield [
                Prediction(dialogue.id, index, turn.speaker, turn.text, ("joy",), {"joy": 0.75, "sad": 0.25}, None)
                for index, turn in enumerate(dialogue.turns)
            ]


@pytest.fixture
def loads(monkeypatch):
    paths = []
    monkeypatch.setattr(erc_jax, "load", lambda path: paths.append(path) or FakeModel(), raising=False)
    return paths


@pytest.fixture
def run(loads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chats.csv").write_text(CHATS, encoding="utf-8")
    app = typer.Typer()
    app.command()(predict)
    return lambda *args, input=None: CliRunner().invoke(app, ["model", *args], input, catch_exceptions=False).stdout


def fields(output, *names):
    return [tuple(json.loads(line)[name] for name in names) for line in output.splitlines()]


@pytest.mark.parametrize("file", ["chats.csv", "-"])
def test_rows_keep_their_order_and_their_other_columns(run, file):
    assert fields(run(file, input=CHATS), "dialogue", "turn", "text", "input_turn", "input_labels", "note") == [
        ("x", 1, "मुझे", "10", "gold", "1"),
        ("y", 0, "b", "0", "", "2"),
        ("x", 0, "c", "9", "a,b", "3"),
    ]


def test_texts_are_one_dialogue(run):
    assert fields(run("--text", "A: hi", "--text", "bye"), "dialogue", "turn", "text") == [
        ("0", 0, "A: hi"),
        ("0", 1, "bye"),
    ]


def test_each_rater_s_row_gets_the_turn_s_prediction(run):
    output = run("-", input="chat,text,rater\n1,a,p\n1,b,p\n1,a,q\n")
    assert fields(output, "turn", "rater") == [(0, "p"), (1, "p"), (0, "q")]


def test_a_folder_s_rows_say_their_split(run):
    for name in ("train", "test"):
        Path(f"{name}.csv").write_text("text\nhi\n")
    assert fields(run("."), "split") == [("train",), ("test",)]


def test_a_csv_file_is_marked_as_utf8_for_excel_and_a_pipe_is_not(run):
    assert run("chats.csv", "--output", "out.CSV") == ""
    assert Path("out.CSV").read_text(encoding="utf-8") == "\ufeff" + run("chats.csv", "--format", "csv")


def test_a_failure_leaves_the_old_output_whole(run):
    Path("out.jsonl").write_text("old")
    with pytest.raises(RuntimeError):
        run("-", "--output", "out.jsonl", input="chat,text\nok,a\ncrash,b\n")
    assert Path("out.jsonl").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["chats.csv", "out.jsonl"]


def test_a_named_pipe_is_written_to_and_not_replaced(run):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    run("--text", "hi", "--output", "pipe")
    assert fields(os.read(reader, 1000).decode(), "text") == [("hi",)]
    os.close(reader)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("chats.csv --output chats.csv", "is the input"),
        ("chats.csv --output link.csv", "is the input"),
        ("chats.csv --output missing/out.csv", "no folder"),
        ("chats.csv --output .", "is a folder"),
        ("chats.csv --output out.xlsx", "name it .csv"),
        ("chats.csv --text hi", "not both"),
        ("", "either a file"),
        ("missing.csv", "no such file"),
    ],
)
def test_mistakes_are_found_before_the_model_is_loaded(run, loads, args, message):
    Path("link.csv").symlink_to("chats.csv")
    with pytest.raises(ErcError, match=message):
        run(*args.split())
    assert not loads
    assert Path("chats.csv").read_text(encoding="utf-8") == CHATS


def test_reading_and_writing_import_nothing_heavy():
    modules = "commands.predict", "inference.output", "inference.rows", "data.sources", "data.coerce"
    code = f"import sys, {', '.join(f'erc_jax.{name}' for name in modules)}; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jax", "tensorflow_datasets", "polars", "pandas"} & set(imported)
