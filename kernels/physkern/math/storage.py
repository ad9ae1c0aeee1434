"""The raw-storage protocol, which every container and structured matrix follows."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from physkern._arrays import integer
from physkern.math import sparse
from physkern.math.casts import convert
from physkern.math.scalars import Array, Scalar

MAX_SIZE = 2**63 - 1
MAX_RANK = 32


class RawStorage:  # no ABC, whose isinstance would be a tenth of a small call
    """Elements by flat row-major index, whatever holds them.

    | `backend` | `buffer` holds                      |
    |-----------|-------------------------------------|
    | "dense"   | every element                       |
    | "sparse"  | the non-zero elements               |
    | "packed"  | a structured matrix's free entries  |
    """

    __slots__ = ("_scalar", "_shape")
    __array_priority__ = 100  # `array @ container` is ours to work out
    _is_bulky = False  # whether, as an operand, it is better written out in bands than whole
    _shape: tuple[int, ...]
    _scalar: Scalar

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def scalar(self) -> Scalar:
        return self._scalar

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._scalar.dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of logical elements, stored or not."""
        return math.prod(self._shape)

    @property
    @abstractmethod
    def backend(self) -> str: ...

    @property
    @abstractmethod
    def buffer(self) -> Array:
        """The stored values as a flat view, in order of index. A sparse one is read-only."""

    @abstractmethod
    def stored_indices(self) -> Array:
        """The flat index of each value in `buffer`, ascending, as int64."""

    @abstractmethod
    def get_flat(self, index: int) -> Any: ...

    @abstractmethod
    def set_flat(self, index: int, value: Any) -> None: ...

    @abstractmethod
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The logical values. Only the dense backend gives them without a copy."""

    @abstractmethod
    def _as_container(self) -> Any:
        """The same values in a container, to work with them as an operand."""

    @abstractmethod
    def _whole(self) -> Array:
        """All the logical values. Those of the dense backend are its own array."""

    @abstractmethod
    def _band(self, band: slice) -> Array:
        """The logical values at a range of flat indices."""

    def entries(self) -> sparse.Entries:
        """The ascending flat indices of the non-zero logical elements, and their values."""
        return sparse.entries_of(self.__array__().ravel())

    def for_each(self, callback: Callable[[int, Any], object]) -> None:
        """Call `callback(flat_index, value)` with Python numbers for each stored value, in order."""
        for index, value in zip(self.stored_indices().tolist(), self.buffer.tolist(), strict=True):
            callback(index, value)

    def update(self, callback: Callable[[Array], Any]) -> None:
        """Replace the stored values by `callback(values)`. If it raises, nothing changes."""
        values = self.buffer.copy()
        result = convert(callback(values), self._scalar)
        if np.shape(result) != values.shape:
            raise ValueError(f"the callback must return shape {values.shape}, not {np.shape(result)}")
        self._replace_stored(result)

    def _replace_stored(self, values: Array) -> None:
        self.buffer[:] = values

    def _checked_flat(self, index: int) -> int:
        if not 0 <= (index := integer("a flat index", index, -MAX_SIZE)) < self.size:
            raise IndexError(f"flat index {index} is out of range for {self.size} elements")
        return index

    def _fresh_array(self, dtype: Any, copy: bool | None) -> Array:
        """`__array__` for a backend that has to write its values out."""
        if copy is False:
            raise ValueError(f"{self.backend} storage has no array to share")
        return np.asarray(self._whole(), dtype)


def checked_shape(shape: Any) -> tuple[int, ...]:
    """A shape as a tuple, refused if it has no axes or too many, or more than 2⁶³ − 1 elements."""
    extents = (shape,) if isinstance(shape, (int, np.integer)) else shape
    if not 1 <= len(extents) <= MAX_RANK:
        raise ValueError(f"a shape must have 1 to {MAX_RANK} axes, not {len(extents)}")
    extents = tuple([integer("an extent of the shape", extent) for extent in extents])
    if math.prod(filter(None, extents)) > MAX_SIZE:
        raise ValueError(f"shape {extents} has more than 2**63 - 1 elements")
    return extents


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(False)  # type: ignore[call-arg]  # as `write=False`, in half the time
    return view
