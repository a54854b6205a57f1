import jax
import numpy as np
import pytest
from flax import linen as nn
from numpy.testing import assert_allclose

from erc_jax.models.batch import Rows
from erc_jax.models.dropout import dropout
from erc_jax.models.encoders.attention import fused, plain
from erc_jax.models.encoders.transformer import Transformer
from erc_jax.pretrained.hub import load_pretrained
from erc_jax.text.packing import lay_out


def test_a_token_sees_its_own_turn_and_earlier_ones_of_its_own_dialogue(toy_transformer):
    pretrained = load_pretrained(toy_transformer)
    apply = jax.jit(Transformer(pretrained.architecture).apply)
    row = np.hstack([lay_out([(0, [5, 3]), (1, [6, 7, 3]), (2, [8, 3])], 2), lay_out([(3, [9, 3]), (4, [3])], 2)])
    turn, dialogue = row[3], row[3] >= 3

    def hidden(row):
        return apply({"params": pretrained.params}, Rows(*row[:, None, None]))[0][0, 0]

    for token in range(row.shape[1]):
        changed = row.copy()
        changed[0, token] = 12
        moved = np.abs(hidden(changed) - hidden(row)).max(1) > 1e-5
        assert moved.tolist() == ((turn >= turn[token]) & (dialogue == dialogue[token])).tolist()


def test_plain_attention_equals_the_librarys():
    random = np.random.default_rng(0)
    query, key, value = random.normal(size=(3, 2, 8, 3, 5)).astype(np.float32)
    mask = (random.random((3, 5, 5)) < 0.5) | np.eye(5, dtype=bool)
    with jax.default_matmul_precision("highest"):
        assert_allclose(plain(query, key, value, mask), fused(query, key, value, mask, "xla"), atol=1e-5)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_keeps_the_mean_and_acts_only_in_training(rate):
    class Dropped(nn.Module):
        def __call__(self):
            return dropout(self, np.ones((300, 301), np.float32), rate)

    dropped = Dropped().apply({}, rngs={"dropout": jax.random.key(0)})
    assert (dropped == 0).mean() == pytest.approx(rate, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert (Dropped().apply({}) == 1).all()
