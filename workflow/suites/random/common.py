"""What the suite's files share: tolerances, and uneven parts for the ranks."""

import numpy as np

from kernelproof import Tolerance, check
from physkern.mpi import gather_rows

EPS = np.finfo(float).eps
BITWISE = Tolerance.bitwise()
# physkern has its own logarithm and cosine, and the reference uses libm's.
STANDARD_NORMAL = Tolerance(atol=0, rtol=6 * EPS)
SHIFTED_NORMAL = Tolerance(atol=32 * EPS, rtol=6 * EPS)  # a mean of up to 5 can cancel the sample


def part(n, comm):
    """This rank's rows. The cuts are uneven, so that they fall inside blocks and lanes."""
    if comm is None:
        return slice(0, n)
    return slice(*(n * k**2 // comm.size**2 for k in (comm.rank, comm.rank + 1)))


def count(n, comm):
    return len(range(n)[part(n, comm)])


def joined(rows, comm):
    return rows if comm is None else gather_rows(rows, comm)


def alone_and_on_ranks(**options):
    """Declares a check twice: as a plain call, and with each rank computing only its own part."""

    def declare(builder):
        check(reproducible=True, **options)(builder)
        check(reproducible=True, distributed=True, name=f"{builder.__name__}_on_ranks", **options)(builder)

    return declare
