"""Random fills and samplers against NumPy's generators."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numpy.random import PCG64, Generator, Philox

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern.random import IndexedRng, StatefulRng, choices, gaussian_vectors, shuffled

SIZES = {"n": [100, 30_000, 10_000_000]}
LARGE = 10_000_000


def twice_when_large(n):
    return 2.0 if n == LARGE else None


def race(ours, peers, n, spread=1.0):
    """`spread` is the distribution's standard deviation, or more."""
    why = "the generators differ, so the samples' count, mean and standard deviation are compared"
    return Race(
        ours,
        peers,
        bytes_moved=8 * n,
        answer=lambda x: np.array([x.size, x.mean(), x.std()]),
        tolerance=Tolerance(atol=7 * spread / n**0.5, rtol=0, reason=why),
        unequal=why,
    )


@benchmark(params=SIZES, target=twice_when_large, every_build=True)
def indexed_uniform(data, n):
    out, ours, theirs = np.empty(n), IndexedRng(1), Generator(Philox(1))
    return race(lambda: ours.fill_uniform(out), {"Philox": lambda: theirs.random(out=out)}, n, 0.29)


@benchmark(params=SIZES, target=twice_when_large, every_build=True)
def indexed_normal(data, n):
    out, ours, theirs = np.empty(n), IndexedRng(1), Generator(Philox(1))
    return race(lambda: ours.fill_normal(out), {"Philox": lambda: theirs.standard_normal(out=out)}, n)


@benchmark(
    params=[{"method": ["small_rng"], **SIZES}, {"method": ["pcg64", "cha_cha12"], "n": [LARGE]}],
    target=lambda method, n: None if method == "cha_cha12" else twice_when_large(n),
)
def stateful_uniform(data, method, n):
    out, ours, theirs = np.empty(n), StatefulRng(1, method), Generator(PCG64(1))
    return race(lambda: ours.fill_uniform(out), {"PCG64": lambda: theirs.random(out=out)}, n, 0.29)


@benchmark(params={"fill": ["indexed_uniform", "indexed_normal", "stateful_uniform"], "n": [4_000_000]})
def against_one_generator_per_thread(data, fill, n):
    """NumPy fills on one core unless its caller cuts up the array, and the numbers then depend on the cut."""
    family, law = fill.split("_")
    ours, bits = (IndexedRng(1), Philox) if family == "indexed" else (StatefulRng(1), PCG64)
    workers = numba.get_num_threads()
    out, pool = np.empty(n), ThreadPoolExecutor(workers)
    method = "random" if law == "uniform" else "standard_normal"
    draws = [getattr(Generator(bits(seed)), method) for seed in range(workers)]

    def in_threads():
        list(pool.map(lambda draw, part: draw(out=part), draws, np.array_split(out, workers)))
        return out

    return race(lambda: getattr(ours, f"fill_{law}")(out), {f"{bits.__name__} in threads": in_threads}, n)


@benchmark(
    params={"draw": ["normal", "integers", "bernoulli", "vectors", "choices", "shuffle"], "n": [999_999]}
)
def other_draws(data, draw, n):
    ours, theirs = StatefulRng(1), Generator(PCG64(1))
    values, weights = np.arange(n) / n, [0.2, 0.3, 0.5]
    mine, peer = {
        "normal": (lambda: ours.fill_normal(np.empty(n)), lambda: theirs.standard_normal(n)),
        "integers": (lambda: ours.fill_integers(np.empty(n, int), 0, 2), lambda: theirs.integers(0, 3, n)),
        "bernoulli": (lambda: ours.fill_bernoulli(np.empty(n, bool), 0.3), lambda: theirs.random(n) < 0.3),
        "vectors": (
            lambda: gaussian_vectors(n // 3, [0, 1, 2], 0.5, 1),
            lambda: theirs.normal([0, 1, 2], 0.5, (n // 3, 3)),
        ),
        "choices": (lambda: choices([0, 1, 2], n, 1, weights), lambda: theirs.choice(3, n, p=weights)),
        "shuffle": (lambda: shuffled(values, 1), lambda: theirs.permutation(values)),
    }[draw]
    return race(mine, {"PCG64": peer}, n)
