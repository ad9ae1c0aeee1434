"""Matrix and VectorList: tensors of two axes."""

from typing import Any, Self

import numpy as np

from physkern._arrays import check_out, check_shape, contiguous
from physkern.math import products, vectors
from physkern.math.casts import convert
from physkern.math.operands import deliver, destination, operand, unshared
from physkern.math.rows import as_csr
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import checked_shape
from physkern.math.tensor import Tensor


class Matrix(Tensor):
    """Rows by columns. `m[i]` is a row and `m[:, j]` a column."""

    __slots__ = ()
    _rank = 2

    @classmethod
    def identity(cls, n: int, scalar: Any = "f64", *, backend: str = "dense") -> Self:
        shape, scalar = checked_shape((n, n)), Scalar.of(scalar)
        return cls._new(shape, scalar, np.arange(n) * (n + 1), np.ones(n, scalar.dtype)).to_backend(backend)

    @classmethod
    def from_scipy(cls, matrix: Any, scalar: Any = None) -> Self:
        """A sparse copy of a SciPy sparse matrix or array."""
        entries = matrix.tocoo()
        return cls.from_coordinates(entries.shape, np.column_stack(entries.coords), entries.data, scalar)

    def to_scipy(self) -> Any:
        """A copy as a `scipy.sparse.csr_array`."""
        if self._scalar.is_wide:
            raise TypeError(f"SciPy cannot hold {self._scalar}")
        from scipy.sparse import csr_array

        pointers, columns = as_csr(entries := self.to_sparse())
        index = np.int32 if max(len(columns), *self._shape) < 2**31 else np.int64
        return csr_array((entries._values.copy(), columns.astype(index), pointers.astype(index)), self._shape)

    def apply(self, batch: Any, out: Any = None) -> Any:
        """This matrix times each row of `batch`: a VectorList, or a NumPy array if `batch` is one."""
        rows = checked_batch(batch, self._scalar, self._shape[1])
        shape = (rows._shape[0], self._shape[0])
        indices, values = products.times_rows(self, rows, shape, destination(out, self._scalar, shape))
        return self._deliver_product(VectorList, shape, indices, values, batch, out)


class VectorList(Tensor):
    """`len(v)` vectors of `v.dim` elements. `v[k]` is a vector, and `v[:, axis]` one component of all.

    Norms and directions of integer vectors are f64.
    """

    __slots__ = ()
    _rank = 2

    @property
    def dim(self) -> int:
        return self._shape[1]

    def norms(self, out: Array | None = None) -> Array:
        """The length of each vector, also where its squares would overflow or underflow."""
        dtype = _inexact(self._scalar).real_dtype
        if out is None:
            vectors.polar(self, out := np.empty(self._shape[0], dtype), None)
            return out
        check_out(out, self._shape[:1], dtype)
        with contiguous(out) as radii:
            vectors.polar(unshared(self, radii), radii, None)
        return out

    def normalized(self, out: Any = None) -> Self:
        """Unit vectors. A zero vector stays zero."""
        if out is None:
            return self._directions(None, None)
        into = destination(out, _inexact(self._scalar), self._shape)
        return deliver(self._directions(None, into), self, out)

    def polar(self) -> tuple[Array, Self]:
        """The norms and the unit vectors, in one pass."""
        radii = np.empty(self._shape[0], _inexact(self._scalar).real_dtype)
        return radii, self._directions(radii, None)

    def _directions(self, radii: Array | None, into: Array | None) -> Self:
        scalar = _inexact(self._scalar)
        if into is None or self._indices is not None:
            vectors.polar(self, radii, into := np.empty(self._values.shape, scalar.dtype))
        else:
            vectors.polar(unshared(self, into, in_step=scalar is self._scalar), radii, into)
        return self._with_stored(into, scalar)

    def scale_each(self, factors: Any, out: Any = None) -> Self:
        """Vector k times `factors[k]`."""
        factors = np.asarray(convert(factors, self._scalar), order="C")
        check_shape("factors", factors, (self._shape[0],))
        into = destination(out, self._scalar, self._shape)
        return deliver(vectors.scale_each(self, factors, into), self, out)


def checked_batch(batch: Any, scalar: Scalar, dim: int) -> Any:
    rows = operand(batch, scalar, None, "the batch")
    if len(rows._shape) != 2 or rows._shape[1] != dim:
        raise ValueError(f"the batch must have shape (any, {dim}), not {rows._shape}")
    return rows


def _inexact(scalar: Scalar) -> Scalar:
    return Scalar.f64 if scalar.is_integer else scalar
