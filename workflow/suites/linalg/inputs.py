"""Inputs as nested lists, and the form in which results are compared."""

import numpy as np

from kernelproof import Tolerance
from physkern.math import RawStorage, Tensor

BACKENDS = ("dense", "sparse")
MIXES = [(left, right) for left in BACKENDS for right in BACKENDS]
DESTINATIONS = (None, *BACKENDS)
FLOATS = {"f32": "float32", "f64": "float64", "complex_f32": "complex64", "complex_f64": "complex128"}


def rounding(scalar):
    """Terms are below 2, and no sum has more than a few hundred."""
    if "32" in scalar:
        return Tolerance(atol=2e-6, rtol=1e-6, reason="the kernel works in f32, on f32 values given as lists")
    return Tolerance(atol=5e-14, rtol=2e-15)


def drawn(data, shape, scalar, zeros=0.4):
    if scalar in FLOATS:
        array = data.random_field(*shape, dtype=FLOATS[scalar])
    else:  # products of 128-bit values need more than 64 bits, and still fit
        array = data.rng.integers(-3, 4, shape).astype(object) * (2**50 + 1 if scalar == "i128" else 1)
    array[data.random_mask(*shape, probability=zeros)] = 0
    return array.tolist()


def into(call, shape, scalar, backend):
    """The result of `call(out)`, read from a destination that was full of other values if there is one."""
    if backend is None:
        return call(None)
    out = Tensor.full(shape, 7, scalar, backend=backend)
    return out if call(out) is out else None


def described(results):
    """For each result, its class, backend, scalar and which elements it stores; and all their values."""
    layouts = [
        [
            type(x).__name__,
            x.backend,
            x.scalar.value,
            x.shape,
            x.backend == "sparse" and x.stored_indices().tolist(),
        ]
        if isinstance(x, RawStorage)
        else [type(x).__name__, x.shape]
        for x in results
    ]
    return {"layouts": list(map(str, layouts)), "values": np.concatenate([np.ravel(x) for x in results])}


def expected(scalar, results):
    """What `described` must give for triples of a class, a backend and nested lists."""
    layouts, values = [], []
    for kind, backend, nested in results:
        array = np.array(nested, dtype=object)
        items = array.ravel().tolist()
        stored = backend == "sparse" and [k for k, x in enumerate(items) if x != 0]
        layouts.append(
            [kind, array.shape] if kind == "ndarray" else [kind, backend, scalar, array.shape, stored]
        )
        values += items
    return {"layouts": list(map(str, layouts)), "values": values}


def in_every_destination(kind, left, nested):
    """The triples for `into` with each of DESTINATIONS."""
    return [(kind, left, nested), *(("Tensor", backend, nested) for backend in BACKENDS)]
