"""Recurrent layers with PyTorch's equations and order of gates, over sequences laid end to end.

A step holds one product, with the state. The inputs' product comes before the scan, and the weights' gradients after
the backward scan, each as one large product. Automatic differentiation would add to those gradients at every step.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float

Vector = Float[Array, "... width"]
# Each gate is an array of its own: XLA's CPU code is six times slower where it cuts up a sum or a scan's slice.
Gates = Sequence[Vector]
State = tuple[Vector, ...]  # the output, then anything else that the cell keeps


def _rnn(from_input: Gates, from_state: Gates, _: State) -> State:
    return (jnp.tanh(from_input[0] + from_state[0]),)


def _lstm(from_input: Gates, from_state: Gates, state: State) -> State:
    admit, forget, new, emit = map(jnp.add, from_input, from_state, strict=True)
    memory = nn.sigmoid(forget) * state[1] + nn.sigmoid(admit) * jnp.tanh(new)
    return nn.sigmoid(emit) * jnp.tanh(memory), memory


def _gru(from_input: Gates, from_state: Gates, state: State) -> State:
    reset, update = nn.sigmoid(from_input[0] + from_state[0]), nn.sigmoid(from_input[1] + from_state[1])
    new = jnp.tanh(from_input[2] + reset * from_state[2])
    return (new + update * (state[0] - new),)


class Cell(NamedTuple):
    update: Callable[[Gates, Gates, State], State]
    vectors: int  # in its state
    biases: tuple[float, ...]  # each gate's when training starts; the gate that keeps the state starts ajar
    only_sums: bool  # whether it reads each gate's two parts only as their sum, so that they share a gradient


CELLS = {
    "rnn": Cell(_rnn, 1, (0.0,), only_sums=True),
    "lstm": Cell(_lstm, 2, (0.0, 1.0, 0.0, 0.0), only_sums=True),
    "gru": Cell(_gru, 1, (0.0, 1.0, 0.0), only_sums=False),
}


def gru_update(
    input_gates: Float[Array, "... 3*width"], state_gates: Float[Array, "... 3*width"], state: Vector
) -> Vector:
    """A GRU's next state, from affine maps of its input and of its state, each in the order reset, update, new."""
    return _gru(jnp.split(input_gates, 3, axis=-1), jnp.split(state_gates, 3, axis=-1), (state,))[0]


def last_of(first: Bool[Array, "batch time"]) -> Bool[Array, "batch time"]:
    """Where sequences end, given where they start."""
    return jnp.pad(first[:, 1:], ((0, 0), (0, 1)), constant_values=True)


class _Affine(NamedTuple):
    """The product is in the kernel's type. The gates, and so the state, stay in the bias' float32."""

    kernel: Float[Array, "input gate*width"]
    bias: Float[Array, " gate*width"]

    def gates(self, inputs: Float[Array, "... input"], count: int) -> Gates:
        return list(
            map(jnp.add, jnp.split(inputs @ self.kernel, count, axis=-1), jnp.split(self.bias, count), strict=True)
        )

    def gradient(self, inputs: Float[Array, "time batch input"], change: Float[Array, "time batch _"]) -> "_Affine":
        inputs, change = jax.lax.collapse(inputs, 0, 2), jax.lax.collapse(change, 0, 2)  # or XLA copies both
        return _Affine(inputs.T @ change, change.sum(0, self.bias.dtype))


class _Weights(NamedTuple):
    input: _Affine
    state: _Affine


def _cleared(state: State, where: Bool[Array, " batch"]) -> State:
    return tuple(jnp.where(where[:, None], 0, vector) for vector in state)


def _zeros(cell: Cell, weights: _Weights, batch: int) -> State:
    return (jnp.zeros((batch, len(weights.state.kernel)), weights.state.bias.dtype),) * cell.vectors


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _read(
    cell: Cell, reverse: bool, weights: _Weights, inputs: Float[Array, "time batch input"], final: Array
) -> Float[Array, "time batch width"]:
    """One direction's outputs. The state is cleared after each step where `final` holds."""
    return _read_and_save(cell, reverse, weights, inputs, final)[0]


