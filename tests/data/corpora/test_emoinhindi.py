"""EmoInHindi on an invented file, and through it the reading of re-saved and mistaken tables."""

import csv
import io
import re

import pytest

from erc_jax.data.corpora import published_splits
from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.errors import ErcError

FILE = "emoinhindi/LREC_EmoInHindi.csv"
ROWS = [
    ["dialogueId", "utterance_no", "authorRole", "utterance", "emotions", "emoIntensity"],
    ["7", "10", "user", 'उसने "नहीं" कहा,\nफिर चला गया', "sad,Anger, sad", "1,2,3"],
    ["8", "1", "user", "समझ नहीं आया", "confused", "1"],
    ["7", "9", "bot", "नमस्ते; बताइए", "neutral", "0"],
    ["8", "2", "Bot", "जी", "", ""],
]
EXPECTED = [
    Dialogue(
        "7",
        (
            Turn("नमस्ते; बताइए", "bot", ("neutral",), {"neutral": 0}),
            Turn('उसने "नहीं" कहा,\nफिर चला गया', "user", ("sad", "anger"), {"sad": 3, "anger": 2}),
        ),
    ),
    Dialogue("8", (Turn("समझ नहीं आया", "user", ("confused",), {"confused": 1}), Turn("जी", "bot"))),
]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


RESAVED = {
    "clean": saved(ROWS, lineterminator="\n"),
    "excel's utf-8": saved(ROWS).encode("utf-8-sig"),
    "excel's unicode text": saved(ROWS, delimiter="\t").encode("utf-16"),
    "semicolons": saved(ROWS, delimiter=";"),
    "title and empty rows": saved([["EmoInHindi"], [], *ROWS[:2], [""] * 6, *ROWS[2:], []]),
    "other order and case": saved([[name.upper() for name in ROWS[0][::-1]], *(row[::-1] for row in ROWS[1:])]),
    "index column": saved([[index or "", *row] for index, row in enumerate(ROWS)]),
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_resaved_copy_loads_the_same(put, how):
    put(FILE, RESAVED[how])
    assert published_splits("emoinhindi") == {"train": EXPECTED}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["9", "1", "user", "गुप्त", "bored", "1"], "the label 'bored' is not one of anger, "),
        (["9", "1", "user", "x", "गुप्त बात", "1"], "the label is not one of anger, "),
        (["9", "1", "user", "गुप्त", "sad,joy", "1"], "there are 2 emotions but 1 intensities"),
        (["9", "1", "user", "गुप्त", "sad", "4"], "the intensity of sad is not a whole number from 1 to 3"),
        (["9", "one", "user", "गुप्त", "sad", "1"], "'utterance_no' is not a whole number"),
        (["", "1", "user", "गुप्त", "sad", "1"], "'dialogueId' is empty"),
        (["8", "1", "user", "गुप्त", "sad", "1"], "its dialogue already has a turn with utterance_no 1"),
    ],
)
def test_a_bad_row_is_named_but_not_quoted(put, row, cause):
    path = put(FILE, saved([ROWS[0], ROWS[2], row]))
    with pytest.raises(ErcError, match=re.escape(f"{path}, row 3: {cause}")) as error:
        published_splits("emoinhindi")
    assert "गुप्त" not in str(error.value)


@pytest.mark.parametrize("column", ["utterance", "emoIntensity"])
def test_a_missing_column_is_named(put, column):
    put(FILE, saved([[name.replace(column, "x") for name in ROWS[0]], *ROWS[1:]]))
    with pytest.raises(ErcError, match=rf"LREC_EmoInHindi\.csv: .* no column '{column}'") as error:
        published_splits("emoinhindi")
    assert "--columns" not in str(error.value)


def test_a_copy_saved_as_a_workbook(put):
    path = put(FILE.replace(".csv", ".xlsx"), b"")
    with pytest.importorskip("xlsxwriter").Workbook(path, {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
    assert published_splits("emoinhindi") == {"train": EXPECTED}
