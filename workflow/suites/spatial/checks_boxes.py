"""The three continuous boxes, in single, batch, flip-mask and particle form."""

import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern import mpi
from physkern.space import Box, ClampBox, PeriodicBox, ReflectBox

BOXES = {"periodic": PeriodicBox, "reflect": ReflectBox, "clamp": ClampBox}
KINDS = list(BOXES)
# Where every number is a multiple of 1/8, nothing rounds.
EXACT = {"r": Tolerance.exact(), "v": Tolerance.bitwise()}
# Elsewhere, a few roundings at the size of the longest round trip, which is 8.
ROUNDED = {"r": Tolerance(atol=16 * 2.0**-52), "v": Tolerance.bitwise()}


def confine(kind, lo, hi, r, v, alive=None, rigid=None, comm=None):
    r, v, flips = r.copy(), v.copy(), np.ones(r.shape, bool)
    BOXES[kind](lo, hi).apply(r, v, flips=flips, alive=alive, rigid=rigid, comm=comm)
    return {"r": r, "v": v, "flips": flips}


def scattered(data, kind, n, dim):
    walls = {"lo": np.array([-1.25, 0.0, 2.5, -4.0][:dim]), "hi": np.array([0.5, 4.0, 2.75, -1.0][:dim])}
    r, v = data.random_field(n, dim, low=-9, high=9), data.random_field(n, dim)
    v[::3], v[1::6] = 0.0, -0.0
    return {"kind": kind, **walls, "r": r, "v": v}


@check(
    kernel=confine,
    reference=reference.box,
    params={"kind": KINDS, "n": [0, 1, 67], "dim": [1, 3, 4]},
    tolerance=ROUNDED,
    reproducible=True,
)
def box_batch(data, kind, n, dim):
    return scattered(data, kind, n, dim)


@check(
    kernel=confine,
    reference=reference.box,
    params={"kind": KINDS, "dtype": [np.float64, np.float32]},
    tolerance=Tolerance.exact(),
    reproducible=True,
)
def box_on_walls_and_their_images(data, kind, dtype):
    r = np.repeat(np.arange(-80, 81, dtype=dtype)[:, None] / 8, 2, axis=1)
    return {"kind": kind, "lo": [-0.75, 1.0], "hi": [0.5, 3.0], "r": r, "v": np.ones_like(r)}


@check(kernel=confine, reference=reference.box, params={"kind": KINDS}, tolerance=EXACT, reproducible=True)
def box_just_outside_and_very_far(data, kind):
    far = [1e17, 3e18, 1e300, np.finfo(float).max]
    x = [-5e-17, -5e-324, np.nextafter(1, 2), np.nextafter(1, 0), *far, *np.negative(far)]
    r = np.array([[value, value if abs(value) > 2 else 1.0] for value in x])
    return {"kind": kind, "lo": [0.0, 0.625], "hi": [1.0, 2.125], "r": r, "v": np.zeros_like(r)}


@check(
    kernel=confine,
    reference=reference.box,
    params={"kind": KINDS},
    tolerance=Tolerance.bitwise(),
    reproducible=True,
)
def box_on_walls_whose_distance_rounds(data, kind):
    lo, hi = -np.exp(data.random_field(70, low=-3, high=3)), np.exp(data.random_field(70, low=-3, high=3))
    r = np.array([lo, hi, np.nextafter(lo, 0), np.nextafter(hi, 0)])
    return {"kind": kind, "lo": lo, "hi": hi, "r": r, "v": np.ones_like(r)}


@check(kernel=confine, reference=reference.box, params={"kind": KINDS}, tolerance=EXACT, reproducible=True)
def box_at_the_limits_of_floats(data, kind):
    """A distance that rounds to one round trip, the longest box, and one whose walls' sum overflows."""
    lo, hi = [-3.0, 0.0, 2.0**1023], [-2.0, np.finfo(float).max / 2, 1.5 * 2.0**1023]
    r = np.array([[1e-20, 1.0, 1.75 * 2.0**1023]])
    return {"kind": kind, "lo": lo, "hi": hi, "r": r, "v": np.ones_like(r)}


