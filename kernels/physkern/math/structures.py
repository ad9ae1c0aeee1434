"""The seven structures."""

import math
from typing import Any, Self

import numpy as np

from physkern.math import packed, sparse, vectors
from physkern.math.arithmetic import on_arrays
from physkern.math.container import Container
from physkern.math.matrix import Matrix
from physkern.math.scalars import Array, quiet
from physkern.math.structured import StructuredMatrix


class DiagonalMatrix(StructuredMatrix):
    """Nothing here takes memory or time in n², unless the result is a dense matrix."""

    __slots__ = ()
    _layout = packed.Diagonal()
    _is_bulky = False

    def stored_indices(self) -> Array:
        return np.arange(len(self)) * (len(self) + 1)

    def _as_container(self) -> Matrix:
        return self.to_sparse()

    def entries(self) -> sparse.Entries:
        return sparse.without_zeros(self.stored_indices(), self.buffer.copy())

    def transpose(self) -> Self:
        return self.copy()

    def trace(self) -> Any:
        return self._free.sum()

    def matmul(self, other: Any, out: Any = None) -> Any:
        return self.multiply(other, out) if type(other) is type(self) else super().matmul(other, out)

    def _times_vector(self, x: Array, into: Array | None) -> Array:
        return on_arrays(np.multiply, self._free._values, x, self._scalar, into)

    def _vector_times(self, x: Array, into: Array | None) -> Array:
        return self._times_vector(x, into)

    @staticmethod
    def _few(n: int) -> float:
        return math.inf

    def _times_rows(self, rows: Array, into: Array | None) -> Array:
        return quiet().run(np.multiply, self._free._values, rows, into)

    def _times_columns(self, columns: Array, into: Array | None) -> Array:
        matrix = Container._new(columns.shape, self._scalar, None, columns)
        return vectors.scale_each(matrix, self._free._values, into)._values


class SymmetricMatrix(StructuredMatrix):
    """Stores the upper triangle."""

    __slots__ = ()
    _layout, _mirror = packed.Upper(gap=0), 1


class AntisymmetricMatrix(StructuredMatrix):
    """Stores the strictly upper triangle."""

    __slots__ = ()
    _layout, _mirror = packed.Upper(gap=1), -1


class UpperMatrix(StructuredMatrix):
    __slots__ = ()
    _layout = packed.Upper(gap=0)


class StrictlyUpperMatrix(StructuredMatrix):
    __slots__ = ()
    _layout = packed.Upper(gap=1)


class LowerMatrix(StructuredMatrix):
    __slots__ = ()
    _layout = packed.Lower(gap=0)


class StrictlyLowerMatrix(StructuredMatrix):
    __slots__ = ()
    _layout = packed.Lower(gap=1)
