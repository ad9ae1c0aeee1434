"""Tensor: the operations that all containers share."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from physkern._arrays import together
from physkern.math import arithmetic, functions, products, reductions, sparse, vectors
from physkern.math.arithmetic import deliver, dense_values, destination, operand
from physkern.math.casts import typed
from physkern.math.container import Container
from physkern.math.distributed import gather
from physkern.math.operators import Operators
from physkern.math.scalars import Array
from physkern.math.storage import RawStorage, read_only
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
        return arithmetic.combine("add", self, other, out)

    def subtract(self, other: Any, out: Any = None) -> Self:
        return arithmetic.combine("subtract", self, other, out)

    def multiply(self, other: Any, out: Any = None) -> Self:
        """Element by element."""
        return arithmetic.combine("multiply", self, other, out)

    def divide(self, other: Any, out: Any = None) -> Self:
        """Element by element. Integers truncate toward zero, and raise ZeroDivisionError."""
        return arithmetic.combine("divide", self, other, out)

    def scale(self, factor: Any, out: Any = None) -> Self:
        return arithmetic.scale(self, factor, out)

    def map(self, function: Callable[..., Any], *others: Any, out: Any = None) -> Self:
        """`function(values, *other_values)`, which works element by element on read-only flat arrays.

        If all are sparse, it sees their stored values, and one zero that stands for the rest.
        """
        inputs: list[Container] = [self, *(operand(other, self._scalar, self._shape) for other in others)]
        indices = None
        if any(x._indices is None for x in inputs):
            arrays = [x.to_dense()._values.ravel() for x in inputs]
        else:
            indices = (
                np.unique(np.concatenate([x.stored_indices() for x in inputs])) if others else self._indices
            )
            assert indices is not None
            arrays = [sparse.values_at(x.entries(), indices) for x in inputs] if others else [self._values]
            if len(indices) < self.size:
                arrays = [np.append(array, np.zeros(1, array.dtype)) for array in arrays]
        answer = function(*(read_only(array) for array in arrays))
        values, scalar = typed(
            answer, self._scalar if getattr(answer, "dtype", "") == self.dtype.str else None
        )
        if values.shape != arrays[0].shape:
            raise ValueError(f"the function must return shape {arrays[0].shape}, not {values.shape}")
        values = values if values.flags.owndata and values.flags.writeable else values.copy()
        if indices is None:
            result = self._new(self._shape, scalar, None, values.reshape(self._shape))
        elif len(indices) == self.size or values[-1] == 0:
            result = self._new(self._shape, scalar, *sparse.without_zeros(indices, values[: len(indices)]))
        else:
            self._filled_size()
            result = self._new(self._shape, scalar, None, np.full(self._shape, values[-1], values.dtype))
            result.buffer[indices] = values[:-1]
        return deliver(result, self, destination(out, scalar, self._shape), out)

    def _each(self, function: Callable[..., Array]) -> Self:
        """Apply a function of `physkern.math.functions`, all of which map zero to zero."""
        values = function(self._values, self._scalar)
        return self._with_stored(values, self._scalar if values.dtype == self.dtype else typed(values)[1])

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
        return reductions.min(self._distinct_values(), comm=comm)

    def max(self, *, comm: Comm = None) -> Any:
        return reductions.max(self._distinct_values(), comm=comm)

    def _distinct_values(self) -> Array:
        is_whole = self._values.size == self.size
        return self._values if is_whole else np.append(self._values, np.zeros(1, self.dtype))

    def dot(self, other: Any, *, comm: Comm = None) -> Any:
        """Σ a b over all elements."""
        return reductions.dot(*self._paired(other, comm), comm=comm)

    def hermitian_dot(self, other: Any, *, comm: Comm = None) -> Any:
        """Σ conj(a) b over all elements."""
        return reductions.hermitian_dot(*self._paired(other, comm), comm=comm)

    def _paired(self, other: Any, comm: Comm) -> tuple[Array, Array]:
        """The values of both at the positions that both store."""
        if comm is not None:
            with together(comm):
                return self._paired(other, None)
        a, b = self, operand(other, self._scalar, self._shape)
        if a._indices is None:
            return (a._values, b._values) if b._indices is None else (a.buffer[b._indices], b._values)
        if b._indices is None:
            return a._values, b.buffer[a._indices]
        in_a, in_b = sparse.common(a._indices, b._indices)
        return a._values[in_a], b._values[in_b]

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
        right = operand(other, self._scalar)
        shape = products.product_shape(self._shape, right._shape)
        target = destination(out, self._scalar, shape)
        indices, values = products.product(self, right, shape, dense_values(target))
        wants_array = out is None and not isinstance(other, RawStorage)
        if wants_array and indices is None:
            return values
        kind = type(self) if len(shape) == len(self._shape) else Tensor
        result = kind._new(shape, self._scalar, indices, values)
        return result.to_dense()._values if wants_array else deliver(result, self, target, out)

    def transpose(self, out: Any = None) -> Self:
        self._check_matrix("a transpose")
        target = destination(out, self._scalar, self._shape[::-1])
        return deliver(transposed(self, dense_values(target)), self, target, out)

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
        if self._indices is None:
            return reductions.sum(self._values.diagonal(top), comm=comm)
        height, width = self._shape
        if (length := min(height, width - top)) < len(self._indices):
            diagonal = sparse.values_at(self.entries(), np.arange(length) * (width + 1) + top)
            return reductions.sum(diagonal[diagonal != 0], comm=comm)
        rows, columns = np.divmod(self._indices, width)
        return reductions.sum(self._values[rows + top == columns], comm=comm)

    def _check_matrix(self, what: str) -> None:
        if len(self._shape) != 2:
            raise ValueError(f"{what} needs two axes, not shape {self._shape}")

    def cross(self, other: Any, out: Any = None) -> Self:
        """The cross product of each pair of vectors along the last axis."""
        if self._shape[-1] != 3:
            raise ValueError(f"a cross product needs vectors of 3 elements, not shape {self._shape}")
        right, target = operand(other, self._scalar, self._shape), destination(out, self._scalar, self._shape)
        return deliver(vectors.cross(self, right, dense_values(target)), self, target, out)

    def wedge(self, other: Any, out: Any = None) -> Self:
        """a[i] b[j] - a[j] b[i], for two vectors."""
        if len(self._shape) != 1:
            raise ValueError(f"a wedge product needs vectors, not shape {self._shape}")
        right, target = (
            operand(other, self._scalar, self._shape),
            destination(out, self._scalar, self._shape * 2),
        )
        return deliver(vectors.wedge(self, right, dense_values(target)), self, target, out)

    def _divide_by(self, number: Any, out: Any) -> Self:
        return arithmetic.divide_by(self, number, out)

    def _from_array(self, array: Array) -> "Tensor":
        left = operand(array, self._scalar, name="the left operand")
        return (type(self) if left.ndim == self.ndim else Tensor)._new(
            left._shape, left._scalar, None, left._values
        )
