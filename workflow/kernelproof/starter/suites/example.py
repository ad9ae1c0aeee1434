import numba
import numpy as np

from kernelproof import check


# The kernel under test. Yours can be imported from this folder, the one above, or a package.
@numba.njit(parallel=True)
def laplacian(u, dx):
    n = len(u)
    out = np.empty_like(u)
    for i in numba.prange(n):
        out[i] = (u[i - 1] - 2 * u[i] + u[(i + 1) % n]) / dx**2
    return out


# The same formula, written plainly and with code of its own.
def laplacian_by_shifts(u, dx):
    return (np.roll(u, 1) + np.roll(u, -1) - 2 * u) / dx**2


# One case for each n. The function returns the arguments that both sides get.
@check(kernel=laplacian, reference=laplacian_by_shifts, params={"n": [1, 33, 4099]}, reproducible=True)
def periodic_laplacian(data, n):
    return {"u": data.random_field(n), "dx": 0.1}
