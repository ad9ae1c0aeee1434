"""Documents read with the standard library's parser, each number from its digits as the format types it."""

import json
import math
from dataclasses import dataclass
from fractions import Fraction


@dataclass
class Numeral:
    """A JSON number as it was written. Only its place in the document says what it stands for."""

    digits: str

    def is_integer(self):
        return self.digits.removeprefix("-").isdigit()


def nearest_f32(digits):
    """From 2^e to 2^(e + 1), f32 values lie 2^(e - 23) apart, but at least 2^-149. Ties go to even."""
    exact = abs(Fraction(digits))
    e = exact.numerator.bit_length() - exact.denominator.bit_length()
    if exact < Fraction(2) ** e:
        e -= 1
    spacing = Fraction(2) ** max(e - 23, -149)
    magnitude = float(round(exact / spacing) * spacing)
    if magnitude >= 2**128:
        magnitude = math.inf
    return -magnitude if digits.startswith("-") else magnitude


def number(numeral, scalar):
    if scalar.endswith("f32"):
        return nearest_f32(numeral.digits)
    if scalar.endswith("f64"):
        return float(numeral.digits)
    return int(numeral.digits)


def scalar_of(name, members):
    """What the numbers in one member of an object are. The width of an integer does not change its value."""
    if name in ("data", "values") and "scalar" in members:
        return members["scalar"]
    if name == "values":  # of a lattice, which names no scalar
        whole = all(isinstance(value, Numeral) and value.is_integer() for value in members["values"])
        return "integer" if whole else "f64"
    return "f64" if name == "spacing" else "integer"


def typed(value, scalar):
    if isinstance(value, Numeral):
        return number(value, scalar)
    if isinstance(value, list):
        return [typed(item, scalar) for item in value]
    return value


def typed_object(pairs):
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError(f"a member is repeated among {[name for name, _ in pairs]}")
    return {name: typed(value, scalar_of(name, members)) for name, value in pairs}


def tree(text):
    """The document as dicts, lists and Python numbers. A complex value stays [re, im]."""
    return json.loads(text, parse_int=Numeral, parse_float=Numeral, object_pairs_hook=typed_object)


def spelled(document):
    """Members in order of name, and floats by repr, which tells every bit and the sign of a zero."""
    return json.dumps(document, sort_keys=True, allow_nan=False)


def canonical(text):
    """Equal for two documents just when they hold the same members, and numbers of the same bits."""
    return spelled(tree(text))


def elements(values):
    return [complex(value[0], value[1]) if isinstance(value, list) else value for value in values]


def described(document):
    storage = document.get("tensor", document)  # a structured matrix has no envelope
    if storage["kind"] in ("tensor_sparse", "matrix_sparse"):
        backend, indices, values = "sparse", storage["indices"], storage["values"]
    else:
        backend, indices, values = "dense", list(range(math.prod(storage["shape"]))), storage["data"]
    return {
        "type": f"{backend} {storage['scalar']} {storage['shape']}",
        "indices": repr(indices),
        "values": repr(elements(values)),
    }


def container(text):
    return described(tree(text))


def attributes(text):
    document = tree(text)
    if document["kind"] == "phys_obj":
        core, meta = document["core"], [document["meta"][name] for name in ("id", "label", "comment")]
    else:
        core, meta = document, []
    columns = sorted(core["attrs"], key=lambda column: column["id"])
    names = [(column["id"], column["label"]) for column in columns]
    return {
        "meta": repr(meta),
        "slots": repr([core["n_objects"], core["slot_count"], names]),
        "columns": repr([described(column["payload"]) for column in columns]),
    }


def lattice(text):
    document = tree(text)
    geometry, rng = document["geometry"], document["initialization_rng"]
    return {
        "geometry": repr([geometry["shape"], geometry["boundary"], geometry["spacing"]]),
        "values": repr(elements(document["values"])),
        "rng": repr(None if rng is None else (rng["seed"], rng["method"])),
    }


def stored(document):
    return dict(zip(document["tensor"]["indices"], document["tensor"]["values"], strict=True))


def scaled_and_added(a, b, factor):
    """The document of factor × a + b, for two sparse documents of f64."""
    document = tree(a)
    left, right = stored(document), stored(tree(b))
    indices, values = [], []
    for index in sorted({*left, *right}):
        value = factor * left.get(index, 0.0) + right.get(index, 0.0)
        if value != 0:
            indices.append(index)
            values.append(value)
    document["tensor"].update(indices=indices, values=values)
    return spelled(document)
