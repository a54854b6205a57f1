"""The training step, for every system and any number of devices."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import unflatten_dict

from erc_jax import devices
from erc_jax.models.batch import Batch, Gold
from erc_jax.models.heads import Counts
from erc_jax.models.network import Network, Params
from erc_jax.training.optimiser import FlatParams


class State(NamedTuple):
    step: jax.Array
    trained: FlatParams
    optimiser: Any


Step = Callable[[State, FlatParams, Batch, Gold], tuple[State, jax.Array]]


def joined(trained: FlatParams, frozen: FlatParams) -> Params:
    return unflatten_dict(trained | frozen, sep="/")


def make_step(network: Network, optimiser: optax.GradientTransformation) -> Step:
    """The step takes the frozen weights, and a Batch and Gold with a leading microbatch axis. It gives the loss."""

    def step(state: State, frozen: FlatParams, batches: Batch, golds: Gold) -> tuple[State, jax.Array]:
        microbatches, counts = len(golds.weight), Counts.of(golds)

        def gradient(number: Any) -> tuple[jax.Array, FlatParams]:
            batch, gold = jax.tree.map(lambda array: array[number], (batches, golds))
            # The key follows from the step's number, so a resumed run needs no saved generator.
            key = jax.random.fold_in(jax.random.key(network.settings.seed), state.step * microbatches + number)

            def loss(trained: FlatParams) -> Any:
                variables = {"params": joined(trained, frozen)}
                return network.apply(variables, batch, gold, counts, method="loss", rngs={"dropout": key})

            return jax.value_and_grad(loss)(state.trained)

        if microbatches == 1:
            loss, gradients = gradient(0)
        else:
            zeros = jnp.zeros(()), optax.tree.zeros_like(state.trained)
            loss, gradients = jax.lax.fori_loop(
                0, microbatches, lambda n, total: optax.tree.add(total, gradient(n)), zeros
            )
        updates, optimiser_state = optimiser.update(gradients, state.optimiser, state.trained)
        return State(state.step + 1, optax.apply_updates(state.trained, updates), optimiser_state), loss

    everywhere, by_shard = devices.everywhere(), devices.by_shard(axis=1)
    shardings = everywhere, everywhere, by_shard, by_shard
    return devices.compiled(step, donate_argnums=0, in_shardings=shardings, out_shardings=everywhere)
