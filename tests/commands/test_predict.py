import csv
import json
import os
import subprocess
import sys
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import pytest
import typer
import xlsxwriter
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

import erc_jax
from erc_jax import hosts
from erc_jax.commands.predict import predict
from erc_jax.data.dialogue import Task
from erc_jax.data.files import pieces
from erc_jax.errors import ErcError
from erc_jax.inference import sheets
from erc_jax.inference.decision import Decision
from erc_jax.inference.prediction import Prediction

CHATS = 'chat,turn,text,labels,note\nx,10,मुझे,gold,1\ny,0,b,,2\nx,9,c,"a,b",3\n'


class FakeModel:
    task = Task(("joy", "sad"))
    decision = Decision()
    labelled = 0

    def predict_each(self, dialogues):
        for dialogue in dialogues:
            if dialogue.id == "crash":
                raise RuntimeError("out of memory")
            FakeModel.labelled += 1
            yield [
                Prediction(dialogue.id, index, turn.speaker, turn.text, ("joy",), {"joy": 0.75, "sad": 0.25}, None)
                for index, turn in enumerate(dialogue.turns)
            ]


@pytest.fixture
def loads(monkeypatch):
    paths = []
    monkeypatch.setattr(erc_jax, "load", lambda path, precision: paths.append(path) or FakeModel(), raising=False)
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


def sheet(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_a_workbook_keeps_each_cell_s_kind(run):
    others = [
        42,
        "42",
        0.123456789012345,
        "007",
        date(2025, 2, 1),
        datetime(2025, 2, 1, 9, 30),
        time(9),
        True,
        "=1+1",
        "",
    ]
    texts = ["=SUM(A1)", "https://example.org", "{=A1}", "12", "मुझे\nڈر", "<r>a</r>", "_x0041_", "a\x1bb", "TRUE", "-"]
    with xlsxwriter.Workbook("in.xlsx", {"default_date_format": "dd/mm/yy hh:mm", "constant_memory": True}) as book:
        page = book.add_worksheet()
        for row, cells in enumerate([("text", "note"), *zip(texts, others, strict=True)]):
            for column, cell in enumerate(cells):
                (page.write_string if isinstance(cell, str) else page.write)(row, column, cell)
    run("in.xlsx", "--output", "out.xlsx", "--top", "1")
    header, *rows = sheet("out.xlsx")
    assert header == ["dialogue", "turn", "speaker", "text", "labels", "top_1", "p_joy", "p_sad", "note"]
    assert [row[3:] for row in rows] == [[a, "joy", "joy", 0.75, 0.25, b] for a, b in zip(texts, others, strict=True)]
    with zipfile.ZipFile("out.xlsx") as archive:
        page = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in page
    assert b"hyperlink" not in page


def test_what_a_sheet_would_round_or_cannot_hold_is_written_as_text(run):
    record = {"text": "half \ud83d", "id": 1234567890123456789, "score": -1.5, "tags": ["a", 1], "none": None}
    run("-", "--output", "out.xlsx", input=json.dumps(record))
    [_, row] = sheet("out.xlsx")
    assert (row[3], row[-4:]) == ("half \\ud83d", ["1234567890123456789", -1.5, '["a", 1]', ""])


@pytest.mark.parametrize(
    ("option", "rows", "message"),
    [
        ("--output", "a,b\n" * 3, "limit of 2 rows"),
        ("--output", "a," + "😀" * 16_384, "row 2, column 'label': over the limit of 32,767 characters"),
        ("--review", "a" * 32_768 + ",b", "row 2, column 'text': over the limit of 32,767 characters"),
    ],
    ids=["rows", "cell", "review"],
)
def test_excel_s_limits_are_checked_before_the_model_is_loaded(run, loads, monkeypatch, option, rows, message):
    monkeypatch.setattr(sheets, "MAX_ROWS", 2)
    with pytest.raises(ErcError, match=message):
        run("-", option, "out.xlsx", input=f"text,label\n{rows}")
    assert not loads


def test_a_summary_in_each_format(run):
    ask = "chats.csv", "--summary", "dialogue"
    assert fields(run(*ask), "dialogue", "turns", "last") == [("x", 2, ["joy"]), ("y", 1, ["joy"])]
    assert run(*ask, "--format", "csv").splitlines()[:2] == [
        "dialogue,turns,dominant,first,last,changes,share_joy,share_sad",
        "x,2,joy,joy,joy,0,1.000000,0.000000",
    ]
    assert " ".join(run(*ask, "--format", "table").splitlines()[1].split()) == "x 2 joy joy joy 0 joy 100%"
    run("-", "--summary", "speaker", "--output", "out.xlsx", input="=A: hi\nB: hi\n\n=A: bye\n")
    assert [row[:2] for row in sheet("out.xlsx")] == [["speaker", "turns"], ["=A", 2], ["B", 1]]


def test_a_review_alone_prints_no_predictions_and_its_labels_are_never_overwritten(run):
    assert run("chats.csv", "--review", "review.csv", "--review-turns", "1") == ""
    header, row = csv.reader(Path("review.csv").read_text(encoding="utf-8-sig").splitlines())
    row[header.index("labels")] = "sad"
    with Path("review.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, row])
    corrected = Path("review.csv").read_bytes()
    for option in ("--review", "--output"):
        with pytest.raises(ErcError, match="labels"):
            run("chats.csv", option, "review.csv")
    assert Path("review.csv").read_bytes() == corrected
    assert len(run("chats.csv", "--review", "other.xlsx", "--output", "-").splitlines()) == 3


def test_other_hosts_label_everything_and_write_nothing(run, monkeypatch):
    monkeypatch.setattr(hosts, "is_first", lambda: False)
    monkeypatch.setattr(hosts, "count", lambda: 2)
    monkeypatch.setattr(hosts, "gather", lambda value: [value] * 2)
    monkeypatch.setattr(FakeModel, "labelled", 0)
    assert run("chats.csv") == run("chats.csv", "--output", "out.csv", "--review", "review.csv") == ""
    assert (FakeModel.labelled, list(Path().iterdir())) == (4, [Path("chats.csv")])


def test_pieces_are_labelled_like_the_whole_and_a_late_mistake_writes_nothing(run, loads, monkeypatch):
    lines = [json.dumps({"chat": row // 3, "turn": -row, "text": f"t{row}"}) for row in range(40)]
    lines[30] = lines[30].replace("}", ', "late": 1}')
    whole = run("-", input="\n".join(lines))
    monkeypatch.setattr(pieces, "BLOCK", 4)
    assert run("-", input="\n".join(lines)) == whole
    loads.clear()
    with pytest.raises(ErcError, match="line 41"):
        run("-", "--output", "out.jsonl", input="\n".join([*lines, '{"chat": 99, "te']))
    assert not loads
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx"])
def test_a_failure_leaves_the_old_output_whole(run, name):
    Path(name).write_text("old")
    with pytest.raises(RuntimeError):
        run("-", "--output", name, input="chat,text\nok,a\ncrash,b\n")
    assert Path(name).read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["chats.csv", name]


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
        ("chats.csv --output out.xls", "name it .xlsx"),
        ("chats.csv --format xlsx", "needs --output"),
        ("chats.csv --top 2 --summary speaker", "not for a --summary"),
        ("chats.csv --review-turns 5", "needs --review"),
        ("chats.csv --review link.csv", "may hold someone's labels"),
        ("chats.csv --review review.jsonl", "name the review file"),
        ("chats.csv --review both.csv --output both.csv", "different names"),
        ("chats.csv --review missing/review.csv", "no folder"),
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
