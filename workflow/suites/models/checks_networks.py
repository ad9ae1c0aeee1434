"""Spring and power-law networks: forces, energy and virial."""

import math

import numpy as np
import reference
from systems import (
    BOTH,
    CLOSE,
    EXACT,
    both_forms,
    copied,
    motion,
    motion_of,
    network_of,
    particles_of,
    random_network,
    random_state,
)

from kernelproof import Tolerance, check
from physkern import mpi
from physkern.space import PeriodicBox

LAWS = ["spring", "power_law"]
# Close pairs give large forces, whose rounding shows in sums that happen to cancel.
FORCES = {"tolerance": Tolerance(atol=2e-12, rtol=2e-13), "reproducible": True}


def acted(state, networks, options, comm=None):
    """The networks act in turn, each adding to the accelerations that are there."""
    particles, sums = particles_of(state, comm), {}
    for k, network in enumerate(map(network_of, networks)):
        network.accelerate(particles, **options)
        sums[k] = dict(
            zip(("count", "energy", "virial"), network.potential(particles, **options), strict=True)
        )
    return motion(particles), sums


def acted_by_hand(state, networks, options):
    state, sums = copied(state), {}
    for k, network in enumerate(networks):
        reference.accelerate(state, network, **options)
        sums[k] = reference.energy_and_virial(state, network, **options)
    return motion_of(state), sums


@both_forms(
    acted,
    acted_by_hand,
    {"law": LAWS, "dim": [1, 2, 3, 5], "periodic": BOTH, "alive_only": BOTH},
    on_ranks={"law": LAWS, "dim": [2, 3], "periodic": BOTH, "alive_only": [True]},
    **FORCES,
)
def pair_forces(data, law, dim, periodic, alive_only):
    options = {} if alive_only else {"alive_only": False}
    if periodic:  # smaller than the cloud, so that some pairs wrap more than once
        options["box"] = data.random_field(dim, low=1.3, high=2.5)
    return {
        "state": random_state(data, 60, dim),
        "networks": [random_network(data, law, 60, 300)],
        "options": options,
    }


@both_forms(
    acted,
    acted_by_hand,
    [
        {"n": [2, 97], "m": [0, 1, 47, 48, 49, 513, 4095, 4096], "shared": [False]},
        {"n": [2, 1000], "m": [48, 49, 5000], "shared": [True]},
        {"n": [20_000], "m": [300], "shared": [False]},
    ],
    on_ranks=[{"n": [2, 1000], "m": [0, 5000], "shared": [False]}],
    tolerance=Tolerance(atol=2e-12, rtol=2e-12),  # two particles can share thousands of pairs
    reproducible=True,
)
def network_sizes(data, n, m, shared):
    """Around the tile of 48 pairs and the threads' threshold of 4,096, with one law for all or one each.

    Among 20,000 particles, most partners are far enough away to be prefetched.
    """
    network = random_network(data, "spring", n, m)
    if shared:
        network |= {"k": 1.5, "rest": 0.7, "cutoff": (0.1, 5.0)}
    return {"state": random_state(data, n, 3, frozen=0.1 * (n > 2)), "networks": [network], "options": {}}


@both_forms(acted, acted_by_hand, {"n": [40]}, **FORCES)
def accumulation(data, n):
    networks = [random_network(data, law, n, 100) for law in (*LAWS, "spring")]
    return {"state": random_state(data, n, 3), "networks": networks, "options": {}}


@check(
    kernel=lambda state, networks: acted(state, networks, {"box": PeriodicBox(-1, 0.5)}),
    reference=lambda state, networks: acted_by_hand(state, networks, {"box": [1.5, 1.5]}),
    **FORCES,
)
def periodic_box_object(data):
    return {"state": random_state(data, 20, 2), "networks": [random_network(data, "spring", 20, 50)]}


