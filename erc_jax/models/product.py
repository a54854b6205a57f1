"""The product of a weight matrix and activations, in a form that lets a CPU use its bfloat16 instructions.

XLA uses them only where the result is float32, the left operand is not transposed and the right is no single column.
Any other product, JAX's own gradient of this one included, is widened to float32 and runs at half the rate.
"""

import jax
import jax.numpy as jnp
from jax.experimental.layout import Layout, with_layout_constraint
from jaxtyping import Array, Float

Kernel = Float[Array, "out in"]
Inputs = Float[Array, "in token"]
Result = Float[Array, "out token"]


def product(kernel: Kernel, inputs: Inputs) -> Result:
    """In the precision of `inputs`."""
    if inputs.dtype == jnp.bfloat16 and jax.default_backend() == "cpu":
        return _on_cpu(kernel, inputs)
    return kernel.astype(inputs.dtype) @ inputs


def _as_written(matrix: Array) -> Array:
    """Keeps XLA from folding what stands around a product, such as a transposition, into it."""
    return with_layout_constraint(matrix, Layout((0, 1)))


def _wide(kernel: Kernel, inputs: Inputs) -> Result:
    return jnp.matmul(kernel.astype(inputs.dtype), inputs, preferred_element_type=jnp.float32)


@jax.custom_vjp
def _on_cpu(kernel: Kernel, inputs: Inputs) -> Result:
    tokens = inputs.shape[1]
    right = _as_written(jnp.pad(inputs, [(0, 0), (0, int(tokens == 1))]))
    return _as_written(_wide(kernel, right))[:, :tokens].astype(inputs.dtype)


def _forward(kernel: Kernel, inputs: Inputs) -> tuple[Result, tuple[Kernel, Inputs]]:
    """A training step is faster with its activations' layouts left to XLA."""
    return _wide(kernel, inputs).astype(inputs.dtype), (kernel, inputs)


def _backward(kept: tuple[Kernel, Inputs], change: Result) -> tuple[Kernel, Inputs]:
    kernel, inputs = kept
    of_kernel = jnp.einsum("ot,it->oi", change, inputs, preferred_element_type=jnp.float32)
    of_inputs = _wide(_as_written(kernel.astype(change.dtype).T), change)
    return of_kernel.astype(kernel.dtype), of_inputs.astype(inputs.dtype)


_on_cpu.defvjp(_forward, _backward)
