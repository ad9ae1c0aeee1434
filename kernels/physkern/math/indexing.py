"""From the positions that a caller names to checked flat row-major indices."""

import math
import operator
from typing import Any

import numpy as np

from physkern.math.casts import typed
from physkern.math.scalars import Array


def checked_indices(indices: Any, shape: tuple[int, ...]) -> Array:
    """A private copy of flat indices, which must be in range and strictly ascending."""
    indices = _integers("indices", indices)
    if indices.ndim != 1:
        raise ValueError(f"indices must be a flat list, not of shape {indices.shape}")
    if (unsorted := indices[1:] <= indices[:-1]).any():
        k = unsorted.argmax() + 1
        raise ValueError(
            f"indices must ascend strictly, but indices[{k}] = {indices[k]} follows {indices[k - 1]}"
        )
    for k in (0, len(indices) - 1) if len(indices) else ():
        if not 0 <= int(indices[k]) < math.prod(shape):
            raise ValueError(f"indices[{k}] = {indices[k]} is out of range for shape {shape}")
    return indices.astype(np.int64)


def checked_coordinates(coordinates: Any, shape: tuple[int, ...]) -> Array:
    """The flat index of each row of an (m, ndim) array."""
    coordinates = _integers("coordinates", coordinates)
    if coordinates.shape == (0,):
        return np.empty(0, np.int64)
    if coordinates.shape[1:] != (len(shape),):
        raise ValueError(f"coordinates must have shape (m, {len(shape)}), not {coordinates.shape}")
    indices = np.zeros(len(coordinates), np.int64)
    for column, extent in zip(coordinates.T, shape, strict=True):
        if (outside := (column < 0) | (column >= extent)).any():
            raise IndexError(f"{coordinates[outside.argmax()].tolist()} is out of range for shape {shape}")
        indices = indices * extent + column.astype(np.int64)
    return indices


def flat_index(coordinates: Any, shape: tuple[int, ...]) -> int:
    """The flat index of one element. Unlike in a key, no coordinate is negative."""
    if len(coordinates) != len(shape):
        raise ValueError(f"shape {shape} needs {len(shape)} coordinates, not {len(coordinates)}")
    index = 0
    for axis, extent in enumerate(shape):
        if not 0 <= (k := operator.index(coordinates[axis])) < extent:
            raise IndexError(f"{[int(k) for k in coordinates]} is out of range for shape {shape}")
        index = index * extent + k
    return index


def selection(key: Any, shape: tuple[int, ...]) -> Array | int:
    """The flat indices that a key of integers and slices picks, in the shape that NumPy would give."""
    keys = key if isinstance(key, tuple) else (key,)
    if len(keys) > len(shape):
        raise IndexError(f"{len(keys)} indices are too many for shape {shape}")
    indices: Any = 0
    for axis, extent in enumerate(shape):
        if isinstance(pick := keys[axis] if axis < len(keys) else slice(None), slice):
            indices = np.add.outer(indices * extent, np.arange(*pick.indices(extent)))
        elif -extent <= (pick := operator.index(pick)) < extent:
            indices = indices * extent + pick % extent
        else:
            raise IndexError(f"index {pick} is out of range for an axis of {extent}")
    return indices


def _integers(name: str, values: Any) -> Array:
    array, scalar = typed(values)
    if array.size and not scalar.is_integer:
        raise TypeError(f"{name} must be integers, not {scalar}")
    return array
