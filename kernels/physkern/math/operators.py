"""Python's operators, in terms of the named methods of containers and structured matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from physkern.math.operands import OPERANDS


class Operators:
    """`*` and `/` take a number or an operand of the same shape. `+`, `-` and `@` take an operand."""

    __slots__ = ()
    add: Callable[..., Any]
    subtract: Callable[..., Any]
    multiply: Callable[..., Any]
    divide: Callable[..., Any]
    scale: Callable[..., Any]
    matmul: Callable[..., Any]
    _divide_by: Callable[..., Any]
    _from_array: Callable[..., Any]  # a NumPy array on the left, as a Tensor

    def __add__(self, other: Any) -> Any:
        return self.add(other)

    def __sub__(self, other: Any) -> Any:
        return self.subtract(other)

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other) if isinstance(other, OPERANDS) else self.scale(other)

    def __truediv__(self, other: Any) -> Any:
        return self.divide(other) if isinstance(other, OPERANDS) else self._divide_by(other, None)

    def __matmul__(self, other: Any) -> Any:
        return self.matmul(other)

    def __iadd__(self, other: Any) -> Any:
        return self.add(other, self)

    def __isub__(self, other: Any) -> Any:
        return self.subtract(other, self)

    def __imul__(self, other: Any) -> Any:
        return self.multiply(other, self) if isinstance(other, OPERANDS) else self.scale(other, self)

    def __itruediv__(self, other: Any) -> Any:
        return self.divide(other, self) if isinstance(other, OPERANDS) else self._divide_by(other, self)

    def __radd__(self, other: Any) -> Any:
        return self._from_array(other).add(self)

    def __rsub__(self, other: Any) -> Any:
        return self._from_array(other).subtract(self)

    def __rmul__(self, other: Any) -> Any:
        return self._from_array(other).multiply(self) if isinstance(other, OPERANDS) else self.scale(other)

    def __rtruediv__(self, other: Any) -> Any:
        return self._from_array(other).divide(self)

    def __rmatmul__(self, other: Any) -> Any:
        return np.asarray(self._from_array(other).matmul(self))
