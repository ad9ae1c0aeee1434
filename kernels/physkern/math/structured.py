"""Square matrices that store only their free entries, packed row by row."""

import operator
from typing import Any, ClassVar, Self

import numpy as np

from physkern._arrays import integer
from physkern.math import packed, packed_product, reductions
from physkern.math.arithmetic import apart, destination, keeps_zero, operand
from physkern.math.container import Container
from physkern.math.matrix import Matrix, VectorList
from physkern.math.operators import Operators
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import RawStorage, checked_shape
from physkern.math.tensor import Tensor


class StructuredMatrix(RawStorage, Operators):
    """What the seven structures share. Indices wrap, so `m[-1, n]` is `m[n - 1, 0]`.

    A result keeps the structure if it can, and is a dense Matrix if not. `out` is a container or an array,
    or a matrix of this structure if the result keeps it.
    """

    __slots__ = ("_free",)
    _layout: ClassVar[packed.Layout]
    _mirror: ClassVar[int] = 0  # element (j, i) is this times the free entry (i, j)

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
        return self._fresh_array(self._unpacked, dtype, copy)

    def _unpacked(self, threads: bool = True) -> Array:
        return packed.unpacked(
            self._layout, self._mirror, len(self), self._free._values, self._scalar, threads
        )

    def to_dense(self) -> Matrix:
        return Matrix._new(self._shape, self._scalar, None, self._unpacked())

    def to_sparse(self) -> Matrix:
        return Matrix._new(self._shape, self._scalar, *self.entries())

    def _as_container(self) -> Matrix:
        return self.to_dense()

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
        return self._elementwise(Tensor.add, type(other) is type(self), other, out)

    def subtract(self, other: Any, out: Any = None) -> Any:
        return self._elementwise(Tensor.subtract, type(other) is type(self), other, out)

    def multiply(self, other: Any, out: Any = None) -> Any:
        return self._elementwise(Tensor.multiply, type(other) is type(self) and self._mirror >= 0, other, out)

    def divide(self, other: Any, out: Any = None) -> Any:
        return self._elementwise(Tensor.divide, type(other) is type(self) and self._mirror > 0, other, out)

    def scale(self, factor: Any, out: Any = None) -> Any:
        factor = self._free._element(factor)
        stays = self._mirror > 0 or keeps_zero(np.multiply, factor, self._scalar)
        return self._elementwise(Tensor.scale, stays, factor, out)

    def _divide_by(self, number: Any, out: Any) -> Any:
        number = self._free._element(number)
        stays = self._mirror > 0 or keeps_zero(np.divide, number, self._scalar)
        return self._elementwise(Tensor._divide_by, stays, number, out)

    def _elementwise(self, method: Any, stays: bool, other: Any, out: Any) -> Any:
        """`method` on the free entries if the result `stays` in the structure, or else on all elements."""
        is_packed = isinstance(out, StructuredMatrix)
        if is_packed and not (stays and type(out) is type(self)):
            raise TypeError(f"the result is no {type(out).__name__}, so out cannot be one")
        if not stays or not (is_packed or out is None):
            left = self._as_container()
            if out is None:
                out = left if left._indices is None else left._like(None, np.empty(self._shape, self.dtype))
            return method(left, other, out)
        if isinstance(other, StructuredMatrix):
            other = self._free_of(other, "the right operand")
        if out is None:
            return self._like(method(self._free, other, None))
        method(self._free, other, self._free_of(out, "out"))
        return out

    def _free_of(self, matrix: "StructuredMatrix", name: str) -> Tensor:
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

    def matmul(self, other: Any, out: Any = None) -> Any:
        """The product with a vector or a matrix. It is dense, and a NumPy array if `other` is one."""
        right = operand(other, self._scalar)
        if self._is_few_vectors(right, 0):
            into = destination(out, self._scalar, right._shape)
            values = self._times_columns(right._values, into)
            return self._free._deliver_product(Matrix, right._shape, None, values, other, out)
        if right._shape != self._shape[:1] or self._scalar.is_wide:
            return self._by_matrix(Matrix.matmul, right if isinstance(other, RawStorage) else other, out)
        values = self._times_vector(right.to_dense()._values, destination(out, self._scalar, right._shape))
        return self._free._deliver_product(Tensor, right._shape, None, values, other, out)

    def __rmatmul__(self, other: Any) -> Any:
        left = operand(other, self._scalar, name="the left operand")
        if left._shape != self._shape[:1] or self._scalar.is_wide:
            return super().__rmatmul__(other)
        return self._vector_times(left._values)

    def _times_vector(self, x: Array, into: Array | None) -> Array:
        return packed_product.times_vector(self._layout, True, self._mirror, self._free._values, x, into)

    def _vector_times(self, x: Array) -> Array:
        if self._mirror:
            return self._times_vector(x if self._mirror > 0 else -x, None)
        return packed_product.times_vector(self._layout, False, 1, self._free._values, x, None)

    def apply(self, batch: Any, out: Any = None) -> Any:
        """This matrix times each row of `batch`, as for `Matrix.apply`."""
        rows = operand(batch, self._scalar, name="the batch")
        if not self._is_few_vectors(rows, 1):
            return self._by_matrix(Matrix.apply, batch, out)
        values = self._times_rows(rows._values, destination(out, self._scalar, rows._shape))
        return self._free._deliver_product(VectorList, rows._shape, None, values, batch, out)

    def _is_few_vectors(self, other: Container, axis: int) -> bool:
        """Whether `other` is a dense matrix of vectors along an axis, so few that unpacking would not pay."""
        shape, n = other._shape, self._shape[0]
        is_dense = other._indices is None and not self._scalar.is_wide
        return is_dense and len(shape) == 2 and shape[axis] == n and shape[1 - axis] <= self._few(n)

    @staticmethod
    def _few(n: int) -> float:
        return min(n // 32, 8)

    def _times_rows(self, rows: Array, into: Array | None) -> Array:
        rows, out = apart(rows, into), np.empty(rows.shape, rows.dtype) if into is None else into
        for row, result in zip(rows, out, strict=True):
            self._times_vector(row, result)
        return out

    def _times_columns(self, columns: Array, into: Array | None) -> Array:
        out = np.empty(columns.shape, columns.dtype) if into is None else into
        out[...] = self._times_rows(columns.T.copy(), None).T
        return out

    def _by_matrix(self, method: Any, other: Any, out: Any) -> Any:
        result = method(self._for_products(), other, out)
        return result.to_dense() if out is None and isinstance(result, Container) else result

    def _for_products(self) -> Matrix:
        # Our threads would still be spinning when those of BLAS start, and slow them by a third.
        return Matrix._new(self._shape, self._scalar, None, self._unpacked(threads=False))

    def _from_array(self, array: Array) -> Tensor:
        return Matrix._new((0, 0), self._scalar, None, self.buffer)._from_array(array)

    def __eq__(self, other: object) -> bool:
        """Equal in shape, scalar and every logical value."""
        return self._as_container() == other

    def __repr__(self) -> str:
        return f"{type(self).__name__}({np.array2string(self.buffer, separator=', ')}, '{self._scalar}')"
