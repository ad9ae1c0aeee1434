"""Both sides of the limit on nesting, and refusals that only a rare document reaches."""

import sys

from checks_refusals import refusal
from fixtures import CORE, OBJECT, edited

from physkern import io
from physkern.space import Geometry, Lattice


def read_nested(depth, recursion_limit):
    """Brackets that close come first, since they must not count."""
    text = '{"a":[[],{}],"b":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(recursion_limit)
    try:
        io.loads(text)
    finally:
        sys.setrecursionlimit(limit)


for _limit in (1000, 10**7):
    for _depth, _message in {1000: "not a known kind", 1001: "too deeply", 2_000_000: "too deeply"}.items():
        _arguments = {"depth": _depth, "recursion_limit": _limit}
        refusal(f"depth {_depth} at recursion limit {_limit}", read_nested, _message, _arguments)

DOCUMENTS = {
    "duplicate before colons in a string": (
        f'{{"kind":"phys_obj","version":2,"core":{CORE},"meta":{{"id":1,"id":1,"label":"","comment":"::"}}}}',
        "$.meta: duplicate field `id`",
    ),
    "bad UTF-8 after an empty line": (
        ("\n" + edited(OBJECT, "gas", "g\xe4s")).encode("latin-1"),
        "line 2: byte 0xe4",
    ),
    "escaped lone surrogate": (edited(OBJECT, "gas", r"\udc00"), "$: …surrogate"),
}

for _name, (_text, _message) in DOCUMENTS.items():
    refusal(f"refuses {_name}", io.loads, _message, {"text": _text})


def write_seeded(seed):
    io.dumps(Lattice(Geometry([1]), [1], (seed, "pcg64")))


refusal("refuses writing a seed of 65 bits", write_seeded, "$.initialization_rng: seed", {"seed": 2**64})
