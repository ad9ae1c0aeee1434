"""Named columns that describe the same objects."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, Self

import numpy as np

from physkern._arrays import integer
from physkern.math.matrix import VectorList


class Attributes(MutableMapping[str, VectorList]):
    """A mapping from labels to VectorLists of equal length, each with its own scalar, dimension and backend.

    A column keeps its id through renaming and replacement, and an id is never given out twice. Iteration goes
    by id. An array of shape (n, dim) or (n,) becomes a column without a copy; booleans are held as u8.
    """

    def __init__(self, columns: Mapping[str, Any] | None = None) -> None:
        self._slots: dict[int, tuple[str, VectorList]] = {}
        self._ids: dict[str, int] = {}
        self._slot_count = 0
        self.update(columns or {})

    @property
    def n_objects(self) -> int | None:
        """The length of every column, or None while there is none."""
        return next((len(column) for _, column in self._slots.values()), None)

    @property
    def slot_count(self) -> int:
        """The id that the next column will get. It can be raised, to leave a gap."""
        return self._slot_count

    @slot_count.setter
    def slot_count(self, count: int) -> None:
        self._slot_count = integer("slot_count", count, low=self._slot_count)

    def insert(self, label: str, values: Any, scalar: Any = None) -> int:
        """Add a column under a new label, cast to `scalar` if one is named. Returns its id."""
        self._check_unused(label)
        column, slot = _column(values, scalar), self._slot_count
        self._check_length(label, column)
        self.slot_count += 1
        self._ids[label], self._slots[slot] = slot, (label, column)
        return slot

    def rename(self, label: str, new_label: str) -> None:
        slot = self.id_of(label)
        if new_label != label:
            self._check_unused(new_label)
            self._slots[slot] = new_label, self[label]
            self._ids[new_label] = self._ids.pop(label)

    def id_of(self, label: str) -> int:
        if label not in self._ids:
            raise KeyError(f"there is no attribute {label!r}")
        return self._ids[label]

    def label_of(self, id: int) -> str:
        if id not in self._slots:
            raise KeyError(f"no attribute has id {id!r}")
        return self._slots[id][0]

    def by_id(self, id: int) -> VectorList:
        return self[self.label_of(id)]

    def copy(self) -> Self:
        """A copy with the same ids that shares no values."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _ids=self._ids.copy())
        other._slots = {slot: (label, column.copy()) for slot, (label, column) in self._slots.items()}
        return other

    __copy__ = copy

    def __getitem__(self, label: str) -> VectorList:
        return self._slots[self.id_of(label)][1]

    def __setitem__(self, label: str, values: Any) -> None:
        if label not in self._ids:
            self.insert(label, values)
            return
        column = _column(values, None)
        self._check_length(label, column)
        self._slots[self._ids[label]] = label, column

    def __delitem__(self, label: str) -> None:
        del self._slots[self.id_of(label)], self._ids[label]

    def __iter__(self) -> Iterator[str]:
        return (label for label, _ in self._slots.values())

    def __len__(self) -> int:
        return len(self._slots)

    def __eq__(self, other: object) -> bool:
        """Equal in labels, ids and values, and for a PhysObj in its description too."""
        return type(other) is type(self) and vars(self) == vars(other)

    def __repr__(self) -> str:
        columns = ", ".join(f"{label}: {column.scalar}{list(column.shape)}" for label, column in self.items())
        return f"<{type(self).__name__} {{{columns}}}>"

    def _check_unused(self, label: str) -> None:
        if _text("a label", label) in self._ids:
            raise ValueError(f"there is an attribute {label!r} already")

    def _check_length(self, label: str, column: VectorList) -> None:
        if self.n_objects not in (None, len(column)):
            raise ValueError(f"{label!r} must describe {self.n_objects} objects, not {len(column)}")


class PhysObj(Attributes):
    """Attributes with an id, a label and a comment of their own."""

    def __init__(
        self, columns: Mapping[str, Any] | None = None, *, id: int = 0, label: str = "", comment: str = ""
    ) -> None:
        self.id = integer("id", id, high=2**64 - 1)
        self.label, self.comment = _text("label", label), _text("comment", comment)
        super().__init__(columns)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    return value


def _column(values: Any, scalar: Any) -> VectorList:
    if isinstance(values, VectorList) and scalar is None:
        return values
    if isinstance(values, list | tuple) and np.ndim(values) == 1:
        values = [[value] for value in values]  # not through NumPy, which may round large integers
    if isinstance(values, np.ndarray) and values.ndim == 1:
        values = values[:, None]
    if isinstance(values, list | tuple | np.ndarray) and (flags := np.asanyarray(values)).dtype == bool:
        values = flags.view(np.uint8)
    return VectorList(values, scalar)
