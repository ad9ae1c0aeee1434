"""The smallest and the largest that Interactions and WeightedSelector must still take."""

import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern.engines import Interactions, WeightedSelector, _keytable
from physkern.mpi import share

EXACT = {"tolerance": Tolerance.exact(), "reproducible": True, "timed": False}


def single_nodes(arity):
    table = Interactions(arity=arity)
    table.insert([[0], [3]], 1.0)
    seen = {"nodes": table.nodes.copy(), "found": len(table.find([])), "removed": len(table.remove([]))}
    table.clear()
    return seen | {"left": len(table)}


@check(
    kernel=single_nodes,
    reference=lambda arity: {"nodes": np.array([[0], [3]]), "found": 0, "removed": 0, "left": 0},
    params={"arity": [None, 1]},
    **EXACT,
)
def keys_of_one_node(data, arity):
    return {"arity": arity}


def slots_for(entries):
    """The table is one number seen many times, since a real one would take 16 GiB."""
    return len(_keytable.with_room(np.broadcast_to(0, 2 * entries), entries))


@check(kernel=slots_for, reference=lambda entries: 2 * entries, **EXACT)
def room_for_the_most_entries(data):
    return {"entries": 2**30}


def owners_over_ranks(weights, tickets, comm):
    return WeightedSelector(weights[share(len(weights), comm)], comm=comm).select_many(tickets)


@check(
    kernel=owners_over_ranks,
    reference=reference.owners,
    params={"weights": [(0, 0, 0, 0, 0, 2), (1, 1, 0, 0, 0, 2), (0, 2, 0, 0, 0, 0)]},
    distributed=True,
    **EXACT,
)
def ranks_without_tickets(data, weights):
    return {"weights": list(weights), "tickets": list(range(5))}
