import copy

import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern.engines import Interactions
from physkern.mpi import gather_rows, scatter_rows

EXACT = {"tolerance": Tolerance.exact(), "reproducible": True}


def filled(keys, payloads, ordered=False):
    table = Interactions(ordered=ordered, arity=keys.shape[1])
    table.insert(keys, payloads)
    return table


def contents(table):
    return {"ids": table.ids, "nodes": table.nodes, "payloads": table.payloads}


def listed(nodes, payload):
    return [*(node for node in nodes if node != -1), -1, payload]


def history(steps, ordered):
    table, log = Interactions(np.int64, ordered=ordered), []
    for action, keys, payloads in steps:
        if action == "insert":
            log += table.insert(keys, payloads).tolist()
        elif action == "find":
            log += table.find(keys).tolist()
        elif action == "remove":
            log += table.remove(keys).tolist()
        elif action == "prune":
            for nodes, payload in zip(*table.prune(max(keys[0])), strict=True):
                log += listed(nodes, payload)
        elif action == "set":
            table[keys[0]] = payloads[0]
        elif action == "get":
            log.append(table.get(keys[0], -1))
        elif action == "delete":
            del table[keys[0]]
        elif action == "clear":
            table.clear()
        log.append(len(table))
        for number, key, payload in zip(table.ids, table, table.payloads, strict=True):
            log += [number, *key, -1, payload]
    return np.array(log)


