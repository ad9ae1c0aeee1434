import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern import math

EXACT = {"tolerance": Tolerance.exact(), "reproducible": True}

# Values are small multiples of these, so that all arithmetic on them is exact.
UNITS = {
    "f64": 0.5 + 2**-40,
    "f32": 0.25,
    "complex_f64": 0.5 - 2j,
    "i16": 1,
    "isize": 2**53 + 1,
    "i128": 2**100 + 1,
}
BACKENDS = ["dense", "sparse"]
STORES = [
    {"kind": ["Tensor"], "backend": BACKENDS, "scalar": list(UNITS), "shape": [(2, 3, 4)]},
    {"kind": ["Matrix", "VectorList"], "backend": BACKENDS, "scalar": ["f64"], "shape": [(3, 5)]},
    {"kind": list(reference.IS_FREE), "backend": ["packed"], "scalar": ["f64", "i128"], "shape": [(5, 5)]},
]


def made(kind, backend, scalar, shape, values):
    if backend == "packed":
        free = [value for k, value in enumerate(values) if reference.IS_FREE[kind](*divmod(k, shape[1]))]
        return getattr(math, kind)(free, scalar)
    return getattr(math, kind)(math.cast(values, scalar).reshape(shape), scalar, backend=backend)


def views(store):
    """Reads a store in every way that the protocol offers, without knowing what it is."""
    assert isinstance(store, math.RawStorage)
    visited = {}
    store.for_each(visited.__setitem__)
    indices, values = store.entries()
    whole = np.asarray(store)
    assert (whole.shape, whole.dtype, store.buffer.dtype) == (store.shape, store.dtype, store.dtype)
    singly = np.array([store.get_flat(index) for index in range(store.size)], store.dtype)
    arrays = [store.buffer, np.array(list(visited.values()), store.dtype), values, singly, whole.ravel()]
    return {
        "indices": [*store.stored_indices().tolist(), -1, *visited, -1, *indices.tolist()],
        "values": np.concatenate(arrays),
    }


def contents(data, kind, backend, scalar, shape):
    values = [k * UNITS[scalar] for k in data.rng.choice([-3, -1, 0, 0, 1, 2, 5], np.prod(shape)).tolist()]
    return {"kind": kind, "backend": backend, "scalar": scalar, "shape": shape, "values": values}


def reading(**description):
    store = made(**description)
    return {
        "geometry": f"{store.backend} {store.scalar} {store.shape} {store.ndim} {store.size}",
        **views(store),
    }


@check(kernel=reading, reference=reference.reading, params=STORES, **EXACT)
def raw_reading(data, kind, backend, scalar, shape):
    return contents(data, kind, backend, scalar, shape)


def writing(writes, **description):
    store = made(**description)
    for index, value in writes:
        store.set_flat(index, value)
    return views(store)


