"""Faults that can be planted in any kernel from outside, through its arguments or its results."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof.trees import is_float, transform
from kernelproof.values import digest

Outputs = dict[str, NDArray[Any]]

# By precision. Each is hundreds of roundings or more, so no correct kernel shows it.
BIASES = {"f64": (1e-12, 1e-9, 1e-6), "f32": (1e-4, 1e-3)}
LOWER = {"f64": ("f32", 24), "f32": ("f16", 11)}  # the next precision down, and its significant bits


def planted(
    kernel: Callable[[dict[str, Any]], Outputs],
    inputs: dict[str, Any],
    fields: list[NDArray[Any]],
    correct: Outputs,
    precision: str,
) -> Iterator[tuple[str, Outputs]]:
    """Each fault's name and results. One that changes no result of this kernel is left out."""
    lower, bits = LOWER[precision]
    drawn = {digest(field) for field in fields}

    def coefficient(leaf: Any) -> Any:
        if not is_float(leaf) or digest(np.asarray(leaf)) in drawn:
            return leaf
        return _rounded(leaf, bits) if isinstance(leaf, np.ndarray) else type(leaf)(_rounded(leaf, bits))

    faulty = {
        f"bias of {bias:.0e}": {name: value * (1 + bias) for name, value in correct.items()}
        for bias in BIASES[precision]
    }
    faulty[f"result in {lower}"] = {name: _rounded(value, bits) for name, value in correct.items()}
    faulty["one index off by one"] = {name: _slipped(value) for name, value in correct.items()}
    with suppress(Exception):  # the kernel refuses them, so no tolerance is involved
        faulty[f"coefficients in {lower}"] = kernel(dict(transform(inputs, coefficient)))
    for fault, outputs in faulty.items():
        if any(digest(np.asarray(outputs[name])) != digest(value) for name, value in correct.items()):
            yield fault, outputs


def _rounded(value: Any, bits: int) -> NDArray[Any]:
    """To so many significant bits, with the dtype and the range of exponents unchanged."""
    result = np.array(value)
    for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
        fraction, exponent = np.frexp(part)
        part[...] = np.ldexp(np.round(np.ldexp(fraction, bits)), exponent - bits)
    return result


def _slipped(value: NDArray[Any]) -> NDArray[Any]:
    """One element in the middle takes the value of the one before it."""
    result = value.copy()
    if result.size > 1:
        result.flat[result.size // 2] = result.flat[result.size // 2 - 1]
    return result
