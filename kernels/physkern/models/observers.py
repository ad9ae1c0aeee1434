"""Measurements of the particles' motion. Under MPI every rank gets the value for all particles."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from physkern._arrays import integer
from physkern._jit import inline, threaded
from physkern.math import reductions
from physkern.math.lanes import block_sum
from physkern.models.particles import Floats, Mask, Particles, check_particles

_BLOCK = 1024  # particles whose terms fit in the first cache level


class KineticSummary(NamedTuple):
    particles: int  # how many were selected
    energy: float  # Σ ½ m v²
    temperature: float  # 2 energy / (particles × dim), in units of energy; 0 for no particles


def kinetic_summary(particles: Particles, *, alive_only: bool = True) -> KineticSummary:
    """Measures the living particles, or all of them. Rigid particles count like any other."""
    check_particles(particles)
    p, alive = particles, particles.alive
    count = int(np.count_nonzero(alive)) if alive_only else len(p)
    if p.comm is not None:
        count = p.comm.allreduce(count)
    sum_blocks = partial(_sums_of_blocks, bool(alive_only))
    sums = reductions.block_sums(sum_blocks, p.v, p.mass, alive, comm=p.comm, block=_BLOCK)
    total = float(reductions.total(sums))
    return KineticSummary(count, total / 2, total / (count * p.dim) if count else 0.0)


def kinetic_energy(particles: Particles, *, alive_only: bool = True) -> float:
    return kinetic_summary(particles, alive_only=alive_only).energy


def temperature(particles: Particles, *, alive_only: bool = True) -> float:
    return kinetic_summary(particles, alive_only=alive_only).temperature


class Observer:
    """Call it once a step. On calls 0, `every`, 2 × `every`, … it records `measure(particles, **options)`."""

    def __init__(self, measure: Callable[..., Any], every: int = 1, **options: Any) -> None:
        if not callable(measure):
            raise TypeError(f"measure must be a function of the particles, not {type(measure).__name__}")
        self.measure, self.every, self.options = measure, integer("every", every, low=1), options
        self.steps: list[int] = []
        self.values: list[Any] = []
        self._calls = 0

    def __call__(self, particles: Particles) -> None:
        if self._calls % self.every == 0:
            self.values.append(self.measure(particles, **self.options))
            self.steps.append(self._calls)
        self._calls += 1


def _sums_of_blocks(alive_only: bool, v: Floats, mass: Floats, alive: Mask) -> Floats:
    sums = np.empty(-(-len(v) // _BLOCK))
    mass.setflags(write=False)  # as `Particles.mass` is, so that one compiled signature serves
    _doubled_energies(len(sums), v, mass, alive, alive_only, sums, work=len(v))
    return sums


@inline
def _terms(dim: int, v: Floats, mass: Floats, alive: Mask, alive_only: bool, out: Floats) -> None:
    for i in range(len(out)):
        squared = 0.0
        for c in range(dim):
            squared += v[np.uint64(i * dim + c)] ** 2
        term = mass[i] * squared
        out[i] = term if alive[i] | (not alive_only) else 0.0


@threaded
def _doubled_energies(
    start: int, stop: int, v: Floats, mass: Floats, alive: Mask, alive_only: bool, sums: Floats
) -> None:
    buffer, dim = np.empty(_BLOCK, np.float64), v.shape[1]
    for block in range(start, stop):
        rows = slice(block * _BLOCK, (block + 1) * _BLOCK)
        terms, flat = buffer[: len(mass[rows])], v[rows].ravel()
        if dim == 3:  # with a constant dimension, the compiler vectorises the loop over the particles
            _terms(3, flat, mass[rows], alive[rows], alive_only, terms)
        elif dim == 2:
            _terms(2, flat, mass[rows], alive[rows], alive_only, terms)
        else:
            _terms(dim, flat, mass[rows], alive[rows], alive_only, terms)
        sums[block] = block_sum(terms, None, np.bool_(False))
