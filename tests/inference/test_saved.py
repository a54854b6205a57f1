"""Models that users have stored must give the same answers in every release. Never regenerate `format_1`."""

import json
from pathlib import Path

import pytest

import erc_jax

FOLDER = Path(__file__).with_name("format_1")
STORED = json.loads((FOLDER / "expected.json").read_bytes())


@pytest.mark.parametrize("system", STORED["predictions"])
def test_a_model_of_format_1_gives_its_answers(system):
    found = erc_jax.load(FOLDER / system, precision="float32").predict(map(tuple, STORED["dialogue"]))
    for prediction, expected in zip(found, STORED["predictions"][system], strict=True):
        assert list(prediction.probabilities.values()) == pytest.approx(expected["probabilities"], abs=1e-4)
        assert (list(prediction.labels), prediction.intensity) == (expected["labels"], expected["intensity"])