def _is_costly(primitive: Any, *_: Any, **__: Any) -> bool:
    """Whether a result is saved for the backward scan. The rest are cheaper to compute again than to store."""
    return primitive.name in ("logistic", "tanh")


def _read_and_save(cell: Cell, reverse: bool, weights: _Weights, inputs: Array, final: Array) -> tuple[Array, Any]:
    update = jax.checkpoint(cell.update, prevent_cse=False, policy=_is_costly)

    def step(state: State, now: tuple[Gates, Array]) -> tuple[State, Any]:
        (from_input, final), previous = now, state[0].astype(inputs.dtype)
        state, pull_back = jax.vjp(update, from_input, weights.state.gates(previous, len(cell.biases)), state)
        return _cleared(state, final), (state[0].astype(inputs.dtype), previous, pull_back)

    steps = weights.input.gates(inputs, len(cell.biases)), final
    outputs, previous, pull_backs = jax.lax.scan(step, _zeros(cell, weights, inputs.shape[1]), steps, reverse=reverse)[
        1
    ]
    return outputs, (weights, inputs, final, previous, pull_backs)


def _read_back(cell: Cell, reverse: bool, saved: Any, d_outputs: Array) -> tuple[_Weights, Array, None]:
    weights, inputs, final, previous, pull_backs = saved
    transposed = weights.state.kernel.T

    def step(d_state: State, now: Any) -> tuple[State, list[Array]]:
        d_output, final, pull_back = now
        d_state = _cleared(d_state, final)
        d_from_input, d_from_state, d_state = pull_back((d_state[0] + d_output, *d_state[1:]))
        distinct = [d_from_input] if cell.only_sums else [d_from_input, d_from_state]
        d_gates = [jnp.concatenate(gates, axis=-1).astype(inputs.dtype) for gates in distinct]
        return (d_state[0] + d_gates[-1] @ transposed, *d_state[1:]), d_gates

    zeros, steps = _zeros(cell, weights, inputs.shape[1]), (d_outputs, final, pull_backs)
    d_gates = jax.lax.scan(step, zeros, steps, reverse=not reverse)[1]
    d_weights = _Weights(weights.input.gradient(inputs, d_gates[0]), weights.state.gradient(previous, d_gates[-1]))
    return d_weights, d_gates[0] @ weights.input.kernel.T, None


_read.defvjp(_read_and_save, _read_back)


class Recurrent(nn.Module):
    """One layer. Each direction starts every sequence from a state of zeros."""

    kind: str
    width: int
    bidirectional: bool = False
    dtype: Any = jnp.float32

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "batch time input"], first: Bool[Array, "batch time"]
    ) -> Float[Array, "batch time direction*width"]:
        cell, inputs = CELLS[self.kind], inputs.astype(self.dtype).swapaxes(0, 1)
        outputs = [_read(cell, False, self._weights("forward", inputs.shape[-1]), inputs, last_of(first).T)]
        if self.bidirectional:
            outputs.append(_read(cell, True, self._weights("backward", inputs.shape[-1]), inputs, first.T))
        return jnp.concatenate(outputs, axis=-1).swapaxes(0, 1)

    def _weights(self, direction: str, input_width: int) -> _Weights:
        def affine(name: str, rows: int, biases: Array) -> _Affine:
            # A variance of 1 / rows keeps the state's size from step to step, as an orthogonal matrix does.
            shape = rows, len(biases) * self.width
            kernel = self.param(f"{direction}_{name}_kernel", nn.initializers.lecun_uniform(), shape)
            bias = self.param(f"{direction}_{name}_bias", lambda _: jnp.repeat(biases, self.width))
            return _Affine(kernel.astype(self.dtype), bias)

        biases = jnp.array(CELLS[self.kind].biases)
        return _Weights(affine("input", input_width, biases), affine("state", self.width, jnp.zeros_like(biases)))
