"""Documents read with the standard library, each number from its decimal digits by exact arithmetic."""

import json
import math
from fractions import Fraction


class Digits(str):
    """A JSON number, as it was written."""


def nearest_f32(digits):
    """Round to 24 bits, or to a multiple of the least subnormal, with ties to even."""
    exact = abs(Fraction(digits))
    spacing = Fraction(1, 2**149)
    while exact >= spacing * 2**24:
        spacing *= 2
    return math.copysign(float(round(exact / spacing) * spacing), float(digits))


def number(digits, scalar):
    if isinstance(digits, list):
        return [number(part, scalar) for part in digits]
    if scalar is None:
        return int(digits) if digits.lstrip("-").isdigit() else float(digits)
    return {"f32": nearest_f32, "f64": float}.get(scalar.removeprefix("complex_"), int)(digits)


def with_numbers(value, scalar=None):
    if isinstance(value, dict):
        holds_elements = ("data", "values")
        return {
            k: with_numbers(v, value.get("scalar") if k in holds_elements else None) for k, v in value.items()
        }
    if isinstance(value, list):
        return [with_numbers(item, scalar) for item in value]
    return number(value, scalar) if isinstance(value, Digits) else value


def without_duplicates(members):
    assert len(dict(members)) == len(members), "a member occurs twice"
    return dict(members)


def tree(text):
    return with_numbers(
        json.loads(text, parse_int=Digits, parse_float=Digits, object_pairs_hook=without_duplicates)
    )


def canonical(text):
    """Equal for two documents just when they hold the same members, and numbers of the same bits."""
    return json.dumps(tree(text), sort_keys=True)


def spelled(values):
    """Numbers as text, which tells every bit of a float and the sign of a zero."""
    return repr([complex(*value) if isinstance(value, list) else value for value in values])


def described(document):
    storage = document.get("tensor", document)
    values = storage.get("data", storage.get("values"))
    return {
        "type": f"{'sparse' if 'indices' in storage else 'dense'} {storage['scalar']} {storage['shape']}",
        "indices": repr(storage.get("indices", list(range(len(values))))),
        "values": spelled(values),
    }


def container(text):
    return described(tree(text))


def attributes(text):
    document = tree(text)
    core, meta = document.get("core", document), document.get("meta", {})
    entries = sorted(core["attrs"], key=lambda entry: entry["id"])
    return {
        "meta": repr([meta[name] for name in ("id", "label", "comment") if meta]),
        "slots": repr([core["n_objects"], core["slot_count"], [(e["id"], e["label"]) for e in entries]]),
        "columns": repr([described(entry["payload"]) for entry in entries]),
    }


def lattice(text):
    document = tree(text)
    geometry, rng = document["geometry"], document["initialization_rng"]
    return {
        "geometry": repr([geometry["shape"], geometry["boundary"], geometry["spacing"]]),
        "values": spelled(document["values"]),
        "rng": repr(rng and (rng["seed"], rng["method"])),
    }


def scaled_and_added(a, b, factor):
    """The document of factor × a + b, for two sparse documents."""
    document, other = tree(a), tree(b)["tensor"]
    storage = document["tensor"]
    sums = {index: factor * value for index, value in zip(storage["indices"], storage["values"], strict=True)}
    for index, value in zip(other["indices"], other["values"], strict=True):
        sums[index] = sums.get(index, 0.0) + value
    storage["indices"] = sorted(index for index in sums if sums[index] != 0)
    storage["values"] = [sums[index] for index in storage["indices"]]
    return json.dumps(document, sort_keys=True)
