"""Dense or sparse row-major storage: constructors, geometry, element access and conversion."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from physkern.math import sparse
from physkern.math.casts import cast_array, convert, typed
from physkern.math.indexing import checked_coordinates, checked_indices, flat_index, selection
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import MAX_RANK, RawStorage, checked_shape, read_only

MAX_FILL = 2**27  # elements that an operation may add to a sparse container unasked


class Container(RawStorage):
    """What Tensor, Matrix and VectorList hold.

    Dense: `_indices` is None, and `_values` is a C-contiguous array of the container's shape. Sparse: they
    are the entries of `physkern.math.sparse`. Index arrays are never written to, so containers share them.
    """

    __slots__ = ("_indices", "_kept", "_values")
    _rank: ClassVar[int | None] = None
    _indices: Array | None
    _values: Array
    _kept: Any  # what `physkern.math.rows` has worked out from the indices

    def __init__(self, values: Any, scalar: Any = None, *, backend: str | None = None) -> None:
        """Wrap an array, nested lists or another container, cast to `scalar` if one is named.

        A C-contiguous array that needs no cast is shared, not copied. The backend is dense unless `values` is
        a sparse container.
        """
        source: Container
        if isinstance(values, RawStorage) and "sparse" in (values.backend, backend):
            indices, stored = values.entries()
            stored, scalar = typed(stored.copy(), values.scalar if scalar is None else scalar)
            source = self._new(values.shape, scalar, *sparse.without_zeros(indices.copy(), stored))
        else:
            array, scalar = typed(values, scalar)
            array = array.view() if array.flags.c_contiguous and array.flags.aligned else array.copy()
            source = self._new(array.shape, scalar, None, array)
        self._check_rank(source._shape)
        if backend is not None:
            source = source.to_backend(backend)
        self._shape, self._scalar = source._shape, source._scalar
        self._indices, self._values = source._indices, source._values

    @classmethod
    def _new(cls, shape: tuple[int, ...], scalar: Scalar, indices: Array | None, values: Array) -> Self:
        self = object.__new__(cls)
        self._shape, self._scalar = shape, scalar
        self._indices, self._values = indices, values
        return self

    def _like(self, indices: Array | None, values: Array) -> Self:
        return self._new(self._shape, self._scalar, indices, values)

    @classmethod
    def _check_rank(cls, shape: tuple[int, ...]) -> None:
        if not (1 <= len(shape) <= MAX_RANK if cls._rank is None else len(shape) == cls._rank):
            raise ValueError(
                f"a {cls.__name__} has {cls._rank or f'1 to {MAX_RANK}'} axes, not shape {shape}"
            )

    @classmethod
    def zeros(cls, shape: Any, scalar: Any = "f64", *, backend: str = "dense") -> Self:
        cls._check_rank(shape := checked_shape(shape))
        scalar = Scalar.of(scalar)
        if backend == "dense":
            return cls._new(shape, scalar, None, np.zeros(shape, scalar.dtype))
        return cls._new(shape, scalar, np.empty(0, np.int64), np.empty(0, scalar.dtype)).to_backend(backend)

    @classmethod
    def full(cls, shape: Any, value: Any, scalar: Any = None, *, backend: str = "dense") -> Self:
        result = cls.zeros(shape, typed(value)[1] if scalar is None else scalar, backend=backend)
        result.fill(value)
        return result

    @classmethod
    def from_function(
        cls, shape: Any, function: Callable[..., Any], scalar: Any = None, *, backend: str = "dense"
    ) -> Self:
        """The values `function(i, j, ...)`. It is called once, with coordinate arrays that broadcast."""
        shape = checked_shape(shape)
        values, scalar = typed(function(*np.indices(shape, sparse=True)), scalar)
        return cls(np.broadcast_to(values, shape).copy(), scalar, backend=backend)

    @classmethod
    def from_entries(cls, shape: Any, indices: Any, values: Any, scalar: Any = None) -> Self:
        """A sparse container from copies of strictly ascending flat indices and their non-zero values."""
        cls._check_rank(shape := checked_shape(shape))
        indices, (values, scalar) = checked_indices(indices, shape), typed(values, scalar)
        _check_one_value_each(indices, values)
        if (zeros := values == 0).any():
            raise ValueError(f"values[{zeros.argmax()}] is zero, which sparse storage never holds")
        return cls._new(shape, scalar, indices, values.copy())

    @classmethod
    def from_coordinates(
        cls, shape: Any, coordinates: Any, values: Any, scalar: Any = None, *, backend: str = "sparse"
    ) -> Self:
        """Build from (m, ndim) coordinates in any order and m values. Those at one position add up."""
        cls._check_rank(shape := checked_shape(shape))
        indices, (values, scalar) = checked_coordinates(coordinates, shape), typed(values, scalar)
        _check_one_value_each(indices, values)
        return cls._new(shape, scalar, *sparse.coalesced(indices, values, scalar)).to_backend(backend)

    @property
    def backend(self) -> str:
        return "dense" if self._indices is None else "sparse"

    @property
    def buffer(self) -> Array:
        return self._values.reshape(-1) if self._indices is None else read_only(self._values)

    def stored_indices(self) -> Array:
        return np.arange(self.size) if self._indices is None else read_only(self._indices)

    def entries(self) -> sparse.Entries:
        return super().entries() if self._indices is None else (self.stored_indices(), self.buffer)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self._indices is None:
            return np.asarray(self._values.view(), dtype, copy=copy)
        return self._fresh_array(dtype, copy)

    def _as_container(self) -> Self:
        return self

    def _whole(self) -> Array:
        if self._indices is None:
            return self._values
        values = np.zeros(self._shape, self._scalar.dtype)
        values.ravel()[self._indices] = self._values
        return values

    def _band(self, band: slice) -> Array:
        if self._indices is None:
            return self._values.ravel()[band]
        return sparse.run_of((self._indices, self._values), band.start, band.stop - band.start)

    def to_dense(self) -> Self:
        """The same values in the dense backend: this container itself, if it is dense already."""
        return self if self._indices is None else self._new(self._shape, self._scalar, None, self._whole())

    def to_sparse(self) -> Self:
        """The same values in the sparse backend: this container itself, if it is sparse already."""
        if self._indices is not None:
            return self
        indices, values = sparse.entries_of(self._values.ravel())
        return self._new(self._shape, self._scalar, indices, values)

    def to_backend(self, backend: str) -> Self:
        if backend not in ("dense", "sparse"):
            raise ValueError(f"backend must be 'dense' or 'sparse', not {backend!r}")
        return self.to_dense() if backend == "dense" else self.to_sparse()

    def copy(self) -> Self:
        return self._like(self._indices, self._values.copy())

    def cast(self, scalar: Any) -> Self:
        """A copy with another scalar, by the rules of `physkern.math.cast`."""
        values = cast_array(self._values, scalar := Scalar.of(scalar))
        return self._with_stored(
            values if values is not self._values and values.base is None else values.copy(), scalar
        )

    def _with_stored(self, values: Array, scalar: Scalar) -> Self:
        """A container with other values in the same places, less any that a sparse one cannot hold."""
        if self._indices is None:
            return self._new(self._shape, scalar, None, values)
        indices, values = sparse.without_zeros(self._indices, values)
        return self._new(self._shape, scalar, indices, values)

    def reshape(self, shape: Any) -> Self:
        """The same elements under another shape. A dense result shares them, a sparse one does not."""
        self._check_rank(shape := checked_shape(shape))
        result = self._new(shape, self._scalar, self._indices, self._values)
        if result.size != self.size:
            raise ValueError(f"shape {shape} has {result.size} elements, not {self.size}")
        result._values = self._values.reshape(shape) if self._indices is None else self._values.copy()
        return result

    def flat_index(self, coordinates: Any) -> int:
        return flat_index(coordinates, self._shape)

    def coordinates(self, index: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(self._checked_flat(index), self._shape)))

    def get_flat(self, index: int) -> Any:
        index = self._checked_flat(index)
        return self._values.flat[index] if self._indices is None else self._stored_at(self._indices, index)

    def _stored_at(self, indices: Array, index: int) -> Any:
        place = self._place(indices, index)
        return self._scalar.zero if place is None else self._values[place]

    def set_flat(self, index: int, value: Any) -> None:
        index, value = self._checked_flat(index), self._element(value)
        if self._indices is None:
            self._values.flat[index] = value
        elif value != 0 and (place := self._place(self._indices, index)) is not None:
            self._values[place] = value
        else:
            self._overwrite(self._indices, np.array(index), value)

    @staticmethod
    def _place(indices: Array, index: int) -> int | None:
        place = int(indices.searchsorted(index))
        return place if place < len(indices) and indices[place] == index else None

    def _element(self, value: Any) -> Any:
        if type(value := convert(value, self._scalar)) is np.ndarray:
            raise TypeError(f"expected one number, not an array of shape {value.shape}")
        return value

    def __getitem__(self, key: Any) -> Any:
        """Integers and slices pick as in NumPy. Sparse storage gives a read-only copy, not a view."""
        if self._indices is None:
            return self._values[key]
        entries = self._indices, self._values
        if type(key) is int and len(self._shape) > 1:  # a row's entries lie side by side
            length = math.prod(self._shape[1:])
            row = sparse.run_of(entries, int(selection(key, self._shape[:1])) * length, length)
            return read_only(row.reshape(self._shape[1:]))
        if isinstance(wanted := selection(key, self._shape), int):
            return self._stored_at(self._indices, wanted)
        return read_only(sparse.values_at(entries, wanted))

    def __setitem__(self, key: Any, value: Any) -> None:
        value = convert(value, self._scalar)
        if self._indices is None:
            self._values[key] = value
        elif isinstance(wanted := selection(key, self._shape), int):
            self.set_flat(wanted, value)
        else:
            self._overwrite(self._indices, wanted, value)

    def _overwrite(self, indices: Array, wanted: Array, value: Any) -> None:
        values = np.broadcast_to(np.asarray(value, self.dtype), wanted.shape).ravel()
        self._indices, self._values = sparse.overwritten((indices, self._values), wanted.ravel(), values)

    def fill(self, value: Any) -> None:
        """Set every element, keeping the backend."""
        value = self._element(value)
        if self._indices is None:
            self._values.fill(value)
        else:
            count = 0 if value == 0 else self._filled_size()
            self._indices, self._values = np.arange(count), np.full(count, value, self.dtype)

    def _filled_size(self) -> int:
        """The size, for an operation that is about to turn implicit zeros into stored values."""
        if self.size > max(MAX_FILL, 2 * self._values.size):
            raise MemoryError(
                f"this would fill in all {self.size} elements; call to_dense() first to allow it"
            )
        return self.size

    def _replace_stored(self, values: Array) -> None:
        if self._indices is None:
            super()._replace_stored(values)
        else:
            self._indices, self._values = sparse.without_zeros(self._indices, values.copy())

    def _assign(self, source: Container) -> None:
        """Take over the values of a fresh result of the same shape and scalar, keeping this backend."""
        if self._indices is not None:
            source = source.to_sparse()
            self._indices, self._values = source._indices, source._values
        elif source._indices is None:
            self._values[...] = source._values
        else:
            sparse.spread(source._indices, source._values, self._values)

    def __len__(self) -> int:
        return self._shape[0]

    def __eq__(self, other: object) -> bool:
        """Equal in shape, scalar and every value, whatever the backends."""
        if not isinstance(other, RawStorage):
            return NotImplemented
        if self._shape != other._shape or self._scalar is not other._scalar:
            return False
        if "sparse" in (self.backend, other.backend):
            return all(map(np.array_equal, self.entries(), other.entries(), strict=True))
        return not np.count_nonzero(self._values != other._as_container()._values)

    def __repr__(self) -> str:
        name, values = type(self).__name__, np.array2string(self._values, separator=", ")
        if self._indices is None:
            return f"{name}({values}, '{self._scalar}')"
        indices = np.array2string(self._indices, separator=", ")
        return f"{name}.from_entries({self._shape}, {indices}, {values}, '{self._scalar}')"


def _check_one_value_each(indices: Array, values: Array) -> None:
    if values.shape != indices.shape:
        raise ValueError(f"values must have shape {indices.shape}, one for each position, not {values.shape}")
