"""Tensor: the operations that all containers share."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from physkern._arrays import together
from physkern.math import arithmetic, functions, products, reductions, sparse, vectors
from physkern.math.casts import typed
from physkern.math.container import Container
from physkern.math.distributed import gather
from physkern.math.maps import mapped
from physkern.math.operands import deliver, destination, operand
from physkern.math.operators import Operators
from physkern.math.rows import on_diagonal
from physkern.math.scalars import Array
from physkern.math.transposes import transposed
from physkern.mpi import Comm


class Tensor(Container, Operators):
    """A row-major array of one scalar, dense or sparse.

    An operand is a container, a structured matrix or a NumPy array, of the same scalar. A new result has the
    left operand's backend. `out` is a container, which keeps its own backend, or a C-contiguous array.
    With `comm`, a container is this rank's block of rows.
    """

    __slots__ = ()

    def add(self, other: Any, out: Any = None) -> Self:
        return arithmetic.combine(np.add, self, other, out)

    def subtract(self, other: Any, out: Any = None) -> Self:
        return arithmetic.combine(np.subtract, self, other, out)

    def multiply(self, other: Any, out: Any = None) -> Self:
        """Element by element."""
        return arithmetic.combine(np.multiply, self, other, out)

    def divide(self, other: Any, out: Any = None) -> Self:
        """Element by element. Integers truncate toward zero, and raise ZeroDivisionError."""
        return arithmetic.combine(np.divide, self, other, out)

    def scale(self, factor: Any, out: Any = None) -> Self:
        return arithmetic.with_number(np.multiply, self, self._element(factor), out)

    def map(self, function: Callable[..., Any], *others: Any, out: Any = None) -> Self:
        """`function(values, *other_values)`, which works element by element on read-only flat arrays.

        If all are sparse, it sees their stored values, and in a second call one zero for the rest.
        """
        return mapped(function, self, others, out)

    def _each(self, function: Callable[..., Array]) -> Self:
        """Apply a function of `physkern.math.functions`, all of which map zero to zero."""
        values = function(self._values, scalar := self._scalar)
        return self._with_stored(values, scalar if values.dtype == scalar.dtype else typed(values)[1])

    def __neg__(self) -> Self:
        return self._each(lambda values, scalar: scalar.wrapped(-values))

    def __abs__(self) -> Self:
        return self._each(functions.absolute)

    def sqrt(self) -> Self:
        return self._each(functions.sqrt)

    def conjugate(self) -> Self:
        return self._each(functions.conjugate)

    @property
    def real(self) -> Self:
        return self._each(functions.real)

    @property
    def imag(self) -> Self:
        return self._each(functions.imag)

    def sum(self, *, comm: Comm = None) -> Any:
        return reductions.sum(self._values, comm=comm)

    def norm(self, *, comm: Comm = None) -> Any:
        """sqrt(Σ |x|²) over all elements."""
        return reductions.norm(self._values, comm=comm)

    def max_abs(self, *, comm: Comm = None) -> Any:
        return reductions.max_abs(self._values, comm=comm)

    def min(self, *, comm: Comm = None) -> Any:
        return reductions.extreme(np.minimum, self._values.ravel(), comm, self._has_implicit_zero())

    def max(self, *, comm: Comm = None) -> Any:
        return reductions.extreme(np.maximum, self._values.ravel(), comm, self._has_implicit_zero())

    def _has_implicit_zero(self) -> bool:
        return self._indices is not None and len(self._indices) < self.size

    def dot(self, other: Any, *, comm: Comm = None) -> Any:
        """Σ a b over all elements."""
        a, b = self._paired(other, comm)
        return reductions.total(a, b, comm)

    def hermitian_dot(self, other: Any, *, comm: Comm = None) -> Any:
        """Σ conj(a) b over all elements."""
        a, b = self._paired(other, comm)
        return reductions.total(a, b, comm, conjugate=True)

    def _paired(self, other: Any, comm: Comm) -> tuple[Array, Array]:
        """The flat values of both at the positions that both store."""
        if comm is not None:
            with together(comm):
                pair = self._paired(other, None)
            reductions.check_dtypes(pair[0], comm)
            return pair
        a, b = self, operand(other, self._scalar, self._shape)
        x, y = a._values, b._values
        if a._indices is None:
            return (x.ravel(), y.ravel()) if b._indices is None else (x.ravel()[b._indices], y)
        if b._indices is None:
            return x, y.ravel()[a._indices]
        in_a, in_b = sparse.common(a._indices, b._indices)
        return x[in_a], y[in_b]

    def matmul(self, other: Any, out: Any = None, *, comm: Comm = None) -> Any:
        """The product of two matrices, or of a matrix and a vector. With a NumPy array it is a NumPy array.

        With `comm`, both operands and the result are split by rows.
        """
        if comm is not None:
            with together(comm):
                self._check_matrix("a product across ranks")
                part = operand(other, self._scalar)
            whole = gather(part, comm, everywhere=True)
            with together(comm):
                destination(out, self._scalar, products.product_shape(self._shape, whole.shape))
            other = whole._values if isinstance(other, np.ndarray) else whole
        right = operand(other, self._scalar, in_bands=True)
        shape = products.product_shape(self._shape, right._shape)
        indices, values = products.product(self, right, shape, destination(out, self._scalar, shape))
        kind = type(self) if len(shape) == len(self._shape) else Tensor
        return self._deliver_product(kind, shape, indices, values, other, out)

    def _deliver_product(
        self, kind: Any, shape: tuple[int, ...], indices: Array | None, values: Array, other: Any, out: Any
    ) -> Any:
        """`deliver` for a product with `other`. If that is a NumPy array, so is a new result."""
        wants_array = out is None and isinstance(other, np.ndarray)
        if wants_array and indices is None:
            return values
        result = kind._new(shape, self._scalar, indices, values)
        return result._whole() if wants_array else deliver(result, self, out)

    def transpose(self, out: Any = None) -> Self:
        self._check_matrix("a transpose")
        return deliver(transposed(self, destination(out, self._scalar, self._shape[::-1])), self, out)

    def hermitian_transpose(self, out: Any = None) -> Self:
        result = self.transpose(out)
        if self._scalar.kind == "c":
            values = operand(result, self._scalar)._values
            np.conjugate(values, out=values)
        return result

    def trace(self, *, comm: Comm = None) -> Any:
        """The sum of the diagonal, along the shorter side of a rectangle."""
        if comm is None:
            self._check_matrix("a trace")
        else:
            with together(comm):
                self._check_matrix("a trace")
        top = 0 if comm is None else sum(comm.allgather(len(self))[: comm.rank])
        values = self._values
        diagonal = values.diagonal(top) if self._indices is None else values[on_diagonal(self, top)]
        return reductions.total(diagonal.ravel()) if comm is None else reductions.sum(diagonal, comm=comm)

    def _check_matrix(self, what: str) -> None:
        if len(self._shape) != 2:
            raise ValueError(f"{what} needs two axes, not shape {self._shape}")

    def cross(self, other: Any, out: Any = None) -> Self:
        """The cross product of each pair of vectors along the last axis."""
        if self._shape[-1] != 3:
            raise ValueError(f"a cross product needs vectors of 3 elements, not shape {self._shape}")
        right = operand(other, self._scalar, self._shape)
        return deliver(vectors.cross(self, right, destination(out, self._scalar, self._shape)), self, out)

    def wedge(self, other: Any, out: Any = None) -> Self:
        """a[i] b[j] - a[j] b[i], for two vectors."""
        if len(self._shape) != 1:
            raise ValueError(f"a wedge product needs vectors, not shape {self._shape}")
        right = operand(other, self._scalar, self._shape)
        return deliver(vectors.wedge(self, right, destination(out, self._scalar, self._shape * 2)), self, out)

    def _divide_by(self, number: Any, out: Any) -> Self:
        return arithmetic.with_number(np.divide, self, self._element(number), out)

    def _from_array(self, array: Array) -> Tensor:
        left = operand(array, self._scalar, name="the left operand")
        kind = type(self) if len(left._shape) == len(self._shape) else Tensor
        return kind._new(left._shape, left._scalar, None, left._values)
