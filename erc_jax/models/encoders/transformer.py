"""The encoder of BERT (Devlin et al., 2019), RoBERTa and XLM-R, which differ only in sizes and first position.

Activations are `[feature, token]` and weights `[out, in]`. On a CPU that multiplies a short turn twice as fast as the
usual layout, in which XLA repacks the whole weight matrix on every call. There is no dropout on attention weights.
"""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int

from erc_jax.models.batch import Rows
from erc_jax.models.dropout import dropout
from erc_jax.models.encoders.attention import Keys, Mask, attend
from erc_jax.models.product import product

Hidden = Float[Array, "width token"]


@dataclass(frozen=True)
class Architecture:
    vocabulary: int
    positions: int  # the longest sequence
    width: int
    inner: int
    layers: int
    heads: int
    epsilon: float


Memory = tuple[tuple[Keys, Keys], ...]  # each layer's keys and values for one live sequence, by position


def empty_memory(architecture: Architecture, length: int, dtype: Any) -> Memory:
    shape = architecture.heads, architecture.width // architecture.heads, 1, length
    if jax.default_backend() == "cpu":  # which would widen and round a whole bfloat16 buffer to write any part of it
        dtype = jnp.float32
    return tuple((jnp.zeros(shape, dtype), jnp.zeros(shape, dtype)) for _ in range(architecture.layers))


def narrowed(params: Any, dtype: Any) -> Any:
    """`params` with a transformer's matrices in `dtype`, so that labelling need not round them at every call."""

    def rounded(path: Any, array: Array) -> Array:
        names = [part.key for part in path]
        return array.astype(dtype) if "transformer" in names and names[-1] == "kernel" else array

    return jax.tree.map_with_path(rounded, params)


class Linear(nn.Module):
    width: int

    @nn.compact
    def __call__(self, inputs: Hidden) -> Hidden:
        kernel = self.param("kernel", nn.initializers.normal(0.02), (self.width, inputs.shape[0]))
        bias = self.param("bias", nn.initializers.zeros, (self.width,))
        return product(kernel, inputs) + bias.astype(inputs.dtype)[:, None]


def layer_norm(hidden: Hidden, epsilon: float, name: str) -> Hidden:
    norm = nn.LayerNorm(epsilon, hidden.dtype, reduction_axes=0, feature_axes=0, use_fast_variance=False, name=name)
    return norm(hidden)


def _remember(buffer: Keys, new: Keys, start: Int[Array, ""]) -> Keys:
    """Writes `new` from `start` on. Its padding is written too, to be masked; what passes the end is dropped."""
    length = new.shape[-1]
    overhang = jnp.maximum(start + length - buffer.shape[-1], 0)
    old = jax.lax.dynamic_slice_in_dim(buffer, start - overhang, length, axis=-1)
    merged = jnp.where(jnp.arange(length) < overhang, old, jnp.roll(new, overhang, axis=-1))
    return jax.lax.dynamic_update_slice_in_dim(buffer, merged, start - overhang, axis=-1)


class _Layer(nn.Module):
    architecture: Architecture
    dropout: float

    @nn.compact
    def __call__(
        self, hidden: Hidden, tokens: Hidden, mask: Mask, live: tuple | None
    ) -> tuple[Hidden, tuple[Keys, Keys]]:
        """`hidden` attends to `tokens`. They are the same but in pooled layers."""
        width, heads, epsilon = self.architecture.width, self.architecture.heads, self.architecture.epsilon
        query, key, value = (
            Linear(width, name=name)(inputs).reshape(heads, width // heads, len(mask), -1)
            for name, inputs in {"query": hidden, "key": tokens, "value": tokens}.items()
        )
        if live is not None:
            (keys, values), start = live
            key, value = _remember(keys, key, start), _remember(values, value, start)
        mixed = Linear(width, name="output")(attend(query, key, value, mask).reshape(hidden.shape))
        mixed = dropout(self, mixed, self.dropout, shards_last=True)
        hidden = layer_norm(hidden + mixed, epsilon, "attention_norm")

        inner = Linear(self.architecture.inner, name="expand")(hidden)
        inner = 0.5 * inner * (1 + jax.lax.erf(inner * 0.5**0.5))  # the exact GELU; jax.nn's uses the slower erfc
        change = dropout(self, Linear(width, name="contract")(inner), self.dropout, shards_last=True)
        return layer_norm(hidden + change, epsilon, "output_norm"), (key, value)


def _pool(tokens: Hidden, mask: Mask, own: Bool[Array, "row turn length"]) -> tuple[Hidden, Mask]:
    """The mean of each turn's `own` tokens, which may see what they see."""
    shares = (own / jnp.maximum(own.sum(-1, keepdims=True), 1)).astype(tokens.dtype)
    means = jnp.einsum("wrl,rtl->wrt", tokens.reshape(len(tokens), len(own), -1), shares)
    return means.reshape(len(tokens), -1), jnp.take_along_axis(mask, own.argmax(-1)[..., None], axis=1)


class Transformer(nn.Module):
    architecture: Architecture
    dropout: float = 0.0
    remat: bool = False
    dtype: Any = jnp.float32
    pooled_layers: int = 0

    @nn.compact
    def __call__(
        self, rows: Rows, memory: Memory | None = None, own: Bool[Array, "shard row turn length"] | None = None
    ) -> tuple[Float[Array, "shard row item width"], Memory | None]:
        """A vector for each token, or with pooled layers for each turn, whose tokens `own` marks.

        In the top `pooled_layers`, a turn's mean stands for its tokens, and attends to the tokens as the layers below
        left them, as in Funnel-Transformer (Dai et al., 2020). Such a layer costs about a quarter of a full one.

        With `memory`, the one row given continues the sequence in it, and is added to it.
        """
        shape, length = self.architecture, rows.tokens.shape[-1]
        embedded = nn.Embed(shape.vocabulary, shape.width, name="words")(rows.tokens)
        embedded += nn.Embed(shape.positions, shape.width, name="positions")(rows.position)
        hidden = layer_norm(embedded.reshape(-1, shape.width).T, shape.epsilon, "embedding_norm")
        hidden = dropout(self, hidden.astype(self.dtype), self.dropout, shards_last=True)

        if memory is None:
            sequence_start = jnp.arange(length) - rows.position
            key_position = jnp.arange(length) - sequence_start.reshape(-1, length, 1)
        else:
            key_position = jnp.arange(memory[0][0].shape[-1])
        mask = (key_position >= 0) & (key_position < rows.end.reshape(-1, length, 1))

        layer: Any = nn.remat(_Layer) if self.remat else _Layer
        remembered = []
        for number in range(shape.layers):
            if number <= shape.layers - self.pooled_layers:
                tokens = hidden
            if number == shape.layers - self.pooled_layers and own is not None:
                hidden, mask = _pool(tokens, mask, own.reshape(len(mask), -1, length))
            live = memory and (memory[number], rows.position[0, 0, 0])
            hidden, keys_and_values = layer(shape, self.dropout, name=f"layer_{number}")(hidden, tokens, mask, live)
            remembered.append(keys_and_values)
        return hidden.T.reshape(*rows.tokens.shape[:2], -1, shape.width), memory and tuple(remembered)
