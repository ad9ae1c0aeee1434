"""A threaded heat step that writes in place, in two precisions."""

import numba
import numpy as np

from kernelproof import check


@numba.njit(parallel=True)
def heat_step(u, rate, out):
    rows, columns = u.shape
    for i in numba.prange(1, rows - 1):
        for j in range(1, columns - 1):
            out[i, j] = u[i, j] + rate * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j])


def heat_step_by_differences(u, rate, out):
    laplacian = np.diff(u, 2, axis=0)[:, 1:-1] + np.diff(u, 2, axis=1)[1:-1, :]
    out[1:-1, 1:-1] = u[1:-1, 1:-1] + rate * laplacian


@check(
    kernel=heat_step,
    reference=heat_step_by_differences,
    params={"shape": [(3, 3), (5, 67), (130, 41)], "dtype": [np.float32, np.float64]},
    outputs=["out"],
    reproducible=True,
)
def heat(data, shape, dtype):
    # `out` starts out random, so that a write to its border would show.
    return {
        "u": data.random_field(*shape, dtype=dtype),
        "rate": 0.2,
        "out": data.random_field(*shape, dtype=dtype),
    }
