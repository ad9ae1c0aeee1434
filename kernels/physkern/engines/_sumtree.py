"""A binary tree of sums, whose leaves are the weights.

Node 1 is the root, and node k has children 2k and 2k + 1.
Tickets are numbered from 0, and each leaf in turn owns as many as its weight.
"""

import numpy as np
from numpy.typing import NDArray

from physkern._jit import inline, jit, threaded

Ints = NDArray[np.int64]

_BATCH = 64


def build(weights: Ints) -> Ints:
    """The tree over `weights`, padded with zeros to a power of two that leaves at least one leaf over."""
    level = 1 << len(weights).bit_length()
    tree = np.zeros(2 * level, np.int64)
    tree[level : level + len(weights)] = weights
    while level > 1:
        children = tree[level : 2 * level]
        np.add(children[::2], children[1::2], out=tree[level // 2 : level])
        level //= 2
    return tree


@jit
def assign(tree: Ints, leaf: int, weight: int) -> None:
    node = len(tree) // 2 + leaf
    change = weight - tree[node]
    while node > 0:
        tree[node] += change
        node >>= 1


@jit
def assign_all(tree: Ints, leaves: Ints, weights: Ints) -> None:
    for k in range(len(leaves)):
        assign(tree, leaves[k], weights[k])


@jit
def first_ticket(tree: Ints, leaf: int) -> int:
    """The sum of the weights before `leaf`."""
    node = len(tree) // 2 + leaf
    total = 0
    while node > 1:
        total += tree[node - 1] * (node & 1)
        node >>= 1
    return total


@inline
def _descend(tree: Ints, node: int, ticket: int) -> tuple[int, int]:
    """The child of `node` that holds the node's `ticket`, and the ticket's number within that child."""
    left = tree[np.uint64(2 * node)]
    right = np.int64(ticket >= left)
    return 2 * node + right, ticket - (left & -right)  # type: ignore[return-value]


@jit
def owner(tree: Ints, ticket: int) -> int:
    """The leaf that owns `ticket`. Past the end, that is the last leaf."""
    node = 1
    while node < len(tree) // 2:
        node, ticket = _descend(tree, node, ticket)
    return node - len(tree) // 2


@threaded
def owners(start: int, stop: int, tree: Ints, tickets: Ints, leaves: Ints) -> None:
    """`owner` of each ticket, or -1 past the end.

    A batch goes down one level at a time, so that its cache misses overlap.
    """
    rest = np.empty(_BATCH, np.int64)
    for first in range(start, stop, _BATCH):
        nodes = leaves[first : min(first + _BATCH, stop)]
        for k in range(len(nodes)):
            nodes[k], rest[k] = 1, tickets[first + k]
        while nodes[0] < len(tree) // 2:
            for k in range(len(nodes)):
                nodes[k], rest[k] = _descend(tree, nodes[k], rest[k])
        for k in range(len(nodes)):
            nodes[k] = nodes[k] - len(tree) // 2 if tickets[first + k] < tree[1] else -1
