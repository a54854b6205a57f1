"""Runs a network in stages: each source of turn vectors, then the context and the head.

Training needs a dialogue's tokens and turns in one shard. Labelling does not, so each stage is packed as suits it best,
and has few shapes to compile.
"""

from collections.abc import Sequence

import numpy as np

from erc_jax import devices
from erc_jax.inference.encoding import Encoding
from erc_jax.inference.forward import few_shapes, run_shards
from erc_jax.models.heads import Outputs
from erc_jax.models.network import Network, Params
from erc_jax.text.packing import Turns
from erc_jax.text.plans import pack_for_labelling


def joined_vectors(turns: Turns, learned: Sequence[np.ndarray]) -> np.ndarray:
    """`[turn, text * width]`, from the frozen vectors and the `[text, width]` of each learned source."""
    frozen = [] if turns.vectors is None else [turns.vectors.reshape(len(turns.place) * turns.texts, -1)]
    return np.hstack([*frozen, *learned], dtype=np.float32).reshape(len(turns.place), -1)


class Predictor:
    def __init__(self, network: Network) -> None:
        self._settings = network.settings
        self.encoding = Encoding(network.turn_encoder(texts=1))
        self._decide = devices.compiled(devices.on_own_shards(network.decide))

    def __call__(self, params: Params, turns: Turns, *, steady: bool = False) -> Outputs:
        """NumPy arrays, with a row for each turn. `steady` keeps to the shapes that `steady.warm_up` compiles."""
        return self.decide(params, self.encode(params, turns, steady=steady), steady=steady)

    def encode(self, params: Params, turns: Turns, *, steady: bool = False) -> Turns:
        learned = []
        if turns.subwords is not None:
            learned.append(self.encoding.bags(params["encoder"], turns))
        if turns.tokens is not None:
            learned.append(self.encoding.rows(params["encoder"], turns, steady=steady))
        return Turns(turns.place, joined_vectors(turns, learned), speaker=turns.speaker)

    def decide(self, params: Params, vectors: Turns, *, steady: bool = False) -> Outputs:
        shards = pack_for_labelling(vectors, self._settings, steady=few_shapes(steady))
        return run_shards(self._decide, after_encoder(params), shards)


def after_encoder(params: Params) -> Params:
    return {part: weights for part, weights in params.items() if part != "encoder"}
