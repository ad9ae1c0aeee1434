import itertools
from functools import partial

import numpy as np
import reference
from inputs import (
    BACKENDS,
    DESTINATIONS,
    DTYPES,
    build,
    described,
    expected,
    rounding,
    stacked,
    values,
    with_destination,
)

from kernelproof import Tolerance, check
from physkern.math import Tensor

OPERATIONS = list(reference.FORMULAS)


def every_mix(a, b, divisor, kind, scalar):
    results = []
    for operation, left, right in itertools.product(OPERATIONS, BACKENDS, BACKENDS):
        x = build(kind, a, scalar, left)
        y = build(kind, divisor if operation == "divide" else b, scalar, right)
        results += [with_destination(partial(getattr(x, operation), y), x, to) for to in DESTINATIONS]
    return stacked(results)


def every_mix_by_formula(a, b, divisor, kind, scalar):
    results = []
    for operation in OPERATIONS:
        items = reference.wrapped(
            reference.elementwise(operation, a, divisor if operation == "divide" else b), scalar
        )
        for left, _, to in itertools.product(BACKENDS, BACKENDS, DESTINATIONS):
            results.append(expected(kind, to or left, scalar, a.shape, items))
    return stacked(results)


@check(
    kernel=every_mix,
    reference=every_mix_by_formula,
    params=[
        {"kind": ["Tensor"], "scalar": list(DTYPES), "shape": [(2, 3, 5)]},
        {"kind": ["Tensor"], "scalar": ["f64", "complex_f64", "i8", "u64", "i128"], "shape": [(2, 64)]},
        {"kind": ["Matrix", "VectorList"], "scalar": ["f64", "i32"], "shape": [(1, 1), (7, 3), (0, 3)]},
    ],
    tolerance=rounding,
    reproducible=True,
)
def arithmetic_in_every_backend(data, kind, scalar, shape):
    a, b = values(data, shape, scalar), values(data, shape, scalar)
    b.flat[1::7] = a.flat[1::7]  # these cancel
    return {"a": a, "b": b, "divisor": values(data, shape, scalar, zeros=0), "kind": kind, "scalar": scalar}


@check(
    kernel=every_mix,
    reference=every_mix_by_formula,
    params={"special": ["none", "zero", "inf", "nan"], "copies": [1, 22]},
    tolerance=Tolerance.exact(),
)
def implicit_zeros_follow_ieee(data, special, copies):
    """From 128 elements on, the zeros of a sparse operand are not written out."""
    odd = {"none": 3.0, "zero": 0.0, "inf": np.inf, "nan": np.nan}[special]
    a, b = np.array([0, odd, 0, 2, 1e-200, 1e300]), np.array([odd, 0, 0, odd, 1e-200, 1e300])
    arrays = {"a": a, "b": b, "divisor": np.array([odd, 1, 5, odd, 1e200, 1])}
    return {name: np.tile(x, copies) for name, x in arrays.items()} | {"kind": "Tensor", "scalar": "f64"}


def long_arithmetic(a, b, scalar):
    x, y = Tensor(a, scalar), Tensor(b, scalar)
    return [np.asarray(z) for z in (x + y, x - y, x * y, x / y, x * 3, x / -3)]


def long_by_formula(a, b, scalar):
    pairs = [*((op, b) for op in OPERATIONS), ("multiply", [3] * len(a)), ("divide", [-3] * len(a))]
    return [np.array(reference.elementwise(operation, a, right)) for operation, right in pairs]


@check(
    kernel=long_arithmetic,
    reference=long_by_formula,
    params={"scalar": ["i32"], "n": [131_073]},
    tolerance=rounding,
    reproducible=True,
)
def long_dense_arithmetic(data, scalar, n):
    """Long enough for the compiled loops, whose floats the suite `simd` checks."""
    a, b = (values(data, (n,), scalar, zeros, small=True) for zeros in (0.1, 0))
    return {"a": a, "b": b, "scalar": scalar}


@check(
    kernel=lambda a: np.asarray(Tensor(a) / 3),
    reference=lambda a: np.array([x / 3 for x in a.tolist()]),
    tolerance=Tolerance.exact(),
)
def long_floats_over_a_number(data):
    return {"a": data.random_field(65_536)}


def long_mixed(a, b, copies):
    x, y = (Tensor(np.tile(z, copies), backend="sparse") for z in (a, b))
    full, quotients, longer = y.to_dense(), np.full(x.size, 7.0), np.append(y, 7.0)
    x.divide(y, quotients)
    x.map(np.maximum, longer[:-1], out=longer[1:])
    sums = x.add(full, full.copy())
    return [np.asarray(z) for z in (sums, full - x, full * x, quotients, longer[1:])]


def long_mixed_by_formula(a, b, copies):
    pairs = [("add", a, b), ("subtract", b, a), ("multiply", b, a), ("divide", a, b)]
    results = [reference.elementwise(*pair) for pair in pairs] + [
        list(map(max, a.tolist(), b.tolist(), strict=True))
    ]
    return [np.array(items * copies) for items in results]


@check(kernel=long_mixed, reference=long_mixed_by_formula, tolerance=Tolerance.exact(), timed=False)
def long_mixed_arithmetic(data):
    """A little more than one band. The period of 101 fits neither a band nor a register."""
    return {"a": values(data, (101,), "f64", 0.9), "b": values(data, (101,), "f64"), "copies": 1949}


