"""Both Euler steps."""

import itertools

import lanes
import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern import mpi
from physkern.models.integrators import explicit_euler, semi_implicit_euler
from physkern.models.particles import Particles

BITWISE = {"tolerance": Tolerance.bitwise(), "reproducible": True}
STEPS = {"explicit": explicit_euler, "semi_implicit": semi_implicit_euler}
THREADED_VALUES = 1 << 16


def advance(order, r, v, a, alive, rigid, dt, steps, comm=None):
    particles = Particles(np.zeros_like(r), alive=alive, rigid=rigid, comm=comm)
    # Written in place, because the constructor refuses the infinities and NaNs among the edge values.
    particles.r[:], particles.v[:], particles.a[:] = r, v, a
    for _ in range(steps):
        STEPS[order](particles, dt)
    return particles.r, particles.v


def state(data, order, n, dim, frozen=0.0, steps=1):
    """`frozen` is the chance to be dead, and that to be rigid."""
    r, v, a = (data.random_field(n, dim) for _ in "rva")
    masks = {"alive": data.rng.random(n) >= frozen, "rigid": data.rng.random(n) < frozen}
    return {"order": order, "r": r, "v": v, "a": a, **masks, "dt": 0.013, "steps": steps}


def guarded(order, r, v, a, alive, rigid, dt, steps, spans, guard):
    results = []
    for offset, n in spans:
        parts, wholes = zip(
            *(lanes.placed(x[:n], k * offset, guard) for k, x in ((1, r), (3, v), (7, a))), strict=True
        )
        particles = Particles(*parts, alive=alive[:n], rigid=rigid[:n])
        for _ in range(steps):
            STEPS[order](particles, dt)
        results += wholes
    return np.concatenate(results)


def guarded_by_scalars(order, r, v, a, alive, rigid, dt, steps, spans, guard):
    results = []
    for _, n in spans:
        results += [*reference.euler(order, r[:n], v[:n], a[:n], alive, rigid, dt, steps), a[:n]]
    return np.concatenate([reference.with_guards(result, guard) for result in results])


@check(
    kernel=guarded,
    reference=guarded_by_scalars,
    params=[
        {"order": list(STEPS), "sweep": ["lengths", "offsets"], "dim": [1], "frozen": [0.0]},
        {"order": list(STEPS), "sweep": ["lengths"], "dim": [3], "frozen": [0.0, 0.2]},
    ],
    timed=False,
    **BITWISE,
)
def euler_tails_and_alignment(data, order, sweep, dim, frozen):
    sweeping = {"spans": lanes.spans(sweep, "float64"), "guard": lanes.guard_cells(data, "float64")}
    return state(data, order, max(lanes.LENGTHS), dim, frozen) | sweeping


@check(kernel=advance, reference=reference.euler, params={"order": list(STEPS), "dt": [0.5, 3.0]}, **BITWISE)
def euler_ieee_edges(data, order, dt):
    triples = np.array(list(itertools.product(lanes.edge_values("float64"), repeat=3)))
    r, v, a = (column.reshape(-1, 2) for column in triples.T.copy())
    return state(data, order, len(r), 2) | {"r": r, "v": v, "a": a, "dt": dt}


@check(
    kernel=advance,
    reference=reference.euler,
    params=[
        {"order": ["explicit"], "dim": [1], "past": [-1, 0]},
        {"order": ["semi_implicit"], "dim": [3], "past": [0, 1]},
    ],
    **BITWISE,
)
def euler_around_the_parallel_threshold(data, order, dim, past):
    return state(data, order, THREADED_VALUES // dim + past, dim, frozen=0.005)


@check(
    kernel=advance, reference=reference.euler, params={"order": list(STEPS), "dim": [1, 2, 3, 5]}, **BITWISE
)
def euler_repeated(data, order, dim):
    return state(data, order, 331, dim, frozen=0.005, steps=17)


@check(
    kernel=advance,
    reference=reference.euler,
    params={"order": list(STEPS), "mask": ["alive", "rigid"], "index": [0, 63, 64, 128]},
    timed=False,
    **BITWISE,
)
def euler_one_frozen_particle(data, order, mask, index):
    """The masks are tested 64 particles at a time, so try both ends of such a tile."""
    arguments = state(data, order, 129, 2)
    arguments[mask][index] ^= True
    return arguments


def advance_on_ranks(order, dt, steps, comm, **columns):
    own = {name: mpi.scatter_rows(whole, comm) for name, whole in columns.items()}
    r, v = (mpi.gather_rows(part, comm) for part in advance(order, dt=dt, steps=steps, comm=comm, **own))
    return (r, v) if comm.rank == 0 else None


@check(
    kernel=advance_on_ranks,
    reference=reference.euler,
    params={"order": list(STEPS), "n": [2, 331]},
    distributed=True,
    **BITWISE,
)
def euler_over_ranks(data, order, n):
    return state(data, order, n, 3, frozen=0.005, steps=17)
