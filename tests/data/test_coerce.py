import itertools

import polars
import pytest

from erc_jax.data.coerce import as_dialogue, as_dialogues
from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.limits import MAX_TURN_CHARACTERS
from erc_jax.errors import ErcError

TURNS = Turn("hi", "A"), Turn("bye")


@pytest.mark.parametrize(
    "value",
    [
        Dialogue("7", TURNS),
        TURNS,
        [("A", "hi"), "bye"],
        [["A", "hi"], (None, "bye")],
        [{"role": "A", "content": "hi"}, {"Text": "bye"}],
        {"messages": [("A", "hi"), "bye"]},
        polars.DataFrame({"speaker": ["A", None], "text": ["hi", "bye"]}),
    ],
)
def test_forms_of_one_dialogue(value):
    assert as_dialogue(value, "7") == Dialogue("7", TURNS)


def test_a_text_is_one_turn_and_not_its_letters():
    assert as_dialogue("hi", "0").turns == (Turn("hi"),)


def test_a_frame_of_texts_is_one_dialogue_in_its_own_order():
    frame = polars.DataFrame({"text": ["b", "a"]})
    assert as_dialogue(frame, "0").turns == (Turn("b"), Turn("a"))


def test_dialogues_are_taken_lazily():
    assert [each.id for each in itertools.islice(as_dialogues(itertools.repeat(["hi"])), 2)] == ["0", "1"]
    assert list(as_dialogues([])) == []


@pytest.mark.parametrize("form", [list, polars.DataFrame])
def test_rows_are_grouped(form):
    rows = [{"chat": chat, "text": text} for chat, text in ("xa", "yb", "xc")]
    assert list(as_dialogues(form(rows))) == [Dialogue("x", (Turn("a"), Turn("c"))), Dialogue("y", (Turn("b"),))]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (("Asha", "hi"), "one turn or two"),
        (["hi", None], "turn 1: a turn must be"),
        ([{"words": "hi"}], "no key for its text"),
        ([Turn(None)], "must be a str"),
        (7, "list of turns"),
        (["a" * (MAX_TURN_CHARACTERS + 1)], "characters a turn"),
        (itertools.repeat("hi"), "turns a dialogue"),
        (polars.DataFrame({"chat": [1, 2], "text": ["a", "b"]}), "predict_many"),
    ],
)
def test_mistakes(value, message):
    with pytest.raises(ErcError, match=message):
        as_dialogue(value, "0")
