"""What the indexed and the stateful fills share: their distributions, and how ranks divide one output."""

import math
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from physkern._arrays import check_out, finite, integer, non_negative
from physkern._jit import inline
from physkern.mpi import Comm
from physkern.random._bits import BITS_OF_ONE, Words, real_of, u64

Destination = tuple[NDArray[np.uint8], int, bool]  # its memory, its item size, and whether it is float32
UNIFORM, NORMAL, BERNOULLI, CERTAIN, INTEGERS = range(5)
_LARGEST = {code: float(np.finfo(code).max) for code in "fd"}


class Law(NamedTuple):
    """A checked distribution, as kernels take it."""

    kind: int
    offset: float = 0.0  # a real sample is offset + scale × a standard one
    scale: float = 0.0
    low: u64 = u64(0)  # an integer sample is low + one of span values, both modulo 2⁶⁴
    span: u64 = u64(0)
    threshold: u64 = u64(0)  # the words below it are Bernoulli's successes, or an integer's rejections
    one: u64 = u64(0)  # a success, as `store` takes it


def word_sized(name: str, value: int) -> u64:
    return u64(integer(name, value, high=2**64 - 1))


def _check_destination(out: Any, codes: str, description: str) -> None:
    check_out(out, getattr(out, "shape", ()), getattr(out, "dtype", float))
    if out.dtype.char not in codes or not out.dtype.isnative:
        raise TypeError(f"out must hold {description}, not {out.dtype}")


def _check_order(low: float, high: float) -> None:
    if low > high:
        raise ValueError(f"low must not exceed high, but {low} > {high}")


def _real(out: NDArray[Any], kind: int, offset: float, scale: float, reach: float) -> Law:
    _check_destination(out, "fd", "float32 or float64 values")
    if max(abs(offset), reach) > _LARGEST[out.dtype.char] or math.isinf(scale):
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
    _check_destination(
        out, "?fd" + np.typecodes["AllInteger"], "booleans, integers, float32 or float64 values"
    )
    if not 0 <= (p := finite("p", p)) <= 1:
        raise ValueError(f"p must be from 0 to 1, not {p}")
    if p == 1:
        return Law(CERTAIN)
    one = BITS_OF_ONE if out.dtype.kind == "f" else u64(1)
    return Law(BERNOULLI, threshold=u64(int(p * 2**64)), one=one)


def integers(out: NDArray[Any], low: int, high: int) -> Law:
    _check_destination(out, np.typecodes["AllInteger"], "integers")
    limits = np.iinfo(out.dtype)
    low, high = integer("low", low, limits.min, limits.max), integer("high", high, limits.min, limits.max)
    _check_order(low, high)
    return Law(INTEGERS, low=u64(low % 2**64), span=u64((high - low + 1) % 2**64))


def destination(array: NDArray[Any]) -> Destination:
    """A contiguous array as `store` takes it, so that one compiled signature serves every dtype."""
    return np.frombuffer(array, np.uint8), array.itemsize, array.dtype.char == "f"


@intrinsic
def _put(_: Any, memory: Any, index: Any, value: Any) -> Any:
    """`memory.view(type(value))[index] = value`, which would take a second to compile for all the types."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(memory)(context, builder, args[0]).data
        builder.store(args[2], builder.gep(builder.bitcast(data, args[2].type.as_pointer()), [args[1]]))

    return types.void(memory, types.int64, value), generate


@inline
def store(destination: Destination, at: int, samples: Words, n: int) -> None:
    """Write `n` elements from `at` on. `samples` holds integers, or the bits of doubles."""
    out, itemsize, is_float32 = destination
    for i in range(n):  # the compiler makes a vectorised loop of each branch
        if is_float32:
            _put(out, at + i, np.float32(real_of(samples[i])))
        elif itemsize == 8:
            _put(out, at + i, samples[i])
        elif itemsize == 4:
            _put(out, at + i, np.uint32(samples[i]))
        elif itemsize == 2:
            _put(out, at + i, np.uint16(samples[i]))
        else:
            _put(out, at + i, np.uint8(samples[i]))


def place(count: int, comm: Comm | None, *settings: Any) -> tuple[int, int]:
    """The index of the first of this rank's `count` items, and the total. All must have equal `settings`."""
    if comm is None:
        return 0, count
    counts, everyone = zip(*comm.allgather((count, settings)), strict=True)
    if any(theirs != settings for theirs in everyone):
        raise ValueError("the ranks disagree about the generator or the distribution")
    bounds = [0, *accumulate(counts)]
    return bounds[comm.rank], bounds[-1]
