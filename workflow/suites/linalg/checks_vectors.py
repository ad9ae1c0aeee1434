from functools import partial

import numpy as np
import reference
from inputs import (
    BACKENDS,
    DESTINATIONS,
    FLOATS,
    MIXES,
    described,
    drawn,
    expected,
    in_every_destination,
    into,
    rounding,
)

from kernelproof import Tolerance, check
from physkern import math
from physkern.math import Tensor, VectorList


def in_every_mix(method, kind, a, b, shape, scalar):
    results = []
    for left, right in MIXES:
        x, y = kind(a, scalar, backend=left), kind(b, scalar, backend=right)
        results += [into(partial(method, x, y), shape, scalar, to) for to in DESTINATIONS]
    return results


def cross_and_wedge(a, b, scalar):
    flat = [[x for vector in vectors for x in vector] for vectors in (a, b)]
    return described(
        in_every_mix(Tensor.cross, VectorList, a, b, (len(a), 3), scalar)
        + in_every_mix(Tensor.cross, Tensor, a[0], b[0], 3, scalar)
        + in_every_mix(Tensor.wedge, Tensor, *flat, (3 * len(a),) * 2, scalar)
    )


def cross_and_wedge_by_formula(a, b, scalar):
    crosses = list(map(reference.cross, a, b, strict=True))
    wedge = reference.wedge(*([x for vector in vectors for x in vector] for vectors in (a, b)))
    forms = ("VectorList", crosses), ("Tensor", crosses[0]), ("Tensor", wedge)
    return expected(
        scalar,
        [r for kind, form in forms for left, _ in MIXES for r in in_every_destination(kind, left, form)],
    )


@check(
    kernel=cross_and_wedge,
    reference=cross_and_wedge_by_formula,
    params=[
        {"scalar": ["f32", "complex_f64", "i8", "i128"], "zeros": [0.3]},
        {"scalar": ["f64"], "zeros": [0, 0.6, 1]},
    ],
    tolerance=rounding,
    reproducible=True,
)
def cross_and_wedge_products(data, scalar, zeros):
    return {
        "a": drawn(data, (6, 3), scalar, zeros),
        "b": drawn(data, (6, 3), scalar, zeros),
        "scalar": scalar,
    }


def geometry(vectors, factors, scalar):
    results, floats = [], scalar if scalar in FLOATS else "f64"
    for backend in BACKENDS:
        v = VectorList(vectors, scalar, backend=backend)
        strided = np.ones(2 * len(v), v.norms().dtype)[::2]
        v.norms(out=strided)
        results += [
            v.norms(),
            strided,
            *v.polar(),
            *(into(v.normalized, v.shape, floats, to) for to in DESTINATIONS),
        ]
    scaled = []
    for backend in BACKENDS:
        v = VectorList(vectors, scalar, backend=backend)
        scaled += [into(partial(v.scale_each, factors), v.shape, scalar, to) for to in DESTINATIONS]
    return {"polar": described(results), "scaled": described(scaled), "norm_dtype": str(results[0].dtype)}


def geometry_by_formula(vectors, factors, scalar):
    norms, units = list(map(reference.norm, vectors)), list(map(reference.direction, vectors))
    results, scaled = [], []
    for backend in BACKENDS:
        results += [("ndarray", None, norms)] * 3 + [("VectorList", backend, units)]
        results += in_every_destination("VectorList", backend, units)
        scaled += in_every_destination("VectorList", backend, reference.scale_each(vectors, factors))
    return {
        "polar": expected(scalar if scalar in FLOATS else "f64", results),
        "scaled": expected(scalar, scaled),
        "norm_dtype": "float32" if "32" in scalar else "float64",
    }


@check(
    kernel=geometry,
    reference=geometry_by_formula,
    params=[
        {"scalar": [*FLOATS, "i8", "i128"], "dim": [3]},
        {"scalar": ["f64"], "dim": [1, 2, 31, 32, 1025]},
    ],
    tolerance=rounding,
    reproducible=True,
)
def norms_directions_and_scaling(data, scalar, dim):
    vectors = drawn(data, (9, dim), scalar)
    vectors[0] = vectors[4] = [0] * dim
    return {"vectors": vectors, "factors": drawn(data, (9,), scalar, zeros=0.2), "scalar": scalar}


@check(
    kernel=lambda vectors, backend: VectorList(vectors, backend=backend).polar(),
    reference=lambda vectors, backend: (
        list(map(reference.norm, vectors)),
        list(map(reference.direction, vectors)),
    ),
    params=[
        {"backend": BACKENDS, "dtype": ["float64"], "dim": [3]},
        {"backend": ["dense"], "dtype": ["float32", "float64"], "dim": [40]},
    ],
    tolerance=lambda dtype: Tolerance(rtol=4 * float(np.finfo(dtype).eps)),
)
def polar_form_at_every_magnitude(data, backend, dtype, dim):
    sizes = np.ldexp(
        1.0, np.linspace(np.finfo(dtype).minexp + 2, np.finfo(dtype).maxexp - 4, 150).astype(int)
    )
    return {
        "vectors": (data.random_field(len(sizes), dim, low=0.5) * sizes[:, None]).astype(dtype),
        "backend": backend,
    }


