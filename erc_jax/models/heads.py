"""The head: emotions, and an intensity for each, with their losses (Singh et al., LREC 2022) and an optional CRF."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from jaxtyping import Array, Float, Int

from erc_jax.data.dialogue import MAX_INTENSITY, Task
from erc_jax.models import crf
from erc_jax.models.batch import Gold
from erc_jax.models.dropout import dropout
from erc_jax.settings import HeadSettings


class Outputs(NamedTuple):
    probabilities: Float[Array, "... label"]
    intensity: Float[Array, "... label"] | None  # from 1 to MAX_INTENSITY, were the emotion present
    path: Int[Array, "..."] | None = None  # each turn's label on the best path, where a CRF decodes by Viterbi


class Counts(NamedTuple):
    """What a whole step's losses are divided by, so that padding and microbatches change nothing."""

    turns: Float[Array, ""]
    intensities: Float[Array, ""]

    @classmethod
    def of(cls, gold: Gold) -> "Counts":
        return cls(jnp.maximum(gold.weight.sum(), 1), jnp.maximum((gold.intensity > 0).sum(), 1))


class Head(nn.Module):
    """A softmax for one label a turn, or a sigmoid for each label. It is small, and always works in float32."""

    settings: HeadSettings
    task: Task
    class_weights: tuple[float, ...] | None = None

    def setup(self) -> None:
        labels = len(self.task.labels)
        if self.settings.hidden:
            self.hidden = nn.Dense(self.settings.hidden)
        # Sigmoids start at about one label a turn. From one half each, a fine-tuned encoder learns to push them all
        # down by giving every turn the same vector, and on small data never recovers.
        bias = nn.initializers.constant(-math.log(labels) * self.task.multi_label)
        self.emotion = nn.Dense(labels, kernel_init=nn.initializers.normal(0.02), bias_init=bias)
        if self.settings.crf:
            shapes = {"start": (labels,), "end": (labels,), "transitions": (labels, labels)}
            self.chain = [
                self.param(f"chain_{name}", nn.initializers.zeros, shapes[name]) for name in crf.Chain._fields
            ]
        if self.task.intensity:
            levels = MAX_INTENSITY if self.settings.intensity == "classes" else 1
            self.intensity = nn.DenseGeneral((labels, levels), kernel_init=nn.initializers.normal(0.02))
            self.log_variance = self.param("log_variance", nn.initializers.zeros, (2,))

    def _features(self, vectors: Float[Array, "... width"]) -> Float[Array, "... hidden"]:
        vectors = vectors.astype(jnp.float32)
        return dropout(self, nn.relu(self.hidden(vectors)) if self.settings.hidden else vectors, self.settings.dropout)

    def _level(self, features: Float[Array, "... hidden"]) -> Float[Array, "... label"]:
        scores = self.intensity(features)
        if self.settings.intensity == "classes":
            return jax.nn.softmax(scores) @ jnp.arange(1.0, MAX_INTENSITY + 1)
        return scores[..., 0] + (1 + MAX_INTENSITY) / 2

    def __call__(self, vectors: Float[Array, "... width"], place: Int[Array, "shard turn"]) -> Outputs:
        """`place` is for a CRF, which takes whole dialogues laid end to end."""
        features = self._features(vectors)
        logits = self.emotion(features)
        intensity = jnp.clip(self._level(features), 1, MAX_INTENSITY) if self.task.intensity else None
        if not self.settings.crf:
            return Outputs((jax.nn.sigmoid if self.task.multi_label else jax.nn.softmax)(logits), intensity)
        dialogues = crf.Chain(*self.chain), logits, place == 0
        if self.settings.decoder == "filtering":
            return Outputs(crf.filtering(*dialogues), intensity)
        return Outputs(crf.marginals(*dialogues), intensity, crf.best_path(*dialogues))

    def _emotion_loss(self, logits: Float[Array, "... label"], gold: Gold, place: Array) -> Float[Array, ""]:
        present = gold.labels * jnp.asarray(self.class_weights or 1.0)
        if self.task.multi_label:
            by_label = present * jax.nn.log_sigmoid(logits) + (1 - gold.labels) * jax.nn.log_sigmoid(-logits)
            return -(by_label.sum(-1) * gold.weight).sum()
        by_turn = optax.softmax_cross_entropy(logits, present) * gold.weight
        if not self.settings.crf:
            return by_turn.sum()
        # EmotionFlow's loss, for each dialogue: the CRF's, and the mean of its turns' own.
        dialogue = jnp.cumsum(place == 0, axis=1)
        labelled = ((dialogue[:, :, None] == dialogue[:, None]) * gold.weight[:, None]).sum(-1)
        # Of a teacher's probabilities, the chain takes the most probable label.
        allowed = (gold.labels == gold.labels.max(-1, keepdims=True)) | (gold.weight == 0)[..., None]
        chain_loss = crf.negative_log_likelihood(crf.Chain(*self.chain), logits, place == 0, allowed)
        return chain_loss + (by_turn / jnp.maximum(labelled, 1)).sum()

    def loss(self, vectors: Float[Array, "... width"], gold: Gold, counts: Counts, place: Array) -> Float[Array, ""]:
        """These turns' part of the step's loss."""
        features = self._features(vectors)
        emotion_loss = self._emotion_loss(self.emotion(features), gold, place) / counts.turns
        if not self.task.intensity:
            return emotion_loss

        if self.settings.intensity == "classes":
            levels = jax.nn.one_hot(gold.intensity - 1, MAX_INTENSITY)
            by_label = optax.softmax_cross_entropy(self.intensity(features), levels)
        else:
            by_label = (self._level(features) - gold.intensity) ** 2
        intensity_loss = (by_label * (gold.intensity > 0)).sum() / counts.intensities
        # Weighting by learned uncertainty (Kendall et al., 2018).
        weighted = jnp.exp(-self.log_variance) @ jnp.stack([emotion_loss, intensity_loss])
        return weighted + self.log_variance.sum() * gold.weight.sum() / counts.turns
