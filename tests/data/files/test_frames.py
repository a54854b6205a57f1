import io
from datetime import datetime

import pandas
import polars
import pytest

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.sources import load_splits
from erc_jax.errors import ErcError

FLAT = {
    "chat": [1.0, 1.0],
    "time": [datetime(2025, 1, 2), datetime(2025, 1, 1)],
    "speaker": ["A", None],
    "text": ["b", "a"],
    "label": [float("nan"), 2.0],
}
NESTED = {"id": [1], "turns": [[{"speaker": None, "text": "a", "labels": ["2"]}, {"speaker": "A", "text": "b"}]]}
EXPECTED = {"all": [Dialogue("1", (Turn("a", None, ("2",)), Turn("b", "A")))]}


@pytest.mark.parametrize("columns", [FLAT, NESTED])
def test_frames_and_parquet(load, columns):
    frame, saved = polars.DataFrame(columns), io.BytesIO()
    frame.write_parquet(saved)
    assert load_splits(frame).splits == EXPECTED
    assert load_splits(pandas.DataFrame(columns)).splits == EXPECTED
    assert load(saved.getvalue(), name="a.parquet").splits == EXPECTED
    with pytest.raises(ErcError, match="cut off"):
        load(saved.getvalue()[:-20], name="a.parquet")


def test_a_pandas_index_and_nullable_types():
    assert load_splits(pandas.DataFrame(FLAT).convert_dtypes().set_index("chat")).splits == EXPECTED