@check(
    kernel=lambda vectors: VectorList(vectors, "i32").polar(),
    reference=lambda vectors: (list(map(reference.norm, vectors)), list(map(reference.direction, vectors))),
    tolerance=rounding("f64"),
    reproducible=True,
)
def polar_form_of_more_integers_than_are_cast_at_once(data):
    return {"vectors": data.rng.integers(-99, 99, (4100, 3)).tolist()}


@check(
    kernel=lambda factors, backend: VectorList([[0.0, 1.0], [2.0, 0.0]], backend=backend).scale_each(factors),
    reference=lambda factors, backend: reference.scale_each([[0.0, 1.0], [2.0, 0.0]], factors),
    params={"backend": BACKENDS},
    tolerance=Tolerance.exact(),
)
def infinite_factor_reaches_implicit_zeros(data, backend):
    return {"factors": [3.0, -np.inf], "backend": backend}


def long_lists(a, b, backend):
    x, y = VectorList(a, backend=backend), VectorList(b, backend=backend)
    wedge = Tensor(a[:190, 0], backend=backend).wedge(b[:190, 0])
    return x.cross(y), *x.polar(), x.scale_each(b[:, 0]), wedge


def long_lists_by_formula(a, b, backend):
    a, b = a.tolist(), b.tolist()
    firsts = [[vector[0] for vector in vectors] for vectors in (a, b)]
    return (
        list(map(reference.cross, a, b, strict=True)),
        list(map(reference.norm, a)),
        list(map(reference.direction, a)),
        reference.scale_each(a, firsts[1]),
        reference.wedge(firsts[0][:190], firsts[1][:190]),
    )


@check(
    kernel=long_lists,
    reference=long_lists_by_formula,
    params=[{"n": [10_922, 10_923], "backend": ["dense"]}, {"n": [13_001], "backend": ["sparse"]}],
    tolerance=Tolerance(rtol=1e-15),
    reproducible=True,
)
def long_vector_lists(data, n, backend):
    a, b = (data.random_field(n, 3) * data.random_mask(n, 3, probability=0.9) for _ in range(2))
    return {"a": a, "b": b, "backend": backend}


def long_mixed_cross(a, b, copies):
    dense, thin = VectorList(np.tile(a, (copies, 1))), VectorList(np.tile(b, (copies, 1)), backend="sparse")
    return dense.cross(thin, out=dense)


@check(
    kernel=long_mixed_cross,
    reference=lambda a, b, copies: np.tile(list(map(reference.cross, a, b, strict=True)), (copies, 1)),
    tolerance=Tolerance(rtol=1e-15),
    reproducible=True,
    timed=False,
)
def cross_products_in_bands(data):
    return {"a": drawn(data, (101, 3), "f64"), "b": drawn(data, (101, 3), "f64", 0.9), "copies": 650}


def over_their_input(memory, shift):
    """Each operation's result when it is written `shift` elements past the start of its input."""
    operations = [
        lambda v, out: v.cross(np.asarray(v)[::-1], out),
        lambda v, out: VectorList(np.asarray(v)[::-1]).cross(v, out),
        lambda v, out: v.normalized(out),
        lambda v, out: v.scale_each(v.buffer[:3], out),
        lambda v, out: Tensor(v[0]).wedge(v[1], out),
        lambda v, out: [v.norms(out[1])] * 3,
    ]
    copies = [memory.copy() for _ in operations]
    return [
        np.array(f(VectorList(m[:9].reshape(3, 3)), m[shift : shift + 9].reshape(3, 3)))
        for f, m in zip(operations, copies, strict=True)
    ]


def apart_by_formula(memory, shift):
    v = memory[:9].reshape(3, 3).tolist()
    return [
        list(map(reference.cross, v, v[::-1], strict=True)),
        list(map(reference.cross, v[::-1], v, strict=True)),
        list(map(reference.direction, v)),
        reference.scale_each(v, v[0]),
        reference.wedge(v[0], v[1]),
        [list(map(reference.norm, v))] * 3,
    ]


@check(
    kernel=over_their_input,
    reference=apart_by_formula,
    params={"shift": [0, 1, 4]},
    tolerance=rounding("f64"),
)
def destination_overlaps_the_vectors(data, shift):
    return {"memory": data.random_field(13), "shift": shift}


def polar_across_ranks(vectors, backend, comm):
    part = math.scatter(VectorList(vectors, backend=backend) if comm.rank == 0 else None, comm)
    radii, directions = part.polar()
    return math.gather(directions, comm, everywhere=True), math.sum(radii, comm=comm)


@check(
    kernel=polar_across_ranks,
    reference=lambda vectors, backend: (
        list(map(reference.direction, vectors)),
        sum(map(reference.norm, vectors)),
    ),
    params={"n": [2, 50], "backend": BACKENDS},
    tolerance=rounding("f64"),
    distributed=True,
    reproducible=True,
)
def vectors_across_ranks(data, n, backend):
    return {"vectors": drawn(data, (n, 3), "f64"), "backend": backend}
