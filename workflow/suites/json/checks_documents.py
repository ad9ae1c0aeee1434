import contextlib
import json
import tempfile
from pathlib import Path

import fixtures
import numpy as np
import reference
from fixtures import ELEMENTS, edited

from kernelproof import Tolerance, check
from physkern import io, math
from physkern.engines import Attributes, PhysObj
from physkern.space import Geometry, Lattice

BACKENDS = ["dense", "sparse"]
CONTAINERS = [math.Tensor, math.Matrix, math.VectorList]


def described(container):
    return {
        "type": f"{container.backend} {container.scalar} {list(container.shape)}",
        "indices": repr(container.stored_indices().tolist()),
        "values": repr(container.buffer.tolist()),
    }


def built(document, cls=math.Tensor):
    """The container that holds a parsed document's numbers, made without physkern's reader."""
    storage = document["tensor"]
    values = [complex(*x) if isinstance(x, list) else x for x in storage.get("data", storage.get("values"))]
    if "indices" in storage:
        return cls.from_entries(storage["shape"], storage["indices"], values, storage["scalar"])
    return cls(math.cast(values, storage["scalar"]).reshape(storage["shape"]), storage["scalar"])


def read_as_each(text):
    loaded = [io.loads(text), *(io.loads(text, cls) for cls in CONTAINERS)]
    assert [type(container) for container in loaded] == [math.Tensor, *CONTAINERS]
    assert all(described(container) == described(loaded[0]) for container in loaded)
    return described(loaded[0])


def write_as_each(text):
    (written,) = {io.dumps(built(reference.tree(text), cls)) for cls in CONTAINERS}
    return reference.canonical(written)


def read(text):
    return described(io.loads(text))


def rewritten(text):
    return reference.canonical(io.dumps(io.loads(text)))


def reading_and_writing(name, read, expected, write, params):
    """Declares two checks on the documents of one builder."""

    def declare(builder):
        check(kernel=read, reference=expected, params=params, name=f"read_{name}", reproducible=True)(builder)
        check(
            kernel=write,
            reference=reference.canonical,
            params=params,
            name=f"write_{name}",
            reproducible=True,
        )(builder)

    return declare


@reading_and_writing(
    "every_scalar",
    read_as_each,
    reference.container,
    write_as_each,
    {"scalar": list(ELEMENTS), "backend": BACKENDS},
)
def every_scalar(data, scalar, backend):
    return {"text": fixtures.document(backend, scalar, (2, 4), ELEMENTS[scalar])}


@reading_and_writing(
    "long_arrays",
    read,
    reference.container,
    rewritten,
    [
        {"scalar": ["f64", "complex_f64", "u128", "i64"], "backend": BACKENDS, "shape": [(3, 7, 401)]},
        {"scalar": ["u8"], "backend": ["dense"], "shape": [(50_001,)]},
        {"scalar": ["f32", "complex_f32"], "backend": ["dense"], "shape": [(300,)]},
    ],
)
def long_arrays(data, scalar, backend, shape):
    """Longer than the pieces in which the reader takes an array."""
    return {
        "text": fixtures.document(
            backend, scalar, shape, fixtures.random_elements(data, scalar, np.prod(shape))
        )
    }


SPELLINGS = {
    "f64": "-0 0 -0e0 -0E0 1e-0 1E-0 -0.5 7 9007199254740993 18446744073709551617 1E+2 1e-400"
    " 2.4703282292062328e-324"
    " 0.1000000000000000055511151231257827021181583404541015625 1.7976931348623158e308",
    # Half way between two f32, and so near to it that the nearest f64 is the half-way point too.
    "f32": "-0 16777217 16777219 16777217.000000001 16777218.999999999"
    " -16777217.000000001 -16777218.999999999"
    " 7.0064923216240854e-46 7.0064923216240853e-46 3.4028235677973366e38 1e-60",
    "complex_f32": "[-0,-0] [1,16777217.000000001] [16777218.999999999,2]",
    "i8": "-0 5",
}


@reading_and_writing("spellings", read, reference.container, rewritten, {"scalar": list(SPELLINGS)})
def spellings(data, scalar):
    elements = SPELLINGS[scalar].split()
    return {"text": fixtures.document("dense", scalar, [len(elements)], elements)}


SHAPES = {
    "one element": fixtures.document("dense", "f64", [1], ["2.5"]),
    "32 axes": fixtures.document("dense", "i8", [1] * 31 + [2], ["1", "2"]),
    "nothing stored": fixtures.document("sparse", "complex_f32", [3], ["[0,0]"] * 3),
    "largest": edited(edited(fixtures.SPARSE, "[2,3]", f"[{2**63 - 1}]"), "[1,5]", f"[0,{2**63 - 2}]"),
    **{
        f"matrix, {backend}": fixtures.storage(backend, "i128", (2, 4), ELEMENTS["i128"], "matrix")
        for backend in BACKENDS
    },
}


@reading_and_writing("shapes", read, reference.container, rewritten, {"shape": list(SHAPES)})
def shapes(data, shape):
    return {"text": SHAPES[shape]}


def backward(value):
    """The same document with the members of every object in reverse."""
    if isinstance(value, dict):
        return {name: backward(value[name]) for name in reversed(value)}
    return [backward(item) for item in value] if isinstance(value, list) else value


LAYOUTS = {
    "backward": lambda text: json.dumps(backward(json.loads(text))),
    "sorted and indented": lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True).replace(
        "\n", "\r\n"
    ),
    "padded": lambda text: " " * 200 + text + "\n",
    "escaped names": lambda text: (
        text.replace('"shape"', r'"sh\u0061pe"')
        .replace('"backend"', r'"b\u0061ckend"')
        .replace('"tensor":', r'"tens\u006fr":')
    ),
    "bytes": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "marked string": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.encode("utf-16"),
}


