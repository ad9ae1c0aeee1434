"""The lattice Laplacian, whole and split over ranks."""

import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern import mpi
from physkern.space import laplacian

BOUNDARIES = ["periodic", "reflective", "neumann"]
SPACINGS = (0.3, 1.7, 0.05, 2.0, 0.9)


def problem(data, shape, boundary, components=(), dtype=np.float64):
    u = data.random_field(*shape, *components, dtype=dtype)
    return {"u": u, "spacing": SPACINGS[: len(shape)], "boundary": boundary}


@check(
    kernel=laplacian,
    reference=reference.laplacian,
    params=[
        {
            "shape": [
                (1,),
                (2,),
                (3,),
                (67,),
                (1, 1),
                (2, 1),
                (1, 35),
                (7, 2),
                (9, 37),
                (4, 3, 21),
                (3, 2, 4, 5),
                (3, 4, 2, 3, 4),
            ],
            "boundary": BOUNDARIES,
        },
        {"shape": [(5,), (6, 11), (3, 4, 5)], "boundary": BOUNDARIES, "components": [(3,), (2, 2)]},
        {"shape": [(9, 37)], "boundary": BOUNDARIES, "dtype": [np.float32, np.complex64, np.complex128]},
        # The ends of a line are mended afterwards while components² × its sites is at most 4,096.
        {"shape": [(4096,), (4097,)], "boundary": BOUNDARIES},
        {"shape": [(3, 1), (4, 5)], "boundary": BOUNDARIES, "components": [(20,), (65,)]},
        # Large enough for threads, whose parts then end inside a line and inside a site.
        {"shape": [(257, 259)], "boundary": BOUNDARIES},
        {"shape": [(3, 7723)], "boundary": ["reflective"], "components": [(3,)]},
        {"shape": [(4, 65, 67)], "boundary": ["periodic"]},  # tiles end inside a plane
    ],
    reproducible=True,
)
def anisotropic_laplacian(data, shape, boundary, components=(), dtype=np.float64):
    return problem(data, shape, boundary, components, dtype)


def in_every_form(u):
    strided, in_place, shifted = np.zeros((*u.shape, 2)), u.copy(), np.append(u, 0.0)
    laplacian(u, out=strided[..., 0])
    laplacian(in_place, out=in_place)
    read_only = u.copy()
    read_only.flags.writeable = False
    return {
        "defaults": laplacian(u),
        "strided_out": strided[..., 0],
        "gaps_of_out": strided[..., 1],
        "in_place": in_place,
        "overlapping": laplacian(shifted[:-1].reshape(u.shape), out=shifted[1:].reshape(u.shape)),
        "fortran": laplacian(np.asfortranarray(u)),
        "read_only": laplacian(read_only),
        "integers": laplacian(u.astype(np.int16)),
        "big_endian": laplacian(u.astype(">f8")),
        "one_spacing": laplacian(u, 0.5) / 4,
        "no_rows": laplacian(u[:0]).shape,
        "no_columns": laplacian(u[:, :0]).shape,
        "single": str(laplacian(u.astype(np.float32)).dtype),
    }


def one_answer(u):
    forms = "defaults strided_out in_place overlapping fortran read_only integers big_endian one_spacing"
    answer = reference.laplacian(u, (1, 1), "periodic").value
    others = {"gaps_of_out": 0 * u, "no_rows": (0, 9), "no_columns": (6, 0), "single": "float32"}
    return dict.fromkeys(forms.split(), answer) | others


@check(kernel=in_every_form, reference=one_answer, tolerance=Tolerance.exact(), reproducible=True)
def laplacian_arguments(data):
    return {"u": data.rng.integers(-1000, 1000, (6, 9)).astype(float)}


def along_a_ring(u, spacing):
    return (np.roll(u, -1) + np.roll(u, 1) - 2 * u) * u.dtype.type(1 / spacing / spacing)


@check(
    kernel=laplacian,
    reference=along_a_ring,
    params=[
        {"spacing": [1.0, 2.0**511], "dtype": [np.float64]},
        {"spacing": [2.0**63], "dtype": [np.float32]},
    ],
    tolerance=Tolerance.bitwise(),
    reproducible=True,
)
def signed_zeros_and_the_widest_spacing(data, spacing, dtype):
    return {"u": np.array([-0.0, 0.0, -0.0, 3.0, 8.0], dtype), "spacing": spacing}


