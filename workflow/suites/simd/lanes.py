"""Arrays placed at a chosen lane of a vector register, between guard cells."""

import numpy as np

LENGTHS = range(146)  # past two unrolled rounds of the widest f32 loop, with every remainder
WIDEST = 64  # bytes in an AVX-512 register


def spans(sweep, dtype):
    """(lane offset, length) pairs: every length, or every offset at lengths around the loops' strides."""
    if sweep == "lengths":
        return [(0, n) for n in LENGTHS]
    return [(offset, n) for offset in range(WIDEST // np.dtype(dtype).itemsize) for n in (1, 17, 64, 145)]


def guard_cells(data, dtype):
    return data.random_field(WIDEST // np.dtype(dtype).itemsize, low=100, high=200, dtype=dtype)


def placed(values, offset, guard):
    """A copy of `values` that starts `offset` lanes past a 64-byte boundary, and the same with its guards."""
    size = values.size + 2 * len(guard)
    memory = np.empty(size + 2 * len(guard), values.dtype)
    start = -memory.ctypes.data % WIDEST // values.itemsize + offset % len(guard)
    whole = np.concatenate([guard, values.ravel(), guard], out=memory[start : start + size])
    return whole[len(guard) : -len(guard)].reshape(values.shape), whole


def edge_values(dtype):
    """16 values: zero, one, the extremes and infinity in both signs; NaN; neighbours of tiny and of one."""
    info = np.finfo(dtype)
    signed = [0, info.smallest_subnormal, info.tiny, 1, info.max, np.inf]
    others = [np.nan, info.tiny - info.smallest_subnormal, 1 + info.eps, 1 - info.epsneg]
    return np.array([*signed, *(-float(x) for x in signed), *others], dtype)
