"""The lattice Laplacian beside pystencils and SciPy."""

import numba
import numpy as np
from scipy import ndimage

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern.space import laplacian


def pystencils_sweep(u, out):
    """A C kernel for this very shape, with OpenMP on our number of threads. It skips the boundary."""
    import pystencils as ps

    source, target = (ps.Field.create_from_numpy_array(name, u) for name in ("source", "target"))
    terms = [source.neighbor(axis, step) - source.center for axis in range(u.ndim) for step in (1, -1)]
    config = ps.CreateKernelConfig(target=ps.Target.CPU, default_dtype=u.dtype.name)
    config.cpu.openmp.enable = True
    config.cpu.openmp.num_threads = numba.get_num_threads()
    kernel = ps.create_kernel(ps.Assignment(target.center, sum(terms)), config).compile()

    def sweep():
        kernel(source=u, target=out)
        return out

    return sweep


def interior(result):
    return result[(slice(1, -1),) * result.ndim]


@benchmark(
    params=[
        {"shape": [(32, 32), (512, 512), (2048, 2048), (161, 161, 161)], "dtype": [np.float64]},
        {"shape": [(2047, 2049)], "dtype": [np.float32]},
    ],
    target=lambda shape: 1.1 if shape == (2048, 2048) else None,
    every_build=True,
)
def lattice_laplacian(data, shape, dtype):
    u = data.random_field(*shape, dtype=dtype)
    ours, theirs = np.zeros_like(u), np.zeros_like(u)
    return Race(
        ours=lambda: laplacian(u, out=ours),
        peers={"pystencils": pystencils_sweep(u, theirs)},
        bytes_moved=2 * u.nbytes,
        answer=interior,
        tolerance=Tolerance(atol=32 * np.finfo(dtype).eps),
    )


@benchmark(
    params={"shape": [(32, 32), (2048, 2048), (1_000_003,), (300_000, 3), (24, 24, 24, 24)]}, target=2.0
)
def laplacian_with_boundary(data, shape):
    u = data.random_field(*shape)
    return Race(
        ours=lambda: laplacian(u, boundary="reflective"),
        peers={"scipy.ndimage": lambda: ndimage.laplace(u, mode="mirror")},
        bytes_moved=2 * u.nbytes,
        tolerance=Tolerance(atol=1e-14),
    )
