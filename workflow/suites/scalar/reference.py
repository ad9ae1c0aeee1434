"""Scalar formulas on Python numbers, whose integers never overflow."""

import math

import numpy as np


def limits(scalar):
    bits = 64 if scalar.endswith("size") else int(scalar[1:])
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if scalar[0] == "i" else (0, 2**bits - 1)


def numbers(values):
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def floor_root(n):
    """The largest r with r² <= n, by bisection. 0 for negatives."""
    low, high = 0, max(n, 0) + 1
    while high - low > 1:
        middle = (low + high) // 2
        if middle * middle <= n:
            low = middle
        else:
            high = middle
    return low


def integer_functions(x, scalar):
    x, largest = numbers(x), limits(scalar)[1]
    return {
        "sqrt": [floor_root(n) for n in x],
        "absolute": [min(abs(n), largest) for n in x],
        "norm_squared": [min(n * n, largest) for n in x],
        "real": x,
        "imag": [0 for _ in x],
        "conjugate": x,
    }


def integer_arithmetic(a, b, scalar):
    """Results wrap around, and a quotient is truncated toward zero."""
    low, high = limits(scalar)
    pairs = list(zip(numbers(a), numbers(b), strict=True))
    exact = {
        "add": [x + y for x, y in pairs],
        "subtract": [x - y for x, y in pairs],
        "multiply": [x * y for x, y in pairs],
        "divide": [abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1) for x, y in pairs],
    }
    return {name: [(n - low) % (high - low + 1) + low for n in results] for name, results in exact.items()}


def real_functions(x):
    x = numbers(x)
    return {
        "sqrt": [math.sqrt(v) if v >= 0 else math.nan for v in x],
        "absolute": [abs(v) for v in x],
        "norm_squared": [v * v for v in x],
        "real": x,
        "imag": [0.0 for _ in x],
        "conjugate": x,
    }


def principal_root(z):
    radius, angle = math.hypot(z.real, z.imag), math.atan2(z.imag, z.real)
    return math.sqrt(radius) * complex(math.cos(angle / 2), math.sin(angle / 2))


def complex_functions(x):
    x = numbers(x)
    return {
        "sqrt": [principal_root(z) for z in x],
        "absolute": [math.sqrt(z.real**2 + z.imag**2) for z in x],
        "norm_squared": [z.real**2 + z.imag**2 for z in x],
        "real": [z.real for z in x],
        "imag": [z.imag for z in x],
        "conjugate": [complex(z.real, -z.imag) for z in x],
    }


def times(x, y):
    return complex(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)


def complex_arithmetic(a, b):
    pairs = list(zip(numbers(a), numbers(b), strict=True))
    return {
        "multiply": [times(x, y) for x, y in pairs],
        "divide": [times(x, y.conjugate()) / (y.real**2 + y.imag**2) for x, y in pairs],
    }


def cast(values, target):
    """Integers drop the fraction. Floats are rounded to the target's precision."""
    values = numbers(values)
    if target[0] in "iu":
        return [math.trunc(v.real) for v in values]
    rounded = np.float32 if target.endswith("f32") else float
    if target[0] == "f":
        return [float(rounded(v.real)) for v in values]
    return [complex(rounded(v.real), rounded(v.imag)) for v in values]


def total(terms):
    """The exact sum, rounded once."""
    if all(isinstance(term, int) for term in terms):
        return sum(terms)
    real = math.fsum(term.real for term in terms)
    return complex(real, math.fsum(term.imag for term in terms)) if isinstance(terms[0], complex) else real


def reduction_terms(a, b):
    a, b = numbers(a), numbers(b)
    return {
        "sum": a,
        "dot": [x * y for x, y in zip(a, b, strict=True)],
        "hermitian_dot": [x.conjugate() * y for x, y in zip(a, b, strict=True)],
    }


def norm(a):
    return math.hypot(*[abs(x) for x in numbers(a)])


def extremes(a):
    a = numbers(a)
    return {"min": min(a), "max": max(a), "max_abs": max(abs(x) for x in a)}


def fits(value, target):
    """Whether a cast may go ahead."""
    if value.imag != 0 and target[0] != "c":
        return False
    if target[0] in "iu":
        return math.isfinite(value.real) and limits(target)[0] <= math.trunc(value.real) <= limits(target)[1]
    rounds_to_infinity = 2**128 - 2**103 if target.endswith("f32") else math.inf
    return not any(rounds_to_infinity <= abs(part) < math.inf for part in (value.real, value.imag))
