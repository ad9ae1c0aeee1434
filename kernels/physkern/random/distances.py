"""Distance kernels: the laws by which a lattice pair's length is drawn."""

import math
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import finite, integer, non_negative, positive, together
from physkern._jit import threaded
from physkern.mpi import Comm
from physkern.random._laws import place
from physkern.random.indexed import DRAW_WORK, IndexedRng

_DOMAIN = 0xBEB394874B9CA7F5
LONGEST = 2.0**53  # beyond this a double no longer holds every whole length
SMALLEST_MU = 1e-6  # the power law's formula loses a factor of 1/μ in accuracy


class DistanceKernel(ABC):
    def sample(self, n: int, seed: int, *, step: int = 0, comm: Comm | None = None) -> NDArray[Any]:
        """The samples of items 0 to n - 1. With `comm`, `n` counts this rank's part of them."""
        with together(comm):
            n, rng = integer("n", n), IndexedRng(seed)
            key = rng.key(step, _DOMAIN)
        return self.draw(n, rng, step, place(n, comm, key, self)[0])

    @abstractmethod
    def draw(self, n: int, rng: IndexedRng, step: int, start: int) -> NDArray[Any]:
        """The samples of `n` items from item `start` on."""


@dataclass(frozen=True)
class NearestNeighbor(DistanceKernel):
    """One step along one of `dim` axes. A sample is a code: +1 (even) or -1 (odd) along axis `code // 2`."""

    dim: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "dim", integer("dim", self.dim, 1, 2**62))

    def draw(self, n: int, rng: IndexedRng, step: int, start: int) -> NDArray[Any]:
        codes = np.empty(n, np.int64)
        return rng.fill_integers(codes, 0, 2 * self.dim - 1, step=step, domain=_DOMAIN, start=start)


def _check_range(shortest: float, longest: float) -> None:
    if not shortest <= finite("longest", longest) <= LONGEST:
        raise ValueError(f"longest must be from shortest ({shortest}) to 2**53, not {longest}")


@dataclass(frozen=True)
class UniformDistance(DistanceKernel):
    """Lengths uniform from `shortest` to `longest`, in sites."""

    shortest: float
    longest: float

    def __post_init__(self) -> None:
        _check_range(non_negative("shortest", self.shortest), self.longest)

    def draw(self, n: int, rng: IndexedRng, step: int, start: int) -> NDArray[Any]:
        return rng.fill_uniform(
            np.empty(n), self.shortest, self.longest, step=step, domain=_DOMAIN, start=start
        )


@threaded
def _invert_power_law(
    start: int, stop: int, u: NDArray[np.float64], near: float, far: float, mu: float
) -> None:
    for i in range(start, stop):
        u[i] = (near + u[i] * (far - near)) ** (-1 / mu)


@dataclass(frozen=True)
class PowerLawDistance(DistanceKernel):
    """Lengths r from `shortest` to `longest`, in sites, with a density proportional to r^-(1 + mu)."""

    shortest: float
    longest: float
    mu: float

    def __post_init__(self) -> None:
        _check_range(positive("shortest", self.shortest), self.longest)
        if finite("mu", self.mu) < SMALLEST_MU:
            raise ValueError(f"mu must be at least {SMALLEST_MU}, not {self.mu}")
        if abs(self.mu * math.log2(self.shortest)) > -sys.float_info.min_exp:
            raise ValueError("shortest ** -mu must lie between 2**-1021 and 2**1021")

    def draw(self, n: int, rng: IndexedRng, step: int, start: int) -> NDArray[Any]:
        out, mu = rng.fill_uniform(np.empty(n), step=step, domain=_DOMAIN, start=start), float(self.mu)
        _invert_power_law(
            n, out, float(self.shortest) ** -mu, float(self.longest) ** -mu, mu, work=DRAW_WORK * n
        )
        return out
