"""Each refusal comes from one edit to a valid document, and its message must name the place."""

import re
import sys
import tempfile
from pathlib import Path

import fixtures
import numpy as np
from fixtures import CORE, DENSE, EMPTY_CORE, INTEGER_RANGES, LATTICE, MATRIX, OBJECT, SPARSE, edited

from kernelproof import check
from physkern import io, math
from physkern.engines import Attributes, PhysObj
from physkern.space import Geometry, Lattice

DATA = "[1.5,0,-2,4]"


def dense(scalar, *elements):
    return fixtures.document("dense", scalar, [len(elements)], elements)


# In a message, "…" stands for any text.
DOCUMENTS = {
    "unknown field": (edited(DENSE, '"version"', '"units":1,"version"'), "$.tensor: …unknown field `units`"),
    "unknown outer field": (edited(DENSE, "{", '{"units":1,'), "$: …unknown field `units`"),
    "unknown document": ('{"units":1}', "$: not a known kind"),
    "missing backend": (edited(DENSE, '"backend":"dense",', ""), "$: …missing…`backend`"),
    "missing kind": (edited(DENSE, '"kind":"tensor",', ""), "$.tensor: …missing…`kind`"),
    "missing version": (edited(DENSE, '"version":2,', ""), "$.tensor: …missing…`version`"),
    "missing scalar": (edited(MATRIX, '"scalar":"i8",', ""), "$: …missing…`scalar`"),
    "missing shape": (edited(MATRIX, '"shape":[2,2],', ""), "$: …missing…`shape`"),
    "missing data": (edited(DENSE, f',"data":{DATA}', ""), "$.tensor: …missing…`data`"),
    "missing indices": (edited(SPARSE, '"indices":[1,5],', ""), "$.tensor: …missing…`indices`"),
    "missing values": (edited(SPARSE, ',"values":[7,9]', ""), "$.tensor: …missing…`values`"),
    "null backend": (edited(DENSE, '"dense"', "null"), "$.backend: …null"),
    "null data": (edited(DENSE, DATA, "null"), "$.tensor.data: …null"),
    "null indices": (edited(SPARSE, "[1,5]", "null"), "$.tensor.indices: …null"),
    "null values": (edited(SPARSE, "[7,9]", "null"), "$.tensor.values: …null"),
    "null element": (edited(DENSE, "-2", "null"), "$.tensor.data[2]: …null"),
    "dense with indices": (edited(DENSE, '"data"', '"indices":null,"data"'), "$.tensor: …`indices`"),
    "sparse with data": (edited(SPARSE, '"values"', '"data":[],"values"'), "$.tensor: …`data`"),
    "duplicate backend": (edited(DENSE, "{", '{"backend":"dense",'), "$: duplicate field `backend`"),
    "duplicate kind": (edited(DENSE, '"data"', '"kind":"tensor","data"'), "$.tensor: duplicate field `kind`"),
    "duplicate data": (edited(DENSE, '"data"', '"data":[],"data"'), "$.tensor: duplicate field `data`"),
    "duplicate last": (edited(MATRIX, "}", ',"version":2}'), "$: duplicate field `version`"),
    "duplicate in disguise": (edited(MATRIX, "{", r'{"v\u0065rsion":2,'), "$: duplicate field `version`"),
    "duplicate behind an escaped colon": (
        edited(OBJECT, '"gas"', r'"a","label":"\u003A"'),
        "$.meta: duplicate field `label`",
    ),
    "duplicate in a payload": (
        edited(CORE, '"indices"', '"shape":[2,3],"indices"'),
        "$.attrs[1].payload.tensor: duplicate",
    ),
    "sparse backend of dense kind": (
        edited(DENSE, "dense", "sparse"),
        "$.backend: 'sparse' contradicts the kind 'tensor'",
    ),
    "dense backend of sparse kind": (edited(SPARSE, '"sparse"', '"dense"'), "$.backend: 'dense' contradicts"),
    "unknown backend": (edited(DENSE, "dense", "gpu"), "$.backend: …gpu"),
    "matrix kind in a container": (
        edited(DENSE, '"kind":"tensor"', '"kind":"matrix"'),
        "$.tensor.kind: …matrix",
    ),
    "tensor kind on its own": (edited(MATRIX, "matrix", "tensor"), "$.kind: …tensor"),
    "older version": (edited(DENSE, ":2,", ":1,"), "$.tensor.version: …1"),
    "newer version": (edited(MATRIX, ":2,", ":3,"), "$.version: …3"),
    "version as text": (edited(DENSE, ":2,", ':"2",'), "$.tensor.version: …str"),
    "unknown scalar": (edited(DENSE, "f64", "f16"), "$.tensor.scalar: …f16"),
    "empty shape": (edited(DENSE, "[2,2]", "[]"), "$.tensor.shape: …length >= 1"),
    "zero extent": (edited(SPARSE, "[2,3]", "[2,0]"), "$.tensor.shape[1]: …>= 1"),
    "negative extents": (edited(DENSE, "[2,2]", "[-2,-2]"), "$.tensor.shape[0]: …>= 1"),
    "33 axes": (edited(DENSE, "[2,2]", str([1] * 32 + [4])), "$.tensor.shape: …length <= 32"),
    "too many elements": (edited(SPARSE, "[2,3]", f"[{2**62},2]"), "$.tensor.shape: …more than 2**63 - 1"),
    "too large an extent": (edited(SPARSE, "[2,3]", f"[{2**63}]"), "$.tensor.shape: "),
    "size that wraps around": (edited(DENSE, "[2,2]", f"[{2**62 + 1},4]"), "$.tensor.shape: "),
    "huge dense shape": (edited(DENSE, "[2,2]", f"[{2**62}]"), "$.tensor.data: …not 4"),
    "matrix of one axis": (edited(MATRIX, "[2,2]", "[4]"), "$.shape: …2 axes"),
    "too little data": (edited(DENSE, ",4]", "]"), "$.tensor.data: …length 4, not 3"),
    "too much data": (edited(MATRIX, ",4]", ",4,5]"), "$.data: …length 4, not 5"),
    "nested data": (edited(DENSE, DATA, "[[1.5,0],[-2,4]]"), "$.tensor.data[0]: …array"),
    "too few values": (edited(SPARSE, "[7,9]", "[7]"), "$.tensor: values"),
    "too few indices": (edited(SPARSE, "[1,5]", "[1]"), "$.tensor: values"),
    "unsorted indices": (edited(SPARSE, "[1,5]", "[5,1]"), "$.tensor: …indices[1]"),
    "repeated index": (edited(SPARSE, "[1,5]", "[1,1]"), "$.tensor: …indices[1]"),
    "index past the end": (edited(SPARSE, "[1,5]", "[1,6]"), "$.tensor: indices[1]…out of range"),
    "negative index": (edited(SPARSE, "[1,5]", "[-1,5]"), "$.tensor: indices[0]…out of range"),
    "index that wraps around": (edited(SPARSE, "[1,5]", f"[1,{2**64 + 5}]"), "$.tensor.indices[1]: "),
    "fractional index": (edited(SPARSE, "[1,5]", "[1,5.0]"), "$.tensor.indices[1]: …float"),
    "stored zero": (edited(SPARSE, "[7,9]", "[7,0]"), "$.tensor: values[1] is zero"),
    "stored negative zero": (edited(SPARSE, "[7,9]", "[-0.0,9]").replace("u8", "f64"), "values[0] is zero"),
    "stored underflow": (edited(SPARSE, "[7,9]", "[7,1e-60]").replace("u8", "f32"), "values[1] is zero"),
    "NaN": (edited(DENSE, "-2", "NaN"), "$.tensor.data[2]: NaN is non-finite"),
    "infinity": (dense("complex_f64", "[0,-Infinity]"), "$.tensor.data[0][1]: -Infinity is non-finite"),
    "f64 overflow": (dense("f64", "1", "1.8e308"), "$.tensor.data[1]: …out of range"),
    "f32 overflow": (dense("f32", "1", "3.4028235677973367e38"), "$.tensor.data[1]: …does not fit f32"),
    "complex overflow": (dense("complex_f32", "[1,2]", "[3,-1e39]"), "$.tensor.data[1]: …does not fit"),
    "complex without a pair": (dense("complex_f64", "1.5"), "$.tensor.data[0]: …array"),
    "complex of three parts": (dense("complex_f64", "[1,2,3]", "[4]"), "$.tensor.data[0]: …length 2"),
    "fraction for an integer": (dense("i32", "1", "2.5"), "$.tensor.data[1]: …float"),
    "boolean for an integer": (dense("u8", "true"), "$.tensor.data[0]: …bool"),
    "boolean for a float": (dense("f64", "1", "false"), "$.tensor.data[1]: …bool"),
    "text for a float": (dense("f64", '"1.5"'), "$.tensor.data[0]: …str"),
    "late misfit": (dense("u8", *["100"] * 40_000, "256"), "$.tensor.data[40000]: 256 does not fit u8"),
    "late null": (dense("f64", *["1.5"] * 40_000, "null"), "$.tensor.data[40000]: …null"),
    **{
        f"{scalar} {side}": (
            dense(scalar, "0", str(value)),
            f"$.tensor.data[1]: {value} does not fit {scalar}",
        )
        for scalar, (low, high) in INTEGER_RANGES.items()
        for side, value in [("too low", low - 1), ("too high", high + 1)]
    },
    "object of another version": (edited(OBJECT, ":2,", ":1,"), "$.version: "),
    "object of another kind": (edited(OBJECT, "phys_obj", "tensor"), "$.kind: "),
    "core of another version": (edited(CORE, ":2,", ":1,"), "$.version: "),
    "core of another kind": (edited(OBJECT, "attrs_core", "core"), "$.core.kind: "),
    "null comment": (edited(OBJECT, '"at rest"', "null"), "$.meta.comment: …null"),
    "object id too high": (edited(OBJECT, "17", str(2**64)), "$.meta: id"),
    "negative object id": (edited(OBJECT, "17", "-1"), "$.meta: id"),
    "wrong n_objects": (edited(OBJECT, '"n_objects":2', '"n_objects":3'), "$.core.n_objects: "),
    "null n_objects": (edited(CORE, '"n_objects":2', '"n_objects":null'), "$.n_objects: "),
    "objects without attributes": (edited(EMPTY_CORE, "null", "2"), "$.n_objects: "),
    "wrong num_attrs": (edited(OBJECT, '"num_attrs":2', '"num_attrs":3'), "$.core.num_attrs: "),
    "too few slots": (edited(OBJECT, '"slot_count":5', '"slot_count":3'), "$.core.attrs[1].id: "),
    "too many slots": (edited(CORE, '"slot_count":5', f'"slot_count":{2**63}'), "$.slot_count: "),
    "negative attribute id": (edited(CORE, '"id":1', '"id":-1'), "$.attrs[0].id: …>= 0"),
    "duplicate id": (edited(OBJECT, '"id":3', '"id":1'), "$.core.attrs[1].id: duplicate"),
    "duplicate label": (edited(OBJECT, "codes", "r"), "$.core.attrs[1]: …'r' already"),
    "scalar unlike the payload": (edited(OBJECT, "u8", "u16"), "$.core.attrs[1].scalar: "),
    "columns of unequal length": (edited(OBJECT, "[2,3]", "[3,2]"), "$.core.attrs[1]: …2 objects, not 3"),
    "column of one axis": (edited(OBJECT, "[2,3]", "[6]"), "$.core.attrs[1].payload.tensor.shape: "),
    "lattice without its stream": (LATTICE.partition(',"init')[0] + "}", "$: …missing…`initialization_rng`"),
    "unknown method": (edited(LATTICE, "indexed_split_mix64", "mt19937"), "$.initialization_rng.method: "),
    "negative seed": (edited(LATTICE, "17", "-1"), "$.initialization_rng: seed"),
    "too large a seed": (edited(LATTICE, "17", str(2**64)), "$.initialization_rng: seed"),
    "unknown boundary": (edited(LATTICE, "periodic", "open"), "$.geometry: boundary"),
    "zero spacing": (edited(LATTICE, "0.5", "0"), "$.geometry: spacing"),
    "too few spacings": (edited(LATTICE, "0.5,", ""), "$.geometry: spacing"),
    "too few sites": (edited(LATTICE, ",-6", ""), "$.values: …length 6, not 5"),
    "null site": (edited(LATTICE, "-6", "null"), "$.values[5]: …null"),
    "site beyond 128 bits": (edited(LATTICE, "-6", str(2**128)), "$.values[5]: …does not fit"),
    "nothing": ("", "line 1, column 1: not JSON"),
    "truncated text": (DENSE[:-5], "line 1…not JSON"),
    "trailing text": (DENSE + "\n {}", "line 2, column 2: not JSON"),
    "trailing comma": (edited(DENSE, "4]", "4,]"), "line 1…not JSON"),
    "list of documents": (f"[{DENSE}]", "$: …object"),
    "bad UTF-8": (OBJECT.replace('"gas', '\n"g\xe4s').encode("latin-1"), "line 2: byte 0xe4 is not UTF-8"),
    "lone surrogate": (OBJECT.replace("gas", "\ud800").encode("utf-16", "surrogatepass"), "$: …utf-16"),
    "deep arrays": (edited(DENSE, DATA, "[" * 100_000 + "]" * 100_000), "nested too deeply"),
    "deep objects": ('{"a":' * 100_000, "nested too deeply"),
}


