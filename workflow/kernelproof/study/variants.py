"""A check's inputs, redrawn with another kind, range and precision. The check needs no change for it."""

from dataclasses import dataclass
from functools import partialmethod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kernelproof.answer import build_inputs
from kernelproof.data import Data, Dim, Extend
from kernelproof.declare import Case
from kernelproof.study.record import PRECISIONS
from kernelproof.trees import is_float, transform


@dataclass(frozen=True)
class Variant:
    """What is None stays as the check declares it."""

    kind: str | None = None
    bounds: tuple[float, float] | None = None
    precision: str | None = None

    @property
    def range(self) -> str:
        return "declared" if self.bounds is None else "[{:g}, {:g})".format(*self.bounds)

    def dtype(self, declared: DTypeLike) -> np.dtype[Any]:
        if self.precision is None:
            return np.dtype(declared)
        real = PRECISIONS[self.precision]
        return np.promote_types(real, np.complex64) if np.dtype(declared).kind == "c" else real


class VariedData(Data):
    """Draws every float field as its variant says, and remembers them. Masks, signs and indices stay."""

    def __init__(self, seed: int, name: str, variant: Variant) -> None:
        super().__init__(seed, name)
        self.variant = variant
        self.fields: list[NDArray[Any]] = []

    def _draw(
        self,
        kind: str,
        *dims: Dim,
        low: float = -1,
        high: float = 1,
        dtype: DTypeLike = np.float64,
        extend: Extend = None,
    ) -> NDArray[Any]:
        varied = np.dtype(dtype).kind in "fc"
        if varied:
            kind, dtype = self.variant.kind or kind, self.variant.dtype(dtype)
            low, high = self.variant.bounds or (low, high)
        field = getattr(Data, f"{kind}_field")(self, *dims, low=low, high=high, dtype=dtype, extend=extend)
        if varied:
            self.fields.append(field)
        return field

    random_field = partialmethod(_draw, "random")
    smooth_field = partialmethod(_draw, "smooth")

    def inputs(self, case: Case) -> dict[str, Any]:
        """The case's arguments. Their other floats, such as destinations, follow in precision."""

        def follow(leaf: Any) -> Any:
            convert = isinstance(leaf, np.ndarray | np.generic) and is_float(leaf)
            return leaf.astype(self.variant.dtype(leaf.dtype), copy=False) if convert else leaf

        return dict(transform(build_inputs(case, self), follow))
