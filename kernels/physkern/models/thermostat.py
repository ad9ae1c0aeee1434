"""The Langevin thermostat."""

import math
from dataclasses import dataclass

import numpy as np

from physkern._arrays import integer, non_negative, positive, together
from physkern._jit import threaded
from physkern.models.particles import Floats, Mask, Particles, check_particles
from physkern.random.indexed import BLOCK, DRAW_WORK, IndexedRng, prefixes, samples, workspace

_DOMAIN = 0xC7C7D2529B536071


@dataclass
class Langevin:
    """A heat bath at `temperature` (in units of energy) with friction `gamma` (per unit time).

    The noise depends on the seed, `step` and a particle's global index alone. These four fields are the whole
    state, so `Langevin(**dataclasses.asdict(bath))` replays exactly, on any number of threads and ranks.
    """

    temperature: float
    gamma: float
    seed: int
    step: int = 0

    def __post_init__(self) -> None:
        self.temperature = non_negative("temperature", self.temperature)
        self.gamma = non_negative("gamma", self.gamma)
        self.seed = integer("seed", self.seed, high=2**64 - 1)
        self.step = integer("step", self.step, high=2**64 - 1)

    def apply(self, particles: Particles, dt: float, *, alive_only: bool = True) -> None:
        """Evolves the velocities exactly over `dt`, skipping rigid particles, and adds 1 to `step`."""
        check_particles(particles)
        p = particles
        with together(p.comm):
            self.__post_init__()  # the fields may have been changed, to follow a cooling schedule say
            rate = self.gamma * positive("dt", dt)
        key = IndexedRng(self.seed).key(self.step, _DOMAIN)
        bathed = ~p.rigid & p.alive if alive_only else ~p.rigid
        decay, variance = math.exp(-rate), -self.temperature * math.expm1(-2 * rate)
        work = len(p) * p.dim * DRAW_WORK
        _kick(len(p), p.v, p.inverse_mass, bathed, key, p.first, decay, variance, work=work)
        self.step += 1


@threaded
def _kick(
    start: int,
    stop: int,
    v: Floats,
    inverse_mass: Floats,
    bathed: Mask,
    key: np.uint64,
    first: int,
    decay: float,
    variance: float,
) -> None:
    items, scratch, noise = workspace()
    for at in range(start, stop, BLOCK):
        n = min(BLOCK, stop - at)
        prefixes(items, n, key, first + at)
        for c in range(v.shape[1]):
            samples(noise, n, items, c, np.bool_(True), scratch)
            for i in range(n):  # apart from the masked, strided update, so that it is vectorised
                noise[i] *= math.sqrt(variance * inverse_mass[np.uint64(at + i)])
            for i in range(n):
                row = np.uint64(at + i)
                if bathed[row]:
                    v[row, c] = decay * v[row, c] + noise[i]
