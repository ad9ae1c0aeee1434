"""The six stateful generators. Each case is a series of fills, so a lane left in a wrong state shows."""

import numpy as np
import reference_stateful as serial
from checks_indexed import INTEGER_RANGES
from common import BITWISE, SHIFTED_NORMAL, alone_and_on_ranks, count, joined
from crafted import words_at_rejection, xoshiro_state_for

from kernelproof import check
from physkern.random import StatefulRng

METHODS = ["small_rng", "pcg64", "pcg64_mcg", "cha_cha8", "cha_cha12", "cha_cha20"]


def run(rng, series, comm=None):
    filled = {}
    for k, (law, n, dtype, given) in enumerate(series):
        out = getattr(rng, f"fill_{law}")(np.full(count(n, comm), 7, dtype), comm=comm, **given)
        filled[f"{k}:{law}"] = joined(out, comm)
    return None if comm is not None and comm.rank else filled


def run_by_reference(lanes, series):
    return {
        f"{k}:{law}": serial.fill(lanes, law, np.empty(n, dtype), **given)
        for k, (law, n, dtype, given) in enumerate(series)
    }


FROM_SEED = {
    "kernel": lambda seed, method, series, comm=None: run(StatefulRng(seed, method), series, comm),
    "reference": lambda seed, method, series: run_by_reference(serial.seeded_lanes(seed, method), series),
}


@alone_and_on_ranks(**FROM_SEED, tolerance=BITWISE, params={"method": METHODS})
def stateful_streams(data, method):
    series = [
        ("uniform", 1, "float64", {}),
        ("uniform", 0, "float64", {}),
        ("uniform", 33, "float64", {"low": -1.7, "high": 3.1}),
        ("integers", 95, "uint64", {"low": 11, "high": 218, "usize": True}),  # leaves ChaCha at an odd word
        ("bernoulli", 700, "int64", {"p": 0.4532}),
        ("bernoulli", 40, "int64", {"p": 1}),
        ("bernoulli", 31, "bool", {"p": 0}),
        ("integers", 333, "int64", {"low": -(2**62), "high": 2**62}),  # rejects half of its draws
        ("integers", 200, "uint64", {"low": 0, "high": 2**31, "usize": True}),  # and so does this
        ("integers", 32, "uint64", {"low": 3, "high": 2**32 - 1, "usize": True}),
        ("integers", 32, "uint64", {"low": 3, "high": 2**32, "usize": True}),
        ("integers", 32, "uint64", {"low": 11, "high": 218}),
        ("uniform", 64, "float32", {"low": 2, "high": 5}),
    ]
    return {"seed": 2**64 - 5, "method": method, "series": series}


@alone_and_on_ranks(**FROM_SEED, tolerance=BITWISE, params={"method": ["small_rng", "pcg64", "cha_cha8"]})
def stateful_long_fill(data, method):
    """Long enough for threads, and for several blocks in each lane."""
    odd = ("integers", 32 * 15, "int32", {"low": 0, "high": 1})
    series = [odd, ("uniform", 19001, "float64", {}), ("uniform", 32, "float64", {})]
    return {"seed": 7, "method": method, "series": series}


@alone_and_on_ranks(
    **FROM_SEED,
    tolerance=SHIFTED_NORMAL,
    params=[{"method": METHODS, "n": [70]}, {"method": ["pcg64_mcg"], "n": [8300]}],
)
def stateful_normal(data, method, n):
    series = [("normal", n, "float64", {"mean": 1.5, "std": 2.25}), ("normal", 32, "float64", {})]
    return {"seed": 0, "method": method, "series": series}


@check(**FROM_SEED, tolerance=BITWISE, params={"method": METHODS[:4]}, reproducible=True)
def stateful_types(data, method):
    ranges = [*INTEGER_RANGES, ("uint32", 0, 2**32 - 1)]
    series = [("integers", 70, dtype, {"low": low, "high": high}) for dtype, low, high in ranges]
    series += [("bernoulli", 70, dtype, {"p": 0.5}) for dtype in ("float64", "float32", "int16")]
    return {"seed": 12, "method": method, "series": series}


def from_state(method, state, series):
    rng = StatefulRng(0, method)
    rng.state = [state[k % len(state)] for k in range(32)]
    return run(rng, series)


def from_xoshiro_state(method, state, series):
    lanes = [serial.Lane(method, serial.xoshiro256pp(*state[k % len(state)])) for k in range(32)]
    return run_by_reference(lanes, series)


