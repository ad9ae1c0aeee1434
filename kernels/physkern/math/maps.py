"""A caller's elementwise function, applied to containers."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from physkern.math import sparse
from physkern.math.bands import in_bands
from physkern.math.casts import convert, typed
from physkern.math.operands import deliver, destination, operand
from physkern.math.scalars import Array, Scalar, quiet
from physkern.math.storage import read_only

_NUMPYS = {
    function for function in vars(np).values() if type(function) is np.ufunc and not function.signature
}


def mapped(function: Callable[..., Any], a: Any, others: tuple[Any, ...], out: Any) -> Any:
    """`Tensor.map`."""
    scalar, shape = a._scalar, a._shape
    operands, is_sparse = [a], a._indices is not None
    for other in others:
        operands.append(other := operand(other, scalar, shape))
        is_sparse &= other._indices is not None
    if is_sparse:
        return deliver(_on_entries(function, operands, out), a, out)
    is_plain = out is not None and _is_numpys(function) and _keeps_floats(function, len(operands), scalar)
    if is_plain and (into := destination(out, scalar, shape)) is not None:
        in_bands(partial(quiet().run, function), operands, into)
        return out
    arrays = [x._whole().ravel() for x in operands] if others else [a._values.ravel()]
    values, scalar = _call(function, arrays, scalar)
    destination(out, scalar, shape)
    return deliver(a._new(shape, scalar, None, values.reshape(shape)), a, out)


def _is_numpys(function: Callable[..., Any]) -> bool:
    """Whether this is an elementwise ufunc of NumPy's own, which has no state."""
    return type(function) is np.ufunc and function in _NUMPYS


@cache
def _keeps_floats(function: np.ufunc, count: int, scalar: Scalar) -> bool:
    """Whether so many values of this scalar give one of it, which NumPy then never refuses half way."""
    code = scalar.dtype.char
    return not scalar.is_integer and f"{code * count}->{code}" in function.types


def _on_entries(function: Callable[..., Any], operands: list[Any], out: Any) -> Any:
    """The result for operands that are all sparse. It is dense if the function does not keep zero."""
    a = operands[0]
    indices, arrays = a._indices, [a._values]
    if len(operands) > 1:
        indices = sparse.union(*[x._indices for x in operands])
        arrays = [sparse.values_at((x._indices, x._values), indices) for x in operands]
    values, scalar = _call(function, arrays, a._scalar)
    into, at_zero = destination(out, scalar, a._shape), _kept_at_zero if _is_numpys(function) else _at_zero
    if len(indices) == a.size or not (rest := at_zero(function, len(arrays), a._scalar)):
        indices, values = sparse.without_zeros(indices, values)
        return a._new(a._shape, scalar, indices, values)
    rest = convert(rest, scalar)
    full = np.empty(a._filled_size(), values.dtype).reshape(a._shape) if into is None else into
    full.fill(rest)
    full.ravel()[indices] = values
    return a._new(a._shape, scalar, None, full)


def _at_zero(function: Callable[..., Any], count: int, scalar: Scalar) -> Any:
    return _call(function, [np.zeros(1, scalar.dtype)] * count, scalar)[0][0]


_kept_at_zero = cache(_at_zero)


def _call(function: Callable[..., Any], arrays: list[Array], given: Scalar) -> tuple[Array, Scalar]:
    """The function's values in an array of our own. They keep the `given` scalar if they keep its dtype."""
    is_numpys = _is_numpys(function)
    if is_numpys and _keeps_floats(function, len(arrays), given):
        return quiet().run(function, *arrays), given
    views = map(read_only, arrays)
    answer = quiet().run(function, *views) if is_numpys else function(*views)
    values, scalar = typed(
        answer, given if hasattr(answer, "dtype") and answer.dtype == given.dtype else None
    )
    if values.shape != arrays[0].shape:
        raise ValueError(f"the function must return shape {arrays[0].shape}, not {values.shape}")
    return values if (flags := values.flags).owndata and flags.writeable else values.copy(), scalar
