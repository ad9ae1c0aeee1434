"""A caller's elementwise function, applied to containers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from physkern.math import sparse
from physkern.math.arithmetic import C, operand
from physkern.math.casts import convert, typed
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import read_only


def mapped(function: Callable[..., Any], a: C, others: tuple[Any, ...]) -> C:
    """The fresh result of `Tensor.map`, in whichever backend suits it."""
    inputs: list[Any] = [a]
    is_dense = a._indices is None
    for other in others:
        inputs.append(other := operand(other, a._scalar, a._shape))
        is_dense |= other._indices is None
    if is_dense:
        values, scalar = _call(function, [x.to_dense()._values.ravel() for x in inputs], a._scalar)
        return a._new(a._shape, scalar, None, values.reshape(a._shape))
    indices, arrays = inputs[0]._indices, [a._values]
    if others:
        indices = sparse.union(*[x._indices for x in inputs])
        arrays = [sparse.values_at((x._indices, x._values), indices) for x in inputs]
    values, scalar = _call(function, arrays, a._scalar)
    zeros = [np.zeros(1, a._scalar.dtype)] * len(arrays)
    if len(indices) == a.size or (rest := _call(function, zeros, a._scalar)[0][0]) == 0:
        return a._new(a._shape, scalar, *sparse.without_zeros(indices, values))
    full = np.full(a._filled_size(), convert(rest, scalar), values.dtype)
    full[indices] = values
    return a._new(a._shape, scalar, None, full.reshape(a._shape))


def _call(function: Callable[..., Any], arrays: list[Array], given: Scalar) -> tuple[Array, Scalar]:
    """The function's values in an array of our own. They keep the `given` scalar if they keep its dtype."""
    answer = function(*map(read_only, arrays))
    values, scalar = typed(
        answer, given if hasattr(answer, "dtype") and answer.dtype == given.dtype else None
    )
    if values.shape != arrays[0].shape:
        raise ValueError(f"the function must return shape {arrays[0].shape}, not {values.shape}")
    return values if (flags := values.flags).owndata and flags.writeable else values.copy(), scalar
