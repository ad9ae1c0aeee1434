"""The comparator: type, then shape, then values, with no temporary the size of the data."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from kernelproof.float_pass import measure
from kernelproof.tolerance import AUTO_EPSILONS, Scaled, Tolerance
from kernelproof.values import LARGEST_EXACT_IN_F64, flatten

CHUNK = 8192  # elements converted at a time
PER_THREAD = 1 << 20
NO_SCALE = np.empty(0)
NO_SCALE.flags.writeable = False


@dataclass(frozen=True)
class Allowance:
    """A tolerance in numbers: an element may be off by `atol + rtol * max(|expected|, scale)`."""

    atol: float = 0.0
    rtol: float = 0.0
    scale: NDArray[np.float64] | None = None
    bitwise: bool = False

    @classmethod
    def of(cls, tolerance: Tolerance, precision: np.dtype[Any], scale: NDArray[Any] | None) -> Allowance:
        """Only `Tolerance.auto()` uses `precision` and `scale`."""
        if tolerance.kind != "auto":
            return cls(tolerance.atol, tolerance.rtol, bitwise=tolerance.kind == "bitwise")
        info = np.finfo(precision)
        return cls(AUTO_EPSILONS * float(info.smallest_subnormal), AUTO_EPSILONS * float(info.eps), scale)

    def at(self, expected: NDArray[Any], index: Any = ...) -> Any:
        """The error allowed at an index, or everywhere."""
        size = np.nan_to_num(np.abs(np.asarray(expected)[index], dtype=np.float64), posinf=0)
        return self.atol + self.rtol * (size if self.scale is None else np.maximum(size, self.scale[index]))


@dataclass(frozen=True)
class Comparison:
    values: int
    max_abs_error: float
    max_fraction: float
    nans: int = 0
    message: str = ""  # empty if the values agree


class Tally(NamedTuple):
    fraction: float = 0.0
    error: float = 0.0
    position: int = 0
    largest_error: float = 0.0
    failures: int = 0
    nans: int = 0

    def join(self, later: Tally, offset: int = 0) -> Tally:
        worst = later._replace(position=later.position + offset) if later[:2] > self[:2] else self
        largest = max(self.largest_error, later.largest_error)
        return Tally(*worst[:3], largest, self.failures + later.failures, self.nans + later.nans)


def assert_close(actual: Any, expected: Any, tolerance: Tolerance | None = None) -> None:
    """Raise AssertionError, naming the worst element, unless two results agree.

    Each is a scalar, an array, or a tuple or dict of these. With no reference to probe, the default
    `Tolerance.auto()` allows 32 ε of `actual`'s precision, times `|expected|` or the scale of a `Scaled`.
    """
    tolerance = Tolerance.auto() if tolerance is None else tolerance
    if not isinstance(tolerance, Tolerance):
        raise TypeError(f"tolerance must be a Tolerance, such as Tolerance(rtol=1e-12), not {tolerance!r}")
    ours, theirs = flatten(actual), flatten(expected)
    if ours.keys() != theirs.keys():
        raise AssertionError(f"the outputs are {list(ours)}, expected {list(theirs)}")
    values = nans = 0
    for name, got in ours.items():
        wanted, scale = unscale(theirs[name])
        if np.shares_memory(got, wanted):
            raise AssertionError(f"{name}: not independent: actual and expected share their memory")
        precision = got.dtype if got.dtype.kind in "fc" else np.dtype(float)
        outcome = compare(got, wanted, Allowance.of(tolerance, precision, scale))
        if outcome.message:
            raise AssertionError(f"{name}: {outcome.message} ({tolerance})")
        values, nans = values + outcome.values, nans + outcome.nans
    if nans and nans == values:
        raise AssertionError("nothing was checked: every value is NaN on both sides")


def unscale(leaf: Any) -> tuple[NDArray[Any], NDArray[np.float64] | None]:
    """A reference's array, and the scale of each element if it supplied one."""
    if not isinstance(leaf, Scaled):
        return leaf, None
    scale = np.broadcast_to(np.asarray(leaf.scale, dtype=np.float64), leaf.value.shape)
    finite = np.isfinite(leaf.value)
    if not (((scale >= 0) & (scale < math.inf)) | ~finite).all():
        raise ValueError("a scale must be finite and at least 0 wherever the value is finite")
    return leaf.value, np.where(finite, scale, 0) * growth(leaf.terms)


def growth(terms: Any) -> Any:
    """How much more a sum of so many terms may be off than a short one, as errors walk at random."""
    return np.where(np.asarray(terms) >= 256, np.sqrt(terms) / 4, 1.0)


