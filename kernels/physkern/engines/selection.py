"""Choosing an index in proportion to integer weights that change as a simulation runs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physkern._arrays import check_shape, integer, together
from physkern.math.storage import read_only
from physkern.mpi import Comm, gather_rows

from . import _sumtree
from ._checks import INT64_MAX, naturals
from ._sumtree import Ints


class WeightedSelector:
    """Non-negative integer weights, with a total below 2⁶³. Update and selection each cost O(log n).

    Tickets are numbered from 0, and each index in turn owns as many of them as its weight. So a uniform
    ticket below `total` selects an index in proportion to its weight.

    With `comm`, each rank passes and keeps its own run of the weights, in rank order. Indices and tickets
    stay global. Every rank must then make each call, though with arguments of its own.
    """

    def __init__(self, weights: ArrayLike, *, comm: Comm | None = None) -> None:
        with together(comm):
            own = naturals(weights, "weights")
            check_shape("weights", own, (None,))
        self._comm = comm
        counts = self._from_all(len(own))
        self._count = sum(counts)
        self._first = sum(counts[: self._rank])
        self._set_totals(_exact_sum(own))
        self._tree = _sumtree.build(own)
        self._weights = self._tree[len(self._tree) // 2 :][: len(own)]

    @property
    def total(self) -> int:
        """The number of tickets, on all ranks together."""
        return self._total

    @property
    def weights(self) -> Ints:
        """A read-only view of this rank's weights."""
        return read_only(self._weights)

    def select(self, ticket: int, *, exclude: int | None = None) -> int | None:
        """The index that owns `ticket`, or None past the end. The index `exclude` counts as weighing 0."""
        if self._comm is not None:
            index = int(self.select_many([ticket], exclude=exclude)[0])
            return index if index >= 0 else None
        ticket = integer("ticket", ticket)
        start, weight = self._tickets_of(exclude)
        if ticket >= self._total - weight:
            return None
        return _sumtree.owner(self._tree, ticket + weight if ticket >= start else ticket)

    def select_many(self, tickets: ArrayLike, *, exclude: int | None = None) -> Ints:
        """`select` for an array of tickets of any shape, with -1 for each that is past the end."""
        with together(self._comm):
            asked = naturals(tickets, "tickets")
        flat = asked.ravel()
        if self._comm is None and exclude is None:
            return self._owners(flat).reshape(asked.shape)
        start, weight = self._tickets_of(exclude)
        past = flat >= self._total - weight
        if weight:
            flat = np.where(past, 0, flat + weight * (flat >= start))
        indices = self._owners(flat) if self._comm is None else self._ask_all(flat, self._passed)
        indices[past] = -1
        return indices.reshape(asked.shape)

    def update(self, indices: ArrayLike, weights: ArrayLike) -> None:
        """Set the weights at `indices`, both of shape (m,), in turn. With `comm`, ranks go in order."""
        with together(self._comm):
            where, new = naturals(indices, "indices"), naturals(weights, "weights")
            check_shape("indices", where, (None,))
            check_shape("weights", new, where.shape)
            if len(where):
                self._check_index(where.max())
        if self._comm is not None:
            changes = gather_rows(np.column_stack([where, new]), self._comm, everywhere=True)
            changes[:, 0] -= self._first
            where, new = changes[(changes[:, 0] >= 0) & (changes[:, 0] < len(self._weights))].T.copy()
        old = self._weights[where]
        # Sums wrap around, so the tree is right afterwards whenever the true total fits.
        suspect = int(self._tree[1]) + _exact_sum(new) > INT64_MAX
        _sumtree.assign_all(self._tree, where, new)
        try:
            self._set_totals(_exact_sum(self._weights) if suspect else int(self._tree[1]))
        except ValueError:
            _sumtree.assign_all(self._tree, where, old)
            raise

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> int:
        return self._tickets_of(index)[1]

    def __setitem__(self, index: int, weight: int) -> None:
        if self._comm is not None:
            self.update([index], [weight])
            return
        self._check_index(index)
        weight = integer("weight", weight)
        self._set_totals(self._total + weight - int(self._weights[index]))
        _sumtree.assign(self._tree, int(index), weight)

    def __reduce__(self) -> tuple[Any, ...]:
        # A plain copy would part the weights from the tree, of which they are a view.
        if self._comm is not None:
            raise TypeError("a distributed selector cannot be copied or pickled")
        return type(self), (self._weights,)

    def __repr__(self) -> str:
        return f"<WeightedSelector: {self._count} weights, total {self._total}>"

    @property
    def _rank(self) -> int:
        return 0 if self._comm is None else self._comm.rank

    def _from_all(self, value: int) -> list[int]:
        return [value] if self._comm is None else self._comm.allgather(value)

    def _set_totals(self, own: int) -> None:
        totals = self._from_all(own)
        if sum(totals) > INT64_MAX:
            raise ValueError(f"the weights must sum to less than 2**63, not {sum(totals)}")
        self._total, self._tickets_before = sum(totals), sum(totals[: self._rank])

    def _check_index(self, index: Any) -> None:
        if not 0 <= integer("index", index, -INT64_MAX) < self._count:
            raise IndexError(f"index {index} is out of range for {self._count} weights")

    def _tickets_of(self, index: int | None) -> tuple[int, int]:
        """The first ticket of `index`, and how many it has. None has no tickets."""
        if self._comm is None:
            if index is None:
                return 0, 0
            self._check_index(index)
            return _sumtree.first_ticket(self._tree, int(index)), int(self._weights[index])
        with together(self._comm):
            if index is not None:
                self._check_index(index)
        ends = np.array([0, 0] if index is None else [index, int(index) + 1], np.int64)
        start, stop = self._ask_all(ends, self._tickets_below).tolist()
        return start, stop - start

    def _owners(self, tickets: Ints) -> Ints:
        leaves = np.empty(len(tickets), np.int64)
        work = len(tickets) * len(self._tree).bit_length()
        _sumtree.owners(len(tickets), self._tree, tickets, leaves, work=work)
        return leaves

    def _ask_all(self, questions: Ints, own_share: Any) -> Ints:
        """Answers to this rank's `questions`, each the sum of what `own_share` gives on every rank."""
        comm: Any = self._comm
        shares = own_share(gather_rows(questions, comm, everywhere=True))
        answers = np.empty_like(questions)
        comm.Reduce_scatter(shares, answers, comm.allgather(len(questions)))
        return answers

    def _tickets_below(self, indices: Ints) -> Ints:
        """For each index, how many of this rank's tickets belong to lower indices."""
        leaves = np.clip(indices - self._first, 0, len(self._weights)).tolist()
        return np.array([_sumtree.first_ticket(self._tree, leaf) for leaf in leaves], np.int64)

    def _passed(self, tickets: Ints) -> Ints:
        """For each ticket, how many of this rank's indices come before its owner."""
        own = tickets - self._tickets_before
        passed = np.where(own < 0, 0, len(self._weights))
        here = np.flatnonzero((own >= 0) & (own < self._tree[1]))
        passed[here] = self._owners(own[here])
        return passed


def _exact_sum(values: Ints) -> int:
    """The sum as a Python integer, free of overflow. Halves are summed apart where the whole could wrap."""
    if int(values.max(initial=0)) * len(values) <= INT64_MAX:
        return int(values.sum())
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum(dtype=np.uint64))
