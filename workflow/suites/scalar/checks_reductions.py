import itertools

import numpy as np
import reference
from inputs import FLOATS, INTEGERS, dtype_name

from kernelproof import Scaled, Tolerance, check
from physkern import math

# Around a round of lanes, a block, and several blocks.
SHORT = [*range(1, 70), 127, 128, 129, 1023, 1024, 1025, 2048, 6145]


def sums(a, b, comm=None):
    return {
        "sum": math.sum(a, comm=comm),
        "dot": math.dot(a, b, comm=comm),
        "hermitian_dot": math.hermitian_dot(a, b, comm=comm),
        "norm": math.norm(a, comm=comm),
        "max_abs": math.max_abs(a, comm=comm),
    }


def sums_by_formula(a, b):
    terms = reference.reduction_terms(a, b)
    totals = {name: Scaled(reference.total(t), sum(map(abs, t))) for name, t in terms.items()}
    sizes = {"norm": reference.norm(a), "max_abs": max(map(abs, a.tolist()))}
    return totals | {name: Scaled(size, size) for name, size in sizes.items()}


def pair(data, n, scalar):
    return {name: data.random_field(n, dtype=FLOATS[scalar]) for name in "ab"}


def sums_of_prefixes(a, b):
    results = [sums(a[1 : 1 + n], b[:n]) for n in SHORT]
    totals = {name: np.array([result[name] for result in results]) for name in results[0]}
    return totals | {"dtypes": [str(total.dtype) for total in totals.values()]}


def prefixes_by_formula(a, b, part, whole):
    results = [sums_by_formula(a[1 : 1 + n], b[:n]) for n in SHORT]
    totals = {
        name: Scaled([r[name].value for r in results], np.array([r[name].scale for r in results]))
        for name in results[0]
    }
    return totals | {"dtypes": [whole] * 3 + [part] * 2}


@check(
    kernel=lambda a, b, **_: sums_of_prefixes(a, b),
    reference=prefixes_by_formula,
    params={"scalar": list(FLOATS)},
    reproducible=True,
)
def short_sums(data, scalar):
    return pair(data, SHORT[-1] + 1, scalar) | {
        "whole": FLOATS[scalar],
        "part": FLOATS[scalar.removeprefix("complex_")],
    }


@check(
    kernel=sums,
    reference=sums_by_formula,
    params=[
        {"scalar": ["f64"], "n": [65_535, 65_536, 75_001]},
        {"scalar": ["f32"], "n": [135_001]},
        {"scalar": ["complex_f64"], "n": [35_001]},
    ],
    reproducible=True,
)
def long_sums(data, scalar, n):
    return pair(data, n, scalar)


