"""Add, subtract, multiply, divide and scale."""

import lanes
import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern import mpi
from physkern.math import elementwise

BITWISE = {"tolerance": Tolerance.bitwise(), "reproducible": True}
OPERATIONS = ["add", "subtract", "multiply", "divide", "scale"]
# Allocating; into a third array, through the caches or past them; and in place on a, on b or on both. These
# run the compiled loops at any size, but "as_shipped" leaves small arrays to NumPy.
FORMS = ["new", "into", "streamed", "left", "right", "both", "as_shipped"]
REALS = ["float32", "float64"]
THREADED_BYTES = 512 * 1024


def call(operation, a, b, factor, out=None, form="into", **options):
    usual = elementwise.COMPILED_BYTES, elementwise.STREAM_BYTES
    as_if_large = {"as_shipped": usual, "streamed": (0, 0)}.get(form, (0, usual[1]))
    elementwise.COMPILED_BYTES, elementwise.STREAM_BYTES = as_if_large
    try:
        return getattr(elementwise, operation)(a, factor if operation == "scale" else b, out, **options)
    finally:
        elementwise.COMPILED_BYTES, elementwise.STREAM_BYTES = usual


def in_form(operation, form, a, b, spare, factor, **options):
    """Calls one form, which may overwrite any of the three arrays."""
    out = {"new": None, "left": a, "right": b, "both": a}.get(form, spare)
    result = call(operation, a, a if form == "both" else b, factor, out, form, **options)
    assert out is None or result is out
    return result


def on_copies(operation, form, a, b, factor, **options):
    return in_form(operation, form, a.copy(), b.copy(), np.full_like(a, 7), factor, **options)


def operands(data, shape, dtype):
    a, b = (data.random_field(*shape, low=-8, high=8, dtype=dtype) for _ in "ab")
    return {"a": a, "b": b, "factor": -0.7}


def guarded(operation, a, b, factor, spans, guard):
    results = {form: [] for form in FORMS}
    for form in FORMS:
        for offset, n in spans:
            # Multiples of the offset, so that the three arrays also differ in alignment.
            (x, left), (y, right), (z, into) = (
                lanes.placed(values[:n], k * offset, guard) for k, values in ((1, a), (3, b), (7, b))
            )
            result = in_form(operation, form, x, y, z, factor)
            whole = {"new": None, "left": left, "right": right, "both": left}.get(form, into)
            results[form].append(np.concatenate([guard, result, guard]) if whole is None else whole)
    return {form: np.concatenate(parts) for form, parts in results.items()}


def guarded_by_scalars(operation, a, b, factor, spans, guard):
    def sweep(form):
        results = (reference.in_form(operation, form, a[:n], b[:n], factor) for _, n in spans)
        return np.concatenate([reference.with_guards(result, guard) for result in results])

    return {form: sweep(form) for form in FORMS}


@check(
    kernel=guarded,
    reference=guarded_by_scalars,
    params={"operation": OPERATIONS, "dtype": REALS, "sweep": ["lengths", "offsets"]},
    timed=False,
    **BITWISE,
)
def tails_and_alignment(data, operation, dtype, sweep):
    sweeping = {"spans": lanes.spans(sweep, dtype), "guard": lanes.guard_cells(data, dtype)}
    return {"operation": operation, **operands(data, [max(lanes.LENGTHS)], dtype), **sweeping}


def all_pairs(function):
    def evaluate(operation, values):
        a, b = np.repeat(values, len(values)), np.tile(values, len(values))
        factors = values.tolist() if operation == "scale" else [None]
        return {form: np.array([function(operation, form, a, b, x) for x in factors]) for form in FORMS}

    return evaluate


@check(
    kernel=all_pairs(on_copies),
    reference=all_pairs(reference.in_form),
    params={"operation": OPERATIONS, "dtype": REALS},
    timed=False,
    **BITWISE,
)
def ieee_edges(data, operation, dtype):
    return {"operation": operation, "values": lanes.edge_values(dtype)}


def every_operation(function):
    return lambda **arguments: {operation: function(operation, **arguments) for operation in OPERATIONS}


