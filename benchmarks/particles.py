"""Euler steps, pair forces and the kinetic summary."""

import numpy as np

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern.models import Particles, PowerLawNetwork, SpringNetwork, kinetic_summary, semi_implicit_euler

DT = 1e-3
LARGE = 1_000_000
FORCES = Tolerance(atol=2e-12, rtol=2e-11)


@benchmark(
    params={"n": [100, 10_000, LARGE], "dead": [0.0, 0.1]}, target=lambda n: 3.0 if n == LARGE else None
)
def euler(data, n, dead):
    import numexpr

    start = [data.random_field(n, 3) for _ in "rva"]
    alive = data.rng.random(n) >= dead
    particles = Particles(*(x.copy() for x in start), alive=alive)
    dt = DT * alive[:, None] if dead else DT  # the peers' quickest way to skip a particle
    by_numpy, by_numexpr = ([x.copy() for x in start] for _ in range(2))

    def ours():
        semi_implicit_euler(particles, DT)
        return particles.r

    def with_numpy(r, v, a):
        v += a * dt
        r += v * dt
        return r

    def with_numexpr(r, v, a):
        numexpr.evaluate("v + a * dt", {"v": v, "a": a, "dt": dt}, out=v)
        return numexpr.evaluate("r + v * dt", {"r": r, "v": v, "dt": dt}, out=r)

    peers = {"numpy": lambda: with_numpy(*by_numpy), "numexpr": lambda: with_numexpr(*by_numexpr)}
    return Race(ours=ours, peers=peers, bytes_moved=122 * n, traffic="update")


@benchmark(params={"n": [100, 10_000, LARGE]}, target=lambda n: 1.5 if n == LARGE else None)
def kinetic_energy(data, n):
    v, mass = data.random_field(n, 3), data.random_field(n, low=1, high=2)
    particles = Particles(np.zeros((n, 3)), v, mass=mass)
    return Race(
        ours=lambda: kinetic_summary(particles).energy,
        peers={
            "numpy einsum": lambda: 0.5 * mass @ np.einsum("ij,ij->i", v, v),
            "blas": lambda: 0.5 * (mass @ (v * v)).sum(),
        },
        bytes_moved=33 * n,
        traffic="read",
        tolerance=FORCES,
    )


def cubic_crystal(data, side, shuffled):
    """A jittered lattice of side³ particles, with a pair for each site's next neighbour along each axis."""
    n = side**3
    sites = np.arange(n).reshape(side, side, side)
    r = np.indices(sites.shape).reshape(3, n).T + data.random_field(n, 3, low=-0.1, high=0.1)
    partners = np.stack([np.roll(sites, -1, axis) for axis in range(3)], axis=-1)
    pairs = np.stack([sites.repeat(3), partners.ravel()], axis=1)
    if shuffled:
        order = data.rng.permutation(n)
        r, pairs = r[order], data.rng.permutation(order.argsort()[pairs])
    return Particles(r, mass=data.random_field(n, low=1, high=2)), pairs


def force_race(particles, pairs, network, force):
    n, (i, j), a = len(particles), pairs.T.copy(), particles.a.copy()

    def ours():
        network.accelerate(particles)
        return particles.a

    def with_bincount():
        d = particles.r.take(j, axis=0) - particles.r.take(i, axis=0)
        distance = np.sqrt(np.einsum("ij,ij->i", d, d))
        gain = force(distance) / distance
        for c in range(3):
            pull = gain * d[:, c]
            a[:, c] += (np.bincount(i, pull, n) - np.bincount(j, pull, n)) * particles.inverse_mass
        return a

    moved = 82 * n + 16 * len(pairs)
    return Race(ours=ours, peers={"numpy bincount": with_bincount}, bytes_moved=moved, tolerance=FORCES)


@benchmark(
    params=[{"side": [5, 20, 100], "shuffled": [False]}, {"side": [100], "shuffled": [True]}],
    target=lambda side, shuffled: None if side < 100 else 5.0 if shuffled else 10.0,
)
def spring_forces(data, side, shuffled):
    particles, pairs = cubic_crystal(data, side, shuffled)
    return force_race(particles, pairs, SpringNetwork(pairs, 2.0, 0.9), lambda d: 2.0 * (d - 0.9))


@benchmark(params={"side": [50], "alpha": [-7, -2.5]}, target=2.0)
def power_law_forces(data, side, alpha):
    particles, pairs = cubic_crystal(data, side, shuffled=False)
    return force_race(particles, pairs, PowerLawNetwork(pairs, 2.0, alpha), lambda d: -2.0 * d**alpha)
