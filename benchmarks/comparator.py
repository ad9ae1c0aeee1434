"""kernelproof's comparator against NumPy's."""

import numpy as np

from kernelproof import Tolerance, assert_close
from kernelproof.benchmark import Race, benchmark


def accepts(compare, *arrays):
    try:
        compare(*arrays)
    except AssertionError:
        return False
    return True


@benchmark(params={"n": [100, 30_000, 10_000_000]}, target=lambda n: 30.0 if n == 10_000_000 else None)
def compare(data, n):
    expected = data.random_field(n, low=1, high=2)
    actual, tolerance = expected * (1 + 1e-14), Tolerance(atol=1e-13, rtol=1e-12)
    wrong = actual.copy()
    wrong[-1] += 1e-10

    def side(function):
        """The timed call accepts. The answer also shows that the same function rejects one wrong element."""
        return lambda: (accepts(function, actual, expected), function)

    return Race(
        ours=side(lambda a, b: assert_close(a, b, tolerance)),
        peers={
            "assert_allclose": side(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-13, rtol=1e-12))
        },
        answer=lambda result: (result[0], accepts(result[1], wrong, expected)),
        bytes_moved=16 * n,
        traffic="read",
    )
