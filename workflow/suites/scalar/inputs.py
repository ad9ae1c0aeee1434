"""The scalar types, and values of each."""

import numpy as np
import reference

from kernelproof import Tolerance

INTEGERS = [sign + width for sign in "iu" for width in ("8", "16", "32", "64", "128", "size")]
FLOATS = {"f32": "float32", "f64": "float64", "complex_f32": "complex64", "complex_f64": "complex128"}
FUNCTIONS = ("sqrt", "absolute", "norm_squared", "real", "imag", "conjugate")


def dtype_name(scalar):
    if scalar in FLOATS:
        return FLOATS[scalar]
    bits = scalar[1:].replace("size", "64")
    return "object" if bits == "128" else {"i": "int", "u": "uint"}[scalar[0]] + bits


def few_epsilons(scalar):
    epsilon = float(np.finfo(FLOATS[scalar]).eps)
    return Tolerance(atol=4 * epsilon, rtol=4 * epsilon)


def awkward_integers(data, scalar):
    """The ends of the range, perfect squares and saturation points with their neighbours, and all sizes."""
    low, high = reference.limits(scalar)
    root = reference.floor_root(high)
    drawn = [int.from_bytes(data.rng.bytes(16)) % (high >> shift) for shift in range(high.bit_length())]
    centres = [0, low, high, root, root**2, *drawn, *(reference.floor_root(n) ** 2 for n in drawn)]
    near = {sign * centre + step for centre in centres for sign in (1, -1) for step in (-1, 0, 1)}
    return np.array(sorted(n for n in near if low <= n <= high), dtype_name(scalar))
