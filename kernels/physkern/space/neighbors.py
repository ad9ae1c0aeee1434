"""Which particles are within a cutoff of each other."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physkern._arrays import as_array, check_finite, integer, positive, together
from physkern.mpi import Comm
from physkern.space import _cells, _slabs
from physkern.space._cells import Floats, Ints
from physkern.space._scan import Scan
from physkern.space.boxes import Box

ID_BITS = 31  # two particle indices are sorted as one integer
CUTOFF_RANGE = (1e-150, 1e150)  # so that its square is an ordinary number
MAX_CELL_PAIRS = 2**36
GROUP = 12  # particles of sparse cells that share one search for their adjacent cells


def neighbor_pairs(
    positions: ArrayLike,
    cutoff: float,
    box: Any = None,
    *,
    alive: ArrayLike | None = None,
    sort: bool = False,
    comm: Comm | None = None,
) -> Ints:
    """The pairs (m, 2) of rows of `positions` (n, dim) with `0 < distance² < cutoff²`, each once, as i < j.

    `box` is the edge lengths of a periodic box, or a `PeriodicBox`. Distances are then to the nearest image,
    and positions may lie outside it. Particles that are not `alive` are left out. The order of the pairs does
    not depend on the threads; with `sort` it is lexicographic.

    With `comm`, each rank passes its own rows, which are numbered on from those of the ranks before it, and
    each pair comes back on one rank. With `sort` that is the rank that passed i, so the ranks' results join
    up to the serial one.
    """
    if comm is None:
        return CellList(positions, cutoff, box, alive=alive).pairs(sort=sort)
    with together(comm):
        n, ids, rows, cutoff, lengths = _checked(positions, cutoff, box, alive)
    settings = rows.shape[1], cutoff, None if box is None else lengths.tobytes(), bool(sort)
    layouts = comm.allgather((n, settings))
    if len({layout for _, layout in layouts}) > 1:
        raise ValueError("the ranks differ in the positions' dimension, or in cutoff, box or sort")
    bounds = np.cumsum([0, *(count for count, _ in layouts)])
    integer("the number of particles", bounds[-1], 0, 2**ID_BITS)
    global_ids = bounds[comm.rank] + (np.arange(n) if ids is None else ids)
    slab = _slabs.decompose(rows, global_ids, cutoff, lengths, comm)
    with together(comm):
        local = CellList(slab.positions, cutoff, lengths).pairs()
    # Local indices rise with the global ones, so i is still the smaller, and its owner reports the pair.
    pairs = slab.ids[local.compress(slab.owned[local[:, 0]], axis=0)]
    if not sort:
        return pairs
    keys = _sorted_keys(pairs[:, 0], pairs[:, 1])
    keys = _slabs.exchange(keys, np.diff(np.searchsorted(keys, bounds << ID_BITS)), comm)
    return _as_pairs(np.sort(keys))


class CellList:
    """A snapshot of the particles, sorted into cells, that answers several queries.

    The arguments are those of `neighbor_pairs`. After the particles move, make a new one.
    """

    def __init__(
        self, positions: ArrayLike, cutoff: float, box: Any = None, *, alive: ArrayLike | None = None
    ) -> None:
        self._n, ids, rows, self._cutoff, lengths = _checked(positions, cutoff, box, alive)
        self._grid = _cells.build(rows, self._cutoff, lengths)
        sizes = np.diff(self._grid.starts)
        if (crowding := int((sizes * (sizes - 1)).sum()) // 2) > MAX_CELL_PAIRS:
            raise ValueError(
                f"too crowded: {crowding} pairs share a cell, and at most {MAX_CELL_PAIRS} may. "
                "Is the cutoff too large, or are the particles all in one place?"
            )
        self._ids = self._grid.order if ids is None else ids[self._grid.order]
        self._positions = _cells.in_order(rows, self._grid.order)
        self._box = np.zeros(rows.shape[1]) if lengths is None else lengths

    @property
    def occupied_cells(self) -> int:
        return len(self._grid.keys)

    def count(self) -> int:
        """The number of pairs, without listing them."""
        return self._scan.count

    def pairs(self, *, sort: bool = False) -> Ints:
        """The pairs (m, 2) within the cutoff, as from `neighbor_pairs`."""
        return _listed(self._scan, sort)

    def candidates(self, *, sort: bool = False) -> Ints:
        """The pairs (m, 2) in the same or adjacent cells, whatever their distance."""
        all_at_origin = np.zeros((len(self._ids), 1))
        return _listed(Scan(self._grid, all_at_origin, self._ids, self._box[:1], -1.0, 1.0, group=1), sort)

    def adjacency(self) -> tuple[Ints, Ints]:
        """`starts` and `others`, where `others[starts[i]:starts[i + 1]]` are i's neighbours, rising."""
        pairs = self.pairs()
        keys = _sorted_keys(pairs.ravel(), pairs[:, ::-1].ravel())
        return np.searchsorted(keys, np.arange(self._n + 1) << ID_BITS), keys & (2**ID_BITS - 1)

    @cached_property
    def _scan(self) -> Scan:
        return Scan(
            self._grid, self._positions, self._ids, self._box, 0.0, self._cutoff * self._cutoff, GROUP
        )


