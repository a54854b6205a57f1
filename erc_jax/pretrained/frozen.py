"""A frozen transformer's turn vectors: the mean of its last layer, with each turn read alone."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from erc_jax import devices
from erc_jax.inference.forward import run_shards
from erc_jax.models.batch import Batch, take_turns
from erc_jax.models.encoders.turns import TurnEncoder
from erc_jax.models.network import Params
from erc_jax.pretrained.cache import cached_arrays
from erc_jax.pretrained.hub import Pretrained
from erc_jax.settings import EncoderSettings
from erc_jax.terminal import progress_bar
from erc_jax.text.packing import Turns, pack_rows
from erc_jax.text.tokenizers import Tokens

_GROUP = 2048  # turns packed together


class FrozenTransformer:
    def __init__(self, pretrained: Pretrained, row_tokens: int, dtype: Any) -> None:
        self.pretrained = pretrained
        self._encoder = TurnEncoder(EncoderSettings(row_tokens=row_tokens), 0, pretrained.architecture, dtype)
        self._forward = devices.compiled(self._vectors)

    def _vectors(self, params: Params, batch: Batch) -> jax.Array:
        vectors, _ = self._encoder.apply({"params": {"transformer": params}}, batch)
        return take_turns(vectors, batch.targets)

    @functools.cached_property
    def _params(self) -> Params:
        return devices.replicate(self.pretrained.params)

    def __call__(self, tokens: Sequence[Tokens], *, cache: bool = False) -> np.ndarray:
        """The cache is for training data: chats that are only labelled leave nothing on disk."""
        if not cache:
            return self._compute(tokens, shown=False)
        key = self.pretrained.digest, np.dtype(self._encoder.dtype).name, tokens
        return cached_arrays(key, lambda: (self._compute(tokens, shown=True),))[0]

    def _compute(self, tokens: Sequence[Tokens], *, shown: bool) -> np.ndarray:
        # Each distinct turn once, and by length, so that one long turn does not lengthen every row.
        distinct = sorted(dict.fromkeys(map(tuple, tokens)), key=len)
        found = []
        with progress_bar(shown=shown) as bar:
            task = bar.add_task("Encoding turns", total=len(distinct))
            for start in range(0, len(distinct), _GROUP):
                group = [list(turn) for turn in distinct[start : start + _GROUP]]
                turns = Turns([0] * len(group), tokens=group, start_mark=self.pretrained.tokenizer.start)
                shards = pack_rows(turns, [True] * len(group), self._encoder.settings)
                found.append(run_shards(self._forward, self._params, shards))
                bar.advance(task, len(group))
        index = {turn: number for number, turn in enumerate(distinct)}
        return np.concatenate(found).astype(np.float32, copy=False)[[index[tuple(turn)] for turn in tokens]]
