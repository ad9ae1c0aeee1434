"""Particle models, particle by particle and pair by pair.

A state is a dict of r, v and a, each (n, dim), and of mass, alive and rigid, each (n,).
"""

import math

import numpy as np

EPSILON = 2.0**-52
LANGEVIN_DOMAIN = 0xC7C7D2529B536071
GOLDEN = 0x9E3779B97F4A7C15


def selected(state, alive_only):
    return [i for i in range(len(state["r"])) if state["alive"][i] or not alive_only]


def euler(state, order, dt):
    r, v, a = state["r"], state["v"], state["a"]
    for i in selected(state, alive_only=True):
        if state["rigid"][i]:
            continue
        if order == "explicit":
            r[i] = r[i] + v[i] * dt
            v[i] = v[i] + a[i] * dt
        else:
            v[i] = v[i] + a[i] * dt
            r[i] = r[i] + v[i] * dt


def kinetic_summary(state, alive_only):
    chosen = selected(state, alive_only)
    mass, v = state["mass"].tolist(), state["v"].tolist()
    energy = math.fsum(0.5 * mass[i] * x**2 for i in chosen for x in v[i])
    temperature = 2 * energy / (len(chosen) * state["v"].shape[1]) if chosen else 0.0
    return {"count": len(chosen), "energy": energy, "temperature": temperature}


def spring(distance, k, rest):
    """The force that pulls the two ends together, and the potential energy."""
    return k * (distance - rest), 0.5 * k * (distance - rest) ** 2


def power_law(distance, k, alpha):
    if alpha == -1:
        return -k / distance, -k * math.log(distance)
    return -k * distance**alpha, -k * distance ** (alpha + 1) / (alpha + 1)


def nearest_image(x, length):
    while x > length / 2:
        x -= length
    while x < -length / 2:
        x += length
    return x


def active_pairs(state, network, box, alive_only):
    """Yields (i, j, d, |d|, force, energy) for each pair that is not skipped."""
    r, m = state["r"].tolist(), len(network["pairs"])
    law, parameter = (spring, "rest") if "rest" in network else (power_law, "alpha")
    ks, values = (np.broadcast_to(network[name], m).tolist() for name in ("k", parameter))
    cutoffs = np.broadcast_to(network.get("cutoff", (0, math.inf)), (m, 2)).tolist()
    for (i, j), k, value, (low, high) in zip(network["pairs"].tolist(), ks, values, cutoffs, strict=True):
        if alive_only and not (state["alive"][i] and state["alive"][j]):
            continue
        d = [to - start for start, to in zip(r[i], r[j], strict=True)]
        if box is not None:
            d = [nearest_image(x, length) for x, length in zip(d, box, strict=True)]
        squared = sum(x * x for x in d)
        distance = math.sqrt(squared)
        if squared > EPSILON and low <= distance <= high:
            yield i, j, d, distance, *law(distance, k, value)


def accelerate(state, network, box=None, alive_only=True):
    a, mass = state["a"].tolist(), state["mass"].tolist()
    for i, j, d, distance, force, _ in active_pairs(state, network, box, alive_only):
        for c, x in enumerate(d):
            if not state["rigid"][i]:
                a[i][c] += force * x / distance / mass[i]
            if not state["rigid"][j]:
                a[j][c] -= force * x / distance / mass[j]
    state["a"][:] = np.reshape(a, state["a"].shape)


def energy_and_virial(state, network, box=None, alive_only=True):
    pairs = list(active_pairs(state, network, box, alive_only))
    return {
        "count": len(pairs),
        "energy": math.fsum(energy for *_, energy in pairs),
        "virial": math.fsum(-distance * force for *_, distance, force, _ in pairs),
    }


def mix(x):
    """SplitMix64's output for the state x."""
    x = (x + GOLDEN) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def word(seed, *coordinates):
    x = mix(seed ^ 0x6A09E667F3BCC909)
    for c in coordinates:
        x = mix(x ^ mix(c + GOLDEN))
    return x


def normal(seed, step, domain, item, component):
    first, second = (word(seed, step, domain, item, component, draw) >> 11 for draw in (0, 1))
    return math.sqrt(-2 * math.log((first + 0.5) / 2**53)) * math.cos(2 * math.pi * second / 2**53)


def langevin(state, temperature, gamma, seed, step, dt, alive_only=True):
    v = state["v"]
    for i in selected(state, alive_only):
        if state["rigid"][i]:
            continue
        spread = math.sqrt(temperature / state["mass"][i] * (1 - math.exp(-2 * gamma * dt)))
        for c in range(v.shape[1]):
            v[i, c] = math.exp(-gamma * dt) * v[i, c] + spread * normal(seed, step, LANGEVIN_DOMAIN, i, c)
