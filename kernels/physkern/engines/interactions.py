"""Payloads that belong to pairs, triples or larger groups of objects."""

from collections.abc import Callable, Iterator, MutableMapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy as shallow_copy
from typing import Any, Self

import numba
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from physkern._arrays import integer
from physkern.math.storage import read_only

from . import _keytable
from ._checks import naturals
from ._keytable import NONE, Ints

# Rows in one call of `apply`'s function. It is fixed, so that no result depends on the number of threads.
BLOCK = 1 << 15
_PROBE_WORK = 8  # elementary steps in one look-up


class Interactions(MutableMapping[Sequence[int], Any]):
    """A mapping from keys, which are tuples of object indices ("nodes"), to payloads of one NumPy dtype.

    Unless `ordered`, (2, 1) and (1, 2) are the same key, and it is stored sorted. Keys may differ in length
    unless `arity` fixes it. `dtype` may be structured, a subarray such as `(float, 3)`, or `object`.

    Each entry has an id, which it keeps until it is removed. Freed ids are reused last-in first-out.
    Iteration and the arrays `ids`, `nodes` and `payloads` all go by ascending id.
    """

    def __init__(self, dtype: DTypeLike = float, *, ordered: bool = False, arity: int | None = None) -> None:
        self._ordered = ordered
        self._arity = None if arity is None else integer("arity", arity, low=1)
        self._table = np.zeros(1, np.int64)
        self._nodes = np.empty((0, arity or 1), np.int64)  # by id; a free id's row starts with NONE
        self._payloads = np.empty(0, dtype)
        self._free: list[int] = []
        self._end = 0  # ids from here on have never been used
        self.revision = 0
        """Grows with every change, so that whatever is derived from the entries can be cached."""

    @property
    def ordered(self) -> bool:
        return self._ordered

    @property
    def ids(self) -> Ints:
        """The ids in use, ascending: shape (m,)."""
        return np.flatnonzero(self._nodes[: self._end, 0] != NONE)

    @property
    def nodes(self) -> Ints:
        """The keys, read-only: shape (m, longest arity so far), with shorter keys padded by -1.

        Like `payloads`, this is a view while no id is free, and holds only until the next change.
        """
        return read_only(self._nodes[self._used()])

    @property
    def payloads(self) -> NDArray[Any]:
        """The payloads, read-only: shape (m, ...). Assign to this attribute to replace them all."""
        return read_only(self._payloads[self._used()])

    @payloads.setter
    def payloads(self, payloads: ArrayLike) -> None:
        self._payloads[self._used()] = self._checked_payloads(payloads, len(self))
        self.revision += 1

    def insert(self, keys: ArrayLike, payloads: ArrayLike) -> Ints:
        """Set m keys of shape (m, arity) in turn, to m payloads or all to one, and return their ids.

        A key that is there already keeps its id and gets the new payload.
        """
        rows = self._checked_keys(keys)
        values = self._checked_payloads(payloads, len(rows))
        self._reserve(*rows.shape)
        ids = np.empty(len(rows), np.int64)
        spare = np.array(self._free[: -len(rows) - 1 : -1], np.int64)
        added = _keytable.insert(self._table, self._nodes, self._padded(rows), ids, spare, self._end)
        reused = min(added, len(spare))
        del self._free[len(self._free) - reused :]
        fresh = slice(self._end, self._end + added - reused)
        self._end = fresh.stop
        self._payloads[fresh if added - reused == len(ids) else ids] = values
        self.revision += 1
        return ids

    def find(self, keys: ArrayLike) -> Ints:
        """The ids of m keys of shape (m, arity), with -1 for each absent one."""
        rows = self._checked_keys(keys)
        ids = np.full(len(rows), NONE, np.int64)
        if rows.shape[1] <= self._nodes.shape[1]:
            work = _PROBE_WORK * len(rows)
            _keytable.find(len(rows), self._table, self._nodes, self._padded(rows), ids, work=work)
        return ids

    def remove(self, keys: ArrayLike) -> Ints:
        """Remove m keys of shape (m, arity) in turn. Returns the ids they had, or -1 where absent."""
        rows = self._checked_keys(keys)
        if rows.shape[1] > self._nodes.shape[1]:
            return np.full(len(rows), NONE, np.int64)
        return self._remove(self._padded(rows))

    def prune(self, n_objects: int) -> tuple[Ints, NDArray[Any]]:
        """Remove, by ascending id, every entry with a node >= `n_objects`. Returns (nodes, payloads)."""
        n_objects = integer("n_objects", n_objects)
        nodes = self._nodes[: self._end]
        beyond = np.logical_or.reduce([column >= n_objects for column in nodes.T])
        ids = np.flatnonzero(beyond & (nodes[:, 0] != NONE))
        removed = nodes.take(ids, axis=0), self._payloads.take(ids, axis=0)
        self._remove(removed[0])
        return removed

    def apply(self, function: Callable[[Ints, NDArray[Any]], ArrayLike]) -> None:
        """Replace the payloads by `function(nodes, payloads)`, called on blocks of rows from several threads.

        NumPy and `nogil` numba functions run in parallel. If a call raises, no payload changes.
        """
        nodes, payloads = self.nodes, self.payloads
        changed = np.empty_like(payloads)

        def change(start: int) -> None:
            rows = slice(start, start + BLOCK)
            changed[rows] = self._checked_payloads(function(nodes[rows], payloads[rows]), len(nodes[rows]))

        with ThreadPoolExecutor(numba.get_num_threads()) as pool:
            list((pool.map if len(nodes) > BLOCK else map)(change, range(0, len(nodes), BLOCK)))
        self.payloads = changed

    def clear(self) -> None:
        self.prune(0)

    def copy(self) -> Self:
        """An independent copy, with the same ids."""
        other = object.__new__(type(self))
        vars(other).update({name: shallow_copy(value) for name, value in vars(self).items()})
        return other

    __copy__ = copy

    def __len__(self) -> int:
        return self._end - len(self._free)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return (tuple(node for node in row if node != NONE) for row in self.nodes.tolist())

    def __getitem__(self, key: Sequence[int]) -> Any:
        entry = self.find([key])[0]
        if entry == NONE:
            raise KeyError(key)
        return self._payloads.take([entry], axis=0)[0]  # a copy, since the id may be reused

    def __setitem__(self, key: Sequence[int], payload: Any) -> None:
        if self._payloads.dtype == object:  # NumPy would unpack a payload that is itself a sequence
            self.insert([key], np.fromiter([payload], object))
        else:
            self.insert([key], [payload])

    def __delitem__(self, key: Sequence[int]) -> None:
        """Remove `key`. An absent key is no error."""
        self.remove([key])

    def __repr__(self) -> str:
        return f"<Interactions: {len(self)} of {self._payloads.dtype}, ordered={self._ordered}>"

    def _used(self) -> Ints | slice:
        return self.ids if self._free else slice(self._end)

    def _remove(self, rows: Ints) -> Ints:
        ids = np.empty(len(rows), np.int64)
        _keytable.remove(self._table, self._nodes, rows, ids)
        self._free += ids[ids != NONE].tolist()
        self.revision += 1
        return ids

    def _reserve(self, count: int, arity: int) -> None:
        """Make room for `count` more keys of this length."""
        self._table = _keytable.with_room(self._table, len(self) + count)
        capacity, width = self._nodes.shape
        if len(self) + count > capacity:
            capacity = max(len(self) + count, 2 * capacity)
            payloads = np.empty((capacity, *self._payloads.shape[1:]), self._payloads.dtype)
            payloads[: self._end] = self._payloads[: self._end]
            self._payloads = payloads
        if capacity > len(self._nodes) or arity > width:
            nodes = np.empty((capacity, max(arity, width)), np.int64)
            nodes[: self._end, :width] = self._nodes[: self._end]
            nodes[: self._end, width:] = NONE
            self._nodes = nodes

    def _padded(self, rows: Ints) -> Ints:
        missing = self._nodes.shape[1] - rows.shape[1]
        return np.hstack([rows, np.full((len(rows), missing), NONE)]) if missing else rows

    def _checked_keys(self, keys: ArrayLike) -> Ints:
        rows = naturals(keys, "nodes")
        if rows.shape == (0,):
            return rows.reshape(0, self._nodes.shape[1])
        if rows.ndim != 2 or rows.shape[1] < 1 or self._arity not in (None, rows.shape[1]):
            raise ValueError(f"keys must have shape (m, {self._arity or 'arity'}), not {rows.shape}")
        if self._ordered:
            return rows
        if rows.shape[1] != 2:
            return np.sort(rows, axis=1)
        pairs = np.empty_like(rows)  # several times quicker than sorting millions of short rows
        np.minimum(rows[:, 0], rows[:, 1], out=pairs[:, 0])
        np.maximum(rows[:, 0], rows[:, 1], out=pairs[:, 1])
        return pairs

    def _checked_payloads(self, payloads: Any, count: int) -> NDArray[Any]:
        dtype, shape = self._payloads.dtype, self._payloads.shape[1:]
        if dtype.kind in "biufc":
            given = np.asarray(payloads)
            wider = "biufc"[: "biufc".index(dtype.kind.replace("i", "u")) + 1]
            if given.size and given.dtype.kind not in wider:
                raise TypeError(f"payloads of {given.dtype} cannot be stored as {dtype}")
            values = given.astype(dtype, copy=False)
            if dtype.kind in "iu" and values is not given and (values != given).any():
                raise ValueError(f"a payload does not fit {dtype}")
        else:
            values = np.asarray(payloads, dtype)
        if values.shape not in (shape, (count, *shape)):
            raise ValueError(f"payloads must have shape {(count, *shape)} or {shape}, not {values.shape}")
        return values
