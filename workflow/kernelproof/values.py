"""Turns whatever a kernel or reference returns into named host arrays."""

import dataclasses
from collections.abc import Iterator, Mapping, Set
from numbers import Integral, Number
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from kernelproof.errors import UsageError
from kernelproof.tolerance import Scaled

RESULT = "result"  # the name of a lone returned value
MAX_DEPTH = 32
LARGEST_EXACT_IN_F64 = 2**53


def flatten(result: Any) -> dict[str, Any]:
    """Each array of a result by its dotted name. A `Scaled` stays one, around its array."""
    named: dict[str, Any] = {}
    for path, leaf in _leaves(result, ()):
        name = ".".join(path) or RESULT
        if name in named:
            raise UsageError(f"two outputs are both named {name!r}; rename one")
        named[name] = leaf
    return named


def to_host(value: Any) -> Any:
    """A device array or sparse matrix as a NumPy array. Anything else stays as it is."""
    if hasattr(value, "detach"):  # PyTorch
        return value.detach().cpu().numpy()
    if hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):  # CuPy
        return value.get()
    if hasattr(value, "toarray"):  # SciPy
        return value.toarray()
    if hasattr(value, "__array__") and not isinstance(value, np.ma.MaskedArray):
        return np.asarray(value)
    return value


def digest(array: NDArray[Any]) -> str:
    """A hash of dtype, shape and bits, in which all NaNs are alike."""
    state = xxhash.xxh3_64(f"{array.dtype.str}{array.shape}".encode())
    if isinstance(array, np.ma.MaskedArray):
        state.update(np.ma.getmaskarray(array).tobytes())
        array = array.compressed()
    if array.dtype.kind in "OT" or array.dtype.char in "gG":  # their bytes hold pointers or padding
        state.update(repr(array.tolist()).encode())
        return state.hexdigest()
    flat = np.ascontiguousarray(array).reshape(-1)
    if flat.dtype.kind in "fc" and flat.size:
        flat = flat.view(flat.real.dtype)
        if np.isnan(flat.min()):
            flat = np.where(np.isnan(flat), flat.dtype.type(np.nan), flat)
    state.update(flat.view(np.uint8).data)
    return state.hexdigest()


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(path) > MAX_DEPTH:
        raise UsageError(f"the result is nested more than {MAX_DEPTH} deep")
    if isinstance(value, Scaled):
        for name, array in _leaves(value.value, path):
            yield name, dataclasses.replace(value, value=array)
        return
    value = to_host(value)
    parts = _parts(value)
    if parts is None:
        array = _array(value)
        if array is not None:
            yield path, array
            return
        parts = dict(enumerate(value))
    if not parts:
        yield path, np.empty(0)
    for key, part in parts.items():
        yield from _leaves(part, (*path, str(key)))


def _parts(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple):
        return dict(enumerate(value))
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _array(value: Any) -> NDArray[Any] | None:
    """One array that loses nothing of the value, or None for a list that makes no array."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value
    if isinstance(value, Set):
        value = sorted(value)
    if isinstance(value, list) and any(isinstance(row, np.ndarray) for row in value):
        rows = [np.asanyarray(row) if isinstance(row, np.ndarray) else _array(row) for row in value]
        layouts = {(row.shape, row.dtype) if type(row) is np.ndarray else None for row in rows}
        return np.array(rows) if len(layouts) == 1 and None not in layouts else None
    objects = np.array(value, dtype=object)
    items = objects.reshape(-1).tolist()
    kinds = set(map(type, items))
    if all(issubclass(kind, Number | np.bool_) for kind in kinds):
        return _numbers(items, kinds).reshape(objects.shape)
    if all(issubclass(kind, Number | np.bool_ | str | bytes | None) for kind in kinds):
        return objects
    if objects.ndim == 0:
        raise UsageError(f"cannot compare a {type(value).__name__}; return its values as arrays or numbers")
    return None


def _numbers(items: list[Any], kinds: set[type]) -> NDArray[Any]:
    # NumPy would turn [-1, 2**63] into floats.
    array = np.array(items)
    if array.dtype.kind in "fcO" and any(issubclass(kind, Integral) for kind in kinds):
        whole = [int(item) for item in items if isinstance(item, Integral)]
        if len(whole) == len(items) or max(map(abs, whole)) > LARGEST_EXACT_IN_F64:
            return np.array([item.item() if isinstance(item, np.generic) else item for item in items], object)
    if array.dtype == object:  # Fraction, Decimal, mpmath
        return array.astype(complex if any(item.imag for item in items) else float)
    return array
