"""What the study's stages hand to each other."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelproof.tolerance import Tolerance

SETTINGS = "study.json"  # beside a sweep's spec
KINDS = ("random", "smooth")
PRECISIONS: dict[str, np.dtype[Any]] = {"f64": np.dtype(np.float64), "f32": np.dtype(np.float32)}
TOLERANCES = {"rtol=3e-6": Tolerance(rtol=3e-6), "rtol=1e-7": Tolerance(rtol=1e-7), "auto": Tolerance.auto()}


@dataclass
class Run:
    """One seed of one variant, held against one tolerance. With `skipped`, only the reason is known."""

    operator: str
    case: str = ""
    kind: str = ""
    range: str = ""
    tolerance: str = ""
    values: int = 0
    relative_error: float = math.nan  # of the worst element
    epsilons: float = math.nan  # the worst error, in ε × the size of the terms
    false_alarm: bool = False
    caught: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    skipped: str = ""