def own_rows(n, split, comm):
    """Even shares, one row on each rank but the last, or no rows between the first rank and the last."""
    inner = {
        "even": mpi.split(n, comm.size)[1:-1],
        "thin": range(1, comm.size),
        "gap": [n - 1] * (comm.size - 1),
    }
    bounds = [0, *inner[split], n]
    return slice(bounds[comm.rank], bounds[comm.rank + 1])


def two_steps_over_ranks(u, spacing, boundary, split, comm):
    """The second step would show a halo left over from the first."""
    part = u[own_rows(len(u), split, comm)]
    first = laplacian(part, spacing, boundary, comm=comm)
    second = laplacian(part[:, ::-1] if u.ndim > 1 else -part, spacing, boundary, comm=comm)
    return mpi.gather_rows(first, comm, everywhere=True), mpi.gather_rows(second, comm, everywhere=True)


def two_steps(u, spacing, boundary, split):
    return tuple(reference.laplacian(v, spacing, boundary) for v in (u, u[:, ::-1] if u.ndim > 1 else -u))


@check(
    kernel=two_steps_over_ranks,
    reference=two_steps,
    params=[
        {
            "shape": [(1, 5), (2, 5), (3, 5), (4,), (11, 6)],
            "boundary": BOUNDARIES,
            "split": ["even", "thin", "gap"],
        },
        {"shape": [(7, 4, 5)], "boundary": BOUNDARIES, "split": ["even"], "components": [(2,)]},
        {
            "shape": [(8, 9)],
            "boundary": ["periodic"],
            "split": ["even"],
            "dtype": [np.float32, np.complex128],
        },
        {"shape": [(401, 503)], "boundary": ["periodic"], "split": ["even"]},
    ],
    distributed=True,
    reproducible=True,
)
def laplacian_with_halo_exchange(data, shape, boundary, split, components=(), dtype=np.float64):
    return problem(data, shape, boundary, components, dtype) | {"split": split}


def refusals_over_ranks(u, comm):
    """Whether every rank refuses what only the last one got wrong. A lone rank has none to differ from."""
    last = comm.rank == comm.size - 1
    calls = {
        "spacing": lambda: laplacian(u, -1.0 if last else 1.0, comm=comm),
        "other_spacing": lambda: laplacian(u, 2.0 if last else 1.0, comm=comm),
        "other_boundary": lambda: laplacian(u, 1.0, "neumann" if last else "periodic", comm=comm),
        "other_rows": lambda: laplacian(u[:, 1:] if last else u, comm=comm),
    }
    verdicts = {}
    for name, call in calls.items():
        try:
            call()
            right = comm.size == 1 and name.startswith("other")
        except ValueError as error:
            right = "spacing" in str(error)
        verdicts[name] = all(comm.allgather(right))
    return verdicts


@check(
    kernel=refusals_over_ranks,
    reference=lambda u: dict.fromkeys(["spacing", "other_spacing", "other_boundary", "other_rows"], True),
    distributed=True,
    reproducible=True,
    timed=False,
)
def laplacian_refuses_on_all_ranks(data):
    return {"u": data.random_field(3, 4)}


REFUSALS = {
    "zero_spacing": ({"spacing": (1.0, 0.0)}, ValueError, "spacing must be positive"),
    "negative_spacing": ({"spacing": -1.0}, ValueError, "spacing must be positive"),
    "nan_spacing": ({"spacing": np.nan}, ValueError, "spacing must be finite"),
    "tiny_spacing": ({"spacing": 1e-160}, ValueError, "out of the range"),
    "huge_spacing": ({"spacing": 1e160}, ValueError, "out of the range"),
    "too_many_spacings": ({"spacing": (1, 1, 1)}, ValueError, "number of lattice axes"),
    "no_spacings": ({"spacing": ()}, ValueError, "number of lattice axes"),
    "unknown_boundary": (
        {"boundary": "open", "u": np.ones((0, 4)), "out": None},
        ValueError,
        "boundary must",
    ),
    "text": ({"u": np.full((3, 4), "a")}, TypeError, "u must hold"),
    "shape_of_out": ({"out": np.ones((4, 3))}, ValueError, "out must have shape"),
    "dtype_of_out": ({"out": np.ones((3, 4), np.float32)}, TypeError, "out must have dtype"),
}

for name, (wrong, error, message) in REFUSALS.items():

    @check(name=f"laplacian_refuses_{name}", kernel=laplacian, raises=error, match=message, reproducible=True)
    def refusal(data, wrong=wrong):
        return {"u": data.random_field(3, 4), "out": np.ones((3, 4))} | wrong
