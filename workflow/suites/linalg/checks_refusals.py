"""Bad input raises, and leaves the destination as it was. `a` and `out` are 2 × 3 arrays of f64."""

from kernelproof import check
from physkern.math import Matrix, Tensor, VectorList


def long(shape):
    return Tensor.from_entries(shape, [1], [1.0])


REFUSED = {
    ValueError: {
        "inner_extents": (
            r"cannot multiply shapes \(2, 3\) and \(2, 3\)",
            lambda a, out: Matrix(a).matmul(a, out),
        ),
        "short_vector": ("cannot multiply", lambda a, out: Matrix(a).to_sparse().matmul(a[:, 0], out[0, :2])),
        "two_vectors": ("cannot multiply", lambda a, out: Tensor(a[0]) @ a[1]),
        "three_axes": ("cannot multiply", lambda a, out: Tensor(a[None]) @ a[0]),
        "product_out_shape": (r"out must have shape \(2, 2\)", lambda a, out: Matrix(a).matmul(a.T, out)),
        "oversized_product": (r"more than 2\*\*63", lambda a, out: long((2**40, 2)) @ long((2, 2**40))),
        "oversized_wedge": (r"more than 2\*\*63", lambda a, out: long(2**40).wedge(long(2**40))),
        "batch_dimension": (r"batch must have shape \(any, 3\)", lambda a, out: Matrix(a).apply(a.T, out)),
        "batch_out_shape": (r"out must have shape \(2, 2\)", lambda a, out: Matrix(a).apply(a, out)),
        "transpose_of_a_vector": ("transpose needs two axes", lambda a, out: Tensor(a[0]).transpose()),
        "transpose_out_shape": (
            r"out must have shape \(3, 2\)",
            lambda a, out: Matrix(a).hermitian_transpose(out),
        ),
        "trace_of_three_axes": ("trace needs two axes", lambda a, out: Tensor(a[None]).trace()),
        "cross_dimension": ("vectors of 3", lambda a, out: VectorList(a.T).cross(a.T)),
        "cross_count": ("right operand must have shape", lambda a, out: VectorList(a).cross(a[:1], out)),
        "cross_out_shape": ("out must have shape", lambda a, out: VectorList(a).cross(a, out[:1])),
        "wedge_of_matrices": ("needs vectors", lambda a, out: Matrix(a).wedge(a)),
        "wedge_lengths": ("right operand must have shape", lambda a, out: Tensor(a[0]).wedge(a[0, :2])),
        "wedge_out_shape": (r"out must have shape \(3, 3\)", lambda a, out: Tensor(a[0]).wedge(a[1], out)),
        "norms_out_shape": ("out must have shape", lambda a, out: VectorList(a).norms(out[0])),
        "directions_out_shape": ("out must have shape", lambda a, out: VectorList(a).normalized(out[:1])),
        "factor_count": ("factors must have shape", lambda a, out: VectorList(a).scale_each([1, 2, 3], out)),
        "scaled_out_shape": ("out must have shape", lambda a, out: VectorList(a).scale_each([1, 2], out[:1])),
    },
    TypeError: {
        "product_scalars": ("must hold f64, not f32", lambda a, out: Matrix(a) @ Matrix(a.T, "f32")),
        "left_array_scalar": ("left operand must hold f32", lambda a, out: a.T @ Matrix(a, "f32")),
        "norms_out_dtype": ("dtype float32", lambda a, out: VectorList(a.T, "f32").norms(out[0])),
        "wide_integers_for_scipy": ("SciPy cannot hold i128", lambda a, out: Matrix(a, "i128").to_scipy()),
    },
}

# Only rank 0 is at fault, and all must raise.
REFUSED_ON_ALL_RANKS = {
    "vector_as_row_block": (
        "two axes",
        lambda a, first, comm: Tensor(a[0] if first else a).matmul(a[0], comm=comm),
    ),
    "row_block_width": (
        "cannot multiply",
        lambda a, first, comm: Matrix.zeros((1, comm.size + first)).matmul(a[:1], comm=comm),
    ),
    "row_block_trace": ("two axes", lambda a, first, comm: Tensor(a[0] if first else a).trace(comm=comm)),
    "row_block_dot": (
        "must have shape",
        lambda a, first, comm: Tensor(a).dot(a[0] if first else a, comm=comm),
    ),
}


def arrays(data):
    return {"a": data.random_field(2, 3), "out": data.random_field(2, 3)}


for error, refusals in REFUSED.items():
    for name, (message, kernel) in refusals.items():
        check(name=f"refuses_{name}", kernel=kernel, raises=error, match=message)(arrays)

for name, (message, call) in REFUSED_ON_ALL_RANKS.items():
    check(
        name=f"all_ranks_refuse_{name}",
        kernel=lambda a, out, comm, call=call: call(a, comm.rank == 0, comm),
        raises=ValueError,
        match=message,
        distributed=True,
    )(arrays)
