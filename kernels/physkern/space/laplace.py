"""The lattice Laplacian, on one rank or with its rows split over many."""

import math
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
from numba import uint64
from numba.cpython.unsafe.tuple import tuple_setitem
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, check_out, contiguous, integer, positive, together, unaliased
from physkern._jit import inline, threaded
from physkern.mpi import Comm
from physkern.space.geometry import MAX_RANK, check_boundary, map_index, spacings

Field = NDArray[Any]
PerAxis = tuple[Any, ...]  # a tuple's length is known to the compiler, which unrolls the loops over axes

HALO_TAGS = (0x4C00, 0x4C01)  # the rows below and above a rank's own


def laplacian(
    u: ArrayLike,
    spacing: ArrayLike = 1.0,
    boundary: str = "periodic",
    *,
    out: Field | None = None,
    comm: Comm | None = None,
) -> Field:
    """`Σ (u[+1] + u[-1] - 2 u) / spacing²` over the lattice's axes, in an array like `u`.

    A sequence `spacing` has one entry per lattice axis, and any further axes of `u` are the components of a
    site. With a single number, every axis belongs to the lattice. Integers give float64.

    With `comm`, each rank passes and receives its own rows, in rank order. A rank may have none.
    """
    with together(comm):
        check_boundary(boundary)
        dtype = np.asarray(u).dtype
        field = as_array("u", u, dtype=np.dtype(dtype.char) if dtype.char in "fdFD" else np.float64)
        weights = _weights(_hashable(spacing), field.ndim, field.dtype)
        if out is None:
            out = np.empty_like(field)
        else:
            check_out(out, field.shape, field.dtype)
            field = unaliased(field, out)
    with contiguous(out) as result:
        if comm is None:
            _fill_rows(result, field, 0, len(field), weights, boundary)
        else:
            _fill_own_rows(result, field, weights, boundary, comm)
    return out


def _hashable(spacing: Any) -> Any:
    if type(spacing) is float:
        return spacing
    return (
        positive("spacing", np.asarray(spacing).item())
        if np.ndim(spacing) == 0
        else spacings(spacing, len(spacing))
    )


@lru_cache
def _weights(spacing: float | tuple[float, ...], ndim: int, dtype: np.dtype[Any]) -> PerAxis:
    """1 / spacing² for each lattice axis, in the field's precision."""
    rank = len(spacing) if isinstance(spacing, tuple) else ndim
    integer(f"the number of lattice axes of a field with {ndim} axes", rank, 1, min(ndim, MAX_RANK))
    real = np.finfo(dtype)
    weights = [1 / h / h for h in spacings(spacing, rank)]
    if not all(float(real.tiny) <= weight <= float(real.max) for weight in weights):
        raise ValueError(f"1 / spacing² is out of the range of {real.dtype} for spacing {spacing}")
    return tuple(map(real.dtype.type, weights))


def _fill_own_rows(out: Field, u: Field, weights: PerAxis, boundary: str, comm: Comm) -> None:
    layouts = comm.allgather((len(u), (u.shape[1:], u.dtype, weights, boundary)))
    if len({layout for _, layout in layouts}) > 1:
        raise ValueError("the ranks differ in the shape of a row, or in dtype, spacing or boundary")
    bounds = [0, *accumulate(rows for rows, _ in layouts)]
    halos, requests = _start_halo_exchange(u, bounds, boundary, comm)
    _fill_rows(out, u, 1, len(u) - 1, weights, boundary)
    for request in requests:
        request.Wait()
    # An end row is the middle of a lattice of three rows, so the kernel need not know of halos.
    for row in {0, len(u) - 1} if len(u) else ():
        below = u[row - 1 : row] if row > 0 else halos[0]
        above = u[row + 1 : row + 2] if row < len(u) - 1 else halos[1]
        three = np.concatenate([below, u[row : row + 1], above])
        result = np.empty_like(three)
        _fill_rows(result, three, 1, 2, weights, boundary)
        out[row] = result[1]


