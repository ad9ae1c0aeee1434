import json

import fixtures
import numpy as np
import reference
from fixtures import ELEMENTS, edited
from support import built, described, reading_and_writing, rewritten

from kernelproof import check
from physkern import io, math

BACKENDS = ["dense", "sparse"]
CONTAINERS = [math.Tensor, math.Matrix, math.VectorList]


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
        {"scalar": ["f64", "complex_f64", "u128", "i64"], "backend": BACKENDS, "shape": [(3, 7, 229)]},
        {"scalar": ["u8"], "backend": ["dense"], "shape": [(25_001,)]},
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
    " 16777217.0000000035 16777218.9999999965"  # nearest to the f64 next to a half-way point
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
