"""Structured matrices written out in full, as lists of rows."""

IS_FREE = {
    "Diagonal": lambda i, j: i == j,
    "Symmetric": lambda i, j: i <= j,
    "Antisymmetric": lambda i, j: i < j,
    "Upper": lambda i, j: i <= j,
    "StrictlyUpper": lambda i, j: i < j,
    "Lower": lambda i, j: i >= j,
    "StrictlyLower": lambda i, j: i > j,
}


def free_positions(structure, n):
    return [(i, j) for i in range(n) for j in range(n) if IS_FREE[structure](i, j)]


def write(structure, rows, i, j, value):
    """Set one element, and its mirror image where the structure has one. Indices wrap."""
    i, j = i % len(rows), j % len(rows)
    rows[i][j] = value
    if structure == "Symmetric":
        rows[j][i] = value
    if structure == "Antisymmetric":
        rows[j][i] = -value


def in_full(structure, n, free):
    """`free` lists the free entries row by row."""
    rows = [[0] * n for _ in range(n)]
    for (i, j), value in zip(free_positions(structure, n), free, strict=True):
        write(structure, rows, i, j, value)
    return rows


def each(formula, *matrices):
    n = len(matrices[0])
    return [[formula(*(rows[i][j] for rows in matrices)) for j in range(n)] for i in range(n)]


def non_zeros(rows):
    """The flat indices and the values."""
    n = len(rows)
    positions = [(i, j) for i in range(n) for j in range(n) if rows[i][j] != 0]
    return [i * n + j for i, j in positions], [rows[i][j] for i, j in positions]


def times_vector(rows, x):
    return [sum(value * x[j] for j, value in enumerate(row)) for row in rows]


def transpose(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def product(a, b):
    return transpose([times_vector(a, column) for column in transpose(b)])


def trace(rows):
    return sum(row[i] for i, row in enumerate(rows))


def largest_magnitude(rows):
    return max(abs(value) for row in rows for value in row)
