"""Checked conversion between scalar types."""

from functools import cache
from typing import Any

import numpy as np

from physkern._arrays import unmasked
from physkern._jit import PARALLEL_WORK, threaded
from physkern.math.scalars import BY_DTYPE, Array, Scalar, error_state, quiet

_loud_on_overflow = error_state(all="ignore", over="raise")


def cast(values: Any, scalar: Any) -> Array:
    """`values` as an array of `scalar`, copied only if they change. Fractions are truncated toward zero.

    A ValueError names an element that is out of range, would become infinite, or has an imaginary part.
    """
    target = Scalar.of(scalar)
    return cast_array(_as_numbers(values, exactly=target.is_integer), target)


def cast_array(array: Array, target: Scalar) -> Array:
    """`cast`, for an array that is known to hold numbers."""
    if (kind := array.dtype.kind) == "O":
        return _cast_objects(array, target)
    if array.dtype == target.dtype:
        return array
    if kind == "c" and target.kind != "c":
        if array.imag.any():
            raise _misfit(array, np.argmax(array.imag != 0), target)
        array = array.real
    return _to_integers(array, target) if target.is_integer else _to_floats(array, target)


def typed(values: Any, scalar: Any = None) -> tuple[Array, Scalar]:
    """`values` as an array, with its scalar: the one named, or else the one that it has."""
    if type(values) is np.ndarray:
        found = BY_DTYPE.get(values.dtype) if scalar is None else Scalar.of(scalar)
        if found is not None and found.dtype == values.dtype and not found.is_wide:
            return values, found
    scalar = getattr(values, "scalar", None) if scalar is None else scalar
    if scalar is None:
        values = _as_numbers(values, exactly=False)
        scalar = _scalar_of_objects(values) if values.dtype == object else values.dtype
    return cast(values, scalar), Scalar.of(scalar)


def convert(values: Any, scalar: Scalar) -> Any:
    """Like `cast`, for an operand or a value to store, where dropping a fraction would be a surprise.

    A single number comes back as a scalar.
    """
    # The usual factors, elements and arrays need no cast.
    if (given := type(values)) is (wanted := scalar.dtype.type):
        return values
    if given is np.ndarray and values.dtype == scalar.dtype and values.ndim and not scalar.is_wide:
        return values
    if scalar.is_integer:
        if given is int and scalar.min <= values <= scalar.max:
            return wanted(values)
    elif (given is float or given is int) and abs(values) < 2.0**127:
        return wanted(values)
    array = typed(values, scalar)[0]
    if (
        scalar.is_integer
        and array is not values
        and (lost := array != _as_numbers(values, exactly=True)).any()
    ):
        raise _misfit(np.asarray(values), np.argmax(lost), scalar)
    return array if array.ndim else array[()]


def _as_numbers(values: Any, exactly: bool) -> Array:
    array = unmasked("the values", values)
    if array.dtype.kind not in "biufcO":
        raise TypeError(f"expected numbers, not {array.dtype} values")
    # NumPy rounds a list of integers to floats if it holds a float, or fits neither int64 nor uint64.
    is_rounded = isinstance(values, (list, tuple)) and array.dtype.kind == "f"
    if is_rounded and (np.abs(array) >= np.float64(2**53 if exactly else 2**63)).any():
        return np.array(values, dtype=object)
    return array


def _scalar_of_objects(array: Array) -> Scalar:
    if all(isinstance(x, int | np.integer) for x in array.flat):
        return Scalar.u128 if any(int(x) > Scalar.i128.max for x in array.flat) else Scalar.i128
    is_complex = any(isinstance(x, complex | np.complexfloating) for x in array.flat)
    return Scalar.complex_f64 if is_complex else Scalar.f64


def _cast_objects(array: Array, target: Scalar) -> Array:
    if target.is_integer and all(type(x) is int for x in array.flat):
        return _to_integers(array, target)
    numbers = np.empty(array.shape, object if target.is_integer else complex)
    for index, x in enumerate(array.flat):
        if not isinstance(x, int | float | complex | np.number):
            raise TypeError(f"expected numbers, but element {index} is a {type(x).__name__}")
        try:
            numbers.flat[index] = int(x.real) if target.is_integer else complex(x)
        except OverflowError, ValueError:
            raise _misfit(array, index, target) from None
        if x.imag and target.is_integer:
            raise _misfit(array, index, target)
    return cast(numbers, target)


def _to_floats(array: Array, target: Scalar) -> Array:
    try:
        return _loud_on_overflow().run(array.astype, target.dtype)
    except FloatingPointError:
        rounded = quiet().run(array.astype, target.dtype)
        grew = [np.isinf(part(rounded)) & np.isfinite(part(array)) for part in (np.real, np.imag)]
        raise _misfit(array, np.argmax(grew[0] | grew[1]), target) from None


def _to_integers(array: Array, target: Scalar) -> Array:
    if array.size and not _always_fits(array.dtype, target):
        if array.size >= PARALLEL_WORK and (result := _narrow_in_one_pass(array, target)) is not None:
            return result
        if not target.min - 1 < array.item(index := array.argmin()):  # which stops at a NaN
            raise _misfit(array, index, target)
        if not array.item(index := array.argmax()) < target.max + 1:
            raise _misfit(array, index, target)
    if target.is_wide and array.dtype != object:
        return np.array([int(x) for x in array.ravel().tolist()], dtype=object).reshape(array.shape)
    return array if array.dtype == target.dtype else array.astype(target.dtype)


@cache
def _always_fits(dtype: np.dtype[Any], target: Scalar) -> bool:
    return not target.is_wide and np.can_cast(dtype, target.dtype)


def _narrow_in_one_pass(array: Array, target: Scalar) -> Array | None:
    """The cast, if every value lies well inside the target's range."""
    source = BY_DTYPE.get(array.dtype)
    if source is None or source.is_wide or target.is_wide:
        return None
    if source.is_integer:
        bounds = np.array([max(source.min, target.min), min(source.max, target.max)], array.dtype)
    else:
        bounds = np.nextafter(np.array([target.min, target.max], array.dtype), 0)
    result, outside = np.empty(array.shape, target.dtype), np.zeros(1, bool)
    _narrow(array.size, np.require(array, requirements=["C", "A"]).ravel(), result.ravel(), *bounds, outside)
    return None if outside[0] else result


@threaded
def _narrow(start: int, stop: int, source: Array, result: Array, low: Any, high: Any, outside: Array) -> None:
    source, result = source[start:stop], result[start:stop]
    inside = True
    for i in range(len(source)):
        inside &= (low <= source[i]) & (source[i] <= high)
        result[i] = source[i]
    if not inside:
        outside[0] = True


def _misfit(array: Array, index: Any, target: Scalar) -> ValueError:
    value = array.flat[index]
    shown = (
        f"an integer of {value.bit_length()} bits"
        if isinstance(value, int) and abs(value) > 2**256
        else value
    )
    return ValueError(f"{shown} does not fit {target}" + (f" (element {index})" if array.ndim else ""))