@check(
    kernel=lambda n: math.sum(np.arange(n, dtype=float)),
    reference=lambda n: float(n * (n - 1) // 2),
    params={"n": [0, 1024**2 + 1]},
    tolerance=Tolerance.exact(),
    reproducible=True,
)
def sum_of_no_block_and_of_blocks_of_blocks(data, n):
    return {"n": n}


@check(
    kernel=lambda a, b: sums(a.T, b[::-1]),
    reference=lambda a, b: sums_by_formula(a.T.ravel(), b[::-1].ravel()),
)
def strided_sums(data):
    return {"a": data.random_field(7, 11), "b": data.random_field(11, 7)}


@check(
    kernel=lambda a: [math.norm(row) for row in a],
    reference=lambda a: [reference.norm(row) for row in a],
    params={"scalar": ["f32", "f64", "complex_f64"]},
    tolerance=lambda scalar: Tolerance(rtol=4 * float(np.finfo(FLOATS[scalar]).eps)),
    reproducible=True,
)
def norms_at_every_magnitude(data, scalar):
    info = np.finfo(FLOATS[scalar])
    sizes = np.append(0, np.ldexp(1.0, np.linspace(info.minexp + 2, info.maxexp - 3, 200).astype(int)))
    return {
        "a": (data.random_field(len(sizes), 5, dtype=FLOATS[scalar]) * sizes[:, None]).astype(FLOATS[scalar])
    }


def integer_sums(a, b, comm):
    a, b = (math.scatter(math.Tensor(x) if comm.rank == 0 else None, comm) for x in (a, b))
    return sums(a, b, comm) | {"min": math.min(a, comm=comm), "max": math.max(a, comm=comm)}


def integer_sums_by_formula(a, b):
    totals = {name: sum(terms) for name, terms in reference.reduction_terms(a, b).items()}
    return totals | reference.extremes(a) | {"norm": reference.norm(a)}


@check(
    kernel=integer_sums,
    reference=integer_sums_by_formula,
    params=[{"scalar": INTEGERS, "n": [301]}, {"scalar": ["i8", "u64", "i128"], "n": [2]}],
    tolerance=Tolerance(rtol=1e-15),
    distributed=True,
    reproducible=True,
)
def integer_sums_do_not_wrap_at_their_own_width(data, scalar, n):
    low, high = reference.limits(scalar)
    a, b = data.rng.integers(max(low, -(2**26)), min(high, 2**26), (2, n)).astype(dtype_name(scalar))
    if "128" in scalar or "8" in scalar:
        a[0] = low or high
    return {"a": a, "b": b}


def extremes(a, comm):
    part = np.array_split(a, comm.size)[comm.rank]
    return np.array([function(part, comm=comm) for function in (math.min, math.max, math.max_abs)])


EXTREMES = {
    "mixed": ([2, -3, 1], [-3, 2, 3]),
    "one_element": ([-2], [-2, -2, 2]),
    "zeros": ([-0.0, 0.0, -0.0], [0, 0, 0]),
    "infinite": ([1, -np.inf, 5], [-np.inf, 5, np.inf]),
    "nan": ([np.inf, 1, -np.nan], [np.nan] * 3),
    "subnormal": ([0, -1e-45], [-1e-45, 0, 1e-45]),
}


@check(
    kernel=lambda a, expected, comm: extremes(a, comm),
    reference=lambda a, expected: expected,
    params={"values": list(EXTREMES), "dtype": ["float32", "float64"]},
    tolerance=Tolerance.bitwise(),
    distributed=True,
)
def float_extremes(data, values, dtype):
    return {name: np.array(x, dtype) for name, x in zip(("a", "expected"), EXTREMES[values], strict=True)}


def sums_in_uneven_parts(a, b, cuts, comm):
    """For each way to cut, the results on this rank. They must have the very bits of the serial ones."""
    serial, results = sums(a, b), []
    for inner in itertools.combinations_with_replacement(cuts, comm.size - 1):
        mine = slice(*[0, *inner, len(a)][comm.rank : comm.rank + 2])
        results.append(sums(a[mine], b[mine], comm))
    return results[-1] | {"same_bits": all(repr(result) == repr(serial) for result in results)}


@check(
    kernel=sums_in_uneven_parts,
    reference=lambda a, b, cuts: sums_by_formula(a, b) | {"same_bits": True},
    params=[
        {"scalar": ["f64"], "n": [1, 2, 1024, 5000]},
        {"scalar": ["f32", "complex_f32", "complex_f64"], "n": [5000]},
    ],
    distributed=True,
    reproducible=True,
    timed=False,
)
def sums_across_ranks(data, scalar, n):
    cuts = [0, 1, 1023, 1024, 1025, 3072, n - 1, n] if scalar == "f64" else [300, 700, 4500]
    return pair(data, n, scalar) | {"cuts": sorted({cut for cut in cuts if cut <= n})}


REFUSED = {
    "shapes": (
        ValueError,
        "differ in shape",
        lambda a, comm: math.dot(a, a[: 3 - (comm.rank == 0)], comm=comm),
    ),
    "dtypes": (
        TypeError,
        "differ in dtype",
        lambda a, comm: math.dot(a, a.astype("f4") if comm.rank == 0 else a, comm=comm),
    ),
    "text": (
        TypeError,
        "expected numbers",
        lambda a, comm: math.sum("a" if comm.rank == 0 else a, comm=comm),
    ),
    "complex_order": (TypeError, "no order", lambda a, comm: math.min(a * 1j, comm=comm)),
    "no_elements": (ValueError, "no elements", lambda a, comm: math.max(a[:0], comm=comm)),
}
for name, (error, message, kernel) in REFUSED.items():

    @check(name=f"reduction_refuses_{name}", kernel=kernel, raises=error, match=message, distributed=True)
    def refused_reduction(data):
        return {"a": data.random_field(3)}


def refuses_if_ranks_differ(a, comm):
    try:
        math.sum(a if comm.rank else a.astype("f4"), comm=comm)
    except TypeError:
        return comm.size > 1
    return comm.size == 1


@check(kernel=refuses_if_ranks_differ, reference=lambda a: True, distributed=True, timed=False)
def ranks_must_share_a_dtype(data):
    return {"a": data.random_field(3)}
