import numpy as np
import reference
from inputs import FLOATS, FUNCTIONS, INTEGERS, awkward_integers, dtype_name, few_epsilons

from kernelproof import Tolerance, check
from physkern import math


def all_functions(x, scalar):
    results = {name: getattr(math, name)(x, scalar) for name in FUNCTIONS}
    return results | {"dtypes": [str(result.dtype) for result in results.values()]}


def by_formula(x, scalar):
    whole, part = dtype_name(scalar), dtype_name(scalar.removeprefix("complex_"))
    dtypes = {"dtypes": [whole, part, part, part, part, whole]}
    if scalar in INTEGERS:
        return reference.integer_functions(x, scalar) | dtypes
    return (reference.complex_functions(x) if scalar[0] == "c" else reference.real_functions(x)) | dtypes


@check(kernel=all_functions, reference=by_formula, params={"scalar": INTEGERS}, reproducible=True)
def integer_functions(data, scalar):
    return {"x": awkward_integers(data, scalar), "scalar": scalar}


@check(
    kernel=all_functions,
    reference=by_formula,
    params={"scalar": list(FLOATS)},
    tolerance=few_epsilons,
    reproducible=True,
)
def float_functions(data, scalar):
    special = [0, -1, 4] + ([1j, -1j, 3 - 4j] if scalar[0] == "c" else [np.inf, -np.inf, np.nan])
    drawn = data.random_field(301, low=-2, high=2, dtype=FLOATS[scalar])
    return {"x": np.append(np.array(special, drawn.dtype), drawn), "scalar": scalar}


@check(
    kernel=lambda x, scalar: {name: [getattr(math, name)(v, scalar) for v in x] for name in FUNCTIONS},
    reference=reference.integer_functions,
    params={"scalar": ["i8", "u64", "i128", "u128"]},
)
def single_numbers(data, scalar):
    return {"x": [*reference.limits(scalar), 0, 99, 100], "scalar": scalar}


@check(
    kernel=lambda x: math.absolute(x),
    reference=lambda x: [min(abs(n), 2**63 - 1) for n in x.tolist()],
    params={"step": [1, 2]},
    reproducible=True,
)
def magnitudes_on_threads(data, step):
    x = data.rng.integers(-(2**63), 2**63, 70_001 * step)
    x[::1000] = -(2**63)
    return {"x": x[::step]}


def arithmetic(a, b, scalar):
    x, y = math.Tensor(a, scalar), math.Tensor(b, scalar)
    return {"add": x + y, "subtract": x - y, "multiply": x * y, "divide": x / y}


@check(
    kernel=arithmetic, reference=reference.integer_arithmetic, params={"scalar": INTEGERS}, reproducible=True
)
def integer_arithmetic(data, scalar):
    low, high = reference.limits(scalar)
    edges = [n for n in (low, low + 1, -7, -2, -1, 0, 1, 2, 7, high - 1, high) if n >= low]
    drawn = awkward_integers(data, scalar)
    pairs = [(x, y) for x in edges for y in edges] + list(
        zip(drawn, data.rng.permutation(drawn), strict=True)
    )
    a, b = np.array([(x, y) for x, y in pairs if y != 0], dtype_name(scalar)).T
    return {"a": a, "b": b, "scalar": scalar}


@check(
    kernel=lambda a, b: {"multiply": math.Tensor(a) * b, "divide": math.Tensor(a) / b},
    reference=reference.complex_arithmetic,
    params={"scalar": ["complex_f32", "complex_f64"]},
    tolerance=few_epsilons,
    reproducible=True,
)
def complex_arithmetic(data, scalar):
    a, b = (data.random_field(301, dtype=FLOATS[scalar]) for _ in range(2))
    return {"a": a, "b": b / abs(b)}


def roots_across_ranks(x, scalar, comm):
    part = math.scatter(math.Tensor(x, scalar) if comm.rank == 0 else None, comm)
    whole = math.gather(part.sqrt(), comm)
    return None if whole is None else {"sqrt": whole, "scalar": str(whole.scalar)}


@check(
    kernel=roots_across_ranks,
    reference=lambda x, scalar: {"sqrt": by_formula(x, scalar)["sqrt"], "scalar": scalar},
    params={"scalar": [*INTEGERS, *FLOATS]},
    tolerance=lambda scalar: few_epsilons(scalar) if scalar in FLOATS else Tolerance.exact(),
    distributed=True,
    reproducible=True,
)
def scattered_and_gathered(data, scalar):
    if scalar in INTEGERS:
        return {"x": awkward_integers(data, scalar), "scalar": scalar}
    return {"x": data.random_field(101, low=0, high=2, dtype=FLOATS[scalar]), "scalar": scalar}


@check(
    kernel=lambda: {s.value: [str(s.dtype), s.min, s.max] for s in math.Scalar},
    reference=lambda: {
        s: [dtype_name(s), *(reference.limits(s) if s in INTEGERS else (0, 0))] for s in [*INTEGERS, *FLOATS]
    },
    timed=False,
)
def names_and_ranges(data):
    return {}


INFERRED = {
    "i8": np.array([1], "int8"),
    "i32": np.array([1], ">i4"),
    "i64": [1, -(2**63)],
    "u64": np.array([1], "uint64"),
    "i128": [-1, 2**63],
    "u128": [1, 2**127],
    "f64": [0.5, 2**70],
    "complex_f64": [1j, 2**70],
}


@check(
    kernel=lambda values, scalar: (str(math.Tensor(values).scalar), math.Tensor(values)),
    reference=lambda values, scalar: (scalar, values if isinstance(values, list) else values.tolist()),
    params={"scalar": list(INFERRED)},
    tolerance=Tolerance.exact(),
    timed=False,
)
def inferred_scalar(data, scalar):
    return {"values": INFERRED[scalar], "scalar": scalar}
