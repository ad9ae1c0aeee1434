"""The order in which floats are summed, one rounded addition at a time."""

import numpy as np

BLOCK = 1024
LANE_BYTES = 128


def in_turn(terms):
    total = terms.dtype.type(0)
    for term in terms:
        total = total + term
    return total


def in_lanes(terms):
    """Term i of each whole round goes to lane i. The lanes are folded in halves, and the rest is added."""
    count = LANE_BYTES // terms.itemsize
    whole = len(terms) - len(terms) % count
    lanes = [in_turn(terms[lane:whole:count]) for lane in range(count)]
    while len(lanes) > 1:
        half = len(lanes) // 2
        lanes = [lanes[k] + lanes[half + k] for k in range(half)]
    return lanes[0] + in_turn(terms[whole:])


def block_sums(terms):
    return np.array([in_lanes(terms[first : first + BLOCK]) for first in range(0, len(terms), BLOCK)])


def total(terms):
    return in_lanes(terms) if len(terms) <= BLOCK else total(block_sums(terms))


def vector_length(vector):
    """Of one f64 vector in a list. From 32 elements on, the squares are summed in lanes."""
    squares = vector * vector
    return np.sqrt(in_turn(squares if len(vector) < 32 else block_sums(squares)))