EDGES = {
    "uniform": ([0, 2**12 - 1, 2**12, 2**64 - 1], ("uniform", 32, "float64", {})),
    "bernoulli": ([0, 2**62 - 1, 2**62, 2**64 - 1], ("bernoulli", 32, "bool", {"p": 0.25})),
    "whole_range": ([0, 1, 2**64 - 1], ("integers", 32, "uint64", {"low": 0, "high": 2**64 - 1})),
    "rejection_64": (words_at_rejection(1003), ("integers", 32, "int64", {"low": -2, "high": 1000})),
    "rejection_32": (
        [word << 32 | rest for word in words_at_rejection(1003, bits=32) for rest in (0, 2**32 - 1)],
        ("integers", 32, "int32", {"low": -2, "high": 1000}),
    ),
}


@check(
    kernel=from_state,
    reference=from_xoshiro_state,
    params={"edge": list(EDGES)},
    tolerance=BITWISE,
    reproducible=True,
)
def stateful_edges(data, edge):
    words, fill = EDGES[edge]
    return {"method": "small_rng", "state": [xoshiro_state_for(word) for word in words], "series": [fill]}


def from_chacha_state(method, state, series):
    lanes = [serial.Lane(method, serial.chacha(row[:4], 12, *row[4:6])) for row in state]
    for lane, row in zip(lanes, state, strict=True):
        for _ in range(row[6]):
            lane.draw(32)
    return run_by_reference(lanes, series)


@check(kernel=from_state, reference=from_chacha_state, tolerance=BITWISE, reproducible=True)
def chacha_counter_carries(data):
    state = [[1, 2, 3, k, 2**32 - 2 if k % 2 else 2**64 - 2, 2**40 + 9, k // 2] for k in range(32)]
    return {"method": "cha_cha12", "state": state, "series": [("uniform", 900, "float64", {})] * 2}


# From the tests of rust-random/rand, and the test vectors of draft-strombergson-chacha-test-vectors-01.
PUBLISHED = {
    "small_rng": ([1, 2, 3, 4], "uint64", [41943041, 58720359, 3588806011781223, 3591011842654386]),
    "pcg64_mcg": ([43, 0, 0, 0], "uint64", [7184547247844913162, 4046858236687002404, 12104978356884820174]),
    "cha_cha8": ([0] * 7, "uint32", [804192318, 3594542985, 3904396159, 2711947551]),
    "cha_cha12": ([0] * 7, "uint32", [1788540059, 1408849159, 315498369, 3582142047]),
    "cha_cha20": ([0] * 7, "uint32", [2917185654, 2419978656, 3848953152, 683509331]),
}
# Both PCGs' draws are from the tests of imneme/pcg-c. This one has initial state 42 and stream 54.
_high, _low = divmod(((42 + 109) * serial.PCG_MULTIPLIER + 109) % 2**128, 2**64)
PUBLISHED["pcg64"] = ([_low, _high, 109, 0], "uint64", [9705778491962043240, 1370407407632858425])


def first_draws(method):
    state, dtype, draws = PUBLISHED[method]
    series = [("integers", 32 * len(draws), dtype, {"low": 0, "high": int(np.iinfo(dtype).max)})]
    return from_state(method, [state], series)["0:integers"]


def published_draws(method):
    _, dtype, draws = PUBLISHED[method]
    return np.array(draws * 32, dtype)


@check(kernel=first_draws, reference=published_draws, params={"method": METHODS}, reproducible=True)
def published_streams(data, method):
    return {"method": method}


def restart(method, out):
    """Saves a state, runs on, and goes back. Neither that nor editing a copy of the state leaves a trace."""
    rng = StatefulRng(5) if method == "small_rng" else StatefulRng(5, method)
    rng.fill_uniform(out[0])
    saved = rng.state
    rng.fill_normal(np.empty(50))
    rng.state = saved
    saved.fill(1)
    rng.state.fill(1)
    rng.fill_uniform(out[1, ::-2])
    return rng.method


def run_straight(method, out):
    lanes = serial.seeded_lanes(5, method)
    serial.fill(lanes, "uniform", out[0])
    serial.fill(lanes, "uniform", out[1, ::-2])
    return method


@check(
    kernel=restart,
    reference=run_straight,
    params={"method": METHODS[:4]},
    outputs=["out"],
    tolerance=BITWISE,
    reproducible=True,
)
def stateful_restart(data, method):
    return {"method": method, "out": np.zeros((2, 70))}
