"""Which weights are trained, and at what rate."""

import re

import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import flatten_dict

from erc_jax.models.network import Params
from erc_jax.settings import EncoderSettings, TrainSettings

FlatParams = dict[str, jax.Array]  # by path, such as "head/emotion/bias"

TRANSFORMER = "encoder/transformer/"


def _height(path: str) -> int:
    """Of a transformer's weight: 0 in the embeddings, and 1 in the lowest layer."""
    layer = re.search(r"/layer_(\d+)/", path)
    return int(layer[1]) + 1 if layer else 0


def _is_frozen(path: str, settings: EncoderSettings) -> bool:
    if not path.startswith(TRANSFORMER):
        return False
    if settings.freeze_layers:
        return _height(path) <= settings.freeze_layers
    return settings.freeze_embeddings and "/words/" in path


def split_params(params: Params, settings: EncoderSettings) -> tuple[FlatParams, FlatParams]:
    """The trained and the frozen weights. The frozen get no gradient, optimiser state or checkpoint."""
    flat = flatten_dict(params, sep="/")
    frozen = {path: array for path, array in flat.items() if _is_frozen(path, settings)}
    return {path: array for path, array in flat.items() if path not in frozen}, frozen


def make_optimiser(settings: TrainSettings, steps: int) -> optax.GradientTransformation:
    """AdamW, with a rate for each part. Biases and gains do not decay."""
    warmup = round(settings.warmup * steps)
    rise = optax.linear_schedule(1 / (warmup + 1), 1, warmup)
    fall = {
        "linear": optax.linear_schedule(1, 0, steps - warmup),
        "exponential": lambda step: 0.9 ** ((warmup + step) // (steps // settings.epochs)),
        "none": optax.constant_schedule(1),
    }[settings.decay]
    rates = {
        TRANSFORMER: settings.encoder_rate,
        "encoder/subwords/": settings.subword_rate,
        "encoder/recurrent/table/": settings.subword_rate,
        "head/chain_": settings.crf_rate,
        "": settings.rate,
    }

    def clip(updates: FlatParams, _: object) -> FlatParams:
        # One product, which fuses into Adam; optax's own clipping costs a CPU another pass over all gradients.
        return optax.tree.scale(settings.clip / jnp.maximum(optax.tree.norm(updates), settings.clip), updates)

    def descend(updates: FlatParams, _: object) -> FlatParams:
        top = max((_height(path) for path in updates if path.startswith(TRANSFORMER)), default=0)

        def rate(path: str) -> float:
            depth = top - _height(path) if path.startswith(TRANSFORMER) else 0
            return next(rate for part, rate in rates.items() if path.startswith(part)) * settings.layer_decay**depth

        return {path: -rate(path) * update for path, update in updates.items()}

    return optax.chain(
        optax.stateless(clip) if settings.clip else optax.identity(),
        optax.scale_by_adam(),
        optax.add_decayed_weights(settings.weight_decay, lambda params: jax.tree.map(lambda p: p.ndim > 1, params)),
        optax.scale_by_schedule(optax.join_schedules([rise, fall], [warmup])),
        optax.stateless(descend),
    )
