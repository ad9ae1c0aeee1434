"""A JAX kernel. `allocator=` puts the inputs on its device, and the result comes back by itself."""

import jax
import numpy as np

from kernelproof import check

jax.config.update("jax_enable_x64", True)  # or JAX would round f64 inputs to f32


@jax.jit
def softmax(x):
    return jax.nn.softmax(x, axis=1)


def softmax_by_definition(x):
    return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)


@check(
    kernel=softmax,
    reference=softmax_by_definition,
    params={"dtype": [np.float32, np.float64]},
    allocator=jax.numpy.asarray,
)
def rows_softmax(data, dtype):
    return {"x": data.random_field(17, 130, low=-5, high=5, dtype=dtype)}
