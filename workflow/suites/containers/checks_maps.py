import itertools
from functools import partial

import numpy as np
import reference
from inputs import (
    BACKENDS,
    DESTINATIONS,
    build,
    described,
    expected,
    rounding,
    stacked,
    values,
    with_destination,
)

from kernelproof import Scaled, Tolerance, check
from physkern import math
from physkern.math import Tensor

MAPS = {
    "keeps_zero": (lambda x, y: x * x, 1),
    "fills": (lambda x, y: x + 1, 1),
    "same": (lambda x, y: x, 1),
    "two_operands": (lambda x, y: x - 2 * y, 2),
    "two_operands_fill": (lambda x, y: x - 2 * y + 1, 2),
}


def mapped(a, b, name, scalar):
    (formula, arity), results = MAPS[name], []
    for left, right, to in itertools.product(BACKENDS, BACKENDS, DESTINATIONS):
        x, others = build("Matrix", a, scalar, left), [build("Matrix", b, scalar, right)][: arity - 1]
        call = partial(x.map, lambda u, v=None: formula(u, v), *others)
        results.append(with_destination(call, x, to))
    return stacked(results)


def mapped_by_formula(a, b, name, scalar):
    items = list(map(MAPS[name][0], reference.flat(a), reference.flat(b), strict=True))
    mixes = itertools.product(BACKENDS, BACKENDS, DESTINATIONS)
    return stacked([expected("Matrix", to or left, scalar, a.shape, items) for left, _, to in mixes])


@check(
    kernel=mapped,
    reference=mapped_by_formula,
    params=[
        {"name": list(MAPS), "scalar": ["f64", "isize"], "zeros": [0.4]},
        {"name": ["fills"], "scalar": ["u128"], "zeros": [0, 1]},
    ],
    tolerance=Tolerance.exact(),
)
def maps(data, name, scalar, zeros):
    a, b = (values(data, (3, 7), scalar, zeros, small=True) for _ in range(2))
    return {"a": a, "b": b, "name": name, "scalar": scalar}


UFUNCS = {
    "square": lambda x: x * x,
    "exp2": lambda x: 2.0**x,
    "maximum": max,
}


def by_ufunc(a, b, name, scalar):
    function, results = getattr(np, name), []
    for left, right, to in itertools.product(BACKENDS, BACKENDS, DESTINATIONS):
        x, y = build("Tensor", a, scalar, left), build("Tensor", b, scalar, right)
        results.append(with_destination(partial(x.map, function, *[y] * (function.nin - 1)), x, to))
    return stacked(results)


def ufunc_by_formula(a, b, name, scalar):
    items = list(map(UFUNCS[name], *[a.tolist(), b.tolist()][: 1 + (name == "maximum")], strict=True))
    mixes = itertools.product(BACKENDS, BACKENDS, DESTINATIONS)
    return stacked([expected("Tensor", to or left, scalar, a.shape, items) for left, _, to in mixes])


@check(
    kernel=by_ufunc,
    reference=ufunc_by_formula,
    params=[{"name": list(UFUNCS), "scalar": ["f64"]}, {"name": ["square", "maximum"], "scalar": ["isize"]}],
    tolerance=rounding,
)
def maps_by_ufuncs(data, name, scalar):
    a, b = (values(data, (21,), scalar, small=True) for _ in range(2))
    return {"a": a, "b": b, "name": name, "scalar": scalar}


def parts_and_casts(z, backend):
    x = Tensor(z, backend=backend)
    real = x.real
    results = [real, x.imag, x.conjugate(), abs(x), abs(real).sqrt(), real.map(lambda v: v * 1j)]
    casts = [real.cast("isize"), real.cast("f32"), Tensor(real, "i128"), abs(real.cast("isize"))]
    return stacked([described(result) for result in results + casts])


def parts_by_formula(z, backend):
    formulas = [
        ("f64", lambda v: v.real),
        ("f64", lambda v: v.imag),
        ("complex_f64", lambda v: complex(v.real, -v.imag)),
        ("f64", lambda v: (v.real**2 + v.imag**2) ** 0.5),
        ("f64", lambda v: abs(v.real) ** 0.5),
        ("complex_f64", lambda v: complex(0, v.real)),
        ("isize", lambda v: int(v.real)),
        ("f32", lambda v: float(np.float32(v.real))),
        ("i128", lambda v: int(v.real)),
        ("isize", lambda v: abs(int(v.real))),
    ]
    return stacked([expected("Tensor", backend, s, z.shape, list(map(f, z.tolist()))) for s, f in formulas])


@check(
    kernel=parts_and_casts,
    reference=parts_by_formula,
    params={"backend": BACKENDS},
    tolerance=rounding("f64"),
)
def projections_and_casts(data, backend):
    return {"z": np.append(values(data, (20,), "complex_f64") * 1.5, [2j, -3]), "backend": backend}


def reduced(x, y, comm=None):
    results = {name: getattr(x, name)(y, comm=comm) for name in ("dot", "hermitian_dot")}
    names = ["sum", "norm", "max_abs"] + ["min", "max"] * (x.scalar.kind != "c")
    return results | {name: getattr(x, name)(comm=comm) for name in names}


def reduced_in_every_backend(a, b, scalar, comm):
    results = []
    for left, right in itertools.product(BACKENDS, BACKENDS):
        x, y = Tensor(a, scalar, backend=left), Tensor(b, scalar, backend=right)
        results += [reduced(x, y), reduced(math.scatter(x, comm), math.scatter(y, comm), comm)]
    return {name: [result[name] for result in results] for name in results[0]}


def reduced_by_formula(a, b, scalar):
    # No term is above 2.
    return {
        name: Scaled([x] * 8, a.size if "dot" in name or name == "sum" else abs(x))
        for name, x in reference.reductions(a, b).items()
    }


@check(
    kernel=reduced_in_every_backend,
    reference=reduced_by_formula,
    params=[
        {"scalar": ["f64", "complex_f64", "i8"], "shape": [(2, 5), (1001, 7)], "sign": ["mixed"]},
        {"scalar": ["i128"], "shape": [(2, 5), (11, 7)], "sign": ["mixed"]},  # which is summed in no blocks
        {"scalar": ["f64"], "shape": [(4, 3)], "sign": ["positive", "negative", "never_zero"]},
    ],
    distributed=True,
    reproducible=True,
)
def reductions(data, scalar, shape, sign):
    a, b = (values(data, shape, scalar, 0.4 * (sign != "never_zero"), small=True) for _ in range(2))
    return {
        "a": a if sign == "mixed" else abs(a) * (-1 if sign == "negative" else 1),
        "b": b,
        "scalar": scalar,
    }