def _start_halo_exchange(u: Field, bounds: list[int], boundary: str, comm: Comm) -> tuple[Field, list[Any]]:
    """The rows just below and above this rank's, valid once the requests are done.

    Rank k has the rows from `bounds[k]` to `bounds[k + 1]`. A halo's owner need not be the next rank,
    which may have no rows, and the boundary can lead anywhere.
    """
    halos = np.zeros((2, 1, *u.shape[1:]), u.dtype)
    requests = []
    for rank in range(comm.size):
        if bounds[rank] == bounds[rank + 1]:
            continue
        for halo, tag, wanted in zip(halos, HALO_TAGS, (bounds[rank] - 1, bounds[rank + 1]), strict=True):
            row = map_index(wanted, bounds[-1], boundary)
            owner = bisect_right(bounds, row) - 1
            if rank == comm.rank:
                requests.append(comm.Irecv(halo, owner, tag))
            if owner == comm.rank:
                requests.append(comm.Isend(u[row - bounds[owner] :][:1], rank, tag))
    return halos, requests


def _fill_rows(out: Field, u: Field, first: int, last: int, weights: PerAxis, boundary: str) -> None:
    if first >= last or u.size == 0:
        return
    shape = u.shape[: len(weights)]
    # The two parts of a complex number are just more components.
    real = u.reshape(*shape, -1).view(weights[0].dtype)
    real.flags.writeable = False  # one compiled signature, whether the caller's array is writeable or not
    row = real.size // len(real)
    count, flat_out = (last - first) * row, out.reshape(-1).view(real.dtype)
    jumps = _jumps(real.shape, boundary)
    _stencil(count, first * row, flat_out, real, jumps, *weights, work=count // 2)


@lru_cache
def _jumps(shape: tuple[int, ...], boundary: str) -> Field:
    """How many elements away (3, axes) a step leads: inside an axis, off its start and off its end."""
    *extents, _ = shape
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(extents))]
    off_start = [map_index(-1, n, boundary) for n in extents]
    off_end = [map_index(n, n, boundary) - (n - 1) for n in extents]
    return np.array([[1] * len(extents), off_start, off_end]) * strides


@threaded
def _stencil(
    start: int, stop: int, offset: int, out: Field, field: Field, jumps: Field, *weights: Any
) -> None:
    """Fills flat elements, in stretches within which each neighbour is a fixed number of elements away."""
    start, stop = start + offset, stop + offset
    u, shape = field.reshape(field.size), field.shape[:-1]
    strides, off_start, off_end = jumps[0], jumps[1], jumps[2]
    last = len(shape) - 1
    site = strides[last]
    length = shape[last] * site
    down = up = shape  # any tuple of one integer per axis
    for line in range(start // length, (stop + length - 1) // length):
        rest = line
        for axis in range(last - 1, -1, -1):
            rest, c = divmod(rest, shape[axis])
            down = tuple_setitem(down, axis, off_start[axis] if c == 0 else -strides[axis])
            up = tuple_setitem(up, axis, off_end[axis] if c == shape[axis] - 1 else strides[axis])
        # A line along the last axis has three stretches: its first site, its inner sites, its last site.
        begin, at = line * length, 0
        while at < length:
            end = at + site if at == 0 or at == length - site else length - site
            down = tuple_setitem(down, last, off_start[last] if at == 0 else -site)
            up = tuple_setitem(up, last, off_end[last] if end == length else site)
            _stretch(max(begin + at, start), min(begin + end, stop), out, u, down, up, weights)
            at = end


@inline
def _stretch(
    start: int, stop: int, out: Field, u: Field, down: PerAxis, up: PerAxis, weights: PerAxis
) -> None:
    # Unsigned indices spare the test for negative ones, which would keep the loop scalar.
    for p in range(start, stop):
        twice = u[uint64(p)] + u[uint64(p)]
        total = out.dtype.type(-0.0)
        for axis in range(len(weights)):
            total += (u[uint64(p + up[axis])] + u[uint64(p + down[axis])] - twice) * weights[axis]
        out[uint64(p)] = total
