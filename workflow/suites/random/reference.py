"""Indexed random numbers and the samplers on them: each coordinate alone, in Python integers and libm."""

import math

import numpy as np

GOLDEN = 0x9E3779B97F4A7C15


def mix(state):
    z = (state + GOLDEN) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def word(seed, step, domain, item, component, draw):
    x = mix(seed ^ 0x6A09E667F3BCC909)
    for coordinate in (step, domain, item, component, draw):
        x = mix(x ^ mix(coordinate + GOLDEN))
    return x


def unit(seed, step, domain, item, component, draw=0):
    return (word(seed, step, domain, item, component, draw) >> 11) / 2**53


def normal(seed, step, domain, item, component):
    first = ((word(seed, step, domain, item, component, 0) >> 11) + 0.5) / 2**53
    second = unit(seed, step, domain, item, component, 1)
    return math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)


def index(seed, step, domain, item, component, n):
    if n == 0:
        return None
    draw = 0
    while True:
        high, low = divmod(word(seed, step, domain, item, component, draw) * n, 2**64)
        if low >= 2**64 % n:
            return high
        draw += 1


def shuffled(values, seed):
    flat = values.ravel().tolist()
    for item in range(len(flat)):
        n = len(flat) - item
        other = index(seed, 0, 0x899F2C5E12BDBA4D, item, 0, n)
        flat[n - 1], flat[other] = flat[other], flat[n - 1]
    return np.array(flat, values.dtype).reshape(values.shape)