def compare(actual: NDArray[Any], expected: NDArray[Any], allowance: Allowance) -> Comparison:
    """Nothing broadcasts, and only floats get the allowance."""
    floats = actual.dtype.kind in "fc" and expected.dtype.kind in "fc"
    if allowance.bitwise and actual.size and _other_type(actual.dtype, expected.dtype):
        return mismatch(f"the dtype is {actual.dtype}, expected {expected.dtype}")
    if actual.shape != expected.shape:
        return mismatch(f"the shape is {actual.shape}, expected {expected.shape}")
    if np.ma.is_masked(actual) or np.ma.is_masked(expected):
        return _compare_masked(actual, expected, allowance)
    actual, expected = np.asarray(actual), np.asarray(expected)
    if floats and actual.dtype.char in "gG" and allowance.rtol < 1e-16:
        floats = False  # the pass works in f64, which would hide the last bits of a long double
    tally = _floats(actual, expected, allowance) if floats else _discrete(actual, expected)
    message = ""
    if tally.failures:
        index = tuple(map(int, np.unravel_index(tally.position, actual.shape)))
        allowed = allowance.at(expected, index) if floats else 0
        message = (
            f"element {list(index)}: actual {_show(actual.item(index))}, "
            f"expected {_show(expected.item(index))}, "
            f"error {tally.error:.3g}, allowed {allowed:.3g}; {tally.failures} of {actual.size} values differ"
        )
    return Comparison(actual.size, tally.largest_error, tally.fraction, tally.nans, message)


def warm_up() -> None:
    """Compile the comparator, so that no later job has to."""
    for dtype in (float, complex):
        compare(np.ones(1, dtype), np.ones(1, dtype), Allowance())


def mismatch(message: str) -> Comparison:
    """A disagreement that no number measures."""
    return Comparison(0, math.nan, math.inf, message=message)


def _other_type(actual: np.dtype[Any], expected: np.dtype[Any]) -> bool:
    return (actual.kind in "fc" or expected.kind in "fc") and actual.name != expected.name


def _show(value: Any) -> str:
    return repr(value)[:200]


def _compare_masked(actual: NDArray[Any], expected: NDArray[Any], allowance: Allowance) -> Comparison:
    hidden = np.ma.getmaskarray(expected)
    masks = compare(np.ma.getmaskarray(actual), hidden, Allowance())
    if masks.message:
        return mismatch(f"the masks differ at {masks.message}")
    shown = compare(np.where(hidden, 0, actual), np.where(hidden, 0, expected), allowance)
    return Comparison(
        int((~hidden).sum()), shown.max_abs_error, shown.max_fraction, shown.nans, shown.message
    )


def _floats(actual: NDArray[Any], expected: NDArray[Any], allowance: Allowance) -> Tally:
    wide = complex if "c" in (actual.dtype.kind, expected.dtype.kind) else float
    arrays = [actual, expected] if allowance.scale is None else [actual, expected, allowance.scale]
    threads = max(1, min(actual.size // PER_THREAD, numba.config.NUMBA_NUM_THREADS))

    def part(k: int) -> Tally:
        total = Tally()
        bounds = actual.size * k // threads, actual.size * (k + 1) // threads
        for offset, (a, e, *scale) in _chunks(arrays, [wide, wide, float][: len(arrays)], bounds):
            found = measure(a, e, *(scale or [NO_SCALE]), allowance.atol, allowance.rtol, allowance.bitwise)
            total = total.join(Tally(*found), offset)
        return total

    if threads == 1:
        return part(0)
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(part, range(1, threads))
        return reduce(Tally.join, others, part(0))


def _discrete(actual: NDArray[Any], expected: NDArray[Any]) -> Tally:
    kinds = {actual.dtype.kind, expected.dtype.kind}
    total = Tally()
    for offset, (a, e) in _chunks([actual, expected], None, (0, actual.size)):
        # NumPy compares an integer with a float as two floats, and Python compares them exactly.
        mixed = kinds & set("fc") and kinds & set("iu") and (np.abs(a) >= LARGEST_EXACT_IN_F64).any()
        unequal = np.flatnonzero(a.astype(object) != e.astype(object) if mixed else a != e)
        if len(unequal):
            pairs = zip(unequal.tolist(), a[unequal].tolist(), e[unequal].tolist(), strict=True)
            errors = {index: _distance(x, y) for index, x, y in pairs if x == x or y == y}
            worst = max(errors, key=errors.__getitem__, default=0)
            error, fraction = (errors[worst], math.inf) if errors else (0.0, 0.0)
            found = Tally(fraction, error, worst, error, len(errors), len(unequal) - len(errors))
            total = total.join(found, offset)
    return total


def _distance(x: Any, y: Any) -> float:
    if isinstance(x, str) or isinstance(y, str):
        return math.inf
    try:
        return float(
            abs(x - y if type(x) is type(y) and not math.isnan(x - y) else Fraction(x) - Fraction(y))
        )
    except TypeError, ValueError, OverflowError:
        return math.inf


def _chunks(arrays: list[NDArray[Any]], dtypes: Any, bounds: tuple[int, int]) -> Iterator[tuple[int, Any]]:
    """Flat, contiguous, read-only pieces in row-major order, converted only where they must be."""
    flags = [
        "external_loop",
        "buffered",
        "ranged",
        "zerosize_ok",
        "refs_ok",
        *(["grow_inner"] if dtypes else []),
    ]
    operand: Any = ["readonly", "contig", "aligned"]
    pieces = np.nditer(arrays, flags, [operand] * len(arrays), dtypes, "C", "same_kind", buffersize=CHUNK)  # type: ignore[call-overload]
    pieces.iterrange = bounds
    offset = bounds[0]
    for chunks in pieces:
        yield offset, chunks
        offset += len(chunks[0])
