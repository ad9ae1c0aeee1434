import numpy as np
import reference
from inputs import FLOATS, INTEGERS, awkward_integers, dtype_name

from kernelproof import Tolerance, check
from physkern import math

SCALARS = [*INTEGERS, *FLOATS]


def candidates(data, scalar):
    """Values of one scalar on both sides of the ends of every other scalar's range."""
    ends = [end for other in INTEGERS for end in reference.limits(other)]
    if scalar in INTEGERS:
        low, high = reference.limits(scalar)
        return np.array(
            [n for end in ends for n in (end - 1, end, end + 1) if low <= n <= high], dtype_name(scalar)
        )
    with np.errstate(over="ignore"):
        near = [end + step for end in ends for step in (-1, -0.75, 0, 0.75, 1)] + [
            3.4e38,
            -3.5e38,
            1e-50,
            np.nan,
        ]
        values = np.array(near, np.finfo(FLOATS[scalar]).dtype)
    values = np.concatenate([values, np.nextafter(values, 0), [np.inf, -np.inf]], dtype=values.dtype)
    if scalar[0] == "f":
        return values
    return np.append(values, [1 + 1j, 1e-30j] + [1e39j] * (scalar == "complex_f64")).astype(FLOATS[scalar])


def each_cast(values):
    """For each target, what every value becomes on its own, or the word "refused"."""

    def attempt(value, target):
        try:
            return repr(math.cast(value, target).tolist()[0] + 0)
        except ValueError:
            return "refused"

    return [[attempt(values[k : k + 1], target) for k in range(len(values))] for target in SCALARS]


def each_cast_by_rule(values):
    return [
        [
            repr(reference.cast([x], target)[0] + 0) if reference.fits(x, target) else "refused"
            for x in values.tolist()
        ]
        for target in SCALARS
    ]


@check(
    kernel=each_cast,
    reference=each_cast_by_rule,
    params={"source": [s for s in SCALARS if "size" not in s]},
    timed=False,
    tolerance=Tolerance.exact(),
)
def every_pair_at_the_limits(data, source):
    return {"values": np.array(list(dict.fromkeys(candidates(data, source).tolist())), dtype_name(source))}


def cast_with_dtype(values, target):
    result = math.cast(values, target)
    return result, str(result.dtype)


def cast_by_rule(values, target):
    return reference.cast(values, target), dtype_name(target)


LONG = 40_001  # long enough for the threaded pass


@check(
    kernel=cast_with_dtype,
    reference=cast_by_rule,
    params={
        "pair": [("f64", "i8"), ("i64", "i8"), ("f64", "i128"), ("f64", "f32"), ("i128", "i8")],
        "ends": [False, True],
    },
    tolerance=Tolerance.exact(),
    reproducible=True,
)
def long_casts(data, pair, ends):
    values = data.random_field(2 * LONG, low=-126, high=126)[::2]
    if ends:
        values[[5, -1]] = -128.5, 127.5
    values = values if pair[0] == "f64" else values.astype(np.int64).astype(dtype_name(pair[0]))
    return {"values": values, "target": pair[1]}


@check(
    kernel=cast_with_dtype,
    reference=cast_by_rule,
    params={"pair": [("i8", "u16"), ("u16", "i8")]},
    reproducible=True,
    timed=False,
)
def long_casts_that_change_the_sign_bit(data, pair):
    return {"values": data.rng.integers(0, 128, LONG).astype(dtype_name(pair[0])), "target": pair[1]}


@check(
    kernel=math.cast,
    raises=ValueError,
    match=r"does not fit i8 \(element (0|40000)\)",
    params=[
        {"bad": [-129, 128], "dtype": ["int64", "float64"], "at": [0, -1]},
        {"bad": [np.nan], "dtype": ["float64"], "at": [-1]},
    ],
)
def one_misfit_in_a_long_cast(data, bad, dtype, at):
    values = np.ones(LONG, dtype)
    values[at] = bad
    return {"values": values, "scalar": "i8"}


@check(
    kernel=cast_with_dtype,
    reference=cast_by_rule,
    params={"target": ["i64", "u128", "f64", "complex_f32"]},
    tolerance=Tolerance.exact(),
)
def lists_of_mixed_numbers(data, target):
    return {
        "values": [2**53 + 1, 2.75, -0.5, 0] if target == "i64" else [2**100 + 1, 2.75, 3 + 0j],
        "target": target,
    }


@check(kernel=cast_with_dtype, reference=cast_by_rule, params={"source": ["i8", "u64"]})
def widening_to_128_bits(data, source):
    return {"values": awkward_integers(data, source), "target": "i128"}


REFUSED = {
    "unknown_name": (ValueError, "unknown scalar 'f16'", [1], "f16"),
    "dtype_without_a_scalar": (TypeError, "no scalar holds float16", [1], np.dtype("float16")),
    "text": (TypeError, "expected numbers", ["1"], "f64"),
    "none": (TypeError, "element 1 is a NoneType", [1, None], "i64"),
    "masked_array": (TypeError, "masked", np.ma.array([1.0], mask=[True]), "f64"),
    "imaginary_part": (ValueError, r"2j\) does not fit f64 \(element 1\)", [1, 1 + 2j], "f64"),
    "imaginary_part_among_big_integers": (
        ValueError,
        r"1j does not fit i128 \(element 1\)",
        [2**70, 1j],
        "i128",
    ),
    "nan_among_big_integers": (ValueError, r"nan does not fit i128 \(element 1\)", [2**70, np.nan], "i128"),
    "finite_to_infinite": (ValueError, r"1e\+39 does not fit f32 \(element 1\)", [np.inf, 1e39], "f32"),
    "imaginary_part_to_infinite": (ValueError, r"complex_f32 \(element 1\)", [1, 1e39j], "complex_f32"),
    "huge_integer": (ValueError, "^an integer of 2001 bits does not fit f64$", -(2**2000), "f64"),
}
for name, (error, message, values, scalar) in REFUSED.items():

    @check(name=f"cast_refuses_{name}", kernel=math.cast, raises=error, match=message)
    def refused_cast(data, values=values, scalar=scalar):
        return {"values": values, "scalar": scalar}
