"""The lattice Laplacian, on one rank or with its rows split over many."""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, check_out, contiguous, integer, positive, together, unaliased
from physkern._jit import inline, jit, threaded
from physkern.mpi import Comm
from physkern.space.geometry import MAX_RANK, check_boundary, map_index, spacings

Field = NDArray[Any]
Ints = NDArray[np.int64]
Bounds = tuple[int, ...]  # rank k has the rows from `bounds[k]` up to `bounds[k + 1]`

HALO_TAGS = (0x4C00, 0x4C01)  # the rows below and above a rank's own
_TILE = 4096  # elements that are still in the cache when the ends of their lines are mended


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
def _weights(spacing: float | tuple[float, ...], ndim: int, dtype: np.dtype[Any]) -> Field:
    """1 / spacing² for each lattice axis, in the field's precision."""
    rank = len(spacing) if isinstance(spacing, tuple) else ndim
    integer(f"the number of lattice axes of a field with {ndim} axes", rank, 1, min(ndim, MAX_RANK))
    real = np.finfo(dtype)
    weights = [1 / h / h for h in spacings(spacing, rank)]
    if not all(float(real.tiny) <= weight <= float(real.max) for weight in weights):
        raise ValueError(f"1 / spacing² is out of the range of {real.dtype} for spacing {spacing}")
    return np.array(weights, real.dtype)


def _fill_own_rows(out: Field, u: Field, weights: Field, boundary: str, comm: Comm) -> None:
    layouts = comm.allgather((len(u), (u.shape[1:], u.dtype.char, weights.tobytes(), boundary)))
    if len({layout for _, layout in layouts}) > 1:
        raise ValueError("the ranks differ in the shape of a row, or in dtype, spacing or boundary")
    bounds = (0, *accumulate(rows for rows, _ in layouts))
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


def _start_halo_exchange(u: Field, bounds: Bounds, boundary: str, comm: Comm) -> tuple[Field, list[Any]]:
    """The rows just below and above this rank's, valid once the requests are done."""
    halos = np.zeros((2, 1, *u.shape[1:]), u.dtype)
    requests = []
    for side, owner, row, reader in _halo_routes(bounds, boundary, comm.rank):
        if reader == comm.rank:
            requests.append(comm.Irecv(halos[side], owner, HALO_TAGS[side]))
        if owner == comm.rank:
            requests.append(comm.Isend(u[row : row + 1], reader, HALO_TAGS[side]))
    return halos, requests


@lru_cache
def _halo_routes(bounds: Bounds, boundary: str, rank: int) -> list[tuple[int, int, int, int]]:
    """The side, the owner, the owner's row and the reader of each halo that this rank sends or receives.

    A halo's owner need not be the next rank, which may have no rows, and the boundary can lead anywhere.
    """
    routes = []
    for reader, (first, stop) in enumerate(pairwise(bounds)):
        for side, wanted in enumerate((first - 1, stop) if first < stop else ()):
            row = map_index(wanted, bounds[-1], boundary)
            owner = bisect_right(bounds, row) - 1
            if rank in (owner, reader):
                routes.append((side, owner, row - bounds[owner], reader))
    return routes


def _fill_rows(out: Field, u: Field, first: int, last: int, weights: Field, boundary: str) -> None:
    if first >= last or u.size == 0:
        return
    flat, flat_out = u.ravel(), np.asarray(out).ravel()
    if u.dtype.kind == "c":  # the two parts of a complex number are just more components
        flat, flat_out = flat.view(weights.dtype), flat_out.view(weights.dtype)
    flat.setflags(write=False)  # one compiled signature, whether the caller's array is writeable or not
    row = len(flat) // len(u)
    count, axes = (last - first) * row, _axes(u.shape[: len(weights)], len(flat), boundary)
    _stencil(count, first * row, flat_out, flat, axes, weights, work=count // 2)


@lru_cache
def _axes(shape: tuple[int, ...], size: int, boundary: str) -> Ints:
    """For each axis: its extent, and how many elements away a step leads inside it and off its two ends."""
    rows, stride = [], size
    for n in shape:
        stride //= n
        off_start, off_end = map_index(-1, n, boundary), map_index(n, n, boundary) - (n - 1)
        rows.append([n, stride, off_start * stride, off_end * stride])
    return np.array(rows)


@threaded
def _stencil(start: int, stop: int, offset: int, out: Field, u: Field, axes: Ints, weights: Field) -> None:
    """Fills flat elements from `offset` on, in stretches within which each neighbour is a fixed number away.

    Short lines are filled many at once, as if they had no ends. Those are then mended.
    """
    last = len(axes) - 1
    site, line = axes[last, 1], axes[last, 0] * axes[last, 1]
    mend = site * line <= _TILE
    rim, inward = site * mend, min(site, line - site)
    down, up = np.empty(len(axes), np.int64), np.empty(len(axes), np.int64)
    skew = np.int64(out.ctypes.data) // out.itemsize  # with it, tiles start on a cache line
    at, stop = start + offset, stop + offset
    while at < stop:
        end: Any = min(at + _TILE - (skew + at) % _TILE, stop)
        for axis in range(len(axes) - mend):
            extent, stride = axes[axis, 0], axes[axis, 1]
            layer = at // stride
            c = layer % extent
            down[axis] = axes[axis, 2] if c == 0 else -stride
            up[axis] = axes[axis, 3] if c == extent - 1 else stride
            end = min(end, stride * (layer + (extent - 1 - c if 0 < c < extent - 1 else 1)))
        if mend:
            down[last], up[last] = -site, site
        _stretch(max(at, rim), min(end, len(u) - rim), np.int64(1), out, u, down, up, weights)
        for c in range(-rim, rim):  # the components of each line's last site, and then of its first
            down[last], up[last] = (-inward, axes[last, 3]) if c < 0 else (axes[last, 2], inward)
            _stretch(at + (c - at) % line, end, line, out, u, down, up, weights)
        at = end


@jit
def _stretch(start: int, stop: int, step: int, out: Field, u: Field, down: Ints, up: Ints, w: Field) -> None:
    """Fills every `step`-th element. Up to three axes share a pass, and each further one takes its own."""
    count, rank = (stop - start + step - 1) // step, len(w)
    j, k = min(1, rank - 1), min(2, rank - 1)
    x, y, z = (down[0], up[0], w[0]), (down[j], up[j], w[j]), (down[k], up[k], w[k])
    if rank == 1:
        for i in range(count):
            p = start + i * step
            out[uint64(p)] = _term(u, p, x)
    elif rank == 2:
        for i in range(count):
            p = start + i * step
            out[uint64(p)] = _term(u, p, x) + _term(u, p, y)
    else:
        for i in range(count):
            p = start + i * step
            out[uint64(p)] = _term(u, p, x) + _term(u, p, y) + _term(u, p, z)
    for axis in range(3, rank):
        x = down[axis], up[axis], w[axis]
        for i in range(count):
            p = start + i * step
            out[uint64(p)] += _term(u, p, x)


@inline
def _term(u: Field, p: int, axis: tuple[Any, Any, Any]) -> float:
    # Unsigned indices spare the test for negative ones, which would keep the loop scalar.
    down, up, weight = axis
    return (u[uint64(p + up)] + u[uint64(p + down)] - (u[uint64(p)] + u[uint64(p)])) * weight