@check(kernel=writing, reference=reference.writing, params=STORES, **EXACT)
def raw_writing(data, kind, backend, scalar, shape):
    """Sets, replaces and clears elements, mirror images among them."""
    places = range(np.prod(shape))
    if backend == "packed":
        is_free = reference.IS_FREE[kind]
        mirrored = kind in reference.MIRROR
        places = [k for k in places if is_free(*divmod(k, 5)) or (mirrored and is_free(k % 5, k // 5))]
    indices = [places[0], places[-1], *data.rng.choice(places, 20).tolist()]
    writes = [(index, (k % 3 - 1) * 7 * UNITS[scalar]) for k, index in enumerate(indices)]
    return {**contents(data, kind, backend, scalar, shape), "writes": writes}


def updating(pivot, **description):
    store = made(**description)
    store.update(lambda values: (values - pivot) * np.arange(1, len(values) + 1).astype(values.dtype))
    return views(store)


@check(kernel=updating, reference=reference.updating, params=STORES, **EXACT)
def update_by_callback(data, kind, backend, scalar, shape):
    """Values equal to the pivot become zero, and so leave sparse storage."""
    arguments = contents(data, kind, backend, scalar, shape)
    arguments["values"][1] = UNITS[scalar]
    return {**arguments, "pivot": UNITS[scalar]}


def reversed_buffer(**description):
    store = made(**description)
    store.buffer[:] = store.buffer[::-1].copy()
    return views(store)


@check(
    kernel=reversed_buffer,
    reference=reference.reversed_buffer,
    params=[{**stores, "backend": stores["backend"][:1], "scalar": ["f64"]} for stores in STORES],
    **EXACT,
)
def writing_through_the_buffer(data, kind, backend, scalar, shape):
    return contents(data, kind, backend, scalar, shape)


def huge_sparse(size, writes):
    store = math.Tensor.zeros(size, backend="sparse")
    for index, value in writes:
        store.set_flat(index, value)
    store.update(lambda values: 2 * values)
    indices, values = store.entries()
    return {"indices": indices, "doubled": values, "unset": store.get_flat(size - 2)}


@check(kernel=huge_sparse, reference=reference.huge_sparse, params={"size": [10**9, 2**63 - 1]}, **EXACT)
def huge_sparse_storage(data, size):
    return {
        "size": size,
        "writes": [(size - 1, 1.5), (0, -2.0), (size // 2, 3.0), (7, 1.0), (7, 0.0), (0, 4.0)],
    }


def doubled_rows(values, scalar, backend, comm):
    part = math.scatter(math.Matrix(values, scalar, backend=backend) if comm.rank == 0 else None, comm)
    part.update(lambda stored: stored + stored)
    own = part.entries()[0] + (comm.exscan(part.size) or 0)
    whole = math.gather(part, comm, everywhere=True)
    assert (whole.scalar, whole.backend) == (scalar, backend)
    return {"values": np.asarray(whole).ravel(), "index_sum": comm.allreduce(int(own.sum()))}


@check(
    kernel=doubled_rows,
    reference=reference.doubled_rows,
    params=[
        {"scalar": [scalar.value for scalar in math.Scalar], "backend": BACKENDS, "rows": [7]},
        {"scalar": ["f64"], "backend": BACKENDS, "rows": [1]},
    ],
    distributed=True,
    **EXACT,
)
def storage_over_ranks(data, scalar, backend, rows):
    counts = data.rng.choice([0, 0, 1, 5, 63], (rows, 3)).tolist()
    values = [[k * UNITS.get(scalar, 1) for k in row] for row in counts]
    return {"values": values, "scalar": scalar, "backend": backend}


def fail_half_way(values):
    values[0] = 99
    raise ZeroDivisionError("half way")


MISUSES = {
    "index_past_the_end": (IndexError, "out of range", lambda store: store.get_flat(4)),
    "negative_index": (IndexError, "out of range", lambda store: store.set_flat(-1, 1)),
    "fractional_index": (TypeError, "integer", lambda store: store.get_flat(1.0)),
    "value_out_of_range": (ValueError, "does not fit", lambda store: store.set_flat(0, 128)),
    "fractional_value": (ValueError, "does not fit", lambda store: store.set_flat(0, 1.5)),
    "short_callback": (ValueError, "shape", lambda store: store.update(lambda values: values[1:])),
    "lossy_callback": (ValueError, "does not fit", lambda store: store.update(lambda values: values / 2)),
    "failing_callback": (ZeroDivisionError, "half way", lambda store: store.update(fail_half_way)),
}
MISUSES_BY_BACKEND = {
    "writing_to_a_sparse_buffer": (ValueError, "read-only", lambda store: store.buffer.fill(0), ["sparse"]),
    "writing_to_sparse_indices": (
        ValueError,
        "read-only",
        lambda store: store.stored_indices().fill(0),
        ["sparse"],
    ),
    "sharing_no_array": (
        ValueError,
        "no array",
        lambda store: np.asarray(store, copy=False),
        ["sparse", "packed"],
    ),
    "writing_outside_a_structure": (
        ValueError,
        "always zero",
        lambda store: store.set_flat(2, 1),
        ["packed"],
    ),
    **{name: (*misuse, [*BACKENDS, "packed"]) for name, misuse in MISUSES.items()},
}


def misuse(case, backend):
    store = made("UpperMatrix" if backend == "packed" else "Matrix", backend, "i8", (2, 2), [1, 2, 0, 3])
    try:
        MISUSES_BY_BACKEND[case][2](store)
    finally:
        assert np.asarray(store).tolist() == [[1, 2], [0, 3]], "a refused call changed the values"


for _case, (_error, _match, _, _backends) in MISUSES_BY_BACKEND.items():
    check(
        kernel=misuse,
        raises=_error,
        match=_match,
        params={"backend": _backends},
        name=f"refuses_{_case}",
        reproducible=True,
    )(lambda data, backend, case=_case: {"case": case, "backend": backend})