@check(
    kernel=lambda text, layout: read(LAYOUTS[layout](text)),
    reference=lambda text, layout: reference.container(text),
    params={"layout": list(LAYOUTS), "form": ["tensor", "matrix"]},
    reproducible=True,
)
def member_order_and_layout(data, layout, form):
    wide = fixtures.document("sparse", "u128", (8,), ELEMENTS["u128"])
    return {"text": wide if form == "tensor" else SHAPES["matrix, dense"], "layout": layout}


def strided_array(text):
    values = np.asarray(built(reference.tree(text)))
    return reference.canonical(io.dumps(np.asfortranarray(values).astype(values.dtype.newbyteorder())))


@check(
    kernel=strided_array,
    reference=reference.canonical,
    params={"scalar": ["i16", "complex_f64"]},
    reproducible=True,
)
def write_numpy_array(data, scalar):
    return {"text": fixtures.document("dense", scalar, (2, 4), ELEMENTS[scalar])}


STRUCTURES = {
    "Diagonal": [[1, 0, 0], [0, 2, 0], [0, 0, 3]],
    "Symmetric": [[1, 2, 3], [2, 4, 5], [3, 5, 6]],
    "Antisymmetric": [[0, 1, 2], [-1, 0, 3], [-2, -3, 0]],
    "Upper": [[1, 2, 3], [0, 4, 5], [0, 0, 6]],
    "StrictlyUpper": [[0, 1, 2], [0, 0, 3], [0, 0, 0]],
    "Lower": [[1, 0, 0], [2, 3, 0], [4, 5, 6]],
    "StrictlyLower": [[0, 0, 0], [1, 0, 0], [2, 3, 0]],
}


def structured(text, structure):
    matrix = io.loads(text, getattr(math, f"{structure}Matrix"))
    assert type(matrix).__name__ == f"{structure}Matrix"
    return {"free": matrix.buffer, "document": reference.canonical(io.dumps(matrix))}


def structured_by_literals(text, structure):
    """Each fixture numbers its free entries from 1, row by row."""
    return {
        "free": np.arange(1, np.max(STRUCTURES[structure]) + 1) / 4,
        "document": reference.canonical(text),
    }


@check(
    kernel=structured,
    reference=structured_by_literals,
    params={"structure": list(STRUCTURES)},
    reproducible=True,
)
def structured_matrices(data, structure):
    elements = [str(value / 4) for row in STRUCTURES[structure] for value in row]
    return {"text": fixtures.storage("dense", "f64", (3, 3), elements, "matrix"), "structure": structure}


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


def through_a_file(text):
    """Saves over an older private file through a link, and then fails to save twice."""
    with tempfile.TemporaryDirectory() as name:
        path, link = Path(name, "state.json"), Path(name, "latest.json")
        io.save(path, np.ones(3))
        path.chmod(0o600)
        link.symlink_to(path)
        with path.open() as reader:
            io.save(link, io.loads(text))
            assert json.load(reader)["tensor"]["data"] == [1, 1, 1], "the old file was written over in place"
        for target, obj in [(path, np.array([np.nan])), (name, np.ones(3))]:
            with contextlib.suppress(ValueError, FileExistsError):
                io.save(target, obj)
        assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
        assert sorted(Path(name).iterdir()) == [link, path]
        assert io.load(str(path), PhysObj) == io.loads(text)
        return reference.canonical(path.read_text())


@check(kernel=through_a_file, reference=reference.canonical, timed=False, reproducible=True)
def atomic_save(data):
    return {"text": fixtures.OBJECT}


def scaled_and_added(a, b, factor):
    return reference.canonical(io.dumps(io.loads(a) * factor + io.loads(b)))


@check(kernel=scaled_and_added, reference=reference.scaled_and_added, reproducible=True)
def billion_elements(data):
    a = (
        fixtures.SPARSE.replace("u8", "f64")
        .replace("[2,3]", "[1000,1000,1000]")
        .replace("[1,5]", "[7,999999999]")
    )
    return {"a": a, "b": a.replace("[7,999999999]", "[7,8]").replace("[7,9]", "[-17.5,0.1]"), "factor": 2.5}


def from_parts(text, comm):
    written = io.dumps(math.scatter(built(reference.tree(text)), comm), comm=comm)
    assert (written is None) == (comm.rank > 0)
    return written and reference.canonical(written)


@check(
    kernel=from_parts,
    reference=reference.canonical,
    params=[
        {"scalar": ["f32", "complex_f64", "usize", "i128"], "backend": BACKENDS, "shape": [(11, 2, 3)]},
        {"scalar": ["f64"], "backend": BACKENDS, "shape": [(1,), (2, 5), (5000,)]},
    ],
    distributed=True,
    reproducible=True,
)
def document_from_parts(data, scalar, backend, shape):
    return {
        "text": fixtures.document(
            backend, scalar, shape, fixtures.random_elements(data, scalar, np.prod(shape))
        )
    }


def saved_from_parts(text, comm):
    document = reference.tree(text)
    if "tensor" in document:
        part = np.asarray(math.scatter(built(document), comm))
    else:
        part = built_attributes(document, lambda column: math.scatter(column, comm))
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "whole.json")
        io.save(path, part, comm=comm)
        assert path.exists() == (comm.rank == 0)
        return None if comm.rank else reference.canonical(path.read_text())


@check(
    kernel=saved_from_parts,
    reference=reference.canonical,
    params={"case": ["object", "core", "empty", "array"]},
    distributed=True,
    timed=False,
    reproducible=True,
)
def file_from_parts(data, case):
    return {"text": {**ATTRIBUTES, "array": edited(fixtures.DENSE, "0,-2,4", "0.0,-2.0,4.0")}[case]}
