"""Attributes, PhysObj and Lattice."""

import fixtures
import numpy as np
import reference
from fixtures import ELEMENTS, edited
from support import built, described, reading_and_writing, rewritten

from kernelproof import Tolerance, check
from physkern import io, math
from physkern.engines import Attributes, PhysObj
from physkern.space import Geometry, Lattice


def read_attributes(text):
    columns = io.loads(text, Attributes)
    assert all(type(column) is math.VectorList for column in columns.values())
    return {
        "meta": repr([columns.id, columns.label, columns.comment] if isinstance(columns, PhysObj) else []),
        "slots": repr(
            [columns.n_objects, columns.slot_count, [(columns.id_of(label), label) for label in columns]]
        ),
        "columns": repr([described(column) for column in columns.values()]),
    }


def built_attributes(document, part=lambda column: column):
    core = document.get("core", document)
    columns = PhysObj(**document["meta"]) if "meta" in document else Attributes()
    for entry in core["attrs"]:
        columns.slot_count = entry["id"]
        columns[entry["label"]] = part(built(entry["payload"], math.VectorList))
    columns.slot_count = core["slot_count"]
    return columns


ATTRIBUTES = {
    "object": fixtures.OBJECT,
    "core": fixtures.CORE,
    "empty": fixtures.EMPTY_CORE,
    "one column": fixtures.CORE.replace('"num_attrs":2', '"num_attrs":1').replace(
        f'{{"id":1,"label":"r","scalar":"f64","payload":{fixtures.DENSE}}},', ""
    ),
    "no gaps": fixtures.CORE.replace('"id":1', '"id":0').replace('"id":3', '"id":1').replace(":5,", ":2,"),
    "huge ids": fixtures.OBJECT.replace(":17", f":{2**64 - 1}").replace(":5,", f":{2**63 - 1},"),
    "odd text": edited(fixtures.OBJECT, "at rest", r"\"a\": 1, \"a\"\u003a 2, τ \ud83d\ude00\n"),
}


@reading_and_writing(
    "attributes",
    read_attributes,
    reference.attributes,
    lambda text: reference.canonical(io.dumps(built_attributes(reference.tree(text)))),
    {"case": list(ATTRIBUTES)},
)
def attributes(data, case):
    return {"text": ATTRIBUTES[case]}


@check(kernel=read_attributes, reference=reference.attributes, reproducible=True)
def read_attributes_out_of_order(data):
    return {"text": edited(fixtures.OBJECT, '"id":1,', '"id":4,')}


def read_lattice(text):
    lattice = io.loads(text, Lattice)
    geometry, rng = lattice.geometry, lattice.initialization_rng
    assert lattice.values.shape == geometry.shape
    return {
        "geometry": repr([list(geometry.shape), geometry.boundary, list(geometry.spacing)]),
        "values": repr(lattice.values.ravel().tolist()),
        "rng": repr(rng and (rng.seed, rng.method)),
    }


METHODS = ["small_rng", "pcg64", "pcg64_mcg", "cha_cha8", "cha_cha12", "cha_cha20"]
LATTICES = {
    "first": fixtures.LATTICE,
    "no stream": fixtures.LATTICE.partition('{"seed')[0].replace("periodic", "neumann") + "null}",
    "largest seed": edited(fixtures.LATTICE, "17", str(2**64 - 1)).replace("periodic", "reflective"),
    "exponents": edited(fixtures.LATTICE, "1,2,3,4,5,-6", "1e0,2e0,3e0,4e0,5e0,6e9"),
    **{method: edited(fixtures.LATTICE, "indexed_split_mix64", method) for method in METHODS},
    **{
        scalar: edited(fixtures.LATTICE, "1,2,3,4,5,-6", ",".join(ELEMENTS[scalar][:6]))
        for scalar in ("i64", "u64", "i128", "u128", "f64", "complex_f64")
    },
}


@reading_and_writing("lattices", read_lattice, reference.lattice, rewritten, {"case": list(LATTICES)})
def lattices(data, case):
    return {"text": LATTICES[case]}


DTYPES = {"first": "int64", "u64": "uint64", "i128": "object", "exponents": "float64"}


@check(
    kernel=lambda case: str(io.loads(LATTICES[case]).values.dtype),
    reference=lambda case: DTYPES[case],
    params={"case": list(DTYPES)},
    timed=False,
    reproducible=True,
)
def spelling_decides_the_dtype(data, case):
    return {"case": case}


NARROW = {
    "float32": ([0.1, 2], "0.10000000149011612,2.0"),
    "bool": ([True, False], "1,0"),
    "int8": ([-1, 2], "-1,2"),
}


@check(
    kernel=lambda values, text: reference.canonical(io.dumps(Lattice(Geometry([2]), values))),
    reference=lambda values, text: reference.canonical(text),
    params={"dtype": list(NARROW)},
    tolerance=Tolerance.exact(),
    reproducible=True,
)
def write_narrow_lattice(data, dtype):
    geometry = '{"shape":[2],"boundary":"periodic","spacing":[1.0]}'
    text = f'{{"geometry":{geometry},"values":[{NARROW[dtype][1]}],"initialization_rng":null}}'
    return {"values": np.array(NARROW[dtype][0], dtype), "text": text}