def refusal(name, kernel, message, arguments, error=ValueError, **options):
    match = ".*".join(map(re.escape, message.split("…")))
    name = re.sub(r"\W+", "_", name)
    check(kernel=kernel, raises=error, match=match, name=name, reproducible=True, **options)(
        lambda data: arguments
    )


for _name, (_text, _message) in DOCUMENTS.items():
    refusal(f"refuses {_name}", io.loads, _message, {"text": _text})


def in_a_folder(action):
    with tempfile.TemporaryDirectory() as name:
        Path(name, "bad.json").write_text(edited(DENSE, "f64", "u8"))
        action(Path(name))


def with_no_recursion_limit(text):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**7)
    try:
        assert io.loads(edited(OBJECT, "gas", r"\"" + "[" * 2000)).id == 17
        io.loads(text)
    finally:
        sys.setrecursionlimit(limit)


def relabelled(label):
    obj = PhysObj()
    obj.label = label
    return obj


CALLS = {
    "deep nesting at any recursion limit": (
        ValueError,
        "nested too deeply",
        lambda: with_no_recursion_limit('{"a":[' * 501),
    ),
    "reading a path": (TypeError, "str or bytes", lambda: io.loads(Path("state.json"))),
    "reading another class": (ValueError, "holds a Tensor, not a PhysObj", lambda: io.loads(DENSE, PhysObj)),
    "reading a core as a tensor": (ValueError, "not a Tensor", lambda: io.loads(CORE, math.Tensor)),
    "reading another rank": (ValueError, "$: …2 axes", lambda: io.loads(dense("u8", "1"), math.Matrix)),
    "reading another structure": (ValueError, "$: ", lambda: io.loads(MATRIX, math.SymmetricMatrix)),
    "reading a bad file": (
        ValueError,
        "bad.json: $.tensor.data[0]",
        lambda: in_a_folder(lambda f: io.load(f / "bad.json")),
    ),
    "saving to no folder": (
        FileNotFoundError,
        "no/x.json",
        lambda: in_a_folder(lambda f: io.save(f / "no/x.json", np.ones(1))),
    ),
    "saving over a folder": (
        FileExistsError,
        "not a regular file",
        lambda: in_a_folder(lambda f: io.save(f, np.ones(1))),
    ),
    "writing NaN": (
        ValueError,
        "$.tensor.data[1]: nan is non-finite",
        lambda: io.dumps(np.array([1, np.nan])),
    ),
    "writing f32 infinity": (ValueError, "data[0]: -inf", lambda: io.dumps(np.float32([-np.inf]))),
    "writing complex infinity": (
        ValueError,
        "data[1]: ",
        lambda: io.dumps(np.array([0, complex(1, np.inf)])),
    ),
    "writing sparse NaN": (
        ValueError,
        "$.tensor.values[0]: ",
        lambda: io.dumps(math.Tensor([0, np.nan], backend="sparse")),
    ),
    "writing NaN in a column": (
        ValueError,
        "$.core.attrs[1].payload.tensor.data[0]",
        lambda: io.dumps(PhysObj({"a": [1], "b": [np.nan]})),
    ),
    "writing no elements": (ValueError, "$.tensor.shape: …below 1", lambda: io.dumps(np.ones((2, 0)))),
    "writing a null label": (ValueError, "$.meta: label", lambda: io.dumps(relabelled(None))),
    "writing a lone surrogate": (ValueError, "surrogate", lambda: io.dumps(relabelled("\ud800"))),
    "writing a lattice with NaN": (
        ValueError,
        "$.values[0]",
        lambda: io.dumps(Lattice(Geometry([1]), [np.nan])),
    ),
    "writing an unknown method": (
        ValueError,
        "$.initialization_rng: ",
        lambda: io.dumps(Lattice(Geometry([1]), [1], (1, "mt19937"))),
    ),
    "writing a list": (TypeError, "no document for a list", lambda: io.dumps([1.0])),
    "writing a foreign Tensor": (TypeError, "no document", lambda: io.dumps(type("Tensor", (), {})())),
}

