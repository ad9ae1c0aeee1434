"""Single indexed samples, and indexed fills."""

import numpy as np
import reference
from common import BITWISE, SHIFTED_NORMAL, STANDARD_NORMAL, alone_and_on_ranks, count, joined
from crafted import seed_for, words_at_rejection

from kernelproof import check
from physkern.random import IndexedRng

LARGEST = 2**64 - 1


def samples(function, rows):
    return [getattr(IndexedRng(seed), function)(*coordinates) for seed, *coordinates in rows]


def samples_by_reference(function, rows):
    return [getattr(reference, function)(*row) for row in rows]


def each_sample(**options):
    return check(kernel=samples, reference=samples_by_reference, reproducible=True, timed=False, **options)


def coordinates(data, width, rows=200):
    extremes = [[0] * width, [LARGEST] * width, [2**63] * width, list(range(width))]
    return extremes + data.rng.integers(0, 2**64, (rows, width), np.uint64).tolist()


@check(kernel=samples, reference=lambda function, rows: [0x995BEEF154ED1885], reproducible=True)
def published_word(data):
    """The known answer of physics_in_parallel 4.1."""
    return {"function": "word", "rows": [[17, 2, 3, 4, 5, 6]]}


@each_sample()
def words(data):
    return {"function": "word", "rows": coordinates(data, 6)}


@each_sample(tolerance=BITWISE)
def units(data):
    ends = [[seed_for(word), 0, 0, 0, 0] for word in (0, 2**11 - 1, 2**11, LARGEST)]
    return {"function": "unit", "rows": coordinates(data, 6) + ends}


@each_sample(tolerance=STANDARD_NORMAL)
def normals(data):
    # The logarithm from its least argument to 1, and the cosine at and beside each extreme and zero.
    firsts = [0, LARGEST, LARGEST - 2**11, *(int(2 ** (k / 2)) for k in range(22, 128))]
    seconds = [(eighth * 2**61 + k * 2**11) % 2**64 for eighth in range(8) for k in (-1, 0, 1)]
    seeds = [seed_for(word) for word in firsts] + [seed_for(word, draw=1) for word in seconds]
    return {"function": "normal", "rows": coordinates(data, 5, 2000) + [[seed, 0, 0, 0, 0] for seed in seeds]}


@each_sample(params={"n": [1, 2, 7, 1000003, 2**63 + 1, 3 * 2**62 + 1, LARGEST]})
def bounded(data, n):
    """Half of all draws are rejected for n = 2⁶³ + 1."""
    edges = [[seed_for(word), 0, 0, 0, 0] for word in (words_at_rejection(n) if n % 2 else [0, LARGEST])]
    return {"function": "index", "rows": [[*row, n] for row in coordinates(data, 5) + edges]}


@check(
    kernel=lambda bounds: {f"n={n}": IndexedRng(3).index(1, 2, 3, 4, n) for n in bounds},
    reference=lambda bounds: {f"n={n}": reference.index(3, 1, 2, 3, 4, n) for n in bounds},
    reproducible=True,
)
def bounded_by_zero(data):
    return {"bounds": [0, 1]}


def fills(law, sizes, dtype, seed, comm=None, **given):
    fill = getattr(IndexedRng(seed), f"fill_{law}")
    filled = {
        f"n={n}": joined(fill(np.full(count(n, comm), 7, dtype), comm=comm, **given), comm) for n in sizes
    }
    return None if comm is not None and comm.rank else filled


def fills_by_reference(law, sizes, dtype, seed, **given):
    return {f"n={n}": reference.fill(law, np.empty(n, dtype), seed, **given) for n in sizes}


def each_fill(tolerance=BITWISE, **options):
    return alone_and_on_ranks(kernel=fills, reference=fills_by_reference, tolerance=tolerance, **options)


WHERE = {"seed": 2026, "step": 5, "domain": LARGEST - 1, "start": 11}


@each_fill(params={"sizes": [(0, 1, 2, 511, 512, 513), (13001,)]})
def indexed_uniform(data, sizes):
    return {"law": "uniform", "sizes": sizes, "dtype": "float64", "low": -1.7, "high": 3.1, **WHERE}


@each_fill(SHIFTED_NORMAL)
def indexed_normal(data):
    return {"law": "normal", "sizes": (3, 4099), "dtype": "float64", "mean": -2.3, "std": 0.7, **WHERE}


@each_fill(params={"p": [0.3, 1]})
def indexed_bernoulli(data, p):
    return {"law": "bernoulli", "sizes": (600,), "dtype": "bool", "p": p, **WHERE}


@each_fill()
def indexed_integers(data):
    return {"law": "integers", "sizes": (4099,), "dtype": "int64", "low": -(2**62), "high": 2**62, **WHERE}


def each_plain_fill(tolerance=BITWISE, **options):
    return check(
        kernel=fills, reference=fills_by_reference, tolerance=tolerance, reproducible=True, **options
    )


@each_plain_fill(
    params={"dtype": ["float64", "float32"], "bounds": [(), (2.5, 2.5), (-1, 3.4028234663852886e38)]}
)
def indexed_uniform_edges(data, dtype, bounds):
    given = dict(zip(("low", "high"), bounds, strict=False))
    return {"law": "uniform", "sizes": (515,), "dtype": dtype, "seed": 1, **given}


@each_plain_fill(STANDARD_NORMAL, params={"start": [0, 2**62]})
def indexed_standard_normal(data, start):
    return {"law": "normal", "sizes": (1, 7, 515), "dtype": "float64", "seed": 1, "start": start}


@each_plain_fill(
    params=[{"dtype": ["float64", "float32", "int64"], "p": [0.25, 1]}, {"dtype": ["bool"], "p": [0]}]
)
def indexed_bernoulli_types(data, dtype, p):
    return {"law": "bernoulli", "sizes": (99,), "dtype": dtype, "p": p, "seed": seed_for(0)}


@each_plain_fill(params={"word": [2**62 - 1, 2**62]})
def indexed_bernoulli_threshold(data, word):
    return {"law": "bernoulli", "sizes": (1,), "dtype": "bool", "p": 0.25, "seed": seed_for(word)}


INTEGER_RANGES = [
    ("int8", -128, 127),
    ("uint16", 9, 60000),
    ("int32", -5, -5),
    ("int32", -(2**31), 2**30),
    ("int64", -(2**63), 2**63 - 1),
    ("uint64", 1, LARGEST),
]


@each_plain_fill(params={"case": INTEGER_RANGES})
def indexed_integer_types(data, case):
    dtype, low, high = case
    return {"law": "integers", "sizes": (515,), "dtype": dtype, "low": low, "high": high, "seed": 4}


def fill_view(out):
    IndexedRng(8).fill_uniform(out[::-2, 1:].T)


def fill_view_by_reference(out):
    reference.fill("uniform", out[::-2, 1:].T, 8)


@check(
    kernel=fill_view, reference=fill_view_by_reference, outputs=["out"], tolerance=BITWISE, reproducible=True
)
def indexed_fill_of_a_view(data):
    return {"out": np.zeros((9, 4))}
