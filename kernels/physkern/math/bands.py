"""Work on one band of elements at a time, so that no sparse or structured operand is written out whole."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from physkern.math.operands import unshared
from physkern.math.scalars import Array

BAND = 3 << 16  # elements: whole vectors of three, and enough to repay the calls that each band takes


def needs_bands(operand: Any) -> bool:
    return math.prod(operand._shape) > BAND and not operand._scalar.is_wide


def in_bands(write: Callable[..., Any], operands: list[Any], into: Array | None) -> Array:
    """`write(*values, out=out)` on dense arrays, for each band of some operands.

    `write` must not raise in any band but the first, and returns its result.
    """
    if not needs_bands(first := operands[0]) or all(x.backend == "dense" for x in operands):
        return write(*[x._whole() for x in operands], out=into)
    out = np.empty(first._shape, first.dtype) if into is None else into
    operands = [unshared(x, into, in_step=True) for x in operands]
    for band in bands(out.size):
        write(*[x._band(band) for x in operands], out=out.ravel()[band])
    return out


def bands(size: int) -> Iterator[slice]:
    return (slice(start, min(start + BAND, size)) for start in range(0, size, BAND))
