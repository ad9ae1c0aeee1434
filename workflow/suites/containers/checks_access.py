import numpy as np
import reference
from inputs import BACKENDS, DTYPES, described, expected, stacked, values

from kernelproof import Tolerance, check
from physkern import math
from physkern.math import Matrix, Tensor, VectorList

EXACT = Tolerance.exact()


def constructed(a, coordinates, repeated, scalar, backend):
    where = np.flatnonzero(a != 0)
    results = [
        Matrix(a.tolist(), scalar, backend=backend),
        Matrix(a.T.copy().T, scalar, backend=backend),
        Matrix(Tensor(a, scalar, backend=backend)),
        Matrix(Tensor(a, scalar).to_sparse(), backend=backend),
        Matrix.from_entries(a.shape, where, a.ravel()[where], scalar).to_backend(backend),
        Matrix.from_function(a.shape, lambda i, j: a[i, j], scalar, backend=backend),
        Matrix.from_function(a.shape, lambda i, j: 2 * i, scalar, backend=backend),
        Matrix.from_coordinates(a.shape, coordinates, repeated, scalar, backend=backend),
        Matrix.from_coordinates(a.shape, [], [], scalar, backend=backend),
        Matrix.zeros(a.shape, scalar, backend=backend),
        Matrix.full(a.shape, 5, scalar, backend=backend),
        Matrix.identity(3, scalar, backend=backend),
    ]
    return stacked([described(result) for result in results])


def constructed_by_hand(a, coordinates, repeated, scalar, backend):
    summed = reference.wrapped(reference.from_coordinates(a.shape, coordinates, repeated.tolist()), scalar)
    contents = [reference.flat(a)] * 6 + [[2 * i for i, _ in reference.all_coordinates(a.shape)], summed]
    contents += [[0] * a.size, [0] * a.size, [5] * a.size]
    identity = expected("Matrix", backend, scalar, (3, 3), [1, 0, 0, 0, 1, 0, 0, 0, 1])
    return stacked([*(expected("Matrix", backend, scalar, a.shape, items) for items in contents), identity])


@check(
    kernel=constructed,
    reference=constructed_by_hand,
    params={"scalar": ["i8", "usize", "i128", "u128", "f64", "complex_f64"], "backend": BACKENDS},
    tolerance=EXACT,
)
def constructors(data, scalar, backend):
    coordinates = [[2, 3], [0, 0], [2, 3], [1, 2], [0, 1], [1, 2], [1, 0]]
    repeated = values(data, (7,), scalar, zeros=0)
    repeated[[3, 5, 6]] = [0, 0, 0] if scalar[0] == "u" else [3, -3, 0]
    return {
        "a": values(data, (3, 4), scalar),
        "coordinates": coordinates,
        "repeated": repeated,
        "scalar": scalar,
        "backend": backend,
    }


def geometry(a, backend):
    t = Tensor(a, backend=backend)
    positions = [t.coordinates(k) for k in range(t.size)]
    return {
        "facts": [t.ndim, t.size, len(t), VectorList(t.reshape((1, a.size))).dim],
        "coordinates": positions,
        "indices": [t.flat_index(position) for position in positions],
        "elements": [[t[position] for position in positions], [t.get_flat(k) for k in range(t.size)]],
        "reshaped": described(t.reshape(a.shape[::-1])),
    }


def geometry_by_hand(a, backend):
    items = reference.flat(a)
    return {
        "facts": [len(a.shape), len(items), a.shape[0], len(items)],
        "coordinates": reference.all_coordinates(a.shape),
        "indices": list(range(len(items))),
        "elements": [items, items],
        "reshaped": expected("Tensor", backend, "f64", a.shape[::-1], items),
    }


@check(
    kernel=geometry,
    reference=geometry_by_hand,
    params={"shape": [(1,), (7,), (2, 3, 4), (1,) * 31 + (2,)], "backend": BACKENDS},
    tolerance=EXACT,
)
def coordinates_and_shapes(data, shape, backend):
    return {"a": values(data, shape, "f64"), "backend": backend}


KEYS = [(1,), (-3, 3, -1), (slice(None), 2), (slice(None, None, -1), slice(1, 9, 2), 0), (slice(2, 2),)]


def picked(a, backend):
    t = Tensor(a, backend=backend)
    return tuple(t[key] for key in [*KEYS, 2])


def picked_by_hand(a, backend):
    shapes = [(4, 2), (), (3, 2), (3, 2), (0, 4, 2), (4, 2)]
    items = [[reference.flat(a)[k] for k in reference.selected(a.shape, key)] for key in [*KEYS, (2,)]]
    return tuple(map(reference.shaped, items, shapes, strict=True))


@check(
    kernel=picked, reference=picked_by_hand, params={"backend": BACKENDS, "zeros": [0.4, 1]}, tolerance=EXACT
)
def rows_axes_and_slices(data, backend, zeros):
    return {"a": values(data, (3, 4, 2), "f64", zeros), "backend": backend}


