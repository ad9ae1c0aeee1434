"""Bad input raises, and leaves the destination as it was. `a` and `out` are 2 × 3 arrays of f64."""

import numpy as np
from inputs import BACKENDS

from kernelproof import Tolerance, check
from physkern import math
from physkern.math import Matrix, Tensor, VectorList


def sparse(a, scalar=None):
    return Tensor(a, scalar, backend="sparse")


def locked(array):
    view = array.view()
    view.flags.writeable = False
    return view


def huge():
    return Tensor.from_entries(10**9, [3], [1.0])


def as_integers(array):
    return Tensor(array.view(np.int64))


def write(container, key, value):
    container[key] = value


REFUSED = {
    ValueError: {
        "operand_shape": (r"right operand must have shape \(2, 3\)", lambda a, out: Tensor(a).add(a.T, out)),
        "out_shape": ("out must have shape", lambda a, out: sparse(a).scale(2, Tensor(out.ravel()))),
        "out_array_shape": ("out must have shape", lambda a, out: Tensor(a).add(a, out.ravel())),
        "read_only_out": ("out is read-only", lambda a, out: Tensor(a).add(a, Tensor(locked(out)))),
        "fraction_as_factor": (
            "0.5 does not fit i64",
            lambda a, out: as_integers(a).scale(0.5, as_integers(out)),
        ),
        "factor_out_of_range": ("128 does not fit i8", lambda a, out: Tensor(a, "i8") * 128),
        "negative_factor": ("-1 does not fit u8", lambda a, out: Tensor([1], "u8") * -1),
        "factor_too_large_for_f32": ("does not fit f32", lambda a, out: Tensor(a, "f32") * 3.5e38),
        "complex_factor": ("1j does not fit f64", lambda a, out: Tensor(a).scale(1j, out)),
        "fraction_in_a_row": (
            r"2.5 does not fit i64 \(element 1\)",
            lambda a, out: write(as_integers(out), 0, [1, 2.5, 3]),
        ),
        "map_of_another_shape": ("must return shape", lambda a, out: Tensor(a).map(lambda x: x[1:], out=out)),
        "map_into_another_shape": ("out must", lambda a, out: Tensor(a).map(abs, out=out.reshape(3, 2))),
        "map_that_writes": ("read-only", lambda a, out: Tensor(a).map(lambda x: x.fill(0))),
        "update_of_another_shape": ("must return shape", lambda a, out: Tensor(out).update(lambda x: 1.0)),
        "write_to_a_sparse_slice": ("read-only", lambda a, out: write(sparse(a)[0], 0, 1)),
        "no_axes": ("1 to 32 axes", lambda a, out: Tensor(1.0)),
        "too_many_axes": ("1 to 32 axes", lambda a, out: Tensor(np.zeros((1,) * 33))),
        "empty_shape": ("shape must have 1 to 32 axes", lambda a, out: Tensor.zeros(())),
        "long_shape": ("shape must have 1 to 32 axes", lambda a, out: Tensor.zeros((1,) * 33)),
        "negative_extent": ("extent", lambda a, out: Tensor.zeros((2, -1))),
        "oversized_shape": (
            r"more than 2\*\*63 - 1",
            lambda a, out: Tensor.zeros((2**32, 0, 2**31), backend="sparse"),
        ),
        "matrix_rank": ("Matrix has 2 axes", lambda a, out: Matrix(a.ravel())),
        "vector_list_rank": ("VectorList has 2 axes", lambda a, out: VectorList.zeros((1, 2, 3))),
        "coordinates_rank": ("Matrix has 2 axes", lambda a, out: Matrix.from_coordinates(3, [[1]], [1])),
        "reshape_rank": ("Matrix has 2 axes", lambda a, out: Matrix(a).reshape(6)),
        "reshape_size": ("has 5 elements, not 6", lambda a, out: sparse(a).reshape(5)),
        "backend": ("'dense' or 'sparse'", lambda a, out: Tensor(a, backend="packed")),
        "sparse_array_without_a_copy": (
            "no array to share",
            lambda a, out: np.asarray(sparse(a), copy=False),
        ),
        "unsorted_indices": (
            r"indices\[2\] = 1 follows 2",
            lambda a, out: Tensor.from_entries(6, [0, 2, 1], a[0]),
        ),
        "repeated_index": (
            r"indices\[1\] = 2 follows 2",
            lambda a, out: Tensor.from_entries(6, [2, 2, 3], a[0]),
        ),
        "negative_index": (
            r"indices\[0\] = -1 is out",
            lambda a, out: Tensor.from_entries(6, [-1, 2, 3], a[0]),
        ),
        "index_past_the_end": (
            r"indices\[2\] = 6 is out",
            lambda a, out: Tensor.from_entries(6, [0, 2, 6], a[0]),
        ),
        "nested_indices": ("flat list", lambda a, out: Tensor.from_entries(6, [[0, 2, 3]], a[:1])),
        "stored_zero": (r"values\[1\] is zero", lambda a, out: Tensor.from_entries(6, [0, 1], [1, -0.0])),
        "too_few_values": ("one for each", lambda a, out: Tensor.from_entries(6, [0, 1], [1])),
        "too_many_values": ("one for each", lambda a, out: Tensor.from_coordinates(6, [[0]], [1, 2])),
        "short_coordinates": (r"shape \(m, 2\)", lambda a, out: Tensor.from_coordinates((2, 3), [[1]], [1])),
        "too_few_coordinates": ("needs 2 coordinates, not 1", lambda a, out: Tensor(a).flat_index([1])),
        "backend_of_zeros": ("'dense' or 'sparse'", lambda a, out: Tensor.zeros(2, backend="packed")),
    },
    TypeError: {
        "operand_scalar": ("must hold f64, not f32", lambda a, out: Tensor(a).add(a.astype("f4"), out)),
        "isize_with_i64": ("must hold isize, not i64", lambda a, out: Tensor(a, "isize") + Tensor(a, "i64")),
        "list_operand": (
            "container or a NumPy array, not list",
            lambda a, out: Tensor(a).add(a.tolist(), out),
        ),
        "out_scalar": ("out must hold f32, not f64", lambda a, out: Tensor(a, "f32").scale(2, Tensor(out))),
        "out_dtype": ("array of float32", lambda a, out: Tensor(a, "f32").scale(2, out)),
        "strided_out": ("C-contiguous", lambda a, out: Tensor(a).add(a, out[::-1])),
        "array_as_factor": ("one number", lambda a, out: Tensor(a).scale(a, out)),
        "fractional_indices": ("must be integers", lambda a, out: Tensor.from_entries(6, [0.5], [1])),
        "fractional_flat_index": ("must be an integer", lambda a, out: Tensor(a).get_flat(1.0)),
    },
    IndexError: {
        "flat_index_past_the_end": ("flat index 6", lambda a, out: Tensor(out).set_flat(6, 1)),
        "negative_flat_index": ("flat index -1", lambda a, out: Tensor(a).get_flat(-1)),
        "sparse_index_past_the_end": ("index 3 is out", lambda a, out: sparse(a)[0, 3]),
        "sparse_index_before_the_start": ("index -3 is out", lambda a, out: sparse(a)[-3]),
        "too_many_indices": ("too many", lambda a, out: sparse(a)[0, 0, 0]),
        "coordinate_past_the_end": (
            r"\[0, 3\] is out",
            lambda a, out: Tensor.from_coordinates((2, 3), [[1, 1], [0, 3]], [1, 2]),
        ),
        "negative_coordinate": (r"\[-1\] is out", lambda a, out: Tensor.from_coordinates(3, [[-1]], [1])),
        "element_before_the_start": (r"\[-1, 0\] is out", lambda a, out: Tensor(a).flat_index([-1, 0])),
        "element_past_the_end": (r"\[0, 3\] is out", lambda a, out: Tensor(a).flat_index([0, 3])),
    },
    ZeroDivisionError: {
        "zero_in_the_divisor": (
            "by zero",
            lambda a, out: as_integers(a).divide(np.eye(2, 3, dtype=int), as_integers(out)),
        ),
        "implicit_zero_divisor": (
            "by zero",
            lambda a, out: as_integers(a).divide(sparse(1 - np.eye(2, 3, 2), "i64"), as_integers(out)),
        ),
        "huge_zero_divisor": ("by zero", lambda a, out: huge().cast("i8") / huge().cast("i8")),
        "zero_as_divisor": ("by zero", lambda a, out: sparse(0 * a, "i8") / 0),
    },
    MemoryError: {
        "huge_quotient": ("fill in", lambda a, out: huge() / huge()),
        "huge_infinite_factor": ("fill in", lambda a, out: huge() * np.inf),
        "huge_map": ("fill in", lambda a, out: huge().map(np.cos)),
        "huge_fill": ("fill in", lambda a, out: huge().fill(1)),
    },
}


