"""Elementwise arithmetic and Euler steps, one IEEE operation on one scalar at a time."""

import numpy as np

FORMULAS = {
    "add": lambda x, y, factor: x + y,
    "subtract": lambda x, y, factor: x - y,
    "multiply": lambda x, y, factor: x * y,
    "divide": lambda x, y, factor: x / y,
    "scale": lambda x, y, factor: x * factor,
}


def elementwise(operation, a, b, factor):
    """The result of one operation, in the precision of `a` and `b`."""
    formula = FORMULAS[operation]
    with np.errstate(all="ignore"):
        values = [formula(x, y, factor) for x, y in zip(a.flat, b.flat, strict=True)]
        dtype = type(formula(a.dtype.type(1), b.dtype.type(1), factor))
    return np.array(values, dtype).reshape(a.shape)


def euler(order, r, v, a, alive, rigid, dt, steps):
    """Positions and velocities, both (n, dim), after some steps."""
    shape = r.shape
    r, v, a = r.tolist(), v.tolist(), a.tolist()
    for _ in range(steps):
        for i in range(shape[0]):
            if not alive[i] or rigid[i]:
                continue
            for c in range(shape[1]):
                if order == "explicit":
                    r[i][c] = r[i][c] + v[i][c] * dt
                    v[i][c] = v[i][c] + a[i][c] * dt
                else:
                    v[i][c] = v[i][c] + a[i][c] * dt
                    r[i][c] = r[i][c] + v[i][c] * dt
    return np.reshape(r, shape), np.reshape(v, shape)


def in_form(operation, form, a, b, factor):
    """Where the result is stored changes nothing, except that the form "both" has `a` on both sides."""
    return elementwise(operation, a, a if form == "both" else b, factor)


def with_guards(values, guard):
    """The values between two copies of the guard cells, which a kernel must leave alone."""
    return np.concatenate([guard, values.ravel(), guard])
