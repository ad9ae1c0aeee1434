"""Square matrices that store only their free entries, packed row by row."""

import operator
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from physkern._arrays import integer
from physkern.math import packed, reductions
from physkern.math.arithmetic import combine, keeps_zero, with_number, written_out
from physkern.math.matrix import Matrix
from physkern.math.operands import deliver, destination, operand
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import checked_shape
from physkern.math.structured_products import ROWS, StructuredProducts
from physkern.math.tensor import Tensor


class StructuredMatrix(StructuredProducts):
    """What the seven structures share. Indices wrap, so `m[-1, n]` is `m[n - 1, 0]`.

    A result keeps the structure if it can, and is a dense Matrix if not. `out` is a container or an array,
    or a matrix of this structure if the result keeps it.
    """

    __slots__ = ()

    def __init__(self, free: Any, scalar: Any = None) -> None:
        """From the flat list of free entries, row by row. An array that needs no cast is shared."""
        self._free = Tensor(free, scalar, backend="dense")
        if self._free.ndim != 1:
            raise ValueError(
                f"the free entries must be a flat list, not of shape {self._free.shape}; see from_dense"
            )
        self._check_scalar(self._free.scalar)
        n = self._layout.side(len(self._free))
        self._shape, self._scalar = checked_shape((n, n)), self._free.scalar

    def _check_scalar(self, scalar: Scalar) -> None:
        if self._mirror < 0 and scalar.kind == "u":
            raise TypeError(f"an antisymmetric matrix needs a signed scalar, not {scalar}")

    def _like(self, free: Tensor) -> Self:
        result = object.__new__(type(self))
        result._free, result._shape, result._scalar = free, self._shape, free._scalar
        return result

    @classmethod
    def zeros(cls, n: int, scalar: Any = "f64") -> Self:
        n = checked_shape((integer("n", n, 1), n))[0]
        return cls(Tensor.zeros(cls._layout.start(n, n), scalar))

    @classmethod
    def from_dense(cls, values: Any, scalar: Any = None) -> Self:
        """From all the logical values, which must have the structure exactly."""
        matrix = Matrix(values, scalar, backend="dense")
        if matrix.shape[0] != matrix.shape[1] or not len(matrix):
            raise ValueError(f"a structured matrix is square and not empty, unlike shape {matrix.shape}")
        given = np.asarray(matrix)
        result = cls(given[cls._layout.mask(len(matrix))], matrix.scalar)
        kept = np.asarray(result)
        if (wrong := (kept != given) & ((kept == kept) | (given == given))).any():
            raise ValueError(
                f"element {matrix.coordinates(int(wrong.argmax()))} does not fit a {cls.__name__}"
            )
        return result

    @property
    def backend(self) -> str:
        return "packed"

    @property
    def buffer(self) -> Array:
        return self._free.buffer

    def stored_indices(self) -> Array:
        return np.flatnonzero(self._layout.mask(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._fresh_array(dtype, copy)

    def _whole(self) -> Array:
        return packed.unpacked(self._layout, self._mirror, self._shape[0], self._free._values, self._scalar)

    @property
    def _is_bulky(self) -> bool:  # type: ignore[override]
        return self._shape[0] > ROWS and not self._scalar.is_wide

    def _band(self, band: slice) -> Array:
        n = len(self)
        rows = range(band.start // n, -(-band.stop // n))
        values = packed.unpacked_rows(self._layout, 1, self._mirror, n, self._free._values, rows)
        return values.ravel()[band.start - rows.start * n : band.stop - rows.start * n]

    def to_dense(self) -> Matrix:
        return Matrix._new(self._shape, self._scalar, None, self._whole())

    def to_sparse(self) -> Matrix:
        return Matrix._new(self._shape, self._scalar, *self.entries())

    _as_container = to_dense

    def copy(self) -> Self:
        return self._like(self._free.copy())

    def cast(self, scalar: Any) -> Self:
        free = self._free.cast(scalar)
        self._check_scalar(free._scalar)
        return self._like(free)

    def __len__(self) -> int:
        return self._shape[0]

    __iter__ = None  # indices wrap, so Python's fallback to them would never end

    def _locate(self, key: Any) -> tuple[int | None, int]:
        """An element's place among the free entries, or None if it is always zero, and its sign."""
        if not isinstance(key, tuple) or len(key) != 2:
            raise TypeError(f"a structured matrix takes two integer indices, not {key!r}")
        n = len(self)
        i, j = operator.index(key[0]) % n, operator.index(key[1]) % n
        if self._mirror and i > j:
            return self._layout.place(n, j, i), self._mirror
        return self._layout.place(n, i, j), 1

    def __getitem__(self, key: tuple[int, int]) -> Any:
        place, sign = self._locate(key)
        return self._scalar.zero if place is None else self._signed(self._free[place], sign)

    def __setitem__(self, key: tuple[int, int], value: Any) -> None:
        """Also sets the mirror image. Where the structure has a zero, only zero can be written."""
        (place, sign), value = self._locate(key), self._free._element(value)
        if place is not None:
            self._free[place] = self._signed(value, sign)
        elif value != 0:
            raise ValueError(f"element {key} of a {type(self).__name__} is always zero")

    def _signed(self, value: Any, sign: int) -> Any:
        return value if sign > 0 else self._scalar.wrapped(np.negative(value, dtype=self.dtype))

    def get_flat(self, index: int) -> Any:
        return self[divmod(self._checked_flat(index), len(self))]

    def set_flat(self, index: int, value: Any) -> None:
        self[divmod(self._checked_flat(index), len(self))] = value

    def add(self, other: Any, out: Any = None) -> Any:
        return self._combine(np.add, True, other, out)

    def subtract(self, other: Any, out: Any = None) -> Any:
        return self._combine(np.subtract, True, other, out)

    def multiply(self, other: Any, out: Any = None) -> Any:
        return self._combine(np.multiply, self._mirror >= 0, other, out)

    def divide(self, other: Any, out: Any = None) -> Any:
        return self._combine(np.divide, self._mirror > 0, other, out)

    def scale(self, factor: Any, out: Any = None) -> Any:
        return self._with_number(np.multiply, factor, out)

    def _divide_by(self, number: Any, out: Any) -> Any:
        return self._with_number(np.divide, number, out)

    def _combine(self, operation: np.ufunc, keeps_structure: bool, other: Any, out: Any) -> Any:
        if keeps_structure and type(other) is type(self) and (out is None or type(out) is type(self)):
            return self._on_free(combine, operation, self._free_of(other, "the right operand"), out)
        return self._on_all(combine, operation, operand(other, self._scalar, self._shape, in_bands=True), out)

    def _with_number(self, operation: np.ufunc, number: Any, out: Any) -> Any:
        number = self._free._element(number)
        keeps_structure = self._mirror > 0 or keeps_zero(operation, number, self._scalar)
        if keeps_structure and (out is None or type(out) is type(self)):
            return self._on_free(with_number, operation, number, out)
        return self._on_all(with_number, operation, number, out)

    def _on_free(self, apply: Callable[..., Any], operation: np.ufunc, right: Any, out: Any) -> Any:
        if out is None:
            return self._like(apply(operation, self._free, right, None))
        apply(operation, self._free, right, self._free_of(out, "out"))
        return out

    def _on_all(self, apply: Callable[..., Any], operation: np.ufunc, right: Any, out: Any) -> Any:
        if isinstance(out, StructuredMatrix):
            raise TypeError(f"the result is no {type(out).__name__}, so out cannot be one")
        if out is None or not self._is_bulky:
            left = self._as_container()
            if out is None:
                out = left if left._indices is None else left._like(None, np.empty(self._shape, self.dtype))
            return apply(operation, left, right, out)
        values = written_out(operation, self, right, destination(out, self._scalar, self._shape))
        return deliver(Matrix._new(self._shape, self._scalar, None, values), self._free, out)

    def _free_of(self, matrix: StructuredMatrix, name: str) -> Tensor:
        if matrix._shape != self._shape:
            raise ValueError(f"{name} must have shape {self._shape}, not {matrix._shape}")
        return matrix._free

    def __neg__(self) -> Self:
        return self._like(-self._free)

    def conjugate(self) -> Self:
        return self._like(self._free.conjugate())

    def transpose(self) -> Any:
        """Of the same structure, but dense for the triangular ones."""
        if self._mirror == 0:
            return self.to_dense().transpose()
        return self.copy() if self._mirror > 0 else -self

    def hermitian_transpose(self) -> Any:
        return (self.conjugate() if self._scalar.kind == "c" else self).transpose()

    def trace(self) -> Any:
        return reductions.total(self._free._values[packed.diagonal(self._layout, self._shape[0])])

    def max_abs(self) -> Any:
        return self._free.max_abs()

    def _from_array(self, array: Array) -> Tensor:
        return Matrix._new((0, 0), self._scalar, None, self.buffer)._from_array(array)

    def __eq__(self, other: object) -> bool:
        """Equal in shape, scalar and every logical value."""
        return self._as_container() == other

    def __repr__(self) -> str:
        return f"{type(self).__name__}({np.array2string(self.buffer, separator=', ')}, '{self._scalar}')"
