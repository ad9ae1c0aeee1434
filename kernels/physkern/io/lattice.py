"""The document of a Lattice.

It names no scalar, so the spelling of the values decides: pairs are complex_f64, any fraction or exponent
makes f64, and integers get the first of i64, u64, i128 and u128 that holds them all.
"""

import contextlib
import re
from typing import Any, Literal

import msgspec
import numpy as np

from physkern._arrays import integer
from physkern.math.casts import typed
from physkern.math.scalars import Array, Scalar
from physkern.space.geometry import Geometry
from physkern.space.lattice import Lattice, RngOrigin

from . import _numbers
from ._schema import Strict, at, decode

Method = Literal[
    "indexed_split_mix64", "small_rng", "pcg64", "pcg64_mcg", "cha_cha8", "cha_cha12", "cha_cha20"
]


class _Geometry(Strict):
    shape: _numbers.Shape
    boundary: str
    spacing: list[float]


class _Rng(Strict):
    seed: int
    method: Method

    def __post_init__(self) -> None:
        integer("seed", self.seed, high=2**64 - 1)


class _Document(Strict):
    geometry: _Geometry
    values: msgspec.Raw
    initialization_rng: _Rng | None


def read(text: bytes) -> Lattice:
    document = decode(text, _Document)
    with at("$.geometry"):
        geometry = Geometry(**msgspec.structs.asdict(document.geometry))
    rng = document.initialization_rng
    return Lattice(
        geometry, _values(document.values, geometry.shape), rng and RngOrigin(rng.seed, rng.method)
    )


def _values(raw: msgspec.Raw, shape: tuple[int, ...]) -> Array:
    text = bytes(raw)
    if re.match(rb"\[\s*\[", text):
        scalars = [Scalar.complex_f64]
    elif any(mark in text for mark in b".eE"):
        scalars = [Scalar.f64]
    else:
        scalars = [Scalar.i64, Scalar.u64, Scalar.i128, Scalar.u128]
    for scalar in scalars[:-1]:
        with contextlib.suppress(_numbers.Misfit):
            return _numbers.read_shaped(raw, scalar, shape, "$.values")
    return _numbers.read_shaped(raw, scalars[-1], shape, "$.values")


def write(lattice: Lattice) -> dict[str, Any]:
    values, geometry = lattice.values, lattice.geometry
    if values.dtype.kind in "bfc":
        # Single precision is widened because it will be read as double, and must then have the same value.
        values = values.astype(
            np.promote_types(values.dtype, "u1" if values.dtype == bool else "f8"), copy=False
        )
    rng = None
    if lattice.initialization_rng is not None:
        with at("$.initialization_rng"):
            seed, method = lattice.initialization_rng
            rng = {"seed": integer("seed", seed, high=2**64 - 1), "method": msgspec.convert(method, Method)}
    return {
        "geometry": {"shape": geometry.shape, "boundary": geometry.boundary, "spacing": geometry.spacing},
        "values": _numbers.write(*typed(values), "$.values"),
        "initialization_rng": rng,
    }
