import json
import re
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from erc_jax.commands.inspect import inspect

CHATS = """dialogue_id,split,speaker,text,emotions,intensity
1,train,A,hello,joy,1
1,train,B,oh no,"fear,joy","3,1"
1,train,A,why,fear,2
2,test,A,Hello,joy,1
2,test,B,bye,fear,2
"""


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(inspect)

    def run(content, *options):
        (tmp_path / "chats.csv").write_text(content, encoding="utf-8")
        return CliRunner().invoke(app, [str(tmp_path / "chats.csv"), *options], catch_exceptions=False).stdout

    return run


def test_json(run):
    report = json.loads(run(CHATS, "--json"))
    assert any("labels=emotions" in sentence for sentence in report["how"])
    assert report["task"]["multi_label"] and report["task"]["intensity"]
    assert report["splits"]["train"]["transitions"] == {"fear": {"fear": 1}, "joy": {"fear": 2, "joy": 1}}
    assert report["total"]["intensity"] == {"fear": {"2": 2, "3": 1}, "joy": {"1": 3}}
    assert report["shared_text"] == [{"split": "test", "also_in": "train", "turns": 1, "share": 0.5}]
    assert report["agreement"] is None


def test_tables(run):
    lines = [" ".join(line.split()) for line in run(CHATS).splitlines()]
    assert {"Turns 3 2 5", "2 labels 1 0 1", "fear 0 2 1", "joy 25% 75%", "test, in train 1 50.0%"} <= set(lines)


def test_unlabelled_data_with_named_columns(run):
    shown = run("a,b\nhi,x\nthere,y\n", "--columns", "text=a")
    assert "No turn is labelled." in shown and re.search(r"Turns +2", shown)


def test_raters(run):
    content = "text,r1,r2\na,joy,joy\nb,joy,sad\nc,sad,sad\nd,sad,sad\n"
    options = "--columns", "raters=r1+r2"
    assert json.loads(run(content, *options, "--json"))["agreement"]["fleiss_kappa"] == pytest.approx(7 / 15)
    assert re.search(r"Whole answers +0\.47", run(content, *options))


def test_many_labels_stay_readable(run):
    shown = run("dialogue_id,text,label\n" + "".join(f"1,hi,l{number % 120}\n" for number in range(480)))
    assert "Most often to" in shown and "20 more" in shown


def test_labels_stay_text_and_turns_stay_private(run):
    shown = run("text,label\nsecret,[bold]x\nsecret,y\x1b[2j\n")
    assert "[bold]x" in shown and "\x1b" not in shown and "secret" not in shown


def test_jax_is_not_imported(tmp_path):
    (tmp_path / "chats.csv").write_text(CHATS)
    code = (
        "import sys; from erc_jax.commands.inspect import inspect; inspect(sys.argv[1]); sys.exit('jax' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "chats.csv"], capture_output=True).returncode == 0
