"""Bad input is refused by name, and `out` stays as it was."""

import math

import numpy as np

from kernelproof import check
from physkern import random as r

INDEXED = r.IndexedRng(1)
NEAREST = r.NearestNeighbor(2)


def set_state(method, edit):
    rng = r.StatefulRng(1, method)
    state = rng.state.tolist()
    for column, word in edit.items():
        state[31][column] = word
    rng.state = state


def read_only(out):
    return np.broadcast_to(out, out.shape)


BAD_VALUES = {
    "negative_seed": (lambda out: r.IndexedRng(-1), "seed"),
    "huge_seed": (lambda out: r.StatefulRng(2**64), "seed"),
    "huge_step": (lambda out: INDEXED.fill_uniform(out, step=2**64), "step"),
    "negative_item": (lambda out: INDEXED.word(0, 0, -1, 0, 0), "item"),
    "negative_bound": (lambda out: INDEXED.index(0, 0, 0, 0, -1), "n must"),
    "huge_start": (lambda out: INDEXED.fill_uniform(out, start=2**62 + 1), "start"),
    "read_only_out": (lambda out: INDEXED.fill_uniform(read_only(out)), "out is read-only"),
    "reversed_bounds": (lambda out: INDEXED.fill_uniform(out, 2, 1), "low must not exceed"),
    "nan_low": (lambda out: INDEXED.fill_uniform(out, math.nan, 1), "low must be finite"),
    "nan_high": (lambda out: INDEXED.fill_uniform(out, 0, math.nan), "high must be finite"),
    "width_overflows": (lambda out: INDEXED.fill_uniform(out, -1e308, 1e308), "beyond the range"),
    "low_beyond_f32": (lambda out: INDEXED.fill_uniform(out.view("f4"), -1e39, 0), "beyond the range"),
    "high_beyond_f32": (lambda out: INDEXED.fill_uniform(out.view("f4"), 0, 1e39), "beyond the range"),
    "tail_overflows": (lambda out: INDEXED.fill_normal(out, -1e308, 1e307), "beyond the range"),
    "nan_mean": (lambda out: INDEXED.fill_normal(out, math.nan), "mean"),
    "negative_std": (lambda out: r.StatefulRng(1).fill_normal(out, 0, -1), "std"),
    "p_above_one": (lambda out: INDEXED.fill_bernoulli(out, 1 + 2**-52), "p must"),
    "p_below_zero": (lambda out: INDEXED.fill_bernoulli(out, -5e-324), "p must"),
    "reversed_integers": (lambda out: INDEXED.fill_integers(out.view("i8"), 2, 1), "low must not exceed"),
    "low_below_type": (lambda out: INDEXED.fill_integers(out.view("u1"), -1, 1), "low must be from"),
    "high_above_type": (lambda out: INDEXED.fill_integers(out.view("i1"), 0, 128), "high must be from"),
    "unknown_method": (lambda out: r.StatefulRng(1, "mt19937"), "method must be one of"),
    "short_state": (lambda out: setattr(r.StatefulRng(1), "state", [[1, 2, 3, 4]]), "shape"),
    "negative_state": (lambda out: set_state("small_rng", {0: -1}), "each word"),
    "zero_state": (lambda out: set_state("small_rng", dict.fromkeys(range(4), 0)), "lane 31 .* zeros"),
    "even_increment": (lambda out: set_state("pcg64", {2: 2}), "lane 31 .* odd increment"),
    "even_mcg": (lambda out: set_state("pcg64_mcg", {0: 2}), "lane 31 must be odd"),
    "mcg_increment": (lambda out: set_state("pcg64_mcg", {2: 1}), "no increment"),
    "chacha_past_block": (lambda out: set_state("cha_cha8", {6: 16}), "fewer than 16"),
    "negative_count": (lambda out: r.centred_box(-1, [1], 0), "n must"),
    "no_axes": (lambda out: r.centred_box(1, [], 0), "at least one axis"),
    "size_without_axes": (lambda out: r.centred_box(1, 2.0, 0), "size must have shape"),
    "negative_size": (lambda out: r.centred_box(1, [1, -5e-324], 0), "size must not be negative"),
    "nan_size": (lambda out: r.centred_box(1, [math.nan], 0), "size must be finite"),
    "zero_dim": (lambda out: r.uniform_vectors(1, 0, 0, 1, 0), "dim"),
    "reversed_box": (lambda out: r.uniform_vectors(1, 2, 0, [1, -1], 0), "high - low must not be negative"),
    "box_overflows": (lambda out: r.uniform_vectors(1, 1, -1e308, 1e308, 0), "high - low must be finite"),
    "axes_differ": (lambda out: r.gaussian_vectors(1, [0, 0], [1, 1, 1], 0), "std must have shape"),
    "zero_spacing": (lambda out: r.jittered_lattice(1, [1, 0], 0, 0), "spacing"),
    "zero_mass": (lambda out: r.maxwell_boltzmann([1, 0], 3, 1, 0), "masses must be positive"),
    "infinite_mass": (lambda out: r.maxwell_boltzmann([math.inf], 3, 1, 0), "masses must be finite"),
    "velocities_without_axes": (lambda out: r.maxwell_boltzmann([1], 0, 1, 0), "dim"),
    "speed_overflows": (lambda out: r.maxwell_boltzmann([5e-324], 3, 1, 0), "temperature / masses"),
    "negative_temperature": (lambda out: r.maxwell_boltzmann([1], 3, -1, 0), "temperature"),
    "neighbours_without_axes": (lambda out: r.NearestNeighbor(0), "dim"),
    "negative_distance": (lambda out: r.UniformDistance(-1, 1), "shortest"),
    "reversed_distances": (lambda out: r.UniformDistance(2, 1), "longest"),
    "distance_too_long": (lambda out: r.UniformDistance(0, 2**53 + 2), "longest"),
    "power_law_from_zero": (lambda out: r.PowerLawDistance(0, 1, 1), "shortest must be positive"),
    "power_law_too_flat": (lambda out: r.PowerLawDistance(1, 2, 0.9999999999e-6), "mu must"),
    "power_law_overflows": (lambda out: r.PowerLawDistance(0.5, 2, 1021.5), "must lie between"),
    "negative_distance_count": (lambda out: NEAREST.sample(-1, 0), "n must"),
    "empty_shape": (lambda out: r.independent_pairs(1, (), 0), "at least one axis"),
    "zero_extent": (lambda out: r.independent_pairs(1, (2, 0), 0), "extent"),
    "too_many_sites": (lambda out: r.independent_pairs(1, (2**62 + 1,), 0), "at most"),
    "kernel_of_other_rank": (lambda out: r.kernel_pairs(1, (4,), NEAREST, 0), "2 dimensions"),
    "unknown_source": (lambda out: r.kernel_pairs(1, (4, 4), NEAREST, 0, source="centre"), "source"),
    "no_options": (lambda out: r.choices([], 3, 0), "options"),
    "nested_options": (lambda out: r.choices([[1, 2]], 3, 0), "options"),
    "negative_first_site": (lambda out: r.choices([1, 2], 3, 0, [1, 1], start=-1), "start"),
    "too_few_weights": (lambda out: r.choices([1, 2], 3, 0, [1]), "weights must have shape"),
    "negative_weight": (lambda out: r.choices([1, 2], 3, 0, [2, -5e-324]), "weights"),
    "zero_weights": (lambda out: r.choices([1, 2], 3, 0, [0, 0]), "weights"),
    "weights_overflow": (lambda out: r.choices([1, 2], 3, 0, [1e308, 1e308]), "weights"),
}

