"""Each rank starts from its own rows, and searches one slab of space with its ghosts."""

import clouds
import numpy as np
import reference

from kernelproof import check
from physkern import mpi
from physkern.space import neighbor_pairs


def over_slabs(positions, cutoff, box, alive, comm):
    own = mpi.share(len(positions), comm)
    arguments = positions[own], cutoff, box
    options = {"alive": None if alive is None else alive[own], "comm": comm}
    mine = neighbor_pairs(*arguments, **options, sort=True)
    unsorted = mpi.gather_rows(neighbor_pairs(*arguments, **options), comm, everywhere=True)
    return {
        "sorted": mpi.gather_rows(mine, comm, everywhere=True),
        "unsorted": unsorted[np.lexsort(unsorted.T[::-1])],
        "on_the_rank_of_i": all(comm.allgather(all(own.start <= i < own.stop for i in mine[:, 0]))),
    }


def all_pairs(positions, cutoff, box, alive):
    pairs = reference.pairs(positions, cutoff, box, alive)
    return {"sorted": pairs, "unsorted": pairs, "on_the_rank_of_i": True}


def with_pairs_at_the_ends(data):
    positions = clouds.gas(data, 1600, [800])
    positions[[1, 5, 7, 11], 0] = 803, 802.5, -3, -2.5
    return positions


ARRANGEMENTS = {
    "none": lambda data: (np.zeros((0, 3)), (4, 4, 4)),
    "none_on_a_line": lambda data: (np.zeros((0, 1)), (4,)),
    "one": lambda data: (np.zeros((1, 3)), (4, 4, 4)),
    "two": lambda data: (np.array([[1.9, 0], [2.1, 0]]), (4, 4)),
    "line": lambda data: (clouds.gas(data, 200, [90]) - 30, (30,)),
    "long_second_axis": lambda data: (clouds.gas(data, 500, (3, 20, 4)), (3, 20, 4)),
    "slabs_thinner_than_the_cutoff": lambda data: (clouds.gas(data, 90, (2, 2)), (2, 2)),
    "crystal_on_the_slab_edges": lambda data: (clouds.crystal(12, 2, 0.5), (6, 6)),
    "all_coincident": lambda data: (np.ones((30, 2)), (6, 6)),
    "clusters": lambda data: (clouds.clusters(data, [[0, 0], [500, 3], [-500, 3]], 60, 3), (1000, 50)),
    "ends_that_a_sample_misses": lambda data: (with_pairs_at_the_ends(data), (2000,)),
    "too_far_to_add_the_cutoff": lambda data: (clouds.crystal(4, 2, 0.75) * [2.0**70, 1], (2.0**75, 9)),
    "large": lambda data: (clouds.gas(data, 4000, (30, 9, 9)), (30, 9, 9)),
}


@check(
    kernel=over_slabs,
    reference=all_pairs,
    params=[
        {"arrangement": list(ARRANGEMENTS), "periodic": [False, True], "dead": [False]},
        {"arrangement": ["long_second_axis"], "periodic": [False, True], "dead": [True]},
    ],
    distributed=True,
    reproducible=True,
)
def slabs_with_ghosts(data, arrangement, periodic, dead):
    positions, lengths = ARRANGEMENTS[arrangement](data)
    alive = None
    if dead:
        alive = data.random_mask(len(positions), probability=0.7)
        alive[: len(alive) // 2] = False  # the first rank has no living particle
    return {"positions": positions, "cutoff": 1.0, "box": lengths if periodic else None, "alive": alive}


def slabs_share_the_work(positions, comm):
    """Whether each rank reports at least half of an equal share of the pairs."""
    found = neighbor_pairs(positions[mpi.share(len(positions), comm)], 1.0, comm=comm)
    counts = comm.allgather(len(found))
    return sum(counts), min(counts) * 2 * comm.size >= sum(counts)


@check(
    kernel=slabs_share_the_work,
    reference=lambda positions: (len(reference.pairs(positions, 1.0)), True),
    distributed=True,
    reproducible=True,
)
def balance_despite_an_outlier(data):
    positions = clouds.gas(data, 2000, (0, 400))
    positions[7] = 1e9
    return {"positions": positions}


def slabs_of_dimers(positions, comm):
    """Where the ranks' pairs lie on axis 1, rank after rank, and whether the shares are equal within 3."""
    found = neighbor_pairs(positions[mpi.share(len(positions), comm)], 1.0, comm=comm)
    places = comm.allgather(np.sort(positions[found[:, 0], 1]))
    return np.concatenate(places), all(abs(len(x) - len(positions) / 2 / comm.size) <= 3 for x in places)


@check(
    kernel=slabs_of_dimers,
    reference=lambda positions: (np.unique(positions[:, 1]), True),
    params={"dimers": [200, 251]},
    distributed=True,
    reproducible=True,
)
def equal_slabs_along_the_widest_quartiles(data, dimers):
    """Axis 0 is the wider by any other measure: it is far from 0, with tails just past its quartiles."""
    quantiles = data.rng.permutation(dimers) / dimers
    decoy = 1e4 + np.array([-3000, 0, 0.9 * dimers, 3000])[np.searchsorted([0.22, 0.5, 0.78], quantiles)]
    centres = np.column_stack([decoy, 2.0 * np.arange(dimers), np.zeros(dimers)])
    return {"positions": data.rng.permutation(np.vstack([centres, centres + np.array([0, 0, 0.5])]))}


def refusals_over_ranks(positions, comm):
    """Whether every rank refuses what only the last one got wrong. A lone rank has none to differ from."""
    right = {"positions": positions, "cutoff": 1.0, "box": 4.0, "sort": False}
    mistakes = {
        "nan": {"positions": positions * np.nan},
        "other_dimension": {"positions": positions[:, 1:]},
        "other_cutoff": {"cutoff": 1.5},
        "other_box": {"box": 5.0},
        "other_sort": {"sort": True},
    }
    verdicts = {}
    for name, mistake in mistakes.items():
        try:
            neighbor_pairs(**(right | mistake if comm.rank == comm.size - 1 else right), comm=comm)
            message = "the ranks differ" if comm.size == 1 else ""
        except ValueError as error:
            message = str(error)
        verdicts[name] = all(comm.allgather(("finite" if name == "nan" else "ranks differ") in message))
    return list(verdicts.values())


@check(
    kernel=refusals_over_ranks,
    reference=lambda positions: [True] * 5,
    distributed=True,
    reproducible=True,
    timed=False,
)
def refuses_on_all_ranks(data):
    return {"positions": clouds.gas(data, 10, (4, 4))}
