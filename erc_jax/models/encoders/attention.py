"""Masked attention on feature-first arrays, fused where the device can."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

Queries = Float[Array, "head depth row query"]
Keys = Float[Array, "head depth row key"]
Mask = Bool[Array, "row query key"]


def attend(query: Queries, key: Keys, value: Keys, mask: Mask) -> Queries:
    """Every query must see at least one key."""
    fits_cudnn = query.dtype == jnp.bfloat16 and query.shape == key.shape and query.shape[-1] % 64 == 0
    if fits_cudnn and _cudnn_agrees(query.shape[1]):
        return fused(query, key, value, mask, "cudnn")
    return plain(query, key, value, mask)


def plain(query: Queries, key: Keys, value: Keys, mask: Mask) -> Queries:
    scores = jnp.einsum("hdrq,hdrk->hrqk", query * query.shape[1] ** -0.5, key, preferred_element_type=jnp.float32)
    scores += jnp.where(mask, 0.0, -1e30)
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True)))
    # Dividing the output, not the weights, saves a pass over the largest array.
    mixed = jnp.einsum("hrqk,hdrk->hdrq", weights.astype(value.dtype), value)
    return (mixed / weights.sum(-1)[:, None]).astype(query.dtype)


def fused(query: Queries, key: Keys, value: Keys, mask: Mask, implementation: str) -> Queries:
    query, key, value = (array.transpose(2, 3, 0, 1) for array in (query, key, value))
    mixed = jax.nn.dot_product_attention(query, key, value, mask=mask[:, None], implementation=implementation)  # type: ignore[call-overload]
    return mixed.transpose(2, 3, 0, 1)


@functools.cache
def _cudnn_agrees(depth: int) -> bool:
    """What cuDNN supports depends on the card and the library, so it must first reproduce a plain gradient."""
    if jax.default_backend() != "gpu":
        return False
    with jax.core.eval_context():
        query, key, value = jax.random.normal(jax.random.key(0), (3, 2, depth, 2, 64), jnp.bfloat16)
        mask = jnp.tril(jnp.ones((2, 64, 64), bool))
        expected = jax.grad(lambda query: plain(query, key, value, mask).sum())(query)
        try:
            found = jax.grad(lambda query: fused(query, key, value, mask, "cudnn").sum())(query)
        except NotImplementedError, RuntimeError, ValueError:
            return False
        return bool(jnp.allclose(found, expected, atol=0.2, rtol=0.1))
