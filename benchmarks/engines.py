"""Interactions against pandas' hash tables, and weighted selection against a search of running sums."""

import numpy as np
import pandas as pd

from kernelproof.benchmark import Race, benchmark
from physkern.engines import Interactions, WeightedSelector

PAIRS = {"n": [100, 30_000, 3_000_000]}


def twice_when_large(n):
    return 2.0 if n >= 1_000_000 else None


def packed(pairs):
    """The peers get each unordered pair as one integer, which serves nodes below 2³¹ only."""
    return np.minimum(*pairs.T) << 32 | np.maximum(*pairs.T)


@benchmark(params=PAIRS, target=twice_when_large)
def insert_pairs(data, n):
    pairs, payloads = data.rng.integers(0, n // 3, (n, 2)), data.random_field(n)

    def by_pandas():
        ids, keys = pd.factorize(packed(pairs))
        np.empty(len(keys))[ids] = payloads
        return ids

    return Race(lambda: Interactions().insert(pairs, payloads), {"pandas": by_pandas})


@benchmark(params=PAIRS, target=twice_when_large)
def find_pairs(data, n):
    pairs, table = data.rng.integers(0, n // 3, (n, 2)), Interactions()
    table.insert(pairs[::2], 0.0)
    index, wanted = pd.Index(packed(table.nodes)), data.rng.permutation(pairs)
    return Race(lambda: table.find(wanted), {"pandas": lambda: index.get_indexer(packed(wanted))})


@benchmark(params={"n": [100, 30_000, 1_000_000]}, target=twice_when_large)
def select_tickets(data, n):
    weights = data.rng.integers(0, 100, n)
    selector, sums = WeightedSelector(weights), weights.cumsum()
    tickets = data.rng.integers(0, selector.total, n)
    return Race(lambda: selector.select_many(tickets), {"numpy": lambda: sums.searchsorted(tickets, "right")})


@benchmark(params={"n": [100, 30_000, 1_000_000]}, target=twice_when_large)
def update_then_select(data, n):
    """One step of kinetic Monte Carlo."""
    weights = data.rng.integers(1, 100, n)
    selector, sums, changed = WeightedSelector(weights), weights.cumsum(), n // 2

    def ours():
        selector[changed] = 7
        return selector.select(n)

    def by_numpy():
        sums[changed:] += 7 - weights[changed]
        weights[changed] = 7
        return sums.searchsorted(n, "right")

    return Race(ours, {"numpy": by_numpy})
