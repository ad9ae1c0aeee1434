"""Products with a structured matrix: on its packed entries for a few vectors, and by BLAS for more."""

from typing import Any, ClassVar

import numpy as np

from physkern.math import packed, packed_product, products
from physkern.math.container import Container
from physkern.math.matrix import Matrix, VectorList, checked_batch
from physkern.math.operands import apart, destination, operand, unshared
from physkern.math.operators import Operators
from physkern.math.scalars import Array, quiet
from physkern.math.storage import RawStorage
from physkern.math.tensor import Tensor
from physkern.math.transposes import transposed

ROWS = 128  # written out for BLAS at a time. It packs the other operand anew for each such band.


class StructuredProducts(RawStorage, Operators):
    __slots__ = ("_free",)
    _free: Tensor
    _layout: ClassVar[packed.Layout]
    _mirror: ClassVar[int] = 0  # element (j, i) is this times the free entry (i, j)

    def matmul(self, other: Any, out: Any = None) -> Any:
        """The product with a vector or a matrix. It is dense, and a NumPy array if `other` is one."""
        scalar = self._scalar
        right = operand(other, scalar, in_bands=out is not None and self._is_bulky)
        shape = products.product_shape(self._shape, right._shape)
        indices, into = None, destination(out, scalar, shape)
        if len(shape) == 1 and not scalar.is_wide:
            values = self._times_vector(right._whole(), into)
        elif self._takes_one_by_one(right, shape[-1]):
            values = self._times_columns(right._values, into)
        elif self._is_bulky:
            values = self._by_bands(1, self._mirror, right, shape, into, flipped=False)
        elif right._indices is None and not scalar.is_wide:
            values = products.dense_product(self._whole(), right._values, scalar, into)
        else:
            indices, values = products.product(self._as_container(), right, shape, into)
        kind = Tensor if len(shape) == 1 else Matrix
        return self._free._deliver_product(kind, shape, indices, values, other, out)

    def __rmatmul__(self, other: Any) -> Any:
        left = operand(other, self._scalar, name="the left operand")
        if left._shape != self._shape[:1] or self._scalar.is_wide:
            return super().__rmatmul__(other)
        return self._vector_times(left._values, None)

    def apply(self, batch: Any, out: Any = None) -> Any:
        """This matrix times each row of `batch`, as for `Matrix.apply`."""
        rows = checked_batch(batch, self._scalar, self._shape[1])
        indices, shape = None, rows._shape
        into = destination(out, self._scalar, shape)
        if self._takes_one_by_one(rows, shape[0]):
            values = self._times_rows(rows._values, into)
        elif self._is_bulky:
            values = self._by_bands(1, self._mirror, rows, shape, into, flipped=True)
        elif rows._indices is None and not self._scalar.is_wide:
            values = products.dense_product(rows._values, self._whole().T, self._scalar, into)
        else:
            indices, values = products.times_rows(self._as_container(), rows, shape, into)
        return self._free._deliver_product(VectorList, shape, indices, values, batch, out)

    def _left_times(self, left: Container, into: Array | None) -> Array:
        """`left @ self`, for a bulky matrix."""
        if len(left._shape) == 1:
            return self._vector_times(left._whole(), into)
        return self._by_bands(self._mirror, 1, left, left._shape, into, flipped=True)

    def _times_vector(self, x: Array, into: Array | None) -> Array:
        return packed_product.times_vector(self._layout, True, self._mirror, self._free._values, x, into)

    def _vector_times(self, x: Array, into: Array | None) -> Array:
        if self._mirror:
            return self._times_vector(x if self._mirror > 0 else -x, into)
        return packed_product.times_vector(self._layout, False, 1, self._free._values, x, into)

    def _takes_one_by_one(self, vectors: Any, count: int) -> bool:
        """Whether these are dense vectors, so few that unpacking would not pay."""
        return count <= self._few(self._shape[0]) and vectors.backend == "dense" and not self._scalar.is_wide

    @staticmethod
    def _few(n: int) -> float:
        return n // 32 if n < 256 else 8

    def _times_rows(self, rows: Array, into: Array | None) -> Array:
        rows, out = apart(rows, into), np.empty(rows.shape, rows.dtype) if into is None else into
        for row, result in zip(rows, out, strict=True):
            self._times_vector(row, result)
        return out

    def _times_columns(self, columns: Array, into: Array | None) -> Array:
        out = np.empty(columns.shape, columns.dtype) if into is None else into
        out[...] = self._times_rows(columns.T.copy(), None).T
        return out

    def _by_bands(
        self, own: int, image: int, other: Any, shape: tuple[int, ...], into: Array | None, flipped: bool
    ) -> Array:
        """`own` times the free entries plus `image` times their transpose, multiplied by `other`.

        If `flipped`, `other` and the result are transposed.
        """
        result, other = np.empty(shape, self.dtype) if into is None else into, unshared(other, into)
        out, free, n = result.T if flipped else result, apart(self._free._values, into), self._shape[0]
        if is_dense := other.backend == "dense":
            other = other._values.T if flipped else other._values
        elif flipped:
            other = transposed(other)
        is_upper = isinstance(self._layout, packed.Upper) == bool(own)
        # Bands spare a triangle's zeros. For a mirrored matrix they spare only memory, and cost some time.
        height = n if self._mirror and into is None else ROWS
        for top in range(0, n, height):
            bottom = min(top + height, n)
            # Our threads would still be spinning when those of BLAS start, and slow them by a third.
            band = packed.unpacked_rows(self._layout, own, image, n, free, range(top, bottom), threads=False)
            if is_dense:
                used = slice(0, n) if self._mirror else slice(top, n) if is_upper else slice(0, bottom)
                quiet().run(np.matmul, band[:, used], other[used], out[top:bottom])
            else:
                left = Container._new(band.shape, self._scalar, None, band)
                out[top:bottom] = products.product(left, other, out[top:bottom].shape, None)[1]
        return result
