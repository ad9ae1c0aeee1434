"""A store as the list of all its logical values, and attributes as a list of slots."""

import math

import numpy as np

IS_FREE = {
    "DiagonalMatrix": lambda i, j: i == j,
    "SymmetricMatrix": lambda i, j: i <= j,
    "AntisymmetricMatrix": lambda i, j: i < j,
    "UpperMatrix": lambda i, j: i <= j,
    "StrictlyUpperMatrix": lambda i, j: i < j,
    "LowerMatrix": lambda i, j: i >= j,
    "StrictlyLowerMatrix": lambda i, j: i > j,
}
# a[j][i], given a[i][j]
MIRROR = {"SymmetricMatrix": lambda value: value, "AntisymmetricMatrix": lambda value: -value}


class Store:
    """All elements, row-major. A structured matrix takes from `values` only those at its free places."""

    def __init__(self, kind, backend, shape, values):
        self.kind, self.backend, self.shape = kind, backend, shape
        self.elements = list(values)
        if backend == "packed":
            self.elements = [0] * len(values)
            self.set_buffer([values[index] for index in self.stored_indices()])

    def set(self, index, value):
        self.elements[index] = value
        if self.kind in MIRROR:
            n = self.shape[1]
            i, j = divmod(index, n)
            self.elements[j * n + i] = MIRROR[self.kind](value)

    def nonzero_indices(self):
        return [index for index, value in enumerate(self.elements) if value != 0]

    def stored_indices(self):
        if self.backend == "dense":
            return list(range(len(self.elements)))
        if self.backend == "sparse":
            return self.nonzero_indices()
        n = self.shape[1]
        return [i * n + j for i in range(n) for j in range(n) if IS_FREE[self.kind](i, j)]

    def buffer(self):
        return [self.elements[index] for index in self.stored_indices()]

    def set_buffer(self, values):
        for index, value in zip(self.stored_indices(), values, strict=True):
            self.set(index, value)

    def views(self):
        """What the buffer, for_each and entries show; then the values by get_flat, and as an array."""
        stored, nonzero = self.stored_indices(), self.nonzero_indices()
        everywhere = list(range(len(self.elements)))
        return {
            "indices": [*stored, -1, *stored, -1, *nonzero],
            "values": [self.elements[index] for index in stored + stored + nonzero + everywhere + everywhere],
        }


def reading(kind, backend, scalar, shape, values):
    return {
        "geometry": f"{backend} {scalar} {tuple(shape)} {len(shape)} {math.prod(shape)}",
        **Store(kind, backend, shape, values).views(),
    }


def writing(kind, backend, scalar, shape, values, writes):
    store = Store(kind, backend, shape, values)
    for index, value in writes:
        store.set(index, value)
    return store.views()


def updating(kind, backend, scalar, shape, values, pivot):
    """The k-th stored value, counted from 1, becomes (value - pivot) × k."""
    store = Store(kind, backend, shape, values)
    store.set_buffer([(value - pivot) * k for k, value in enumerate(store.buffer(), start=1)])
    return store.views()


def reversed_buffer(kind, backend, scalar, shape, values):
    store = Store(kind, backend, shape, values)
    store.set_buffer(store.buffer()[::-1])
    return store.views()


def huge_sparse(size, writes):
    """Too many elements for a list, so a dict holds the last value that was written to each."""
    written = dict(writes)
    indices = sorted(index for index, value in written.items() if value != 0)
    return {
        "indices": indices,
        "doubled": [2 * written[index] for index in indices],
        "unset": 2 * written.get(size - 2, 0.0),
    }


def doubled_rows(values, scalar, backend):
    """Every value doubled, and the sum of the flat indices of those that are not zero."""
    doubled = [value + value for row in values for value in row]
    return {"values": doubled, "index_sum": sum(index for index, value in enumerate(doubled) if value != 0)}


def attribute_history(steps, described):
    """A line for each step: the counts, then each column's id, label, scalar and rows."""
    slots, lines = [], []  # slots[id] is (label, scalar, rows), or None once that column is removed
    for action, label, *arguments in steps:
        id_of = {slot[0]: k for k, slot in enumerate(slots) if slot is not None}
        if label not in id_of:  # to insert and to assign are then the same
            slots.append((label, *arguments))
        else:
            _, scalar, rows = slots[id_of[label]]
            if action == "assign":
                slots[id_of[label]] = (label, *arguments)
            elif action == "rename":
                slots[id_of[label]] = (arguments[0], scalar, rows)
            elif action == "reverse":
                slots[id_of[label]] = (label, scalar, rows[::-1])
            elif action == "remove":
                slots[id_of[label]] = None
        columns = [(k, *slot) for k, slot in enumerate(slots) if slot is not None]
        n_objects = len(columns[0][-1]) if columns else None
        lines.append(repr((len(columns), len(slots), n_objects, columns)))
    return "\n".join(lines)


def moved_particles(r, v, alive, codes):
    """Each live particle moves by its velocity, and its code grows by 1."""
    r, v, codes = r.tolist(), v.tolist(), [[code] for code in codes]
    for i in range(len(r)):
        if alive[i]:
            codes[i][0] += 1
            for axis in range(len(r[i])):
                r[i][axis] += v[i][axis]
    return {"r": np.array(r), "codes": np.array(codes, object)}
