import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from erc_jax.models.encoders.transformer import narrowed
from erc_jax.models.product import product


@pytest.mark.parametrize("seed", range(3))
def test_a_bfloat16_product_and_its_gradients_are_those_of_the_rounded_operands(seed):
    random = np.random.default_rng(seed)
    rows, inner, tokens = random.integers(1, 40, 3)
    kernel = random.normal(size=(rows, inner)).astype(np.float32)
    inputs, change = (random.normal(size=(size, tokens)).astype(jnp.bfloat16) for size in (inner, rows))

    @jax.jit
    def both_ways(kernel, inputs):
        result, pull_back = jax.vjp(product, kernel, inputs)
        return result, *pull_back(change)

    found = both_ways(kernel, inputs)
    assert [each.dtype for each in found] == [jnp.bfloat16, jnp.float32, jnp.bfloat16]
    w, x, g = (each.astype(jnp.bfloat16).astype(float) for each in (kernel, inputs, change))
    for actual, expected in zip(found, (w @ x, g @ x.T, w.T @ g), strict=True):
        assert_allclose(np.asarray(actual, float), expected, rtol=2**-8, atol=1e-5)


def test_only_a_transformers_matrices_are_narrowed():
    layer = {"kernel": np.ones((2, 2), np.float32), "bias": np.ones(2, np.float32)}
    found = narrowed({"encoder": {"transformer": {"layer_0": layer}}, "head": layer}, jnp.bfloat16)
    assert [each.dtype.name for each in jax.tree.leaves(found)] == ["float32", "bfloat16", "float32", "float32"]


@pytest.mark.parametrize("tokens", [1, 2, 17])
def test_a_product_for_labelling_equals_the_one_for_training(tokens):
    random = np.random.default_rng(tokens)
    kernel, inputs = (random.normal(size=shape).astype(jnp.bfloat16) for shape in ((5, 9), (9, tokens)))
    trained = jax.jit(lambda *operands: jax.vjp(product, *operands)[0])(kernel, inputs)
    assert_allclose(np.asarray(jax.jit(product)(kernel, inputs), float), np.asarray(trained, float), rtol=2**-7)