@check(
    kernel=history,
    reference=reference.history,
    params={"ordered": [False, True], "arities": [(1,), (2,), (3,), (1, 2, 3, 5)]},
    **EXACT,
)
def interaction_history(data, ordered, arities):
    """Few nodes, so that keys are replaced, removed twice, and met in either order. Longer keys come late."""
    actions = ["insert", "find", "remove", "prune", "set", "get", "delete", "clear"]
    chosen = data.rng.choice(actions, 120, p=[0.3, 0.1, 0.2, 0.08, 0.1, 0.1, 0.1, 0.02]).tolist()
    too_long = [list(range(6))]
    steps = [("find", too_long, []), ("remove", too_long, []), ("insert", [], [])]
    for k, action in enumerate(chosen):
        count, arity = data.rng.integers(1, 9), data.rng.choice(arities[: 1 + k // 20])
        keys = data.rng.integers(0, 2 + 10 // arity, (count, arity)).tolist()
        steps.append((action, keys, data.rng.integers(0, 1000, count).tolist()))
    return {"steps": steps, "ordered": ordered}


def churned(keys, payloads, ordered):
    table = filled(keys, payloads, ordered)
    removed, found = table.remove(keys[::3]), table.find(keys)
    again = table.insert(keys[::2], -payloads[::2])
    return {"removed": removed, "found": found, "again": again, **contents(table)}


@check(
    kernel=churned,
    reference=reference.churned,
    params=[
        {"count": [2, 43, 4095, 4096], "arity": [2], "ordered": [False, True], "nodes": [90]},
        {"count": [5003], "arity": [4], "ordered": [False], "nodes": [12, 2**63]},
    ],
    **EXACT,
)
def interactions_in_bulk(data, count, arity, ordered, nodes):
    keys = data.rng.integers(0, nodes, (count, arity))
    keys[-1] = nodes - 1
    return {"keys": keys, "payloads": data.random_field(count), "ordered": ordered}


def star(count, hub):
    keys = np.full((count, 2), 7)
    keys[:, 1 - hub] = np.arange(count)
    return Interactions(ordered=True).insert(keys, 0.0)


@check(kernel=star, reference=lambda count, hub: np.arange(count), params={"hub": [0, 1]}, **EXACT)
def keys_with_equal_hashes(data, hub):
    """Enough keys that some share all 31 bits of their hash, and differ in one node only."""
    return {"count": 200_000, "hub": hub}


def changed_payloads(keys, payloads, n_objects):
    table = filled(keys, payloads)
    table.prune(n_objects)
    table.apply(lambda nodes, old: 1.5 * old + (nodes[:, 1] - nodes[:, 0]))
    return table.payloads


@check(
    kernel=changed_payloads,
    reference=reference.changed_payloads,
    params=[{"count": [5, 32768, 32769], "pruned": [0]}, {"count": [70_001], "pruned": [11]}],
    **EXACT,
)
def payloads_changed_in_parallel(data, count, pruned):
    keys = np.column_stack([data.rng.permutation(count), np.arange(count) + count])
    keys[:, 1] = data.rng.permutation(keys[:, 1])
    return {"keys": keys, "payloads": data.random_field(count), "n_objects": 2 * count - pruned}


PAYLOADS = {
    "record": ([("k", "f8"), ("sort", "u1")], [(1.5, 1), (2.5, 2), (3.5, 3)]),
    "vector": ((np.float32, 2), [[1, 2], [3, 4], [5, 6]]),
    "complex": (np.complex128, [1j, 2.0, 3]),
    "float": (float, [True, 2, 0.5]),
    "signed": (np.int8, [-128, 0, 127]),
    "unsigned": (np.uint8, [0, 7, 255]),
    "flag": (bool, [False, False, True]),
    "object": (object, [(1, 2), (3, 4, 5), (2**100, 6)]),
}


def last_payloads(keys, payloads, kind):
    table = Interactions(PAYLOADS[kind][0])
    for key, payload in zip(keys, payloads, strict=True):
        table[key] = payload
    held = [table[key] for key in table]
    table.clear()
    table[8, 9] = payloads[0]  # takes over an id, which must not change what was read from it
    return [value.tolist() if hasattr(value, "tolist") else value for value in held]


def flattened(function):
    return lambda **arguments: [x for item in function(**arguments) for x in np.array(item, object).flat]


@check(
    kernel=flattened(last_payloads),
    reference=flattened(lambda keys, payloads, kind: reference.last_payloads(keys, payloads)),
    params={"kind": list(PAYLOADS)},
    **EXACT,
)
def payload_types(data, kind):
    return {"keys": [(0, 1), (1, 2), (1, 0)], "payloads": PAYLOADS[kind][1], "kind": kind}


def bookkeeping():
    table = Interactions(arity=3)
    empty, revisions = table.nodes.shape, [table.revision]
    for change in (
        lambda: table.insert([[1, 2, 3], [4, 5, 6]], 2.0),
        lambda: table.remove([[3, 2, 1]]),
        lambda: setattr(table, "payloads", [7.0]),
    ):
        change()
        revisions.append(table.revision)
    other = copy.copy(table)
    other.clear()
    return {
        "empty": list(empty),
        "revisions": revisions,
        "writable": [table.nodes.flags.writeable, table.payloads.flags.writeable],
        "ordered": table.ordered,
        "payload": table[4, 5, 6],
        "lengths": [len(table), len(other)],
    }


@check(
    kernel=bookkeeping,
    reference=lambda: {
        "empty": [0, 3],
        "revisions": [0, 1, 2, 3],
        "writable": [False] * 2,
        "ordered": False,
        "payload": 7.0,
        "lengths": [1, 0],
    },
    timed=False,
    **EXACT,
)
def interaction_bookkeeping(data):
    return {}


def pruned_by_key(keys, payloads, n_objects, comm):
    """Rank 0 deals out the entries, and each travels on to the rank that owns its lowest node."""
    rows = scatter_rows(np.column_stack([keys, payloads]) if comm.rank == 0 else None, comm)
    owners = rows[:, :2].min(axis=1) % comm.size
    own = np.concatenate(comm.alltoall([rows[owners == rank] for rank in range(comm.size)]))
    table = Interactions(np.int64, arity=2)
    table.insert(own[:, :2], own[:, 2])
    parts = {"removed": table.prune(n_objects), "kept": (table.nodes, table.payloads)}
    whole = {name: gather_rows(np.column_stack(part), comm) for name, part in parts.items()}
    return None if comm.rank else {name: rows[np.lexsort(rows.T[::-1])] for name, rows in whole.items()}


@check(
    kernel=pruned_by_key,
    reference=reference.pruned_by_key,
    params={"count": [3, 2000]},
    distributed=True,
    **EXACT,
)
def interactions_over_ranks(data, count):
    keys = data.rng.integers(0, 50, (count, 2))
    keys[:2] = [[40, 0], [39, 0]]
    return {"keys": keys, "payloads": data.rng.integers(0, 1000, count), "n_objects": 40}


def fail_late(table):
    table.insert(np.arange(80_000).reshape(-1, 2) + 10, 1)
    before = table.payloads.copy()
    try:
        table.apply(lambda nodes, old: old + 1 if nodes[0, 0] == 0 else old[1:])
    finally:
        assert np.array_equal(table.payloads, before)
        table.prune(10)


MISUSES = {
    "negative node": (ValueError, "negative", lambda t: t.insert([[2, 3], [4, -1]], 1)),
    "huge node": (ValueError, "below 2", lambda t: t.insert(np.array([[2, 2**63]], np.uint64), 1)),
    "fractional node": (TypeError, "integers", lambda t: t.insert([[2.5, 3]], 1)),
    "flat keys": (ValueError, "keys must have shape", lambda t: t.insert([2, 3], 1)),
    "empty key": (ValueError, "keys must have shape", lambda t: Interactions().insert([[]], 1)),
    "other arity": (ValueError, r"shape \(m, 2\)", lambda t: t.insert([[2, 3, 4]], 1)),
    "no arity": (ValueError, "arity", lambda t: Interactions(arity=0)),
    "too few payloads": (ValueError, "payloads must have shape", lambda t: t.insert([[2, 3], [0, 1]], [1])),
    "too many payloads": (ValueError, "payloads must have shape", lambda t: setattr(t, "payloads", [1, 2])),
    "fractional payload": (TypeError, "cannot be stored", lambda t: t.insert([[0, 1]], 1.5)),
    "complex payload": (TypeError, "cannot be stored", lambda t: Interactions().insert([[0, 1]], 1j)),
    "payload out of range": (ValueError, "does not fit", lambda t: t.insert([[0, 1], [2, 3]], [1, 128])),
    "negative count": (ValueError, "n_objects", lambda t: t.prune(-1)),
    "absent key": (KeyError, "2", lambda t: t[0, 2]),
    "too many entries": (ValueError, "limit", lambda t: t._reserve(2**30, 2)),
    "failing function": (ValueError, "payloads must have shape", fail_late),
}


def misuse(case):
    table = Interactions(np.int8, arity=2)
    table[0, 1] = 5
    try:
        MISUSES[case][2](table)
    finally:
        assert dict(table) == {(0, 1): 5}, "a refused call changed the entries"


for _case, (_error, _match, _) in MISUSES.items():
    _name = f"interactions_refuse_{_case.replace(' ', '_')}"
    _declare = check(kernel=misuse, raises=_error, match=_match, name=_name, reproducible=True)
    _declare(lambda data, case=_case: {"case": case})
