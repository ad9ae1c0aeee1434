"""JSON against the bare parsers, which check nothing and give lists where we give arrays."""

import msgspec
import numpy as np
import orjson

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern import io
from physkern.math import Tensor
from physkern.mpi import gather_rows, share

MILLION = 1_000_000
CASES = [
    {"scalar": ["f64"], "n": [100, 30_000, MILLION]},
    {"scalar": ["f32", "i64", "complex_f64"], "n": [200_001]},
]


def within_half_again(n):
    return 1 / 1.5 if n == MILLION else None


def example(data, scalar, n):
    """A tensor, and its document with a plain array for the data."""
    if scalar == "i64":
        values = numbers = data.rng.integers(-(10**9), 10**9, n)
    elif scalar == "complex_f64":
        numbers = data.random_field(n, 2)
        values = numbers.view(complex).ravel()
    else:
        values = numbers = data.random_field(n, dtype={"f32": np.float32, "f64": np.float64}[scalar])
    storage = {"kind": "tensor", "version": 2, "scalar": scalar, "shape": [n], "data": numbers}
    return Tensor(values), {"backend": "dense", "tensor": storage}


def by_orjson(document):
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


@benchmark(params=CASES, target=within_half_again)
def write_json(data, scalar, n):
    tensor, document = example(data, scalar, n)
    return Race(
        lambda: io.dumps(tensor),
        {"orjson": lambda: by_orjson(document)},
        answer=lambda text: text if isinstance(text, str) else text.decode(),
    )


@benchmark(params=CASES, target=within_half_again)
def read_json(data, scalar, n):
    document = example(data, scalar, n)[1]
    text, like = by_orjson(document), document["tensor"]["data"]

    def numbers(result):
        if isinstance(result, Tensor):
            return np.asarray(result).view(like.dtype).reshape(like.shape)
        return np.array(result["tensor"]["data"], like.dtype)

    peers = {"msgspec": lambda: msgspec.json.decode(text), "orjson": lambda: orjson.loads(text)}
    return Race(lambda: io.loads(text), peers, answer=numbers, tolerance=Tolerance.bitwise())


@benchmark(params={"n": [MILLION]}, distributed=True)
def write_json_from_parts(data, n, comm):
    tensor, document = example(data, "f64", n)
    part = np.asarray(tensor)[share(n, comm)]

    def gathered_first():
        whole = gather_rows(part, comm)
        if comm.rank == 0:
            return by_orjson({**document, "tensor": {**document["tensor"], "data": whole}}).decode()

    return Race(lambda: io.dumps(part, comm=comm), {"gather, then orjson": gathered_first})
