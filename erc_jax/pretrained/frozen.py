"""A frozen transformer's turn vectors."""

import functools
from typing import Any

import numpy as np

from erc_jax import devices
from erc_jax.inference.encoding import Encoding
from erc_jax.models.encoders.transformer import narrowed
from erc_jax.models.encoders.turns import TurnEncoder
from erc_jax.models.network import Params
from erc_jax.pretrained.cache import cached_arrays
from erc_jax.pretrained.hub import Pretrained
from erc_jax.settings import EncoderSettings
from erc_jax.text.packing import Turns
from erc_jax.text.stretches import Limit


class FrozenTransformer:
    def __init__(self, pretrained: Pretrained, settings: EncoderSettings, dtype: Any) -> None:
        self.pretrained = pretrained
        self.encoding = Encoding(TurnEncoder(settings, 0, pretrained.architecture, dtype))

    @functools.cached_property
    def params(self) -> Params:
        return devices.replicate(narrowed({"transformer": self.pretrained.params}, self.encoding.encoder.dtype))

    def __call__(self, turns: Turns, *, cache: bool = False, steady: bool = False) -> np.ndarray:
        """The cache is for training data: chats that are only labelled leave nothing on disk."""
        if not cache:
            return self.encoding.rows(self.params, turns, steady=steady)
        encoder = self.encoding.encoder
        reading = encoder.settings.pooling, Limit.of_tokens(encoder.settings), np.dtype(encoder.dtype).name
        pooled = encoder.settings.pooled_layers(self.pretrained.architecture.layers)
        key = self.pretrained.digest, (*reading, pooled), turns.text_place, turns.tokens
        return cached_arrays(key, lambda: (self.encoding.rows(self.params, turns, shown=True),))[0]
