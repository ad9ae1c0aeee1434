import copy

import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern import math
from physkern.engines import Attributes, PhysObj

EXACT = {"tolerance": Tolerance.exact(), "reproducible": True}


def attribute_history(steps, described):
    columns, log = PhysObj(id=3, label="gas") if described else Attributes(), []
    for action, label, *arguments in steps:
        if action == "insert":
            assert columns.insert(label, arguments[1], arguments[0]) == columns.id_of(label)
        elif action == "assign":
            columns[label] = math.VectorList(arguments[1], arguments[0], backend="sparse")
        elif action == "rename":
            columns.rename(label, arguments[0])
        elif action == "remove":
            del columns[label]
        elif action == "reverse":
            columns[label][:] = np.array(columns[label])[::-1]
        ids = [columns.id_of(name) for name in columns]
        found = [
            (k, columns.label_of(k), columns.by_id(k).scalar.value, np.asarray(columns.by_id(k)).tolist())
            for k in ids
        ]
        assert [name for name in "abcde" if name in columns] == sorted(columns)
        log.append(repr((len(columns), columns.slot_count, columns.n_objects, found)))
    return "\n".join(log)


@check(
    kernel=attribute_history,
    reference=reference.attribute_history,
    params={"described": [False, True]},
    **EXACT,
)
def mixed_columns(data, described):
    """Random steps, then down to no columns, after which the number of objects is free again."""
    units = {"f64": 0.1, "f32": 0.5, "complex_f32": 1 + 2j, "u8": 1, "usize": 2**60 + 1, "u128": 2**120}
    steps, present = [], []
    for label, other in data.rng.choice(list("abcde"), (60, 2)).tolist():
        scalar = str(data.rng.choice(list(units)))
        counts = data.rng.integers(0, 4, (3, data.rng.integers(1, 4))).tolist()
        actions = ["assign", "rename", "remove", "reverse"] if label in present else ["insert", "assign"]
        action = str(data.rng.choice(actions))
        present = [name for name in present if name != label]
        if action == "rename":
            steps.append((action, label, label if other in present else other))
            label = steps[-1][2]
        else:
            steps.append((action, label, scalar, [[k * units[scalar] for k in row] for row in counts]))
        present += [] if action == "remove" else [label]
    steps += [("remove", label) for label in present] + [("insert", "a", "i8", [[-1]])]
    return {"steps": steps, "described": described}


def adapted(values):
    columns = PhysObj({"a": values})
    column = columns["a"]
    shared = isinstance(values, np.ndarray) and np.shares_memory(column.buffer, values)
    return f"{column.scalar} {np.asarray(column).tolist()} {shared}"


ADAPTED = {
    "table": (np.array([[1.5, 2], [3, 4]], np.float32), "f32 [[1.5, 2.0], [3.0, 4.0]] True"),
    "flat": (np.array([1, 2], np.int16), "i16 [[1], [2]] True"),
    "strided": (np.arange(4.0)[::2], "f64 [[0.0], [2.0]] False"),
    "flags": (np.array([True, False]), "u8 [[1], [0]] True"),
    "list of flags": ([True, False], "u8 [[1], [0]] False"),
    "wide list": ([-1, 2**63 + 1], f"i128 [[-1], [{2**63 + 1}]] False"),
}


@check(
    kernel=lambda values, case: adapted(values),
    reference=lambda values, case: ADAPTED[case][1],
    params={"case": list(ADAPTED)},
    **EXACT,
)
def arrays_become_columns(data, case):
    return {"values": ADAPTED[case][0], "case": case}


def original():
    return PhysObj({"r": np.ones((2, 3)), "q": [1, 2]}, id=2**64 - 1, label="gas", comment="at rest")


CHANGES = {
    "none": lambda obj: obj.rename("r", "r"),
    "value": lambda obj: obj["r"].set_flat(5, 2.0),
    "label": lambda obj: obj.rename("q", "m"),
    "slot": lambda obj: obj.insert("q", obj.pop("q")),
    "gap": lambda obj: setattr(obj, "slot_count", 3),
    "comment": lambda obj: setattr(obj, "comment", ""),
}


def changed_copy(change):
    first = original()
    second = copy.copy(first)
    CHANGES[change](second)
    return {"equal": second == first, "intact": first == original(), "meta": repr((second.id, second.label))}


@check(
    kernel=changed_copy,
    reference=lambda change: {"equal": change == "none", "intact": True, "meta": repr((2**64 - 1, "gas"))},
    params={"change": list(CHANGES)},
    **EXACT,
)
def copies_and_equality(data, change):
    return {"change": change}


def description():
    obj = PhysObj()
    return repr((obj.id, obj.label, obj.comment, obj.slot_count, obj.n_objects))


@check(kernel=description, reference=lambda: repr((0, "", "", 0, None)), timed=False, **EXACT)
def default_description(data):
    return {}


def moved_particles(r, v, alive, codes, comm):
    whole = PhysObj({"r": r, "v": v, "alive": alive, "codes": codes}) if comm.rank == 0 else {}
    own = PhysObj({label: math.scatter(whole.get(label), comm) for label in comm.bcast(list(whole))})
    live = np.asarray(own["alive"])
    own["r"] = np.where(live, own["r"] + own["v"], own["r"])
    own["codes"] = own["codes"] + own["alive"].cast("i128")
    return {label: math.gather(own[label], comm, everywhere=True) for label in ("r", "codes")}


@check(
    kernel=moved_particles,
    reference=reference.moved_particles,
    params={"n": [2, 101]},
    distributed=True,
    **EXACT,
)
def object_over_ranks(data, n):
    codes = [2**100 + k for k in range(n)]
    return {
        "r": data.random_field(n, 3),
        "v": data.random_field(n, 3),
        "alive": np.arange(n) % 3 != 1,
        "codes": codes,
    }


MISUSES = {
    "duplicate_label": (ValueError, "already", lambda obj: obj.insert("r", [1, 2])),
    "renaming_onto_another": (ValueError, "already", lambda obj: obj.rename("r", "q")),
    "number_as_label": (TypeError, "string", lambda obj: obj.insert(1, [1, 2])),
    "short_column": (ValueError, "2 objects, not 1", lambda obj: obj.insert("m", [1])),
    "long_replacement": (ValueError, "2 objects, not 3", lambda obj: obj.update(q=[1, 2, 3])),
    "column_of_three_axes": (ValueError, "2 axes", lambda obj: obj.insert("m", np.ones((2, 1, 1)))),
    "column_that_does_not_fit": (
        ValueError,
        "does not fit",
        lambda obj: obj.insert("m", obj["r"] * 300, "u8"),
    ),
    "unknown_label": (KeyError, "no attribute 'm'", lambda obj: obj.rename("m", "n")),
    "unknown_id": (KeyError, "no attribute has id 2", lambda obj: obj.by_id(2)),
    "lower_slot_count": (ValueError, "slot_count", lambda obj: setattr(obj, "slot_count", 1)),
    "negative_object_id": (ValueError, "id", lambda obj: PhysObj(id=-1)),
    "object_id_of_65_bits": (ValueError, "id", lambda obj: PhysObj(id=2**64)),
    "number_as_comment": (TypeError, "comment", lambda obj: PhysObj(comment=1)),
}


def misuse(case):
    obj = original()
    try:
        MISUSES[case][2](obj)
    finally:
        assert obj == original(), "a refused call changed the object"


for _case, (_error, _match, _) in MISUSES.items():
    _declare = check(kernel=misuse, raises=_error, match=_match, name=f"refuses_{_case}", reproducible=True)
    _declare(lambda data, case=_case: {"case": case})
