"""A dot product over MPI ranks. Its last bits depend on the rank count, which the report shows."""

import math

import numpy as np

from kernelproof import check


def dot(x, y, comm):
    # Every rank is given the whole input, and takes its own part.
    own_x, own_y = (np.array_split(whole, comm.size)[comm.rank] for whole in (x, y))
    return comm.allreduce(own_x @ own_y)


def dot_by_exact_sum(x, y):
    return math.fsum(x * y)


# With n=1, some ranks have nothing to do.
@check(kernel=dot, reference=dot_by_exact_sum, params={"n": [1, 7, 20_001]}, distributed=True)
def dot_product(data, n):
    return {"x": data.random_field(n), "y": data.random_field(n)}
