import copy

import numpy as np
import reference

from kernelproof import check
from physkern.engines import WeightedSelector
from physkern.mpi import gather_rows, share

LARGEST = 2**63 - 1


def or_minus_one(index):
    return -1 if index is None else index


def selections(weights, updates, excluded, singly):
    selector, log = copy.deepcopy(WeightedSelector(weights)), {"owners": [], "totals": [], "weights": []}
    for changes in [[], *updates]:
        if singly:
            for index, weight in changes:
                selector[index] = weight
        else:
            selector.update([index for index, _ in changes], [weight for _, weight in changes])
        log["totals"].append(selector.total)
        log["weights"] += [selector[k] for k in range(len(selector))] if singly else selector.weights.tolist()
        tickets = range(selector.total + 2)
        for exclude in excluded:
            if singly:
                log["owners"] += [or_minus_one(selector.select(t, exclude=exclude)) for t in tickets]
            else:
                log["owners"] += selector.select_many(tickets, exclude=exclude).tolist()
    return log


def scenario(data, n):
    """Weights with zeros among them, rounds of updates that repeat an index, and at last only zeros."""
    rounds = [data.rng.integers(0, [n, 6], (4, 2)).tolist() for _ in range(3)]
    updates = [*rounds, [[n - 1, 9], [0, 4], [n - 1, 2]], [[index, 0] for index in range(n)]]
    excluded = [None, *sorted({0, n // 3, n // 2, n - 1})]
    return {"weights": data.rng.integers(0, 4, n), "updates": updates, "excluded": excluded}


@check(
    kernel=selections,
    reference=lambda weights, updates, excluded, singly: reference.selections(weights, updates, excluded),
    params={"n": [1, 2, 3, 7, 8, 9, 64], "singly": [False, True]},
    reproducible=True,
)
def every_ticket(data, n, singly):
    return {**scenario(data, n), "singly": singly}


def drawn(weights, tickets, exclude):
    return WeightedSelector(weights).select_many(tickets, exclude=exclude)


@check(
    kernel=drawn,
    reference=reference.drawn,
    params=[
        {"n": [0], "count": [2]},
        {"n": [1000], "count": [32, 1365, 1366]},
        {"n": [50_001], "count": [9001]},
    ],
    reproducible=True,
)
def many_tickets(data, n, count):
    weights = data.rng.integers(0, 5, n, np.uint8)
    tickets = data.rng.integers(0, int(weights.sum()) + 20, (count, 2)).T
    return {"weights": weights, "tickets": tickets, "exclude": int(weights.argmax()) if n else None}


def counted_off(weights, changes, tickets, exclude):
    selector = WeightedSelector(np.array(weights, np.uint64))
    selector.update([index for index, _ in changes], [weight for _, weight in changes])
    singly = [or_minus_one(selector.select(ticket, exclude=exclude)) for ticket in tickets]
    assert singly == selector.select_many(tickets, exclude=exclude).tolist()
    return {"owners": singly, "total": selector.total}


@check(
    kernel=counted_off,
    reference=reference.counted_off,
    params={"exclude": [None, 0, 3], "start": ["spread", "single"]},
    reproducible=True,
)
def largest_total(data, exclude, start):
    """The total is 2⁶³ - 1 before and after the updates, and more in between."""
    weights = {"spread": [2**62 + 1, 0, 1, 2**62 - 3], "single": [0, LARGEST, 0, 0]}[start]
    changes = [(2, LARGEST), (0, 2**62 - 2), (1, 0), (2, 1), (3, 2**62)]
    tickets = [0, 1, *range(2**62 - 4, 2**62 + 3), LARGEST - 1, LARGEST]
    return {"weights": weights, "changes": changes, "tickets": tickets, "exclude": exclude}


def selections_over_ranks(weights, updates, excluded, comm):
    """Each rank has a share of the weights, of the changes, and of the tickets."""
    selector = WeightedSelector(weights[share(len(weights), comm)], comm=comm)
    log = {"owners": [], "totals": [], "weights": []}
    for changes in [[], *updates]:
        own = np.array(changes, np.int64).reshape(-1, 2)[share(len(changes), comm)]
        selector.update(own[:, 0], own[:, 1])
        log["totals"].append(selector.total)
        log["weights"] += gather_rows(selector.weights, comm, everywhere=True).tolist()
        tickets = np.arange(selector.total + 2)[::-1]  # backward, so that most belong to another rank
        for exclude in excluded:
            owners = selector.select_many(tickets[share(len(tickets), comm)], exclude=exclude)
            log["owners"] += gather_rows(owners, comm, everywhere=True)[::-1].tolist()
    return log


@check(
    kernel=selections_over_ranks,
    reference=reference.selections,
    params={"n": [1, 2, 12, 101]},
    distributed=True,
    reproducible=True,
)
def distributed_weights(data, n):
    return scenario(data, n)


def singly_over_ranks(weights, changes, tickets, exclude, comm):
    selector = WeightedSelector(weights[share(len(weights), comm)], comm=comm)
    for index, weight in changes:
        selector[index] = weight
    owners = [selector.select(ticket, exclude=exclude) for ticket in tickets]
    assert -1 not in owners
    return {
        "owners": list(map(or_minus_one, owners)),
        "total": sum(selector[k] for k in range(len(selector))),
    }


@check(
    kernel=singly_over_ranks,
    reference=reference.counted_off,
    params={"exclude": [None, 2]},
    distributed=True,
    reproducible=True,
)
def distributed_single_tickets(data, exclude):
    weights, changes = [1, 0, 2, 0, 1], [(4, 2), (1, 1)]
    return {"weights": weights, "changes": changes, "tickets": list(range(8)), "exclude": exclude}


def on_last(comm, bad, good):
    """A bad argument for the last rank only. All the others must raise too."""
    return bad if comm.rank == comm.size - 1 else good


MISUSES = {
    "negative weight": (ValueError, "negative", lambda s: WeightedSelector([1, -1])),
    "fractional weight": (TypeError, "integers", lambda s: WeightedSelector([1.5])),
    "table of weights": (ValueError, "shape", lambda s: WeightedSelector([[1]])),
    "total too large": (ValueError, "sum to less", lambda s: WeightedSelector([LARGEST, 1])),
    "total that wraps": (ValueError, f"not {2**64}", lambda s: WeightedSelector([LARGEST, LARGEST, 2])),
    "negative ticket": (ValueError, "ticket", lambda s: s.select(-1)),
    "negative tickets": (ValueError, "tickets", lambda s: s.select_many([0, -1])),
    "exclusion out of range": (IndexError, "out of range", lambda s: s.select(0, exclude=3)),
    "negative index": (IndexError, "out of range", lambda s: s.__setitem__(-1, 1)),
    "negative new weight": (ValueError, "weight", lambda s: s.__setitem__(0, -1)),
    "weight too large": (ValueError, "sum to less", lambda s: s.__setitem__(0, LARGEST - 4)),
    "update out of range": (IndexError, "out of range", lambda s: s.update([0, 3], [5, 5])),
    "update of unequal lengths": (ValueError, "shape", lambda s: s.update([0, 1], [5])),
    "update by table": (ValueError, "indices must have shape", lambda s: s.update([[0]], [[5]])),
    "update too large": (ValueError, "sum to less", lambda s: s.update([0, 0], [7, LARGEST - 4])),
    "update one too large": (ValueError, f"not {2**63}", lambda s: s.update([0], [LARGEST - 4])),
    "writing to weights": (ValueError, "read-only", lambda s: s.weights.fill(0)),
}
MISUSES_ON_ONE_RANK = {
    "weights": (ValueError, "negative", lambda s, c: WeightedSelector([on_last(c, -1, 1)], comm=c)),
    "ticket": (ValueError, "negative", lambda s, c: s.select(on_last(c, -1, 1))),
    "exclusion": (IndexError, "out of range", lambda s, c: s.select(0, exclude=on_last(c, 3, 1))),
    "update": (IndexError, "out of range", lambda s, c: s.update([on_last(c, 3, 1)], [9])),
    "total": (ValueError, "sum to less", lambda s, c: s.update([0, 2], [2**62, 2**62])),
    "copy": (TypeError, "cannot be copied", lambda s, c: copy.copy(s)),
}


def misuse(case, comm=None):
    weights = [1, 2, 3]
    selector = WeightedSelector(weights if comm is None else weights[share(3, comm)], comm=comm)
    try:
        MISUSES[case][2](selector) if comm is None else MISUSES_ON_ONE_RANK[case][2](selector, comm)
    finally:
        owners = selector.select_many(range(7)).tolist()
        assert owners == [0, 1, 1, 2, 2, 2, -1], "a refused call changed the weights"


for _prefix, _table in {"selector_refuses": MISUSES, "all_ranks_refuse": MISUSES_ON_ONE_RANK}.items():
    for _case, (_error, _match, _) in _table.items():
        check(
            kernel=misuse,
            raises=_error,
            match=_match,
            name=f"{_prefix}_{_case.replace(' ', '_')}",
            distributed=_table is MISUSES_ON_ONE_RANK,
            reproducible=True,
        )(lambda data, case=_case: {"case": case})
