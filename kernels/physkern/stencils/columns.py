"""Operators that need no horizontal neighbour. Under MPI, each rank applies them to its own rows."""

import math

from numpy.typing import ArrayLike

from physkern._arrays import as_array, check_shape, contiguous, finite, non_negative, unaliased
from physkern._jit import threaded
from physkern.stencils._fields import Array, as_field, destination, source

_STEPS_PER_DIVISION = 2


def vertical_derivative(field: ArrayLike, thickness: ArrayLike, out: Array | None = None) -> Array:
    """From `(..., levels + 1)` on half levels to `(field[k + 1] - field[k]) / thickness[k]` between them.

    `thickness` has the result's shape, or `(levels,)` if all columns are alike.
    """
    values = as_field("field", field)
    if not values.ndim or not values.shape[-1]:
        raise ValueError(f"field must have at least one half level, but has shape {values.shape}")
    leading, levels = values.shape[:-1], values.shape[-1] - 1
    columns, shape = math.prod(leading), (*leading, levels)
    out = destination(out, shape, values.dtype)
    layers = as_array("thickness", thickness, None, values.dtype)
    shared = layers.ndim == 1
    check_shape("thickness", layers, (levels,) if shared else shape)
    with contiguous(out) as buffer:
        _differentiate(
            columns,
            source(unaliased(values, out), (columns, levels + 1)),
            source(unaliased(layers, out), (1 if shared else columns, levels)),
            buffer.reshape(columns, levels),
            work=_STEPS_PER_DIVISION * out.size,
        )
    return out


def nudge(
    field: ArrayLike, target: ArrayLike, rate: float, mask: ArrayLike, out: Array | None = None
) -> Array:
    """`field + rate × (target - field)` where the boolean `mask` is set, and `field` elsewhere."""
    values = as_field("field", field)
    goal, chosen = (
        as_array("target", target, values.shape, values.dtype),
        as_array("mask", mask, values.shape, bool),
    )
    step = values.dtype.type(finite("rate", rate))
    out = destination(out, values.shape, values.dtype)
    with contiguous(out) as buffer:
        inputs = (source(unaliased(array, out), -1) for array in (values, goal, chosen))
        _nudge(out.size, *inputs, step, buffer.reshape(-1))
    return out


def cut_off(field: ArrayLike, threshold: float, out: Array | None = None) -> Array:
    """`field`, with 0 wherever its magnitude is below `threshold`."""
    values, threshold = as_field("field", field), non_negative("threshold", threshold)
    out = destination(out, values.shape, values.dtype)
    with contiguous(out) as buffer:
        _cut_off(out.size, source(unaliased(values, out), -1), threshold, buffer.reshape(-1))
    return out


@threaded
def _differentiate(start: int, stop: int, field: Array, thickness: Array, out: Array) -> None:
    for column in range(start, stop):
        layers = min(column, len(thickness) - 1)
        for k in range(out.shape[1]):
            out[column, k] = (field[column, k + 1] - field[column, k]) / thickness[layers, k]


@threaded
def _nudge(start: int, stop: int, field: Array, target: Array, mask: Array, rate: float, out: Array) -> None:
    field, target, mask, out = field[start:stop], target[start:stop], mask[start:stop], out[start:stop]
    for i in range(len(out)):
        nudged = field[i] + rate * (target[i] - field[i])
        out[i] = nudged if mask[i] else field[i]


@threaded
def _cut_off(start: int, stop: int, field: Array, threshold: float, out: Array) -> None:
    field, out = field[start:stop], out[start:stop]
    for i in range(len(out)):
        out[i] = 0 if abs(field[i]) < threshold else field[i]
