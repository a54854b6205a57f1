import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.files.jsonl import dialogue_line
from erc_jax.errors import ErcError

A, B, C = ({"speaker": "S", "text": text} for text in "abc")


@pytest.mark.parametrize(
    "value",
    [
        [[A, B], [C]],
        [["a", "b"], ["c"]],
        [[["S", "a"], ["T", "b"]], [["S", "c"]]],
        [{"id": 1, "turns": [A, B]}, {"id": 1, "turns": [C]}],
        [{"id": 1, "lines": [A | {"id": 5}, B | {"id": 6}]}, {"id": 2, "lines": [C]}],
        [{"dialog": ["a", "b"], "emotion": [0, 4]}, {"dialog": ["c"], "emotion": [1]}],
        [{"conversations": [{"from": "human", "value": text} for text in texts]} for texts in ("ab", "c")],
        [{"messages": [{"content": [{"type": "text", "text": text}]} for text in texts]} for texts in ("ab", "c")],
        {"conversations": [{"messages": [A, B]}, {"messages": [C]}]},
        {"version": 2, "data": [A | {"chat": 1}, C | {"chat": 2}, B | {"chat": 1}]},
        [A | {"chat": 1, "comments": []}, B | {"chat": 1}, C | {"chat": 2}],
        {"first": [A, B], "second": [C]},
        {"train": [[A, B]], "test": [[C]]},
    ],
)
def test_shapes_of_json(read, value):
    assert read(json.dumps(value, indent=1), name="a.json") == [["a", "b"], ["c"]]


def test_a_whole_dialogue_s_label_is_not_given_to_its_turns(read):
    assert read(json.dumps({"emotion": "sad", "turns": [A, B]}), "labels", name="a.json") == [[None, None]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"\n{"text": "b"}\n', "line 1, character 13"),
        ('{"text": "a"}\r\n\r\n{"text": }\r\n', "line 3"),
        ('{"text": "a"}\n{"turns": ["b"]}\n', "line 2: whole dialogues and single turns are mixed"),
        ('[{"utterances": ["a", "b"], "emotions": ["joy"]}]', "item 1: 'utterances' has 2.*'emotions' has 1"),
        ("[1]", "item 1: a turn must be"),
        ("[]", "is empty"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json(load, content, message):
    with pytest.raises(ErcError, match=message):
        load(content, name="a.jsonl")


@st.composite
def turns(draw):
    labels = draw(st.none() | st.lists(st.sampled_from(["joy", "sad", "खुशी", "7"]), unique=True).map(tuple))
    intensity = {label: draw(st.integers(1, 3)) for label in labels} if labels and draw(st.booleans()) else None
    return Turn(f"x{draw(st.text())}x", draw(st.sampled_from([None, "A", "007"])), labels, intensity)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.builds(Dialogue, st.sampled_from(["1", "007", "a/b"]), st.tuples(turns(), turns())), min_size=1))
def test_json_lines_round_trip(load, dialogues):
    content = "".join(dialogue_line(dialogue) + "\n" for dialogue in dialogues)
    assert len(content.splitlines()) == len(dialogues)
    assert load(content, name="a.jsonl").splits == {"all": dialogues}
