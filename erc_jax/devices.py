"""The devices of all hosts: their mesh, moving arrays to and from them, their precision and their programs."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.multihost_utils import process_allgather
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from erc_jax import hosts
from erc_jax.compilation import keep_programs
from erc_jax.errors import ErcError
from erc_jax.settings import Precision

AXIS = "shard"


def count() -> int:
    hosts.join()
    return jax.device_count()


@functools.cache
def mesh() -> Mesh:
    return jax.make_mesh((count(),), (AXIS,), axis_types=(AxisType.Auto,))


def everywhere() -> NamedSharding:
    return NamedSharding(mesh(), PartitionSpec())


def by_shard(axis: int = 0) -> NamedSharding:
    """Spreads an array's shard axis over the devices."""
    return NamedSharding(mesh(), PartitionSpec(*[None] * axis, AXIS))


def in_parts(shape: tuple[int, ...]) -> NamedSharding:
    """Splits a weight along its longest axis that the devices divide. One with no such axis stays whole on each."""
    axes = [axis for axis, size in enumerate(shape) if size % count() == 0]
    return by_shard(max(axes, key=shape.__getitem__)) if axes else everywhere()


def place(array: Any, sharding: NamedSharding) -> jax.Array:
    """Gives each device its part of an array that every host holds alike, or that is on the devices already."""
    if hosts.count() == 1 or (isinstance(array, jax.Array) and not array.is_fully_addressable):
        return jax.device_put(array, sharding)
    whole = np.asarray(array)  # device_put would first send it between the hosts, to compare
    return jax.make_array_from_callback(whole.shape, sharding, whole.__getitem__)


def replicate(tree: Any) -> Any:
    return jax.tree.map(functools.partial(place, sharding=everywhere()), tree)


def spread(tree: Any, axis: int = 0) -> Any:
    """Puts NumPy arrays, which every host holds alike, on the devices by their shard axis."""
    return jax.tree.map(functools.partial(place, sharding=by_shard(axis)), tree)


def own_share(index: np.ndarray) -> np.ndarray:
    """Of shards listed along the last axis, those that go to this host's devices."""
    own = [device.process_index == jax.process_index() for device in mesh().devices]
    return index[..., np.repeat(own, index.shape[-1] // count())]


def from_shares(tree: Any, axis: int = 0) -> Any:
    """Like `spread`, where each host has built only its `own_share`."""
    if hosts.count() == 1:
        return jax.device_put(tree, by_shard(axis))
    return jax.tree.map(functools.partial(jax.make_array_from_process_local_data, by_shard(axis)), tree)


def fetch(tree: Any) -> Any:
    """Whole NumPy arrays, on every host."""
    if hosts.count() == 1:
        return jax.device_get(tree)

    def whole(array: Any) -> np.ndarray:
        here = not isinstance(array, jax.Array) or array.is_fully_replicated or array.is_fully_addressable
        return np.asarray(array) if here else process_allgather(array, tiled=True)

    return jax.tree.map(whole, tree)


def on_every_host(holds: bool) -> bool:
    """Hosts must run the same programs, so each asks this before it skips one, as on finding a cached result."""
    return not hosts.largest(not holds)


def on_cpu() -> bool:
    hosts.join()
    return jax.default_backend() == "cpu"


def compute_dtype(precision: Precision) -> Any:
    dtypes = {"auto": jnp.float32 if on_cpu() else jnp.bfloat16, "float32": jnp.float32, "bfloat16": jnp.bfloat16}
    if precision not in dtypes:
        raise ErcError(f"precision must be one of {', '.join(dtypes)}, not {precision!r}.")
    return dtypes[precision]


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`jax.jit`, with programs kept between runs, and with float32 products left unrounded on accelerators."""
    hosts.join()
    keep_programs()

    @functools.wraps(function)
    def precise(*arguments: Any) -> Any:
        with jax.default_matmul_precision(None if on_cpu() else "highest"):
            return function(*arguments)

    return jax.jit(precise, **options)


def on_own_shards(function: Callable[[Any, Any], Any], *, axis: int = 0, summed: bool = False) -> Callable[..., Any]:
    """Has each device run `function(weights, arrays)` on its own shards, with results by shard or `summed`.

    Left to itself, the compiler gathers the whole batch for what it cannot split, such as an FFT in JAX 0.10.
    """
    if count() == 1:
        return function

    @functools.wraps(function)
    def own(weights: Any, arrays: Any) -> Any:
        return jax.lax.psum(function(weights, arrays), AXIS) if summed else function(weights, arrays)

    whole, results = everywhere().spec, everywhere() if summed else by_shard()
    return jax.shard_map(
        own, mesh=mesh(), in_specs=(whole, by_shard(axis).spec), out_specs=results.spec, check_vma=False
    )


@contextlib.contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Says what to do, in place of XLA's account of its buffers."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if isinstance(error, ErcError) or not re.search("RESOURCE_EXHAUSTED|Out of memory", str(error)):
            raise
        raise ErcError(f"A device ran out of memory. {advice}") from error
