"""One vector a turn: frozen vectors, learned subword vectors and a recurrent or transformer encoder, joined."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from erc_jax.models.batch import NOTHING, Bag, Batch, Rows, sum_by_turn
from erc_jax.models.dropout import dropout, kept
from erc_jax.models.encoders.recurrent import RecurrentEncoder
from erc_jax.models.encoders.transformer import Architecture, Memory, Transformer
from erc_jax.settings import EncoderSettings

TurnVectors = Float[Array, "shard turn width"]


class SubwordVectors(nn.Module):
    """The sum of a turn's subword vectors over the root of their number, which keeps long and short turns in scale."""

    vocabulary: int
    width: int
    dropout: float

    @nn.compact
    def __call__(self, bag: Bag, turns: int) -> TurnVectors:
        turn, scale = bag.turn, 1.0
        if self.has_rng("dropout"):
            turn = jnp.where(kept(self.make_rng("dropout"), self.dropout, turn.shape), turn, NOTHING)
            scale = (1 - self.dropout) ** -0.5  # keeps the expected vector as it is without dropout
        table = nn.Embed(self.vocabulary, self.width, embedding_init=nn.initializers.normal(0.01), name="table")
        total, count = sum_by_turn(table(bag.tokens), turn, turns)
        return scale * total * jax.lax.rsqrt(count)


def _read(rows: Rows, pooling: str) -> Array:
    """Whether a token goes into its turn's vector. A cloze question ends with the mask and the end mark."""
    return {"mean": rows.position >= 0, "first": rows.position == 0, "mask": rows.position == rows.end - 2}[pooling]


class TurnEncoder(nn.Module):
    settings: EncoderSettings
    subword_vocabulary: int = 0
    architecture: Architecture | None = None
    dtype: Any = jnp.float32
    texts: int = 1  # of each turn. Each is encoded alone, and their vectors are joined.

    @nn.compact
    def __call__(self, batch: Batch, memory: Memory | None = None) -> tuple[TurnVectors, Memory | None]:
        settings, (shards, turns) = self.settings, batch.place.shape
        texts, parts = turns * self.texts, []
        if batch.vectors is not None:
            parts.append(dropout(self, batch.vectors.reshape(shards, texts, -1), settings.vector_dropout))
        if batch.subwords is not None:
            sizes = self.subword_vocabulary, settings.subword_width
            parts.append(SubwordVectors(*sizes, settings.subword_dropout, name="subwords")(batch.subwords, texts))
        if batch.rows is not None and self.architecture is None:
            recurrent = RecurrentEncoder(settings, self.subword_vocabulary, self.dtype, name="recurrent")
            parts.append(recurrent(batch.rows, texts))
        elif batch.rows is not None and self.architecture is not None:
            pooled = settings.pooled_layers(self.architecture.layers)
            transformer = Transformer(
                self.architecture, settings.dropout, settings.remat, self.dtype, pooled, name="transformer"
            )
            turn, own = jnp.where(_read(batch.rows, settings.pooling), batch.rows.turn, NOTHING), None
            if pooled:
                own = turn[:, :, None] == jnp.arange(texts)[:, None]
                turn = jnp.where(own.any(-1), jnp.arange(texts), NOTHING)
            hidden, memory = transformer(batch.rows, memory, own)
            total, count = sum_by_turn(hidden, turn, texts)
            parts.append(total / count)
        return jnp.concatenate(parts, axis=-1).astype(self.dtype).reshape(shards, turns, -1), memory
