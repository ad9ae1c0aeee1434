"""The product of a packed triangle with a vector, in one pass over its entries."""

from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from physkern._jit import BYTES_PER_STEP, threaded
from physkern.math.lanes import REGISTER, Lanes, Round, RunningSum
from physkern.math.packed import Layout, runs
from physkern.math.scalars import Array, quiet

_BAND = 4  # rows that share each load of the vector, and each update of the result


def times_vector(layout: Layout, own: bool, image: int, free: Array, x: Array, into: Array | None) -> Array:
    """The product with `x` of the free entries in their `own` places, plus `image` times their transpose.

    With both, the layout is an upper one, and its diagonal counts once.
    """
    table, cuts = _plan(layout, len(x))
    shares = len(cuts) - 1
    results = np.zeros((shares if image else 1, len(x)), x.dtype)
    _multiply(shares, cuts, table, own, image, free, x, results, work=free.nbytes // BYTES_PER_STEP)
    if len(results) == 1 and into is None:
        return results[0]
    return quiet().run(np.add.reduce, results, 0, x.dtype, into)


@lru_cache(maxsize=16)
def _plan(layout: Layout, n: int) -> tuple[Array, Array]:
    """The runs, and the rows at which to cut them into shares of equal work.

    A row adds its image to many elements, so each share needs a result of its own. The shares depend on n
    alone, so that the bits do not depend on the threads.
    """
    shares = min(1 << (n // 256).bit_length(), 64)
    entries = np.arange(shares) * layout.start(n, n) // shares
    return runs(layout, n), np.append(
        _BAND * layout.start(n, np.arange(0, n, _BAND)).searchsorted(entries), n
    )


@threaded
def _multiply(
    start: int,
    stop: int,
    cuts: Array,
    table: Array,
    own: bool,
    image: int,
    free: Array,
    x: Array,
    results: Array,
) -> None:
    origins, firsts, stops = table[0], table[1], table[2]
    for share in range(start, stop):
        y = results[share if image else 0]
        for top in range(cuts[share], cuts[share + 1], _BAND):
            bottom, low, high = len(x), 0, 0
            if top + _BAND <= len(x):
                bottom = top + _BAND
                low = bottom if own and image else firsts[bottom - 1]
                high = _add_band(origins, free, x, y, top, low, stops[top], image, own)
            for i in range(top, bottom):  # what lies on either side of the columns from `low` to `high`
                total, factor = y[i], -x[i] if image < 0 else x[i]
                for k in range(firsts[i], stops[i] - (high - low)):
                    j = k if k < low else k + (high - low)
                    entry = free[np.uint64(origins[i] + j)]
                    total += entry * x[np.uint64(j)]
                    if image:
                        y[np.uint64(j)] += entry * factor
                if own:
                    y[i] = total  # which also undoes the image of a diagonal entry


@intrinsic
def _add_band(
    _: Any, origins: Any, free: Any, x: Any, y: Any, top: Any, low: Any, stop: Any, image: Any, own: Any
) -> Any:
    """Adds to `y` the terms of the band at `top`, in whole rounds from column `low`. Gives their end."""
    dtype = free.dtype

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        origins, free, x, y = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, args[:4], strict=False)
        )
        top, low, stop, image, own = args[4:]
        lanes, single = (Lanes(context, builder, dtype, size) for size in (REGISTER, dtype.bitwidth // 8))
        rows = [builder.add(top, top.type(k)) for k in range(_BAND)]
        starts = [builder.gep(free, [builder.load(builder.gep(origins, [i]))]) for i in rows]
        has_image, is_negative = (builder.icmp_signed(test, image, image.type(0)) for test in ("!=", "<"))
        scalings = [_Scaling(lanes, builder.load(builder.gep(x, [i])), is_negative) for i in rows]
        sums = [RunningSum(lanes) for _ in rows]
        with lanes.rounds(low, stop) as at:
            entries, vector = [lanes.load(start, at) for start in starts], lanes.load(x, at)
            for total, row in zip(sums, entries, strict=True):
                total.add(row, vector)
            with builder.if_then(has_image):
                images = (scale(row) for scale, row in zip(scalings, entries, strict=True))
                lanes.store(reduce(lanes.plus, images, lanes.load(y, at)), y, at)
        with builder.if_then(own):
            for i, total in zip(rows, sums, strict=True):
                term = single.repeated(total.total(cgutils.false_bit))
                single.store(single.plus(single.load(y, i), term), y, i)
        return lanes.reach(low, stop)

    return types.intp(origins, free, x, y, *[types.intp] * 4, types.boolean), generate


class _Scaling:
    """Emits the product of each element of a round with one number, or with its negative."""

    def __init__(self, lanes: Lanes, factor: Any, is_negative: Any) -> None:
        real, *imag = (lanes.negated_if(is_negative, part) for part in lanes.parts(factor))
        self._lanes, self._real = lanes, lanes.repeated([real])
        self._imag = lanes.repeated([lanes.builder.fneg(*imag), *imag]) if imag else None

    def __call__(self, x: Round) -> Round:
        lanes = self._lanes
        product = lanes.times(x, self._real)
        if self._imag is None:
            return product
        return lanes.plus(product, lanes.times(lanes.swap_neighbours(x), self._imag))
