"""Seeded inputs for checks."""

import hashlib
import math
import operator
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Dim = int | Sized  # a length, or mesh.cells, mesh.edges or mesh.vertices
Extend = Mapping[Any, int] | None  # extra entries, by axis number or mesh location


class Data:
    """Generators whose values depend only on `seed`, `name` and the calls made so far."""

    def __init__(self, seed: int, name: str) -> None:
        entropy = hashlib.sha256(f"{seed}:{name}".encode()).digest()
        self.rng = np.random.default_rng(int.from_bytes(entropy))

    def random_field(
        self,
        *dims: Dim,
        low: float = -1,
        high: float = 1,
        dtype: DTypeLike = np.float64,
        extend: Extend = None,
    ) -> NDArray[Any]:
        """Independent uniform values in `[low, high)`. Both parts of a complex value lie in that range."""
        shape = _shape(dims, extend)
        if np.dtype(dtype).kind in "iu":
            return self.rng.integers(math.ceil(low), math.ceil(high), shape, dtype=np.dtype(dtype))
        return _field(lambda: self.rng.random(shape), low, high, np.dtype(dtype))

    def smooth_field(
        self,
        *dims: Dim,
        low: float = -1,
        high: float = 1,
        dtype: DTypeLike = np.float64,
        extend: Extend = None,
    ) -> NDArray[Any]:
        """Values in `[low, high)` that change little from one neighbour to the next."""
        from kernelproof.smooth import smooth_values

        shape = _shape(dims, extend)
        return _field(lambda: smooth_values(self.rng, dims, shape), low, high, np.dtype(dtype))

    def zero_field(self, *dims: Dim, dtype: DTypeLike = np.float64, extend: Extend = None) -> NDArray[Any]:
        return np.zeros(_shape(dims, extend), dtype)

    def constant_field(
        self, *dims: Dim, value: complex = 1, dtype: DTypeLike = np.float64, extend: Extend = None
    ) -> NDArray[Any]:
        return np.full(_shape(dims, extend), value, dtype)

    def index_field(self, *dims: Dim, dtype: DTypeLike = np.int64, extend: Extend = None) -> NDArray[Any]:
        """0, 1, 2, ... in row-major order."""
        shape = _shape(dims, extend)
        return np.arange(math.prod(shape)).astype(dtype).reshape(shape)

    def random_mask(self, *dims: Dim, probability: float = 0.5, extend: Extend = None) -> NDArray[np.bool_]:
        """True with the given probability."""
        if not 0 <= probability <= 1:
            raise ValueError(f"probability must lie in [0, 1], not {probability}")
        return np.asarray(self.rng.random(_shape(dims, extend)) < probability)

    def random_sign(self, *dims: Dim, dtype: DTypeLike = np.float64, extend: Extend = None) -> NDArray[Any]:
        """-1 or +1."""
        return np.where(self.random_mask(*dims, extend=extend), 1, -1).astype(dtype)

    def edge_values(self, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """Where arithmetic goes wrong: 16 values of a float type, or the ends of an integer's range."""
        kind: np.dtype[Any] = np.dtype(dtype)
        if kind.kind in "iu":
            whole = np.iinfo(kind)
            values = {whole.min, whole.min + 1, max(whole.min, -1), 0, 1, whole.max - 1, whole.max}
            return np.array(sorted(values), dtype)
        real = np.finfo(kind)
        sizes = [0, real.smallest_subnormal, real.smallest_normal, 1, real.max, np.inf]
        return np.array(
            [*sizes, *(-float(size) for size in sizes), real.eps, 1 + real.eps, 1 / 3, np.nan], dtype
        )


def _shape(dims: tuple[Dim, ...], extend: Extend) -> tuple[int, ...]:
    if any(isinstance(dim, tuple | list) for dim in dims):
        raise TypeError("give each dim as its own argument: write *shape")
    shape = [len(dim) if isinstance(dim, Sized) else operator.index(dim) for dim in dims]
    for key, extra in (extend or {}).items():
        axis = dims.index(key) if isinstance(key, Sized) and key in dims else key
        if axis not in range(-len(dims), len(dims)) or extra < 0:
            raise ValueError(
                f"extend must map an axis of these {len(dims)} to a count, not {key!r} to {extra}"
            )
        shape[axis] += extra
    return tuple(shape)


def _field(draw: Any, low: float, high: float, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Map f64 draws from [0, 1] to `[low, high)` in `dtype`."""
    if dtype.kind == "c":
        real, imaginary = (_field(draw, low, high, np.finfo(dtype).dtype) for _ in range(2))
        return np.asarray(real + 1j * imaginary, dtype)
    if dtype.kind != "f":
        raise TypeError(f"this field needs a float or complex dtype, not {dtype}")
    # Rounding to the dtype can land on `high`, or below `low`.
    with np.errstate(over="ignore"):
        first, last = dtype.type(low), dtype.type(high)
    if float(first) < low:
        first = np.nextafter(first, dtype.type(np.inf))
    if float(last) >= high:
        last = np.nextafter(last, dtype.type(-np.inf))
    if not (first <= last and math.isfinite(high - low) and max(-low, high) <= float(np.finfo(dtype).max)):
        raise ValueError(f"[{low}, {high}) is no finite range of {dtype} values")
    values = np.asarray(draw())
    values *= high - low
    values += low
    values = values.astype(dtype, copy=False)
    return np.clip(values, first, last, out=values)
