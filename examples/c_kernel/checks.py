"""A C library through ctypes. Build it first: cc -O2 -fopenmp -shared -fPIC horner.c -o libhorner.so"""

import ctypes

import numpy as np

from kernelproof import check, depends_on

DOUBLES = np.ctypeslib.ndpointer(np.float64, flags="C")
library = ctypes.CDLL(depends_on("libhorner.so"))
library.horner.argtypes = [DOUBLES, ctypes.c_size_t, DOUBLES, ctypes.c_size_t, DOUBLES]
library.horner.restype = None


def horner(c, x):
    out = np.empty_like(x)
    library.horner(c, len(c), x, len(x), out)
    return out


def sum_of_powers(c, x):
    return sum(c[k] * x**k for k in range(len(c)))


@check(kernel=horner, reference=sum_of_powers, params={"terms": [1, 6], "n": [1, 1001]}, reproducible=True)
def polynomial(data, terms, n):
    return {"c": data.random_field(terms), "x": data.random_field(n, low=-2, high=2)}