def by_operators(a, b, scalar):
    results = []
    for backend in BACKENDS:
        x = build("Matrix", a, scalar, backend)
        results += [
            x + b,
            x - b,
            x * b,
            x / b,
            x * 3,
            3 * x,
            x / 2,
            -x,
            b + x,
            b - x,
            b * x,
            a / Tensor(b, scalar),
        ]
        same = y = x.copy()
        y += b
        y *= b
        y -= x
        y /= b
        y *= 3
        y /= 2
        results.append(same)
    return stacked([described(result) for result in results])


def operators_by_formula(a, b, scalar):
    def do(operation, x, y):
        return reference.elementwise(operation, x, [y] * a.size if isinstance(y, int) else y)

    chained = a
    for operation, y in (
        ("add", b),
        ("multiply", b),
        ("subtract", a),
        ("divide", b),
        ("multiply", 3),
        ("divide", 2),
    ):
        chained = do(operation, chained, y)
    own = [
        *(do(op, a, b) for op in OPERATIONS),
        do("multiply", a, 3),
        do("multiply", a, 3),
        do("divide", a, 2),
        do("multiply", a, -1),
    ]
    results = []
    for backend in BACKENDS:
        results += [expected("Matrix", backend, scalar, a.shape, items) for items in own]
        results += [expected("Matrix", "dense", scalar, a.shape, do(op, b, a)) for op in OPERATIONS[:3]]
        results.append(expected("Tensor", "dense", scalar, a.shape, do("divide", a, b)))
        results.append(expected("Matrix", backend, scalar, a.shape, chained))
    return stacked(results)


@check(
    kernel=by_operators,
    reference=operators_by_formula,
    params={"scalar": ["f64", "i32", "i128"]},
    tolerance=Tolerance.exact(),
)
def operators(data, scalar):
    a, b = (values(data, (4, 5), scalar, zeros, small=True) for zeros in (0.4, 0))
    return {"a": a, "b": b, "scalar": scalar}


def scaled(a, number, scalar):
    results = []
    for backend, to in itertools.product(BACKENDS, DESTINATIONS):
        x = build("Tensor", a, scalar, backend)
        results.append(with_destination(partial(x.scale, number), x, to))
    if scalar[0] == "f" or number != 0:
        results += [described(build("Tensor", a, scalar, backend) / number) for backend in BACKENDS]
    return stacked(results)


def scaled_by_formula(a, number, scalar):
    def result(operation, backend):
        items = reference.wrapped(reference.elementwise(operation, a, [number] * a.size), scalar)
        return expected("Tensor", backend, scalar, a.shape, items)

    results = [result("multiply", to or backend) for backend, to in itertools.product(BACKENDS, DESTINATIONS)]
    return stacked(
        results + [result("divide", backend) for backend in BACKENDS if scalar[0] == "f" or number != 0]
    )


@check(
    kernel=scaled,
    reference=scaled_by_formula,
    params=[
        {"scalar": ["i8", "u16", "usize", "i128", "u128", "f32"], "number": [0, 64]},
        {"scalar": ["f64"], "number": [0.0, 0.3, -np.inf, np.nan]},
        {"scalar": ["i8"], "number": [-128, 127]},
        {"scalar": ["complex_f32", "complex_f64"], "number": [0.5 - 1j]},
    ],
    tolerance=rounding,
)
def scaling(data, scalar, number):
    return {"a": values(data, (5, 4), scalar), "number": number, "scalar": scalar}


def into_overlap(memory, operation, shift):
    a, b = Tensor(memory[2:-2]), Tensor(memory[:-4])
    getattr(a, operation)(b, out=memory[2 + shift :][: len(a)])


def overlap_by_formula(memory, operation, shift):
    memory[2 + shift :][: len(memory) - 4] = reference.elementwise(operation, memory[2:-2], memory[:-4])


@check(
    kernel=into_overlap,
    reference=overlap_by_formula,
    params=[
        {"scalar": ["f64"], "operation": ["subtract"], "n": [30], "shift": [0, 1]},
        {"scalar": ["i32"], "operation": ["subtract"], "n": [131_076], "shift": [1]},
        {"scalar": ["i32"], "operation": ["divide"], "n": [30], "shift": [-2, 0, 1]},
    ],
    outputs=["memory"],
    tolerance=Tolerance.exact(),
)
def destination_overlaps_an_operand(data, scalar, operation, n, shift):
    return {"memory": values(data, (n,), scalar, zeros=0, small=True), "operation": operation, "shift": shift}


def huge_sum(a, b, size):
    x, y = (Tensor.from_entries(size, list(e), list(e.values())) for e in (a, b))
    total = x + y * 2.0
    return total.entries(), total.sum(), total[size - 1], total[size // 2]


def huge_sum_by_formula(a, b, size):
    total = reference.entries_sum(a, b, 2.0)
    return (list(total), list(total.values())), sum(total.values()), total[size - 1], 0.0


@check(
    kernel=huge_sum,
    reference=huge_sum_by_formula,
    params={"size": [10**9, 2**63 - 1]},
    tolerance=Tolerance.exact(),
)
def work_follows_the_entries(data, size):
    return {"a": {0: 1.0, 7: 4.0, size - 2: 3.0}, "b": {5: 1.5, 7: -2.0, size - 1: 0.25}, "size": size}
