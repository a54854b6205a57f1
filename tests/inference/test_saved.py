"""Models that users have stored must give the same answers in every release. Never regenerate a `format_N` folder."""

import json
from pathlib import Path

import pytest

import erc_jax
from erc_jax import Dialogue, Turn
from erc_jax.data.dialogue import Dataset
from erc_jax.inference.description import FORMAT
from erc_jax.training.distillation import taught

HERE = Path(__file__).parent
STORED = {
    name: json.loads((HERE / name / "expected.json").read_bytes())
    for name in (f"format_{number + 1}" for number in range(FORMAT))
}


@pytest.mark.parametrize(
    ("format", "system"), [(name, each) for name in STORED for each in STORED[name]["predictions"]]
)
def test_a_stored_model_gives_its_answers(format, system):
    found = erc_jax.load(HERE / format / system, precision="float32").predict(map(tuple, STORED[format]["dialogue"]))
    for prediction, expected in zip(found, STORED[format]["predictions"][system], strict=True):
        assert list(prediction.probabilities.values()) == pytest.approx(expected["probabilities"], abs=1e-4)
        assert (list(prediction.labels), prediction.intensity) == (expected["labels"], expected["intensity"])


def test_a_stored_teacher_keeps_the_digest_by_which_its_stopped_students_know_it():
    teacher, split = erc_jax.load(HERE / "format_1/onepass", precision="float32"), [Dialogue("0", (Turn("yay"),))]
    lesson = taught(Dataset("chats", teacher.task, split, split, split), teacher, 0.7)[1]
    assert lesson.teacher == "7fc42c9cf59ef5cc95bada5390428f88e0e0a23a21c15a2e759767ef1daad1a2"
