import reference
from inputs import (
    BACKENDS,
    DESTINATIONS,
    described,
    drawn,
    expected,
    in_every_destination,
    into,
    rounding,
)

from kernelproof import Tolerance, check
from physkern import math
from physkern.math import Matrix


def transposes(a, scalar):
    results = []
    for backend in BACKENDS:
        x = Matrix(a, scalar, backend=backend)
        for method in (x.transpose, x.hermitian_transpose):
            results += [into(method, x.shape[::-1], scalar, to) for to in DESTINATIONS]
    return described(results)


def transposes_by_loops(a, scalar):
    forms = reference.transpose(a), reference.hermitian_transpose(a)
    return expected(
        scalar, [r for left in BACKENDS for form in forms for r in in_every_destination("Matrix", left, form)]
    )


@check(
    kernel=transposes,
    reference=transposes_by_loops,
    params=[
        {"scalar": ["f64", "complex_f32", "complex_f64", "i8", "i128"], "shape": [(3, 5)]},
        {"scalar": ["f64"], "shape": [(1, 1), (1, 9), (8, 1)]},
    ],
    tolerance=Tolerance.exact(),
)
def small_transposes(data, scalar, shape):
    return {"a": drawn(data, shape, scalar), "scalar": scalar}


def transposed_in_place(a, backend):
    x = Matrix(a.copy(), backend=backend)
    return x.hermitian_transpose(out=x if x.shape[0] == x.shape[1] else None)


@check(
    kernel=transposed_in_place,
    reference=lambda a, backend: reference.hermitian_transpose(a.tolist()),
    params=[
        {"shape": [(161, 259), (192, 192)], "dtype": ["float64"], "backend": BACKENDS},
        {"shape": [(2, 17_001)], "dtype": ["complex64"], "backend": BACKENDS},
        {"shape": [(11_003, 3), (1001, 35)], "dtype": ["float64"], "backend": ["dense"]},
    ],
    tolerance=Tolerance.exact(),
    reproducible=True,
)
def large_transposes(data, shape, dtype, backend):
    return {
        "a": data.random_field(*shape, dtype=dtype) * data.random_mask(*shape, probability=0.98),
        "backend": backend,
    }


def measures(a, scalar, comm):
    results = []
    for backend in BACKENDS:
        whole = Matrix(a, scalar, backend=backend)
        part = math.scatter(whole, comm)
        results += [[whole.trace(), whole.max_abs()], [part.trace(comm=comm), part.max_abs(comm=comm)]]
    return results


@check(
    kernel=measures,
    reference=lambda a, scalar: [[reference.trace(a), reference.largest_magnitude(a)]] * 4,
    params=[
        {"scalar": ["f64"], "shape": [(1, 1), (9, 4), (4, 9), (40, 40)], "zeros": [0, 0.97]},
        {"scalar": ["complex_f64", "i8", "i128"], "shape": [(7, 5)], "zeros": [0.3]},
    ],
    tolerance=rounding,
    distributed=True,
    reproducible=True,
)
def trace_and_largest_magnitude(data, scalar, shape, zeros):
    a = drawn(data, shape, scalar, zeros)
    a[min(shape) - 1][min(shape) - 1] = 1
    return {"a": a, "scalar": scalar}
