"""Inputs with zeros in them, and the form in which containers are compared."""

import numpy as np
import reference

from kernelproof import Tolerance
from physkern import math

BACKENDS = ("dense", "sparse")
DESTINATIONS = (None, *BACKENDS)
DTYPES = {
    **{f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{"isize": "int64", "usize": "uint64", "i128": "object", "u128": "object"},
    **{"f32": "float32", "f64": "float64", "complex_f32": "complex64", "complex_f64": "complex128"},
}


def rounding(scalar):
    if scalar[0] in "iu":
        return Tolerance.exact()
    epsilon = float(np.finfo(DTYPES[scalar]).eps)
    return Tolerance(atol=4 * epsilon, rtol=4 * epsilon)


def values(data, shape, scalar, zeros=0.4, small=False):
    """Integers span their whole range, unless `small`. Floats have magnitudes from 0.5 to 1."""
    if scalar[0] in "iu" and small:
        signs = data.random_sign(*shape, dtype=int) if scalar[0] == "i" else 1
        array = (data.rng.integers(1, 10, shape) * signs).astype(DTYPES[scalar])
    elif scalar[0] in "iu":
        low, high = reference.limits(scalar)
        drawn = [low + int.from_bytes(data.rng.bytes(16)) % (high - low + 1) for _ in range(np.prod(shape))]
        array = np.array([n or 1 for n in drawn], DTYPES[scalar]).reshape(shape)
    else:
        array = data.random_field(*shape, low=0.5, dtype=DTYPES[scalar])
        array *= data.random_sign(*shape, dtype=array.dtype)
    array[data.random_mask(*shape, probability=zeros)] = 0
    return array


def described(container):
    """Its class, backend, scalar, shape and stored indices as one text, and its logical values."""
    facts = [type(container).__name__, container.backend, container.scalar.value, container.shape]
    return str([*facts, container.stored_indices().tolist()]), np.asarray(container).ravel()


def expected(kind, backend, scalar, shape, items):
    """What `described` must give for these logical values."""
    return str([kind, backend, scalar, tuple(shape), reference.stored(items, backend)]), items


def stacked(results):
    """Many results of `described` or `expected`, as two rows of the report."""
    return {
        "layouts": [text for text, _ in results],
        "values": [x for _, items in results for x in list(items)],
    }


def build(kind, array, scalar, backend):
    return getattr(math, kind)(array.copy(), scalar, backend=backend)


def with_destination(call, like, backend):
    """The result of `call(out=)`, read from a destination that was full of other values if there is one."""
    if backend is None:
        return described(call())
    out = type(like).full(like.shape, 7, like.scalar, backend=backend)
    return described(out) if call(out=out) is out else ("out was not returned", [])
