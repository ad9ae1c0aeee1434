"""The documents of Attributes and PhysObj."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from physkern.engines.attributes import Attributes, PhysObj
from physkern.math.matrix import VectorList
from physkern.math.scalars import Scalar

from . import containers
from ._schema import VERSION, Count, Strict, Version, at, decode, refusal

PayloadWriter = Callable[[Any, str], Any]  # takes a column and its place


class _Attribute(Strict):
    id: Count
    label: str
    scalar: Scalar
    payload: containers.Document


class _Core(Strict):
    kind: Literal["attrs_core"]
    version: Version
    n_objects: Count | None  # null while there are no attributes
    num_attrs: Count
    slot_count: Count
    attrs: list[_Attribute]


class _Meta(Strict):
    id: int
    label: str
    comment: str


class _Object(Strict):
    kind: Literal["phys_obj"]
    version: Version
    meta: _Meta
    core: _Core


def read_attributes(text: bytes) -> Attributes:
    return _fill(Attributes(), decode(text, _Core), "$")


def read_object(text: bytes) -> Attributes:
    document = decode(text, _Object)
    with at("$.meta"):
        empty = PhysObj(**msgspec.structs.asdict(document.meta))
    return _fill(empty, document.core, "$.core")


def _fill(attributes: Attributes, core: _Core, place: str) -> Attributes:
    if core.num_attrs != len(core.attrs):
        raise refusal(f"{place}.num_attrs", f"{core.num_attrs} are declared, but there are {len(core.attrs)}")
    for k, entry in sorted(enumerate(core.attrs), key=lambda item: item[1].id):
        here = f"{place}.attrs[{k}]"
        if entry.id >= core.slot_count:
            raise refusal(f"{here}.id", f"{entry.id} is not below the slot_count of {core.slot_count}")
        if entry.id < attributes.slot_count:
            raise refusal(f"{here}.id", f"duplicate id {entry.id}")
        if entry.scalar != entry.payload.tensor.scalar:
            raise refusal(
                f"{here}.scalar", f"{entry.scalar} contradicts the payload's {entry.payload.tensor.scalar}"
            )
        column = containers.build(entry.payload, VectorList, f"{here}.payload")
        attributes.slot_count = entry.id
        with at(here):
            attributes.insert(entry.label, column)
    if core.n_objects != attributes.n_objects:
        raise refusal(
            f"{place}.n_objects", f"{core.n_objects} are declared, but there are {attributes.n_objects}"
        )
    attributes.slot_count = core.slot_count
    return attributes


def write_object(obj: PhysObj, payload: PayloadWriter = containers.write) -> dict[str, Any]:
    with at("$.meta"):  # checked anew, as they can be assigned
        meta = PhysObj(id=obj.id, label=obj.label, comment=obj.comment)
    return {
        "kind": "phys_obj",
        "version": VERSION,
        "meta": {"id": meta.id, "label": meta.label, "comment": meta.comment},
        "core": write_attributes(obj, payload, "$.core"),
    }


def write_attributes(
    attributes: Attributes, payload: PayloadWriter = containers.write, place: str = "$"
) -> dict[str, Any]:
    attrs: list[dict[str, Any]] = [
        {
            "id": attributes.id_of(label),
            "label": label,
            "scalar": column.scalar.value,
            "payload": payload(column, f"{place}.attrs[{k}].payload"),
        }
        for k, (label, column) in enumerate(attributes.items())
    ]
    return {
        "kind": "attrs_core",
        "version": VERSION,
        "n_objects": attrs[0]["payload"]["tensor"]["shape"][0] if attrs else None,
        "num_attrs": len(attrs),
        "slot_count": attributes.slot_count,
        "attrs": attrs,
    }
