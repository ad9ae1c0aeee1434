"""The stateful generators as serial streams of Python integers, one draw at a time."""

import itertools
import math

from reference import GOLDEN, mix

PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


def rotate_left(x, k, bits):
    return (x << k | x >> bits - k) % 2**bits


def xoshiro256pp(s0, s1, s2, s3):
    while True:
        yield (rotate_left((s0 + s3) % 2**64, 23, 64) + s0) % 2**64
        t = (s1 << 17) % 2**64
        s2 ^= s0
        s3 ^= s1
        s1 ^= s2
        s0 ^= s3
        s2 ^= t
        s3 = rotate_left(s3, 45, 64)


def pcg(state, increment):
    while True:
        state = (state * PCG_MULTIPLIER + increment) % 2**128
        high, low = divmod(state, 2**64)
        yield rotate_left(high ^ low, 64 - (state >> 122), 64)


def chacha(key, rounds, counter=0, stream=0):
    """32-bit words, from a key of four 64-bit words."""
    columns = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
    diagonals = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]
    for block in itertools.count(counter):
        data = b"expand 32-byte k" + b"".join(w.to_bytes(8, "little") for w in (*key, block % 2**64, stream))
        initial = [int.from_bytes(data[k : k + 4], "little") for k in range(0, 64, 4)]
        x = list(initial)
        for a, b, c, d in (columns + diagonals) * (rounds // 2):
            for p, q, r, k in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                x[p] = (x[p] + x[q]) % 2**32
                x[r] = rotate_left(x[r] ^ x[p], k, 32)
        yield from ((a + b) % 2**32 for a, b in zip(x, initial, strict=True))


class Lane:
    def __init__(self, method, stream):
        self.method, self.stream = method, stream

    def draw(self, bits=64):
        word = next(self.stream)
        if self.method.startswith("cha_cha"):
            return word if bits == 32 else word + 2**32 * next(self.stream)
        if bits == 64:
            return word
        return word // 2**32 if self.method == "small_rng" else word % 2**32

    def sample(self, law, itemsize, low=0, high=1, mean=0, std=1, p=None, usize=False):
        if law == "uniform":
            return (self.draw() >> 12) * 2**-52 * (high - low) + low
        if law == "normal":
            first = ((self.draw() >> 11) + 0.5) / 2**53
            second = (self.draw() >> 11) / 2**53
            return mean + std * (math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second))
        if law == "bernoulli":
            return p == 1 or self.draw() < math.floor(p * 2**64)
        bits = 32 if itemsize <= 4 or (usize and high < 2**32) else 64
        n = high - low + 1
        while True:
            value, rest = divmod(self.draw(bits) * n, 2**bits)
            if rest >= 2**bits % n:
                return low + value


def seeded_lanes(seed, method):
    master = xoshiro256pp(*(mix(seed + k * GOLDEN) for k in range(4)))
    lanes = []
    for _ in range(32):
        w = [next(master) for _ in range(2 if method == "pcg64_mcg" else 4)]
        if method == "small_rng":
            stream = xoshiro256pp(*w)
        elif method == "pcg64":
            increment = (w[2] + 2**64 * w[3]) | 1
            stream = pcg((w[0] + 2**64 * w[1] + increment) * PCG_MULTIPLIER + increment, increment)
        elif method == "pcg64_mcg":
            stream = pcg((w[0] + 2**64 * w[1]) | 1, 0)
        else:
            stream = chacha(w, int(method.removeprefix("cha_cha")))
        lanes.append(Lane(method, stream))
    return lanes


def fill(lanes, law, out, **given):
    for k in range(out.size):
        chunk = math.ceil(out.size / min(out.size, 32))
        out.flat[k] = lanes[k // chunk].sample(law, out.itemsize, **given)
    return out
