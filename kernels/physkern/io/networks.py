"""The documents of spring and power-law networks. A law leaves out the ends of its range that are open."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import UNSET, Meta, UnsetType

from physkern.models.networks import Network, PowerLawNetwork, SpringNetwork

from ._schema import Count, Strict, at, decode, refusal

_Length = Annotated[float, Meta(ge=0)]


class _Law(Strict, kw_only=True):
    k: float
    min_distance: _Length | UnsetType = UNSET
    max_distance: Annotated[float, Meta(gt=0)] | UnsetType = UNSET


class _SpringLaw(_Law):
    rest: _Length


class _PowerLaw(_Law):
    alpha: float


class _Spring(Strict):
    pair: tuple[Count, Count]
    law: _SpringLaw


class _Interaction(Strict):
    pair: tuple[Count, Count]
    law: _PowerLaw


class _Springs(Strict):
    springs: list[_Spring]


class _Interactions(Strict):
    interactions: list[_Interaction]


def read_springs(text: bytes) -> Network:
    return _build(SpringNetwork, decode(text, _Springs).springs, "$.springs")


def read_power_laws(text: bytes) -> Network:
    return _build(PowerLawNetwork, decode(text, _Interactions).interactions, "$.interactions")


def write_springs(network: SpringNetwork) -> dict[str, Any]:
    return {"springs": _entries(network)}


def write_power_laws(network: PowerLawNetwork) -> dict[str, Any]:
    return {"interactions": _entries(network)}


def _build(kind: type[Network], entries: Sequence[_Spring | _Interaction], place: str) -> Network:
    pairs, laws = [entry.pair for entry in entries], [entry.law for entry in entries]
    cutoffs = [
        (0.0 if law.min_distance is UNSET else law.min_distance, law.max_distance or math.inf) for law in laws
    ]
    for row, ((i, j), (low, high)) in enumerate(zip(pairs, cutoffs, strict=True)):
        if i == j:
            raise refusal(f"{place}[{row}].pair", "joins a particle to itself")
        if low > high:
            raise refusal(f"{place}[{row}].law", "min_distance exceeds max_distance")
    k, second = ([getattr(law, name) for law in laws] for name in ("k", kind.parameter))
    with at(place):
        return kind(pairs, k, second, np.reshape(cutoffs, (-1, 2)))


def _entries(network: Network) -> list[dict[str, Any]]:
    entries = []
    for pair, k, second, (low, high) in zip(*(x.tolist() for x in network.columns().values()), strict=True):
        law = {"k": k, network.parameter: second}
        if low > 0:
            law["min_distance"] = low
        if high < math.inf:
            law["max_distance"] = high
        entries.append({"pair": pair, "law": law})
    return entries
