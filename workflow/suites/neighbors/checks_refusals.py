"""Bad input raises, with its cause."""

import numpy as np

from kernelproof import check
from physkern.space import ClampBox, neighbor_pairs

REFUSALS = {
    "nan": ({"positions": [[0, 0], [0, np.nan]]}, ValueError, r"positions must be finite.* at \(1, 1\)"),
    "infinity": ({"positions": [[0, -np.inf]], "box": None}, ValueError, "positions must be finite"),
    "living_nan": (
        {"positions": [[np.nan, 0], [np.nan, 0]], "alive": [False, True]},
        ValueError,
        r"\(1, 0\)",
    ),
    "flat_positions": ({"positions": np.ones(4)}, ValueError, "positions must have shape"),
    "no_dimension": ({"positions": np.ones((4, 0)), "box": None}, ValueError, "dimension must be from 1"),
    "too_many_particles": ({"positions": np.ones((2**31 + 1, 0))}, ValueError, f"from 0 to {2**31},"),
    "complex_positions": ({"positions": np.ones((4, 2), complex)}, TypeError, "positions must hold"),
    "zero_cutoff": ({"cutoff": 0}, ValueError, "cutoff must be positive"),
    "negative_cutoff": ({"cutoff": -1}, ValueError, "cutoff must be positive"),
    "nan_cutoff": ({"cutoff": np.nan}, ValueError, "cutoff must be finite"),
    "tiny_cutoff": ({"cutoff": np.nextafter(1e-150, 0)}, ValueError, "cutoff must be from"),
    "huge_cutoff": ({"cutoff": np.nextafter(1e150, np.inf), "box": None}, ValueError, "cutoff must be from"),
    "cutoff_above_half_the_box": ({"cutoff": np.nextafter(2, 3)}, ValueError, "above half the box"),
    "zero_length": ({"box": [4, 0]}, ValueError, "lengths must be positive"),
    "nan_length": ({"box": [4, np.nan]}, ValueError, "must be finite"),
    "overlong_box": ({"box": [4, 1e308]}, ValueError, "twice the box's length"),
    "box_of_other_dimension": ({"box": [4, 4, 4]}, ValueError, "box must have shape"),
    "short_alive": ({"alive": [True]}, ValueError, "alive must have shape"),
    "indices_for_alive": ({"alive": [0, 1, 2, 3]}, TypeError, "alive must hold bool"),
}

for name, (wrong, error, message) in REFUSALS.items():

    @check(name=f"refuses_{name}", kernel=neighbor_pairs, raises=error, match=message, reproducible=True)
    def refusal(data, wrong=wrong):
        return {"positions": data.random_field(4, 2), "cutoff": 1.0, "box": [4.0, 5.0]} | wrong


def between_walls(positions):
    neighbor_pairs(positions, 1.0, ClampBox(0, 4))


@check(kernel=between_walls, raises=TypeError, match="must be periodic", reproducible=True)
def refuses_a_box_with_walls(data):
    return {"positions": data.random_field(4, 2)}


def in_one_cell(n):
    neighbor_pairs(np.zeros((n, 1)), 1.0)


@check(
    kernel=in_one_cell,
    raises=ValueError,
    match=f"{370_729 * 370_728 // 2} pairs .* {2**36} ",
    reproducible=True,
)
def refuses_a_crowd(data):
    return {"n": 370_729}


class BesideAFullRank:
    """Stands in for a second rank with 2³¹ particles, which would take 32 GiB."""

    rank, size = 0, 2

    def allgather(self, mine):
        return [mine, mine and (2**31, *mine[1:])]


def beside_a_full_rank(positions):
    neighbor_pairs(positions, 1.0, comm=BesideAFullRank())


@check(kernel=beside_a_full_rank, raises=ValueError, match=f"to {2**31}, not {2**31 + 1}", reproducible=True)
def refuses_too_many_particles_over_ranks(data):
    return {"positions": data.random_field(1, 2)}
