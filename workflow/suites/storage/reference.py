"""Storage as a list of all the logical values, and attributes as a list of slots."""

IS_FREE = {
    "DiagonalMatrix": lambda i, j: i == j,
    "SymmetricMatrix": lambda i, j: i <= j,
    "AntisymmetricMatrix": lambda i, j: i < j,
    "UpperMatrix": lambda i, j: i <= j,
    "StrictlyUpperMatrix": lambda i, j: i < j,
    "LowerMatrix": lambda i, j: i >= j,
    "StrictlyLowerMatrix": lambda i, j: i > j,
}
MIRROR = {"SymmetricMatrix": 1, "AntisymmetricMatrix": -1}


class Store:
    def __init__(self, kind, backend, shape, values):
        """A structured matrix takes from `values` only those at its free places."""
        self.kind, self.backend, self.shape = kind, backend, shape
        self.values = [0] * len(values)
        for index in self.stored() if backend == "packed" else range(len(values)):
            self.set(index, values[index])

    def set(self, index, value):
        self.values[index] = value
        if self.kind in MIRROR:
            i, j = divmod(index, self.shape[1])
            self.values[j * self.shape[1] + i] = MIRROR[self.kind] * value

    def stored(self):
        everywhere = range(len(self.values))
        if self.backend == "packed":
            return [index for index in everywhere if IS_FREE[self.kind](*divmod(index, self.shape[1]))]
        return [index for index in everywhere if self.backend == "dense" or self.values[index] != 0]

    def views(self):
        """What each way of reading must show."""
        stored, non_zero = self.stored(), [index for index, value in enumerate(self.values) if value != 0]
        buffer = [self.values[index] for index in stored]
        return {
            "indices": [*stored, -1, *stored, -1, *non_zero],
            "values": [
                *buffer,
                *buffer,
                *(self.values[index] for index in non_zero),
                *self.values,
                *self.values,
            ],
        }


def reading(kind, backend, scalar, shape, values):
    geometry = f"{backend} {scalar} {shape} {len(shape)} {len(values)}"
    return {"geometry": geometry, **Store(kind, backend, shape, values).views()}


def writing(kind, backend, scalar, shape, values, writes):
    store = Store(kind, backend, shape, values)
    for index, value in writes:
        store.set(index, value)
    return store.views()


def updating(kind, backend, scalar, shape, values, pivot):
    """Each stored value becomes its distance from `pivot`, times its place in the buffer counted from 1."""
    store = Store(kind, backend, shape, values)
    for place, index in enumerate(store.stored(), 1):
        store.set(index, (store.values[index] - pivot) * place)
    return store.views()


def reversed_buffer(kind, backend, scalar, shape, values):
    store = Store(kind, backend, shape, values)
    stored = store.stored()
    for index, value in zip(stored, [store.values[index] for index in reversed(stored)], strict=True):
        store.set(index, value)
    return store.views()


def huge_sparse(size, writes):
    entries = {index: value for index, value in sorted(dict(writes).items()) if value != 0}
    return {"indices": list(entries), "doubled": [2 * value for value in entries.values()], "unset": 0}


def doubled_rows(values, scalar, backend):
    """Every value doubled, and the sum of the flat indices of those that are not zero."""
    flat = [2 * value for row in values for value in row]
    return {"values": flat, "index_sum": sum(index for index, value in enumerate(flat) if value != 0)}


def attribute_history(steps, described):
    """After every step: the counts, then each column's id, label, scalar and rows."""
    slots, log = [], []
    for action, label, *arguments in steps:
        labels = [slot and slot[0] for slot in slots]
        if action == "insert" or (action == "assign" and label not in labels):
            slots.append([label, *arguments])
        elif action == "assign":
            slots[labels.index(label)] = [label, *arguments]
        elif action == "rename":
            slots[labels.index(label)][0] = arguments[0]
        elif action == "remove":
            slots[labels.index(label)] = None
        elif action == "reverse":
            slots[labels.index(label)][2] = slots[labels.index(label)][2][::-1]
        columns = [(number, *slot) for number, slot in enumerate(slots) if slot]
        log.append(repr((len(columns), len(slots), len(columns[0][3]) if columns else None, columns)))
    return "\n".join(log)


def moved_particles(r, v, alive, codes):
    """Live particles take one step, and have 1 added to their code."""
    return {
        "r": [
            [x + dx if live else x for x, dx in zip(*row, strict=True)]
            for *row, live in zip(r.tolist(), v.tolist(), alive, strict=True)
        ],
        "codes": [[code + int(live)] for code, live in zip(codes, alive, strict=True)],
    }