@check(
    kernel=every_operation(on_copies),
    reference=every_operation(reference.in_form),
    params=[
        {"dtype": REALS, "form": [form], "past": [past]}
        for form, past in [("into", -1), ("streamed", 0), ("left", 1), ("right", 2), ("new", 3)]
    ]
    + [{"dtype": ["float64"], "form": ["as_shipped"], "past": [-1, 0]}],
    **BITWISE,
)
def around_the_parallel_threshold(data, dtype, form, past):
    return {"form": form, **operands(data, [THREADED_BYTES // np.dtype(dtype).itemsize + past], dtype)}


def on_ranks(operation, form, a, b, factor, comm):
    a, b = (mpi.scatter_rows(whole, comm) for whole in (a, b))
    return mpi.gather_rows(on_copies(operation, form, a, b, factor, comm=comm), comm, everywhere=True)


@check(
    kernel=lambda comm, **arguments: every_operation(on_ranks)(comm=comm, **arguments),
    reference=every_operation(reference.in_form),
    params={"dtype": REALS, "form": ["new", "into", "left"], "shape": [(2,), (149, 3)]},
    distributed=True,
    **BITWISE,
)
def scattered_over_ranks(data, dtype, form, shape):
    return {"form": form, **operands(data, shape, dtype)}


def with_type(function):
    def evaluate(operation, **arguments):
        result = function(operation, **arguments)
        return result, str(result.dtype)

    return every_operation(evaluate)


@check(
    kernel=with_type(call),
    reference=with_type(reference.elementwise),
    params=[
        {"left": [left], "right": [right], "factor": [factor]}
        for left, right, factor in [
            ("int8", "int8", 3),
            ("uint64", "uint64", 0.5),
            ("int32", "float32", 3),
            ("float32", "float64", 3),
            ("float64", "float32", 2j),
            ("complex64", "complex64", 0.5),
            ("complex128", "complex128", 2j),
            ("complex64", "complex128", 3),
            ("float64", "complex128", 3),
        ]
    ],
    tolerance=Tolerance.exact(),
    reproducible=True,
    timed=False,
)
def other_types(data, left, right, factor):
    """Small whole numbers over powers of two, so that every result is exact."""
    a, b = (
        data.rng.integers(0, 100, (5, 7)).astype(left),
        (2 ** data.rng.integers(0, 5, (5, 7))).astype(right),
    )
    a, b = (x * (1 + 1j) if x.dtype.kind == "c" else x for x in (a, b))
    return {"a": a, "b": b, "factor": factor}


LAYOUTS = {  # a, b and out as parts of one array of 400 values
    "strided": lambda m: (m[0:120:2], m[120:300:3], m[399:339:-1]),
    "strided_b": lambda m: (m[:60], m[120:300:3], m[300:360]),
    "strided_out": lambda m: (m[:60], m[60:120], m[200:320:2]),
    "transposed": lambda m: (m[:60].reshape(6, 10).T, m[60:120].reshape(10, 6), m[200:260].reshape(6, 10).T),
    "read_only": lambda m: (np.broadcast_to(m[:60], 60), np.broadcast_to(m[60], 60), m[200:260]),
    "out_after_a": lambda m: (m[:100], m[200:300], m[1:101]),
    "out_after_b": lambda m: (m[200:300], m[:100], m[3:103]),
    "out_before_a": lambda m: (m[1:101], m[200:300], m[:100]),
    "two_views_of_a": lambda m: (m[:100], m[200:300], m[:100]),
    "no_axes": lambda m: (m[0, ...], m[1, ...], m[2, ...]),
}


def within(operation, layout, memory):
    memory = memory.copy()
    a, b, out = LAYOUTS[layout](memory)
    call(operation, a, b, 3.0, out)
    return memory


def within_by_scalars(operation, layout, memory):
    memory = memory.copy()
    a, b, out = LAYOUTS[layout](memory)
    out[...] = reference.elementwise(operation, a, b, 3.0)
    return memory


@check(
    kernel=every_operation(within),
    reference=every_operation(within_by_scalars),
    params={"layout": list(LAYOUTS), "dtype": ["float64", "complex128"]},
    tolerance=Tolerance.exact(),
    reproducible=True,
    timed=False,
)
def strides_and_overlaps(data, layout, dtype):
    memory = 2.0 ** data.rng.integers(-9, 9, 400) * (1 + 1j if dtype == "complex128" else 1)
    return {"layout": layout, "memory": memory}


@check(
    kernel=lambda a: type(elementwise.add(a, a)).__name__,
    reference=lambda a: "ndarray",
    timed=False,
)
def no_axes_still_give_an_array(data):
    return {"a": np.array(1.0)}


def wide_integers(a, b):
    a, b = np.array(a, object), np.array(b, object)
    return elementwise.multiply(a, b).tolist(), elementwise.scale(a, 3, out=b).tolist()


@check(
    kernel=wide_integers,
    reference=lambda a, b: ([x * y for x, y in zip(a, b, strict=True)], [3 * x for x in a]),
    reproducible=True,
    timed=False,
)
def python_integers(data):
    return {"a": [2**100 + 1, -(2**70)], "b": [5, 2**50 + 1]}


def refuses(name, operation, error, match, **changes):
    @check(
        name=f"{operation}_refuses_{name}",
        kernel=lambda a, b, factor, out: call(operation, a, b, factor, out),
        raises=error,
        match=match,
    )
    def build(data):
        return {"a": np.ones(6), "b": np.ones(6), "factor": 2.0, "out": np.zeros(6)} | changes


for operation in ("add", "scale"):
    refuses("short_out", operation, ValueError, "out must have shape", out=np.zeros(5))
    refuses("narrow_out", operation, TypeError, "out must have dtype", out=np.zeros(6, np.float32))
    refuses("read_only_out", operation, ValueError, "read-only", out=np.broadcast_to(np.zeros(6), 6))
    refuses("list_as_out", operation, TypeError, "out must be a NumPy array", out=[0.0] * 6)
    refuses("text", operation, TypeError, "a must hold numbers", a=["x"] * 6)
refuses(
    "out_as_narrow_as_b", "add", TypeError, "out must have dtype", b=np.ones(6, "f4"), out=np.zeros(6, "f4")
)
refuses("broadcasting", "add", ValueError, "b must have shape", b=np.ones(1))
refuses("another_shape", "add", ValueError, "b must have shape", b=np.ones((2, 3)))
refuses("booleans", "add", TypeError, "b must hold numbers", b=np.ones(6, bool))
refuses("array_as_factor", "scale", TypeError, "factor must be a number", factor=np.ones(6))


@check(kernel=lambda a: elementwise.add(np.ma.array(a), a), raises=TypeError, match="masked")
def add_refuses_masked_array(data):
    return {"a": np.ones(6)}


def short_on_last_rank(operation, a, comm):
    call(operation, a, a, 2.0, np.zeros(len(a) - (comm.rank == comm.size - 1)), comm=comm)


@check(
    kernel=short_on_last_rank,
    params={"operation": ["add", "scale"]},
    distributed=True,
    raises=ValueError,
    match="out must have shape",
)
def one_bad_rank_stops_all(data, operation):
    return {"operation": operation, "a": np.ones(6)}