for _name, (_error, _message, _) in CALLS.items():
    refusal(f"refuses {_name}", lambda case: CALLS[case][2](), _message, {"case": _name}, _error)

# A part for the last rank, and one for the others.
PARTS = {
    "NaN": (ValueError, "part of $.tensor.data[0]: nan", np.array([np.nan]), np.ones(1)),
    "no rows": (ValueError, "below 1", np.ones(0), np.ones(0)),
    "a list": (TypeError, "distributed rows", [1.0], np.ones(1)),
}
UNLIKE_PARTS = {
    "row shapes": lambda last: np.ones((1, 1 + last)),
    "scalars": lambda last: math.Tensor([1], "isize" if last else "i64"),
    "backends": lambda last: math.Tensor([1], backend="sparse" if last else "dense"),
    "labels": lambda last: Attributes({"a" if last else "b": [1]}),
    "comments": lambda last: PhysObj(comment=str(last)),
}


def from_bad_parts(case, comm):
    io.dumps(PARTS[case][2 if comm.rank == comm.size - 1 else 3], comm=comm)


for _name, (_error, _message, _, _) in PARTS.items():
    refusal(f"all ranks refuse {_name}", from_bad_parts, _message, {"case": _name}, _error, distributed=True)


def accepts_only_one_rank(case, comm):
    try:
        io.dumps(UNLIKE_PARTS[case](comm.rank == comm.size - 1), comm=comm)
    except ValueError as error:
        return comm.size > 1 and "differ in more than their rows" in str(error)
    return comm.size == 1


@check(
    kernel=accepts_only_one_rank,
    reference=lambda case: True,
    params={"case": list(UNLIKE_PARTS)},
    distributed=True,
    timed=False,
    reproducible=True,
)
def all_ranks_refuse_unlike_parts(data, case):
    return {"case": case}