def two_on_a_line(data, distance, **law):
    state = random_state(data, 2, 1, frozen=0) | {"r": np.array([[0.0], [distance]]), "a": np.zeros((2, 1))}
    return {"state": state, "networks": [{"pairs": np.array([[0, 1]]), "k": 3.0, **law}], "options": {}}


RELATIVE = {"tolerance": Tolerance(atol=0, rtol=1e-14), "reproducible": True, "timed": False}


@check(
    kernel=acted,
    reference=acted_by_hand,
    params={"alpha": [-33, -32, -31, -13, -2.5, -2, -1, 0, 0.5, 1, 31, 32, 33], "distance": [0.7, -1.9]},
    **RELATIVE,
)
def exponents(data, alpha, distance):
    return two_on_a_line(data, distance, alpha=alpha)


def around(x):
    return [math.nextafter(x, 0), x, math.nextafter(x, math.inf)]


@check(
    kernel=acted,
    reference=acted_by_hand,
    params=[
        {"law": ["rest", "alpha"], "distance": [0.0, *around(2.0**-26)], "cutoff": [(0, math.inf)]},
        {"law": ["rest", "alpha"], "distance": [*around(0.5), *around(1.5)], "cutoff": [(0.5, 1.5)]},
        {"law": ["rest"], "distance": [0.25], "cutoff": [(0.25, 0.25)]},
    ],
    **RELATIVE,
)
def coincident_and_cutoff_pairs(data, law, distance, cutoff):
    return two_on_a_line(data, distance, cutoff=cutoff, **{law: {"rest": 0.0, "alpha": -2}[law]})


def reused(states, network, comm=None):
    """One network acts on sets of particles of different sizes, and then on the first again."""
    network, results = network_of(network), {}
    for k, state in enumerate([*states, states[0]]):
        particles = particles_of(state, comm)
        network.accelerate(particles)
        results[k] = motion(particles)
    return results


def reused_by_hand(states, network):
    return {k: acted_by_hand(state, [network], {})[0] for k, state in enumerate([*states, states[0]])}


@both_forms(reused, reused_by_hand, {"n": [30]}, **CLOSE)
def one_network_for_several_systems(data, n):
    states = [random_state(data, n, 3), random_state(data, 2 * n, 2)]
    return {"states": states, "network": random_network(data, "spring", n, 80)}


def with_own_pairs(state, network, comm):
    """Each rank holds just the pairs that touch its particles. The last then swaps in an equal network."""
    particles, whole = particles_of(state, comm), network_of(network)
    own = network["pairs"] - particles.first
    springs = whole[((own >= 0) & (own < len(particles))).any(axis=1)]
    springs.accelerate(particles)
    if comm.rank == comm.size - 1:
        springs = springs[:]
    springs.accelerate(particles)
    return mpi.gather_rows(particles.a, comm)


@check(
    kernel=with_own_pairs,
    reference=lambda state, network: acted_by_hand(state, [network, network], {})[0]["a"],
    distributed=True,
    **CLOSE,
)
def each_rank_holds_its_own_pairs(data):
    return {"state": random_state(data, 50, 3), "network": random_network(data, "spring", 50, 150)}


def edited(network, other):
    given = copied(network)
    first = network_of(given)
    for column in given.values():  # a network must keep no view of its arguments
        column[:] = 0
    joined = first[::2] + network_of(other) + first[3]
    return joined.columns(), len(joined), repr(joined)


def edited_by_hand(network, other):
    rows = {"pairs": other["pairs"], "k": [2.0], "rest": [0.5], "cutoff": [[0, math.inf]]}
    columns = {
        name: np.concatenate([column[::2], rows[name], column[3:4]]) for name, column in network.items()
    }
    return columns, 7, "<SpringNetwork of 7 pairs>"


@check(kernel=edited, reference=edited_by_hand, **EXACT)
def selecting_and_joining(data):
    other = {"pairs": [[8, 1]], "k": 2.0, "rest": 0.5}
    return {"network": random_network(data, "spring", 9, 10), "other": other}
