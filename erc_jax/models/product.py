"""The product of a weight matrix and activations, in a form that lets a CPU use its bfloat16 instructions.

XLA uses them only where the result is float32 and the left operand is not transposed. Any other product, JAX's own
gradient of this one included, is widened to float32 and runs at half the rate.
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


@jax.custom_vjp
def _on_cpu(kernel: Kernel, inputs: Inputs) -> Result:
    return jnp.matmul(kernel.astype(inputs.dtype), inputs, preferred_element_type=jnp.float32).astype(inputs.dtype)


def _backward(kept: tuple[Kernel, Inputs], change: Result) -> tuple[Kernel, Inputs]:
    kernel, inputs = kept
    turned = with_layout_constraint(kernel.astype(change.dtype).T, Layout((0, 1)))  # or XLA folds the turn away
    of_kernel = jnp.einsum("ot,it->oi", change, inputs, preferred_element_type=jnp.float32)
    return of_kernel.astype(kernel.dtype), _on_cpu(turned, change)


_on_cpu.defvjp(lambda *operands: (_on_cpu(*operands), operands), _backward)