BAD_TYPES = {
    "fractional_seed": (lambda out: r.IndexedRng(1.5), "seed"),
    "list_as_out": (lambda out: INDEXED.fill_uniform([0.0]), "NumPy array"),
    "uniform_into_integers": (lambda out: INDEXED.fill_uniform(out.view("i8")), "float32 or float64"),
    "swapped_bytes": (lambda out: INDEXED.fill_normal(out.view(out.dtype.newbyteorder())), "out must hold"),
    "integers_into_floats": (lambda out: INDEXED.fill_integers(out, 0, 1), "must hold integers"),
    "bernoulli_into_complex": (lambda out: INDEXED.fill_bernoulli(out.view(complex), 0.5), "out must hold"),
    "signed_usize": (lambda out: r.StatefulRng(1).fill_integers(out.view("i8"), 0, 1, usize=True), "usize"),
    "number_as_shape": (lambda out: r.independent_pairs(1, 5, 0), "sequence of extents"),
    "name_as_kernel": (lambda out: r.kernel_pairs(1, (4,), "nearest", 0), "DistanceKernel"),
}


def untouched(data):
    return {"out": np.arange(4.0)}


for error, table in (ValueError, BAD_VALUES), (TypeError, BAD_TYPES):
    for name, (call, message) in table.items():
        check(name=f"refuses_{name}", kernel=call, raises=error, match=message, reproducible=True)(untouched)

# Each call is right for 1, and wrong for -1. Only the last rank gets it wrong, and all must raise.
ON_RANKS = {
    "indexed_fill": lambda x, comm: INDEXED.fill_normal(np.empty(3), 0, x, comm=comm),
    "stateful_fill": lambda x, comm: r.StatefulRng(1).fill_normal(np.empty(3), 0, x, comm=comm),
    "uniform_vectors": lambda x, comm: r.uniform_vectors(2, 2, 0, x, 0, comm=comm),
    "centred_box": lambda x, comm: r.centred_box(2, [x], 0, comm=comm),
    "gaussian_vectors": lambda x, comm: r.gaussian_vectors(2, [0], x, 0, comm=comm),
    "jittered_lattice": lambda x, comm: r.jittered_lattice(2, [1], x, 0, comm=comm),
    "maxwell_boltzmann": lambda x, comm: r.maxwell_boltzmann([1], 2, x, 0, comm=comm),
    "distances": lambda x, comm: NEAREST.sample(2, x, comm=comm),
    "independent_pairs": lambda x, comm: r.independent_pairs(2, (x,), 0, comm=comm),
    "kernel_pairs": lambda x, comm: r.kernel_pairs(2, (x, 2), NEAREST, 0, comm=comm),
    "choices": lambda x, comm: r.choices([1, 2], 2, 0, [1, x], comm=comm),
}


def ranks_that_go_on(call, odd_one, message, comm):
    """How many ranks fail to refuse, when the last one alone is given `odd_one` in place of 1."""
    if comm.size == 1 and odd_one > 0:
        return 0  # it has no one to disagree with
    try:
        ON_RANKS[call](odd_one if comm.rank == comm.size - 1 else 1, comm)
    except ValueError as error:
        refused = message in str(error)
    else:
        refused = False
    return comm.allreduce(int(not refused))


@check(
    kernel=lambda comm, **given: {call: ranks_that_go_on(call, **given, comm=comm) for call in ON_RANKS},
    reference=lambda **given: dict.fromkeys(ON_RANKS, 0),
    params={"fault": ["bad_input", "disagreement"]},
    distributed=True,
    reproducible=True,
    timed=False,
)
def every_rank_refuses(data, fault):
    return (
        {"odd_one": -1, "message": "must"} if fault == "bad_input" else {"odd_one": 2, "message": "disagree"}
    )
