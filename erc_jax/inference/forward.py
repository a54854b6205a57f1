"""Runs a compiled function over packed shards, on all devices."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from erc_jax import devices, hosts, stopping
from erc_jax.models.batch import NOTHING, Batch
from erc_jax.models.network import Params
from erc_jax.text.packing import Shards


def few_shapes(steady: bool) -> bool:
    """An accelerator takes seconds to compile a shape that would save it milliseconds, so it is always `steady`."""
    return steady or not devices.on_cpu()


def _shards_a_device(shards: Shards) -> int:
    most = hosts.whole_number("ERC_LABELLING_SHARDS", shards.busy_cpu * (1 if devices.on_cpu() else 32))
    needed = -(-len(shards) // devices.count())
    return most if shards.steady else min(most, 1 << (needed - 1).bit_length())


def _advice(each: int) -> str:
    if each > 1:
        return f"It was labelling {each} shards at once. Set the environment variable ERC_LABELLING_SHARDS lower."
    return "It was labelling one shard. Label on a larger device, or train with a lower encoder.row_tokens."


def run_shards(forward: Callable[[Params, Batch], Any], params: Params, shards: Shards) -> Any:
    """Gathers `forward`'s `[shard, target, ...]` arrays into `[target, ...]`, in the order of the turns."""
    each = _shards_a_device(shards)
    size = each * devices.count()
    calls = np.pad(np.arange(len(shards)), (0, -len(shards) % size), constant_values=NOTHING).reshape(-1, size)
    found = []
    with devices.memory_advice(_advice(each)):
        for index in calls:
            stopping.check()
            outputs = forward(params, devices.from_shares(shards.take(devices.own_share(index))))
            real = shards.target_turns[index] != NOTHING
            found.append(jax.tree.map(lambda array, real=real: array[real], devices.fetch(outputs)))
    order = np.argsort(shards.target_turns[shards.target_turns != NOTHING])
    return jax.tree.map(lambda *arrays: np.concatenate(arrays)[order], *found)