def arrays(data):
    return {"a": data.random_field(2, 3, low=1, high=2), "out": data.random_field(2, 3)}


for error, refusals in REFUSED.items():
    for name, (message, kernel) in refusals.items():
        check(name=f"refuses_{name}", kernel=kernel, raises=error, match=message)(arrays)


def after_a_refusal(a, out, backend):
    target = Tensor(out, backend=backend)
    for left, right in ((Tensor(a), sparse(0 * a)), (sparse(a), Tensor(0 * a))):
        try:
            left.divide(right, target)
        except ZeroDivisionError:
            continue
        return None
    return target


@check(
    kernel=after_a_refusal,
    reference=lambda a, out, backend: out.tolist(),
    params={"backend": BACKENDS},
    tolerance=Tolerance.exact(),
    timed=False,
)
def destination_survives_a_refusal(data, backend):
    return {"a": data.index_field(2, 3), "out": 5 - data.index_field(2, 3), "backend": backend}


for name, move in {"scatter": math.scatter, "gather": math.gather}.items():

    @check(
        name=f"{name}_refuses_an_array_on_one_rank",
        kernel=lambda a, comm, move=move: move(Tensor(a) if comm.rank else a, comm),
        raises=TypeError,
        match="expected a Tensor",
        distributed=True,
    )
    def one_array(data):
        return {"a": data.random_field(2, 3)}


def refuses_if_ranks_differ(a, comm):
    refused = []
    for odd_one in (sparse(a), Tensor(a, "usize"), Tensor(a.T)):
        try:
            math.gather(Tensor(a) if comm.rank else odd_one, comm)
        except ValueError as error:
            refused.append("row shape, scalar or backend" in str(error))
    return refused == [True] * 3 * (comm.size > 1)


@check(kernel=refuses_if_ranks_differ, reference=lambda a: True, distributed=True, timed=False)
def gathered_parts_must_agree(data):
    return {"a": data.index_field(2, 3, dtype=np.uint64)}
