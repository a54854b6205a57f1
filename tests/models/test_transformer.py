import jax
import numpy as np
import pytest
from flax import linen as nn
from numpy.testing import assert_allclose

from erc_jax.models.batch import Rows
from erc_jax.models.dropout import dropout, kept
from erc_jax.models.encoders.attention import _cudnn_agrees, attend, fused, plain
from erc_jax.models.encoders.transformer import Transformer
from erc_jax.pretrained.hub import load_pretrained
from erc_jax.text.packing import lay_out


def test_a_token_sees_its_own_turn_and_earlier_ones_of_its_own_dialogue(toy_transformer):
    pretrained = load_pretrained(toy_transformer)
    apply = jax.jit(Transformer(pretrained.architecture).apply)
    row = lay_out([[(0, [5, 3]), (1, [6, 7, 3]), (2, [8, 3])], [(3, [9, 3]), (4, [3])]], 2)
    turn, dialogue = row[3], row[3] >= 3

    def hidden(row):
        return apply({"params": pretrained.params}, Rows(*row[:, None, None]))[0][0, 0]

    for token in range(row.shape[1]):
        changed = row.copy()
        changed[0, token] = 12
        moved = np.abs(hidden(changed) - hidden(row)).max(1) > 1e-5
        assert moved.tolist() == ((turn >= turn[token]) & (dialogue == dialogue[token])).tolist()


def test_one_pooled_layer_over_one_token_a_turn_is_the_full_layer_at_that_token(toy_transformer):
    pretrained = load_pretrained(toy_transformer)
    row = lay_out([[(0, [5, 3]), (1, [6, 7, 3])], [(2, [9, 8, 3])]], 2)
    inputs, read = ({"params": pretrained.params}, Rows(*row[:, None, None])), np.array([1, 3, 8])
    full = Transformer(pretrained.architecture).apply(*inputs)[0]
    own = (np.arange(row.shape[1]) == read[:, None])[None, None]
    pooled = Transformer(pretrained.architecture, pooled_layers=1).apply(*inputs, own=own)[0]
    assert_allclose(pooled, full[:, :, read], atol=1e-5)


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


def test_dropout_masks_of_neighbouring_values_and_keys_are_independent():
    masks = np.array([kept(jax.random.fold_in(jax.random.key(0), step), 0.5, (20_000,)) for step in range(4)])
    shifted = [np.roll(masks[0], shift) for shift in (1, 2, 128, 512)]
    assert np.abs(np.corrcoef([*masks, *shifted]) - np.eye(8)).max() < 0.03


def test_attention_falls_back_where_cudnn_does_not_run(monkeypatch):
    values, mask = jax.random.normal(jax.random.key(0), (2, 8, 1, 64), "bfloat16"), np.ones((1, 64, 64), bool)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    _cudnn_agrees.cache_clear()
    found, expected = (jax.jit(each)(values, values, values, mask).astype("float32") for each in (attend, plain))
    assert _cudnn_agrees.cache_info().misses == 1
    _cudnn_agrees.cache_clear()
    assert_allclose(found, expected, atol=0.05)