def in_every_form(kind, lo, hi, r, v):
    box = BOXES[kind](lo, hi)
    alone, flipped, flips = r.copy(), r.copy(), np.ones(r.shape[::-1], bool).T
    box.apply(alone)
    box.apply(flipped, flips=flips)
    singles, single_v = r.copy(), v.copy()
    for position, velocity in zip(singles, single_v, strict=True):
        box.apply(position, velocity)
    both = np.hstack([r, v])
    BOXES[kind](lo[0], hi).apply(both[:, :2], both[:, 2:])
    cube = r[:, [0, 0, 0]]
    BOXES[kind](lo[0], hi[0]).apply(cube)
    return {
        "r": {"alone": alone, "with_flips": flipped, "single": singles, "strided": both[:, :2], "cube": cube},
        "v": {"single": single_v, "strided": both[:, 2:]},
        "flips": flips,
        "walls": (box.lo, box.hi, box.lengths, box.periodic, repr(box).partition("Box")[2]),
    }


def one_answer(kind, lo, hi, r, v):
    answer = reference.box(kind, lo, hi, r, v)
    return {
        "r": dict.fromkeys(["alone", "with_flips", "single", "strided"], answer["r"])
        | {"cube": answer["r"][:, [0, 0, 0]]},
        "v": dict.fromkeys(["single", "strided"], answer["v"]),
        "flips": answer["flips"],
        "walls": (lo, hi, hi - lo, kind == "periodic", "([-1.0, -1.0], [0.5, 2.0])"),
    }


@check(kernel=in_every_form, reference=one_answer, params={"kind": KINDS}, tolerance=EXACT, reproducible=True)
def box_forms(data, kind):
    walls = {"lo": np.array([-1.0, -1.0]), "hi": np.array([0.5, 2.0])}
    return scattered(data, kind, 24, 2) | walls | {"r": data.rng.integers(-60, 60, (24, 2)) / 8}


def with_masks(data, arguments, masks):
    n = len(arguments["r"])
    chances = {"alive": 0.7, "rigid": 0.3}
    arguments |= {name: data.random_mask(n, probability=chances[name]) for name in masks}
    if "alive" in masks:
        arguments["r"][np.flatnonzero(~arguments["alive"])[:2]] = np.nan
    return arguments


@check(
    kernel=confine,
    reference=reference.box,
    params={"kind": KINDS, "masks": [("alive",), ("rigid",), ("alive", "rigid")]},
    tolerance=ROUNDED,
    reproducible=True,
)
def box_particles(data, kind, masks):
    return with_masks(data, scattered(data, kind, 50, 3), masks)


def confine_over_ranks(kind, lo, hi, r, v, alive, rigid, comm):
    own = mpi.share(len(r), comm)
    parts = confine(kind, lo, hi, r[own], v[own], alive[own], rigid[own], comm)
    return {name: mpi.gather_rows(part, comm, everywhere=True) for name, part in parts.items()}


@check(
    kernel=confine_over_ranks,
    reference=reference.box,
    params=[{"kind": KINDS, "n": [2, 100]}, {"kind": ["reflect"], "n": [8209]}],
    tolerance=ROUNDED,
    distributed=True,
    reproducible=True,
)
def box_over_ranks(data, kind, n):
    return with_masks(data, scattered(data, kind, n, 4), ("alive", "rigid"))


def nan_on_last_rank(r, comm):
    r = r.copy()
    r[0, 0] = np.nan if comm.rank == comm.size - 1 else 0.0
    PeriodicBox(0, 1).apply(r, comm=comm)


@check(
    kernel=nan_on_last_rank, raises=ValueError, match="r must be finite", distributed=True, reproducible=True
)
def box_refuses_on_all_ranks(data):
    return {"r": data.random_field(4, 2)}


