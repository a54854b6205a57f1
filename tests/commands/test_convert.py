import json
import os
import subprocess
import sys

import typer
from typer.testing import CliRunner

from erc_jax.commands.convert import convert
from erc_jax.data.sources import load_splits


def test_splits_survive_conversion(tmp_path):
    for name in ("train", "test"):
        (tmp_path / f"{name}.csv").write_text(f"chat,words,label\n1,{name},joy\n")
    app = typer.Typer()
    app.command()(convert)
    result = CliRunner().invoke(app, [str(tmp_path), "--columns", "text=words"])
    (tmp_path / "all.jsonl").write_text(result.stdout)
    assert load_splits(tmp_path / "all.jsonl").splits == load_splits(tmp_path, "text=words").splits
    assert "text=words" in result.stderr


def test_output_is_utf8_in_any_locale_and_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "a.csv").write_text("text\n" + "मुझे\n" * 10_000, encoding="utf-8")
    code = "import typer; from erc_jax.commands.convert import convert; typer.run(convert)"
    command = [sys.executable, "-c", code, tmp_path / "a.csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, **pipes) as process:
        assert json.loads(process.stdout.readline())["turns"][0]["text"] == "मुझे"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0
