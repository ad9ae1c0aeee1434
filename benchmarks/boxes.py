"""Continuous boxes beside NumPy."""

import numpy as np

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern.space import ClampBox, PeriodicBox, ReflectBox

LO, HI = np.array([-1.0, 0.0, 2.0]), np.array([1.0, 4.0, 3.0])


def wrap(r, v):
    r -= (HI - LO) * np.floor((r - LO) / (HI - LO))


def reflect(r, v):
    trips = np.floor((r - LO) / (HI - LO))
    odd = trips.astype(np.int64) & 1 == 1
    r -= (HI - LO) * trips
    np.subtract(HI + LO, r, out=r, where=odd)
    np.negative(v, out=v, where=odd)


def clamp(r, v):
    np.clip(r, LO, HI, out=r)


KINDS = {"periodic": (PeriodicBox, wrap), "reflect": (ReflectBox, reflect), "clamp": (ClampBox, clamp)}


@benchmark(
    params=[
        {"kind": list(KINDS), "n": [100, 1_000_000], "outside": [0.01]},
        {"kind": list(KINDS), "n": [30_000], "outside": [0.01, 0.5]},
    ],
    target=lambda n: 2.0 if n > 100 else None,
)
def confine(data, kind, n, outside):
    """`outside` is the share of coordinates beyond a wall. Each side first restores those."""
    start = (HI + LO) / 2 + (HI - LO) / 2 * data.random_field(n, 3) / (1 - outside)
    strays = np.flatnonzero((start < LO) | (start >= HI)) if outside < 0.5 else slice(None)
    values = start.ravel()[strays]

    def side(apply):
        r, v = start.copy(), np.ones((n, 3))

        def run():
            r.ravel()[strays] = values
            apply(r, v)
            return r, v

        return run

    box, by_numpy = KINDS[kind]
    return Race(
        ours=side(box(LO, HI).apply), peers={"numpy": side(by_numpy)}, tolerance=Tolerance(atol=1e-14)
    )
