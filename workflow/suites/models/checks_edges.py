"""Systems that chance would not build: one frozen particle, no particles, half a box, the limits."""

import sys

import numpy as np
from checks_networks import FORCES, RELATIVE, acted, acted_by_hand, two_on_a_line
from checks_particles import stepped, stepped_by_hand
from systems import EXACT, random_network, random_pairs, random_state

from kernelproof import check
from physkern import models


@check(
    kernel=stepped,
    reference=stepped_by_hand,
    params={"mask": ["alive", "rigid"], "rows": [(0, 1), (63, 64), (64, 65), (149, 150), (0, 150)]},
    timed=False,
    **EXACT,
)
def euler_with_one_run_frozen(data, mask, rows):
    """At either end of a tile of 64, whose other particles all move; or everywhere."""
    state = random_state(data, 150, 2, frozen=0)
    state[mask][slice(*rows)] = mask == "rigid"
    return {"state": state, "order": "explicit"}


@check(kernel=acted, reference=acted_by_hand, params={"n": [0, 1]}, timed=False, **EXACT)
def no_pairs_need_no_particles(data, n):
    network = {"pairs": np.empty((0, 2), int), "k": 1.0, "rest": 1.0}
    return {"state": random_state(data, n, 3), "networks": [network], "options": {}}


@check(kernel=acted, reference=acted_by_hand, timed=False, **FORCES)
def four_dimensions(data):
    networks = [random_network(data, "spring", 12, 40)]
    return {"state": random_state(data, 12, 4), "networks": networks, "options": {}}


@check(kernel=acted, reference=acted_by_hand, params={"m": [2, 3, 300]}, timed=False, **FORCES)
def one_law_listed_for_each_pair(data, m):
    network = {"pairs": random_pairs(data, 12, m), "k": np.full(m, 1.5), "rest": np.full(m, 0.7)}
    return {"state": random_state(data, 12, 3, frozen=0), "networks": [network], "options": {}}


@check(
    kernel=lambda state, networks, options: acted(state, networks, {"box": 0.25}),
    reference=lambda state, networks, options: acted_by_hand(state, networks, {"box": [0.25]}),
    params={"distance": [0.125 - 1e-12, 0.125 + 1e-12, 0.375 - 1e-12, 0.375 + 1e-12]},
    **RELATIVE,
)
def half_a_box_apart(data, distance):
    """The force turns round as the nearest image changes. One number stands for the box."""
    return two_on_a_line(data, distance, rest=0.0)


@check(
    kernel=lambda state, networks, options: acted(state, networks, options)[0]["a"],
    reference=lambda state, networks, options: state["a"],
    params={"law": ["rest", "alpha"]},
    timed=False,
    **EXACT,
)
def a_separation_that_overflows_is_beyond_the_cutoff(data, law):
    inputs = two_on_a_line(data, 1e308, cutoff=(0, 1), **{law: 1.0})
    inputs["state"]["r"][0] = -1e308
    return inputs


def at_the_limits(mass, word):
    bath = models.Langevin(1, 1, word, word)
    return models.Particles([[0.0]], mass=mass).inverse_mass, bath.seed, bath.step


@check(kernel=at_the_limits, reference=lambda mass, word: ([1 / mass], word, word), timed=False, **EXACT)
def least_mass_and_last_step(data):
    return {"mass": sys.float_info.min, "word": 2**64 - 1}
