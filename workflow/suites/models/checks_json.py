"""The documents of networks and particles, against Python's own JSON module."""

import json
import math

import numpy as np
from systems import EXACT, both_forms, copied, network_of, particles_of, random_network, random_state

from kernelproof import Tolerance, check
from physkern import io, models, mpi

MEMBERS = {"spring": "springs", "power_law": "interactions"}
SIZES = {"law": list(MEMBERS), "m": [0, 1, 40]}


def document(law, network):
    entries = []
    for row, pair in enumerate(network["pairs"].tolist()):
        numbers = {name: float(network[name][row]) for name in ("k", "rest", "alpha") if name in network}
        low, high = network["cutoff"][row].tolist()
        numbers |= {"min_distance": low} if low != 0 else {}
        numbers |= {"max_distance": high} if high != math.inf else {}
        entries.append({"law": numbers, "pair": pair})
    return json.dumps({MEMBERS[law]: entries}, sort_keys=True)


def written(law, network):
    return json.dumps(json.loads(io.dumps(network_of(network))), sort_keys=True)


@check(kernel=written, reference=document, params=SIZES, **EXACT)
def network_is_written(data, law, m):
    return {"law": law, "network": random_network(data, law, 9, m)}


def read(text, law, network):
    result = io.loads(text)
    return type(result).__name__, result.columns()


@check(
    kernel=read,
    reference=lambda text, law, network: (
        {"spring": "SpringNetwork", "power_law": "PowerLawNetwork"}[law],
        copied(network),
    ),
    params=SIZES,
    tolerance=Tolerance.bitwise(),
    reproducible=True,
)
def network_is_read(data, law, m):
    network = random_network(data, law, 9, m)
    network["k"][:1], network["cutoff"][:1] = 5e-324, 0.5
    return {"text": document(law, network), "law": law, "network": network}


SPRING = '{"springs": [{"pair": [0, 1], "law": {"k": 1, "rest": 1}}, {"pair": %s, "law": {%s}}]}'
MALFORMED = {  # the second spring's pair and law, and the place that the refusal must name
    "self_pair": ("[2, 2]", '"k": 1, "rest": 1', r"\[1\]\.pair"),
    "negative_index": ("[-1, 2]", '"k": 1, "rest": 1', r"\[1\]\.pair"),
    "triple": ("[0, 1, 2]", '"k": 1, "rest": 1', r"\[1\]\.pair"),
    "missing_field": ("[0, 2]", '"k": 1', r"\[1\]\.law.*rest"),
    "other_law": ("[0, 2]", '"k": 1, "rest": 1, "alpha": 2', r"\[1\]\.law.*alpha"),
    "duplicate_field": ("[0, 2]", '"k": 1, "k": 2, "rest": 1', r"\[1\]\.law.*duplicate"),
    "null": ("[0, 2]", '"k": 1, "rest": 1, "max_distance": null', r"\[1\]\.law\.max_distance"),
    "infinite": ("[0, 2]", '"k": 1e999, "rest": 1', r"\[1\]\.law\.k"),
    "negative_rest": ("[0, 2]", '"k": 1, "rest": -0.1', r"\[1\]\.law\.rest"),
    "zero_cutoff": ("[0, 2]", '"k": 1, "rest": 0, "max_distance": 0', r"\[1\]\.law\.max_distance"),
    "reversed_cutoff": (
        "[0, 2]",
        '"k": 1, "rest": 0, "min_distance": 2, "max_distance": 1',
        r"\[1\]\.law: min",
    ),
}


def refuses(name, text, place):
    @check(name=f"json_refuses_{name}", kernel=lambda text: io.loads(text), raises=ValueError, match=place)
    def build(data):
        return {"text": text}


for name, (pair, law, place) in MALFORMED.items():
    refuses(name, SPRING % (pair, law), place)


def saved_and_loaded(state, comm=None):
    text = io.dumps(particles_of(state, comm).to_phys_obj(), comm=comm)
    particles = models.Particles.from_phys_obj(
        io.loads(text if comm is None else comm.bcast(text)), comm=comm
    )
    parts = {name: getattr(particles, name) for name in state}
    if comm is None:
        return parts
    return {name: mpi.gather_rows(part, comm, everywhere=True) for name, part in parts.items()}


@both_forms(saved_and_loaded, copied, {"n": [2, 25]}, tolerance=Tolerance.bitwise(), reproducible=True)
def particles_round_trip(data, n):
    return {"state": random_state(data, n, 3, frozen=0.4)}


def with_wide_masses(state):
    obj = particles_of(state).to_phys_obj()
    obj["mass"] = np.ones((len(state["r"]), 2))
    models.Particles.from_phys_obj(obj)


@check(kernel=with_wide_masses, raises=ValueError, match="mass must have shape")
def particles_refuse_wide_masses(data):
    return {"state": random_state(data, 3, 3)}
