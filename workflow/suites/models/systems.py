"""Plain descriptions of particles and networks, and the physkern objects that they stand for."""

import numpy as np

from kernelproof import Tolerance, check
from physkern import models, mpi

# For values of order 1 to 100 that pass through a few dozen differently ordered roundings.
CLOSE = {"tolerance": Tolerance(atol=2e-13, rtol=2e-13), "reproducible": True}
EXACT = {"tolerance": Tolerance.exact(), "reproducible": True}
BOTH = [True, False]
STEPS = {"explicit": models.explicit_euler, "semi_implicit": models.semi_implicit_euler}


def both_forms(kernel, reference, params, *, on_ranks=None, **options):
    """Declares a check without a communicator, and its twin on ranks, with the same params unless given."""

    def declare(build):
        check(kernel=kernel, reference=reference, params=params, **options)(build)
        name, params_on_ranks = f"{build.__name__}_over_ranks", on_ranks or params
        check(
            name=name, kernel=kernel, reference=reference, params=params_on_ranks, distributed=True, **options
        )(build)

    return declare


def random_state(data, n, dim, frozen=0.15):
    """`frozen` is the chance to be dead, and that to be rigid."""
    return {
        "r": data.random_field(n, dim, low=-2, high=2),
        "v": data.random_field(n, dim),
        "a": data.random_field(n, dim),
        "mass": data.random_field(n, low=0.5, high=3),
        "alive": data.rng.random(n) >= frozen,
        "rigid": data.rng.random(n) < frozen,
    }


def random_pairs(data, n, m):
    """Some are repeated, in either direction, and most cross ranks."""
    i = data.rng.integers(0, n, m)
    return np.stack([i, (i + data.rng.integers(1, n, m)) % n], axis=1)


def copied(state):
    return {name: column.copy() for name, column in state.items()}


def own_particles(state, comm):
    """This rank's rows. The cuts are uneven, and leave rank 0 empty when there are few particles."""
    n = len(state["r"])
    low, high = (n * k**2 // comm.size**2 for k in (comm.rank, comm.rank + 1))
    return models.Particles(**{name: column[low:high].copy() for name, column in state.items()}, comm=comm)


def particles_of(state, comm=None):
    return models.Particles(**copied(state)) if comm is None else own_particles(state, comm)


def network_of(network):
    return (models.SpringNetwork if "rest" in network else models.PowerLawNetwork)(**network)


def motion(particles):
    """r, v and a of all the particles, on every rank."""
    parts = {name: getattr(particles, name) for name in "rva"}
    if particles.comm is None:
        return parts
    return {name: mpi.gather_rows(part, particles.comm, everywhere=True) for name, part in parts.items()}


def motion_of(state):
    return {name: state[name] for name in "rva"}


def random_network(data, law, n, m):
    """Each pair has its own law and range. A spring's range may be open; a power law's avoids the pole."""
    low, high = data.rng.uniform(0.3, 0.8, m), data.rng.uniform(1, 5, m)
    if law == "spring":
        low[data.rng.random(m) < 0.5], high[data.rng.random(m) < 0.5] = 0, np.inf
        second = {"rest": data.rng.uniform(0, 2, m)}
    else:
        second = {"alpha": data.rng.choice([-3, -2.5, -2, -1, 0, 0.7, 2], m)}
    k, cutoff = data.rng.uniform(-2, 2, m), np.stack([low, high], axis=1)
    return {"pairs": random_pairs(data, n, m), "k": k, **second, "cutoff": cutoff}
