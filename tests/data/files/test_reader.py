import json
import unicodedata
from pathlib import Path

import pytest

from erc_jax.data import limits
from erc_jax.data.files.jsonl import dialogue_line
from erc_jax.data.sources import load_splits
from erc_jax.errors import ErcError

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))


def comparable(value):
    if isinstance(value, list):
        return sorted(value)
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "dialogues" in case])
def test_files_as_users_bring_them(name):
    got = [json.loads(dialogue_line(dialogue))["turns"] for dialogue in load_splits(INPUTS / name).splits["all"]]
    for turns, wanted in zip(got, EXPECTED[name]["dialogues"], strict=True):
        for turn, want in zip(turns, wanted, strict=True):
            assert {key: comparable(turn[key]) for key in want} == {key: comparable(want[key]) for key in want}


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error_mentions" in case])
def test_bad_files_name_the_cause(name):
    with pytest.raises(ErcError) as caught:
        load_splits(INPUTS / name)
    cause = str(caught.value).removeprefix(str(INPUTS / name))
    assert all(word in cause for word in EXPECTED[name]["error_mentions"])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("मुझे डर है", "utf-16"),
        ("مجھے ڈر لگ رہا ہے", "cp1256"),
        ("It’s a café", "cp1252"),
        ("he\x92s\x85 lost\x92 it", "utf-8"),  # looks damaged, but is valid
    ],
)
def test_encodings(read, text, encoding):
    assert read(f"text,label\n{text},sad\n".encode(encoding)) == [[text]]


def test_a_file_cut_inside_a_letter_is_not_read_as_a_code_page(load):
    with pytest.raises(ErcError, match="damaged"):
        load("text\nमुझे नौकरी मिल गई".encode()[:-1])


def test_the_content_tells_the_format_where_the_name_does_not(read):
    assert read("speaker,text\nA,hi\n", name="export.xls") == [["hi"]]
    assert read('{"text": "hi"}', name="export.txt") == [["hi"]]
    assert read((INPUTS / "workbook.xlsx").read_bytes(), "speaker", name="export.csv") == [["A", "B"]] * 2


def test_dialogues_in_a_row_may_be_of_any_length(read):
    content = 'id,turn1,turn2,turn3,label\n1,"a, b",c,,joy\n2,d,e,f,sad\n'
    assert read(content) == [["a, b", "c"], ["d", "e", "f"]]
    assert read(content, "labels") == [[None, ("joy",)], [None, None, ("sad",)]]
    assert read(content, "speaker") == [["A", "B"], ["A", "B", "A"]]


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("MAX_FILE_BYTES", "bytes a file"),
        ("MAX_FILE_TURNS", "turns a file"),
        ("MAX_DIALOGUE_TURNS", "turns a dialogue"),
        ("MAX_TURN_CHARACTERS", "characters a turn"),
    ],
)
@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "chat,text\n" + "1,hello\n" * 3), ("a.txt", "A: hello\n" * 3), ("a.json", json.dumps([["hello"] * 3]))],
)
def test_limits(load, monkeypatch, limit, words, name, content):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ErcError, match=f"over the limit of 2 {words}"):
        load(content, name=name)
