"""A hash table from rows of integers to ids, with linear probing.

`nodes[id]` is the key that has this id, padded with NONE. A slot of the table holds 32 bits of the key's
hash, its tag, above `id + 1`, or 0 when it is empty. The tag alone fixes a key's home slot, so that probing,
growing and deleting seldom read `nodes`.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from physkern._jit import inline, jit, threaded
from physkern._prefetch import prefetch

Ints = NDArray[np.int64]

NONE = -1
MAX_ENTRIES = 1 << 30
_AHEAD = 12


@inline
def _entry(content: int) -> int:
    return (content & 0xFFFFFFFF) - 1


@inline
def _home(table: Ints, tag: int) -> int:
    return (tag * len(table)) >> 31


@inline
def _next(table: Ints, slot: int) -> int:
    return (slot + 1) & (len(table) - 1)


@inline
def _hash_all(keys: Ints, tags: Ints) -> None:
    for row in range(len(keys)):
        state = np.uint64(0)
        for k in range(keys.shape[1]):
            if keys[row, k] != NONE:
                state = (state + np.uint64(keys[row, k]) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
                state = (state ^ (state >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
        tags[row] = state >> np.uint64(33)


# Counting references to the arrays would cost more than the probe.
@partial(jit, forceinline=True, _nrt=False)
def _probe(table: Ints, nodes: Ints, keys: Ints, tags: Ints, row: int) -> int:
    """The slot that holds `keys[row]`, or else the empty slot where it belongs."""
    # A large table misses the cache twice for each key, so both loads start well before its turn.
    last, width = len(keys) - 1, keys.shape[1]
    prefetch(table, _home(table, tags[min(row + 2 * _AHEAD, last)]))
    prefetch(nodes, _entry(table[_home(table, tags[min(row + _AHEAD, last)])]) * width)
    slot = _home(table, tags[row])
    while table[slot] != 0:
        if table[slot] >> 32 == tags[row]:
            differences = 0
            for k in range(width):
                differences |= nodes[_entry(table[slot]), k] ^ keys[row, k]
            if differences == 0:
                break
        slot = _next(table, slot)
    return slot


@threaded
def find(start: int, stop: int, table: Ints, nodes: Ints, keys: Ints, ids: Ints) -> None:
    """Write each key's id to `ids`, or NONE. Here as below, `ids` holds a key's tag until its turn."""
    keys, ids = keys[start:stop], ids[start:stop]
    _hash_all(keys, ids)
    for row in range(len(keys)):
        ids[row] = _entry(table[_probe(table, nodes, keys, ids, row)])


@jit
def insert(table: Ints, nodes: Ints, keys: Ints, ids: Ints, spare: Ints, end: int) -> int:
    """Give each new key an id, first from `spare` and then from `end` upward. Returns how many were new."""
    added = 0
    _hash_all(keys, ids)
    for row in range(len(keys)):
        slot = _probe(table, nodes, keys, ids, row)
        if table[slot] == 0:
            entry = spare[added] if added < len(spare) else end + added - len(spare)
            added += 1
            table[slot] = ids[row] << 32 | (entry + 1)
            for k in range(keys.shape[1]):
                nodes[entry, k] = keys[row, k]
        ids[row] = _entry(table[slot])
    return added


@jit
def remove(table: Ints, nodes: Ints, keys: Ints, ids: Ints) -> None:
    """Delete the keys in turn, and write the id that each had to `ids`, or NONE."""
    mask = len(table) - 1
    _hash_all(keys, ids)
    for row in range(len(keys)):
        hole = _probe(table, nodes, keys, ids, row)
        ids[row] = _entry(table[hole])
        if table[hole] == 0:
            continue
        nodes[ids[row], 0] = NONE
        # A later key whose probe passes over the hole moves into it, or it could not be found again.
        slot = _next(table, hole)
        while table[slot] != 0:
            if (slot - _home(table, table[slot] >> 32)) & mask >= (slot - hole) & mask:
                table[hole] = table[slot]
                hole = slot
            slot = _next(table, slot)
        table[hole] = 0


def with_room(table: Ints, entries: int) -> Ints:
    """`table`, or a larger one with the same contents, such that `entries` keys leave a third of it empty."""
    if entries > MAX_ENTRIES:
        raise ValueError(f"{entries} interactions are more than the limit of {MAX_ENTRIES}")
    needed = entries + entries // 2
    if needed < len(table):
        return table
    larger = np.zeros(1 << needed.bit_length(), np.int64)
    _move(table, larger)
    return larger


@jit
def _move(table: Ints, larger: Ints) -> None:
    for content in table:
        if content != 0:
            slot = _home(larger, content >> 32)
            while larger[slot] != 0:
                slot = _next(larger, slot)
            larger[slot] = content
