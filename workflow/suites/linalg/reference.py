"""Linear algebra by plain loops over lists of rows."""

import math


def product(a, b):
    result = [[0 for _ in b[0]] for _ in a]
    for i in range(len(a)):
        for j in range(len(b[0])):
            for k in range(len(b)):
                result[i][j] += a[i][k] * b[k][j]
    return result


def times_vector(a, x):
    return [sum(row[k] * x[k] for k in range(len(x))) for row in a]


def product_of_entries(a, b):
    """The same for two maps from (row, column) to value."""
    result = {}
    for (i, k), x in a.items():
        for (m, j), y in b.items():
            if k == m:
                result[i, j] = result.get((i, j), 0) + x * y
    return {position: value for position, value in sorted(result.items()) if value != 0}


def transpose(a):
    return [[a[i][j] for i in range(len(a))] for j in range(len(a[0]))]


def hermitian_transpose(a):
    return [[x.conjugate() for x in row] for row in transpose(a)]


def trace(a):
    return sum(a[i][i] for i in range(min(len(a), len(a[0]))))


def largest_magnitude(a):
    return max(abs(x) for row in a for x in row)


def cross(a, b):
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def wedge(a, b):
    return [[a[i] * b[j] - a[j] * b[i] for j in range(len(a))] for i in range(len(a))]


def norm(vector):
    return math.hypot(*[abs(x) for x in vector])


def direction(vector):
    radius = norm(vector)
    return [x / radius if radius != 0 else 0.0 * x for x in vector]


def scale_each(vectors, factors):
    return [[x * factor for x in vector] for vector, factor in zip(vectors, factors, strict=True)]
