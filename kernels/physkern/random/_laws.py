"""What the indexed and the stateful fills share: their distributions, and how ranks divide one output."""

import math
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import check_out, finite, integer, non_negative
from physkern.mpi import Comm
from physkern.random._bits import u64

UNIFORM, NORMAL, BERNOULLI, INTEGERS = range(4)


class Law(NamedTuple):
    """A checked distribution, as kernels take it."""

    kind: int
    offset: float = 0.0  # a real sample is offset + scale × a standard one
    scale: float = 0.0
    low: u64 = u64(0)  # an integer sample is low + one of span values, both modulo 2⁶⁴
    span: u64 = u64(0)
    threshold: u64 = u64(0)  # Bernoulli is true for the words below it; with span 1, for all


def word_sized(name: str, value: int) -> u64:
    return u64(integer(name, value, high=2**64 - 1))


def _check_destination(out: Any, codes: str, description: str) -> None:
    check_out(out, np.shape(out), getattr(out, "dtype", float))
    if out.dtype.char not in codes or not out.dtype.isnative:
        raise TypeError(f"out must hold {description}, not {out.dtype}")


def _check_order(low: float, high: float) -> None:
    if low > high:
        raise ValueError(f"low must not exceed high, but {low} > {high}")


def _real(out: NDArray[Any], kind: int, offset: float, scale: float, reach: float) -> Law:
    _check_destination(out, "fd", "float32 or float64 values")
    if max(abs(offset), reach) > float(np.finfo(out.dtype).max) or math.isinf(scale):
        raise ValueError(f"the distribution reaches beyond the range of {out.dtype}")
    return Law(kind, offset, scale)


def uniform(out: NDArray[Any], low: float, high: float) -> Law:
    low, high = finite("low", low), finite("high", high)
    _check_order(low, high)
    return _real(out, UNIFORM, low, high - low, abs(high))


def normal(out: NDArray[Any], mean: float, std: float) -> Law:
    mean, std = finite("mean", mean), non_negative("std", std)
    return _real(out, NORMAL, mean, std, abs(mean) + 9 * std)  # 53 bits reach 8.7 standard deviations


def bernoulli(out: NDArray[Any], p: float) -> Law:
    _check_destination(out, "?fd" + np.typecodes["AllInteger"], "booleans, integers, float32 or float64 values")
    if not 0 <= (p := finite("p", p)) <= 1:
        raise ValueError(f"p must be from 0 to 1, not {p}")
    certain, threshold = divmod(int(p * 2**64), 2**64)
    return Law(BERNOULLI, span=u64(certain), threshold=u64(threshold))


def integers(out: NDArray[Any], low: int, high: int) -> Law:
    _check_destination(out, np.typecodes["AllInteger"], "integers")
    limits = np.iinfo(out.dtype)
    low, high = integer("low", low, limits.min, limits.max), integer("high", high, limits.min, limits.max)
    _check_order(low, high)
    return Law(INTEGERS, low=u64(low % 2**64), span=u64((high - low + 1) % 2**64))


def flat(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous array as 1-D, and integers and booleans as unsigned, so that kernels have few signatures."""
    array = np.asarray(array).reshape(-1)
    return array if array.dtype.kind == "f" else array.view(f"u{array.itemsize}")


def place(count: int, comm: Comm | None, *settings: Any) -> tuple[int, int]:
    """The index of the first of this rank's `count` items, and the total. All must have equal `settings`."""
    if comm is None:
        return 0, count
    counts, everyone = zip(*comm.allgather((count, settings)), strict=True)
    if any(theirs != settings for theirs in everyone):
        raise ValueError("the ranks disagree about the generator or the distribution")
    bounds = [0, *accumulate(counts)]
    return bounds[comm.rank], bounds[-1]
