"""How far a kernel's result may lie from its reference's."""

import math
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, Literal

AUTO_EPSILONS = 32
LOOSEST_WITHOUT_REASON = 1e-7  # relative, on f64 data


@dataclass(frozen=True)
class Tolerance:
    """A finite value passes when `|actual - expected| <= atol + rtol * |expected|`.

    `reason` says why a check needs more than `rtol=1e-7` on f64 data. Integers always compare exactly.
    """

    _: KW_ONLY
    atol: float = 0.0
    rtol: float = 0.0
    reason: str = ""
    kind: Literal["explicit", "auto", "exact", "bitwise"] = field(default="explicit", repr=False)

    def __post_init__(self) -> None:
        for name in ("atol", "rtol"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}")
            object.__setattr__(self, name, float(value))
        object.__setattr__(self, "reason", str(self.reason or "").strip())

    @classmethod
    def auto(cls) -> Tolerance:
        """32 ε of each element's value or, where that is larger, of the terms that make it."""
        return cls(kind="auto")

    @classmethod
    def exact(cls) -> Tolerance:
        """Equal values. 0.0 equals -0.0."""
        return cls(kind="exact")

    @classmethod
    def bitwise(cls) -> Tolerance:
        """Equal dtypes and bits, except that any NaN matches any other."""
        return cls(kind="bitwise")

    @property
    def allows_rounding(self) -> bool:
        return self.kind == "auto" or self.atol > 0 or self.rtol > 0

    def __str__(self) -> str:
        return f"atol={self.atol:.3g} rtol={self.rtol:.3g}" if self.kind == "explicit" else self.kind


@dataclass(frozen=True)
class Scaled:
    """A reference's result with the size of its terms, which `Tolerance.auto()` then need not estimate.

    `scale` is the sum of the absolute terms: one number, or one per element. `terms` is how many terms a
    kernel may add one after another; from 256 on, it widens the tolerance.
    """

    value: Any
    scale: Any
    terms: int = 1
