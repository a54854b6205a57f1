"""Dropout that spends one random byte on a value, a quarter of the usual: on a CPU, drawing them is costly."""

import math

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float


def kept(key: Array, rate: float, shape: tuple[int, ...]) -> Bool[Array, "..."]:
    """True with chance 1 - `rate`, to the nearest 1/256."""
    words = jax.random.bits(key, (*shape[:-1], math.ceil(shape[-1] / 4)), jnp.uint32)
    draws = jax.lax.bitcast_convert_type(words, jnp.uint8).reshape(*shape[:-1], -1)[..., : shape[-1]]
    return draws >= round(rate * 256)


def dropout(module: nn.Module, values: Float[Array, "..."], rate: float) -> Float[Array, "..."]:
    """Acts only while training, which is when `module` has been given a "dropout" key."""
    if rate == 0 or not module.has_rng("dropout"):
        return values
    scale = 256 / (256 - round(rate * 256))
    return jnp.where(kept(module.make_rng("dropout"), rate, values.shape), values * scale, 0)