def _checked(
    positions: ArrayLike, cutoff: float, box: Any, alive: ArrayLike | None
) -> tuple[int, Ints | None, Floats, float, Any]:
    """The number of rows, the living ones' indices (None for all) and positions, the cutoff and the box."""
    rows = as_array("positions", positions, (None, None))
    n, dim = rows.shape
    integer("the number of particles", n, 0, 2**ID_BITS)
    integer("the positions' dimension", dim, 1)
    cutoff = positive("cutoff", cutoff)
    if not CUTOFF_RANGE[0] <= cutoff <= CUTOFF_RANGE[1]:
        raise ValueError(f"cutoff must be from {CUTOFF_RANGE[0]} to {CUTOFF_RANGE[1]}, not {cutoff}")
    lengths = None if box is None else _lengths(box, dim, cutoff)
    if alive is None:
        check_finite("positions", rows)
        ids = None
    else:
        mask = as_array("alive", alive, (n,), np.bool_)
        if not np.isfinite(rows).all():
            check_finite("positions", np.where(mask[:, None], rows, 0))
        ids, rows = np.flatnonzero(mask), rows.compress(mask, axis=0)
    return n, ids, _cells.reduced(rows, cutoff, lengths), cutoff, lengths


def _lengths(box: Any, dim: int, cutoff: float) -> Floats:
    if isinstance(box, Box):
        if not box.periodic:
            raise TypeError(f"box must be periodic, but is {box}; between walls, pass no box")
        box = box.lengths
    lengths = np.empty(dim)
    lengths[:] = as_array("box", box, (dim,) if np.ndim(box) else ())
    check_finite("the box's lengths", lengths)
    with np.errstate(over="ignore"):
        check_finite("twice the box's length", 2 * lengths)
    if not lengths.min() > 0:
        raise ValueError(f"the box's lengths must be positive, not {lengths}")
    if 2 * cutoff > lengths.min():
        raise ValueError(
            f"cutoff {cutoff} is above half the box {lengths}, so a particle could meet two images"
        )
    return lengths


def _listed(scan: Scan, sort: bool) -> Ints:
    pairs = scan.pairs()
    return _as_pairs(_sorted_keys(pairs[:, 0], pairs[:, 1])) if sort else pairs


def _sorted_keys(i: Ints, j: Ints) -> Ints:
    keys = i << ID_BITS
    keys |= j
    keys.sort()
    return keys


def _as_pairs(keys: Ints) -> Ints:
    pairs = np.empty((len(keys), 2), np.int64)
    np.right_shift(keys, ID_BITS, out=pairs[:, 0])
    np.bitwise_and(keys, 2**ID_BITS - 1, out=pairs[:, 1])
    return pairs