WRITES = [
    ((0, 0, 0), 0), ((0, 0, 0), 5), ((0, 0, 0), 6), ((0, 0, 0), 0), ((-1, -1, -1), 0), ((-1, -1, -1), 8),
    ((1,), 0), ((1, 2, 1), 4), ((slice(None), 2), 3),
    ((slice(None, None, -1), slice(1, 9, 2), 0), [[1, 0], [0, 2], [9, 7]]),
]  # fmt: skip


def written(a, scalar, backend):
    t, results = Tensor(a.copy(), scalar, backend=backend), []
    for key, value in WRITES:
        t[key] = value
        results.append(t.copy())
    t.set_flat(3, 11)
    results.append(t.copy())
    t.update(lambda stored: stored - stored % 4)
    for value in (2, 0):
        results.append(t.copy())
        t.fill(value)
    return stacked([described(result) for result in [*results, t]])


def written_by_hand(a, scalar, backend):
    states = [reference.after_writes(a, WRITES[: k + 1]) for k in range(len(WRITES))]
    states.append(reference.after_writes(a, [*WRITES, ((0, 1, 1), 11)]))
    states += [[x - x % 4 for x in states[-1]], [2] * a.size, [0] * a.size]
    return stacked([expected("Tensor", backend, scalar, a.shape, items) for items in states])


@check(
    kernel=written,
    reference=written_by_hand,
    params={"scalar": ["f64", "i16", "u128"], "backend": BACKENDS},
    tolerance=EXACT,
)
def mutation(data, scalar, backend):
    return {"a": values(data, (3, 4, 2), scalar), "scalar": scalar, "backend": backend}


def what_is_shared(a):
    """Whether a write to the first of each pair shows in the second."""
    dense, sparse = Tensor(a.copy()), Tensor(a, backend="sparse")
    array, stored = a.copy(), a.copy()
    indices = np.arange(len(a))
    pairs = {
        "array": (array, Tensor(array)),
        "asarray": (np.asarray(dense), dense),
        "buffer": (dense.buffer, dense),
        "dense_reshape": (dense.reshape(a.shape), dense),
        "not_array_copy": (np.array(dense), dense),
        "not_entry_values": (stored, Tensor.from_entries(len(a), indices, stored)),
        "not_sparse_reshape": (sparse.reshape(a.shape), sparse),
        "not_sparse_source": (Tensor(sparse), sparse),
    }
    for t in (dense, sparse):
        made = {"copy": t.copy(), "cast": t.cast("f64"), "map": t.map(lambda x: x), "real": t.real}
        pairs |= {f"not_{t.backend}_{name}": (result, t) for name, result in made.items()}
    shared = set()
    for number, (name, (first, second)) in enumerate(pairs.items(), start=10):
        first[0] = number
        shared |= {name} if second[0] == number else set()
    return shared


@check(
    kernel=what_is_shared, reference=lambda a: {"array", "asarray", "buffer", "dense_reshape"}, timed=False
)
def sharing_and_copying(data):
    return {"a": values(data, (4,), "f64", zeros=0)}


def equalities(a):
    changed, moved = a + np.eye(*a.shape), np.roll(a, 1)
    others = [
        (a, "i64"),
        (changed, "i64"),
        (moved, "i64"),
        (2 * a, "i64"),
        (a, "isize"),
        (a.reshape(3, 2), "i64"),
    ]
    table = [
        [Tensor(a, backend=x) == Tensor(b, s, backend=y) for b, s in others]
        for x in BACKENDS
        for y in BACKENDS
    ]
    return table, Tensor(a) == "text", [repr(Matrix(a[:1], backend=backend)) for backend in BACKENDS]


@check(
    kernel=equalities,
    reference=lambda a: (
        [[True] + [False] * 5] * 4,
        False,
        ["Matrix([[1, 0, 2]], 'i64')", "Matrix.from_entries((1, 3), [0, 2], [1, 2], 'i64')"],
    ),
    timed=False,
)
def equality_and_repr(data):
    return {"a": np.array([[1, 0, 2], [0, 3, 0]])}


def doubled_across_ranks(a, scalar, comm):
    results, heights = [], []
    for backend in BACKENDS:
        part = math.scatter(VectorList(a, scalar, backend=backend) if comm.rank == 0 else None, comm)
        heights.append(len(part) in (len(a) // comm.size, -(-len(a) // comm.size)))
        whole = math.gather(part + part, comm)
        heights.append((whole is None) == (comm.rank != 0))
        results += [math.gather(part, comm, everywhere=True), comm.bcast(whole)]
    return stacked([described(result) for result in results]) | {"shared_out": heights}


def doubled_by_formula(a, scalar):
    contents = reference.flat(a), reference.wrapped(reference.elementwise("add", a, a), scalar)
    results = [
        expected("VectorList", backend, scalar, a.shape, items) for backend in BACKENDS for items in contents
    ]
    return stacked(results) | {"shared_out": [True] * 4}


@check(
    kernel=doubled_across_ranks,
    reference=doubled_by_formula,
    params=[{"scalar": list(DTYPES), "n": [11]}, {"scalar": ["f64", "i128"], "n": [0, 1, 2]}],
    tolerance=EXACT,
    distributed=True,
    reproducible=True,
)
def scattered_and_gathered(data, scalar, n):
    return {"a": values(data, (n, 3), scalar), "scalar": scalar}
