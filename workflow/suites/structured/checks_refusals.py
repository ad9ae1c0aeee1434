"""Bad input raises, and leaves the destination as it was. `a` and `out` are 6 values of f64."""

import numpy as np

from kernelproof import Tolerance, check
from physkern.math import (
    AntisymmetricMatrix,
    DiagonalMatrix,
    LowerMatrix,
    Matrix,
    StrictlyUpperMatrix,
    SymmetricMatrix,
    UpperMatrix,
)


def write(matrix, key, value):
    matrix[key] = value


REFUSED = {
    ValueError: {
        "entry_count": ("5 free entries do not fill", lambda a, out: UpperMatrix(a[:5])),
        "no_entries": ("0 free entries", lambda a, out: LowerMatrix(a[:0])),
        "empty_diagonal": ("at least one", lambda a, out: DiagonalMatrix(a[:0])),
        "rows_as_entries": ("flat list", lambda a, out: UpperMatrix(a.reshape(3, 2))),
        "no_rows": ("n must be from 1", lambda a, out: StrictlyUpperMatrix.zeros(0)),
        "oversized": (r"more than 2\*\*63", lambda a, out: DiagonalMatrix.zeros(2**32)),
        "rectangle": ("square", lambda a, out: UpperMatrix.from_dense(a.reshape(2, 3))),
        "empty_square": ("not empty", lambda a, out: StrictlyUpperMatrix.from_dense(np.zeros((0, 0)))),
        "asymmetry": (r"element \(1, 0\)", lambda a, out: SymmetricMatrix.from_dense(a[:4].reshape(2, 2))),
        "nan_outside": (r"element \(0, 1\)", lambda a, out: LowerMatrix.from_dense([[1, np.nan], [1, 1]])),
        "nan_on_one_side": (
            r"element \(1, 0\)",
            lambda a, out: SymmetricMatrix.from_dense([[1, np.nan], [1, 1]]),
        ),
        "write_outside": ("always zero", lambda a, out: write(UpperMatrix(out), (1, 0), 1)),
        "write_to_a_zero_diagonal": (
            "always zero",
            lambda a, out: write(AntisymmetricMatrix(out), (1, 5), 1),
        ),
        "operand_size": (
            r"operand must have shape \(3, 3\)",
            lambda a, out: UpperMatrix(a).add(UpperMatrix(a[:3]), UpperMatrix(out)),
        ),
        "out_size": (
            r"out must have shape \(3, 3\)",
            lambda a, out: UpperMatrix(a).scale(2, UpperMatrix(out[:3])),
        ),
        "vector_length": ("cannot multiply", lambda a, out: SymmetricMatrix(a).matmul(a[:2], out[:3])),
        "product_out_length": ("out must have shape", lambda a, out: SymmetricMatrix(a).matmul(a[:3], out)),
        "cast_out_of_range": ("does not fit u8", lambda a, out: UpperMatrix(-a).cast("u8")),
        "array_without_a_copy": ("no array to share", lambda a, out: np.asarray(UpperMatrix(a), copy=False)),
    },
    TypeError: {
        "unsigned_antisymmetry": ("signed scalar", lambda a, out: AntisymmetricMatrix(a).cast("u8")),
        "one_index": ("two integer indices", lambda a, out: UpperMatrix(a)[0]),
        "three_indices": ("two integer indices", lambda a, out: UpperMatrix(a)[0, 0, 0]),
        "iteration": ("not iterable", lambda a, out: list(UpperMatrix(a))),
        "operand_scalar": (
            "must hold f64",
            lambda a, out: UpperMatrix(a).add(UpperMatrix(a, "f32"), UpperMatrix(out)),
        ),
        "out_structure": ("no LowerMatrix", lambda a, out: UpperMatrix(a).scale(2, LowerMatrix(out))),
        "result_outside_out": (
            "no UpperMatrix",
            lambda a, out: UpperMatrix(a).add(LowerMatrix(a), UpperMatrix(out)),
        ),
    },
    IndexError: {"flat_index": ("flat index 9", lambda a, out: UpperMatrix(out).set_flat(9, 1))},
}


def arrays(data):
    return {"a": data.random_field(6, low=1, high=2), "out": data.random_field(6)}


for error, refusals in REFUSED.items():
    for name, (message, kernel) in refusals.items():
        check(name=f"refuses_{name}", kernel=kernel, raises=error, match=message)(arrays)


@check(
    kernel=lambda rows: SymmetricMatrix.from_dense(rows),
    reference=lambda rows: rows,
    tolerance=Tolerance.exact(),
)
def accepts_nan_on_both_sides(data):
    return {"rows": [[1, np.nan], [np.nan, 2]]}


@check(
    kernel=lambda free, out: Matrix.full(out.shape, 6, "i64").divide(SymmetricMatrix(free), out),
    raises=ZeroDivisionError,
    match="by zero",
)
def refuses_a_zero_in_the_last_band(data):
    """The divisor is written out in two bands, and only its last element is zero."""
    return {"free": np.arange(449 * 450 // 2)[::-1].copy(), "out": np.full((449, 449), 7)}
