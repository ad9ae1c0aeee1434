"""A correct kernel: one explicit step of the heat equation on a ring."""

import numba
import numpy as np


@numba.njit
def heat_step(u, rate):
    n = len(u)
    out = np.empty_like(u)
    for i in range(n):
        left = u[i - 1] if i > 0 else u[n - 1]
        right = u[i + 1] if i < n - 1 else u[0]
        out[i] = u[i] + rate * (left - 2.0 * u[i] + right)
    return out