def reflect(lo, hi, r, v, **options):
    ReflectBox(lo, hi).apply(r, v, **options)


def last_is(value):
    return np.array([[5.0, 5.0], [5.0, 5.0], [5.0, value]])


SHARED = np.full((4, 2), 5.0)
REFUSALS = {
    "reversed_bounds": ({"lo": [0, 3]}, ValueError, "lo must be below hi"),
    "equal_bounds": ({"lo": [0, 2]}, ValueError, "lo must be below hi"),
    "infinite_bound": ({"hi": np.inf}, ValueError, "bounds in float64 must be finite"),
    "overlong_box": ({"hi": 1e308}, ValueError, "twice the box's length"),
    "bounds_equal_in_f32": ({"lo": 1 - 1e-9, "r": np.ones(2, "f4"), "v": None}, ValueError, "in float32"),
    "bounds_of_two_lengths": ({"lo": [0, 0, 0]}, ValueError, "one entry per axis"),
    "table_of_bounds": ({"lo": [[0, 0], [0, 0]]}, ValueError, "one entry per axis"),
    "nan_position": ({"r": last_is(np.nan)}, ValueError, r"r must be finite, but holds nan at \(2, 1\)"),
    "infinite_position": ({"r": last_is(-np.inf)}, ValueError, "r must be finite"),
    "living_nan": ({"r": last_is(np.nan), "alive": [False, True, True]}, ValueError, "r must be finite"),
    "living_nan_after_a_dead_one": (
        {"r": np.full((3, 2), np.nan), "alive": [False, True, True]},
        ValueError,
        r"nan at \(1, 0\)",
    ),
    "nan_of_one_particle": ({"r": np.array([5, np.nan]), "v": None, "alive": True}, ValueError, r"at \(1,\)"),
    "late_nan": ({"r": np.vstack([np.ones((40, 2)), last_is(np.nan)]), "v": None}, ValueError, r"\(42, 1\)"),
    "list_of_positions": ({"r": [5.0, 5.0]}, TypeError, "r must be a NumPy array of"),
    "integer_positions": ({"r": np.full((3, 2), 5)}, TypeError, "r must be a NumPy array of"),
    "other_dimension": ({"r": np.ones((3, 3))}, ValueError, "r must have shape"),
    "no_dimension": ({"lo": 0, "hi": 1, "r": np.ones((3, 0))}, ValueError, "r must have shape"),
    "stack_of_positions": ({"r": np.ones((3, 2, 2))}, ValueError, "r must have shape"),
    "read_only_positions": ({"r": np.broadcast_to(5.0, (3, 2))}, ValueError, "r is read-only"),
    "short_velocities": ({"v": np.ones((2, 2))}, ValueError, "v must have shape"),
    "overlap": ({"r": SHARED[1:], "v": SHARED[:-1]}, ValueError, "must not overlap"),
    "short_flips": ({"flips": np.ones((2, 2), bool)}, ValueError, "flips must have shape"),
    "short_alive": ({"alive": [True]}, ValueError, "alive must have shape"),
    "short_rigid": ({"rigid": [True]}, ValueError, "rigid must have shape"),
}

for name, (wrong, error, message) in REFUSALS.items():

    @check(name=f"box_refuses_{name}", kernel=reflect, raises=error, match=message, reproducible=True)
    def refusal(data, wrong=wrong):
        return {"lo": [0, 0], "hi": [1, 2], "r": last_is(5.0), "v": np.ones((3, 2))} | wrong


@check(kernel=lambda: Box(0, 1), raises=TypeError, match="use PeriodicBox", reproducible=True)
def box_refuses_no_kind(data):
    return {}


@check(kernel=lambda: ClampBox(1, 0), raises=ValueError, match="lo must be below hi", reproducible=True)
def box_refuses_its_bounds_when_made(data):
    return {}
