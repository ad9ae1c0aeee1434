"""State, Euler steps, observers, the thermostat, and all of them coupled with springs."""

import dataclasses

import numpy as np
import reference
from systems import (
    BOTH,
    CLOSE,
    EXACT,
    STEPS,
    both_forms,
    copied,
    motion,
    motion_of,
    network_of,
    particles_of,
    random_pairs,
    random_state,
)

from kernelproof import Tolerance, check
from physkern import models


def columns(particles):
    names = ("r", "v", "a", "mass", "inverse_mass", "alive", "rigid")
    return {name: getattr(particles, name) for name in names}


def described(state, route):
    if route == "assigned":
        particles = models.Particles(np.zeros_like(state["r"]))
        for name, column in state.items():
            setattr(particles, name, column)
    elif route == "strided":
        particles = models.Particles(**{name: column[::-1].copy()[::-1] for name, column in state.items()})
    else:
        particles = particles_of(state)
    return columns(particles), (len(particles), particles.dim, particles.first), repr(particles)


def described_by_hand(state, route):
    n, dim = state["r"].shape
    inverse = np.array([1 / mass for mass in state["mass"]])
    return copied(state) | {"inverse_mass": inverse}, (n, dim, 0), f"<{n} particles in {dim} dimensions>"


@check(
    kernel=described,
    reference=described_by_hand,
    params=[
        {"n": [7], "route": ["constructed", "assigned", "strided"]},
        {"n": [0], "route": ["constructed"]},
    ],
    **EXACT,
)
def particle_state(data, n, route):
    return {"state": random_state(data, n, 2, frozen=0.4), "route": route}


def default_columns(r):
    n, zeros = len(r), np.zeros(np.shape(r))
    masses = {"mass": np.ones(n), "inverse_mass": np.ones(n)}
    return {
        "r": np.array(r, float),
        "v": zeros,
        "a": zeros,
        **masses,
        "alive": [True] * n,
        "rigid": [False] * n,
    }


@check(kernel=lambda r: columns(models.Particles(r)), reference=default_columns, **EXACT)
def default_state(data):
    return {"r": [[1], [2], [3]]}


def step_with_one_array(x, read_only):
    """The same array is given as r, v and a, which must still move apart."""
    x = x.copy()
    x.flags.writeable = not read_only
    particles = models.Particles(x, x, x)
    models.explicit_euler(particles, 0.5)
    return motion(particles)


@check(
    kernel=step_with_one_array,
    reference=lambda x, read_only: {"r": x + x * 0.5, "v": x + x * 0.5, "a": x.copy()},
    params={"read_only": BOTH},
    **EXACT,
)
def shared_input_arrays(data, read_only):
    return {"x": data.random_field(5, 2), "read_only": read_only}


def stepped(state, order, comm=None):
    particles = particles_of(state, comm)
    STEPS[order](particles, 0.02)
    return motion(particles)


def stepped_by_hand(state, order):
    state = copied(state)
    reference.euler(state, order, 0.02)
    return motion_of(state)


@both_forms(
    stepped, stepped_by_hand, {"order": list(STEPS), "n": [0, 203], "frozen": [0.0, 0.3, 1.0]}, **EXACT
)
def euler(data, order, n, frozen):
    return {"state": random_state(data, n, 3, frozen), "order": order}


def kinetic(state, options, comm=None):
    particles = particles_of(state, comm)
    count, energy, temperature = models.kinetic_summary(particles, **options)
    alone = models.kinetic_energy(particles, **options), models.temperature(particles, **options)
    return {"count": count, "energy": energy, "temperature": temperature}, alone


def kinetic_by_hand(state, options):
    summary = reference.kinetic_summary(state, options.get("alive_only", True))
    return summary, (summary["energy"], summary["temperature"])


@both_forms(
    kinetic,
    kinetic_by_hand,
    [
        {"n": [1, 1024, 2500], "dim": [1, 2, 3], "frozen": [0.15], "alive_only": BOTH},
        {"n": [0, 5], "dim": [4], "frozen": [1.0], "alive_only": BOTH},
        {"n": [40_001], "dim": [2], "frozen": [0.15], "alive_only": [True]},
    ],
    on_ranks={"n": [2, 2500], "dim": [3], "frozen": [0.15], "alive_only": BOTH},
    tolerance=Tolerance(atol=0, rtol=4e-15),  # sums of positive terms
    reproducible=True,
)
def kinetic_summary(data, n, dim, frozen, alive_only):
    return {
        "state": random_state(data, n, dim, frozen),
        "options": {} if alive_only else {"alive_only": False},
    }


def observed(state, comm=None):
    particles = particles_of(state, comm)
    observers = (
        models.Observer(models.kinetic_energy),
        models.Observer(models.temperature, 3, alive_only=False),
    )
    for _ in range(8):
        for observe in observers:
            observe(particles)
        models.explicit_euler(particles, 0.1)
    return tuple((observer.steps, observer.values) for observer in observers)


def observed_by_hand(state):
    state, energies, temperatures = copied(state), [], []
    for _ in range(8):
        energies.append(reference.kinetic_summary(state, alive_only=True)["energy"])
        temperatures.append(reference.kinetic_summary(state, alive_only=False)["temperature"])
        reference.euler(state, "explicit", 0.1)
    return (list(range(8)), energies), ([0, 3, 6], temperatures[::3])


@both_forms(observed, observed_by_hand, {"n": [40]}, **CLOSE)
def observers(data, n):
    return {"state": random_state(data, n, 2)}


def bathed(state, bath, steps, options, comm=None):
    """The thermostat is rebuilt from its state after the first step."""
    particles, thermostat = particles_of(state, comm), models.Langevin(**bath)
    for step in range(steps):
        thermostat.apply(particles, 0.25, **options)
        if step == 0:
            thermostat = models.Langevin(**dataclasses.asdict(thermostat))
    return motion(particles), thermostat.step


def bathed_by_hand(state, bath, steps, options):
    state, first = copied(state), bath.get("step", 0)
    for step in range(first, first + steps):
        reference.langevin(state, **bath | {"step": step}, dt=0.25, **options)
    return motion_of(state), first + steps


BATHS = {
    "warm": {"temperature": 1.7, "gamma": 0.9, "seed": 17},
    "late": {"temperature": 0.4, "gamma": 30.0, "seed": 2**64 - 1, "step": 2**63 + 5},
    "cold": {"temperature": 0.0, "gamma": 0.9, "seed": 0},
    "frictionless": {"temperature": 1.7, "gamma": 0.0, "seed": 1},
}


@both_forms(
    bathed,
    bathed_by_hand,
    [
        {"bath": list(BATHS), "n": [33], "dim": [3], "steps": [3], "alive_only": BOTH},
        {"bath": ["warm"], "n": [0, 512, 513, 4100], "dim": [1], "steps": [1], "alive_only": [True]},
    ],
    on_ranks={"bath": ["warm"], "n": [2, 300], "dim": [2], "steps": [3], "alive_only": [True]},
    tolerance=Tolerance(atol=2e-14, rtol=2e-14),
    reproducible=True,
)
def langevin(data, bath, n, dim, steps, alive_only):
    options = {} if alive_only else {"alive_only": False}
    return {"state": random_state(data, n, dim), "bath": BATHS[bath], "steps": steps, "options": options}


def trajectory(state, springs, order, bath, comm=None):
    particles, network = particles_of(state, comm), network_of(springs)
    thermostat = bath and models.Langevin(**bath)
    for _ in range(100):
        particles.a = 0
        network.accelerate(particles)
        STEPS[order](particles, 0.01)
        if thermostat:
            thermostat.apply(particles, 0.01)
    return motion(particles), network.potential(particles).energy, models.kinetic_energy(particles)


def trajectory_by_hand(state, springs, order, bath):
    state = copied(state)
    for step in range(100):
        state["a"][:] = 0
        reference.accelerate(state, springs)
        reference.euler(state, order, 0.01)
        if bath:
            reference.langevin(state, **bath, step=step, dt=0.01)
    potential, kinetic = reference.energy_and_virial(state, springs), reference.kinetic_summary(state, True)
    return motion_of(state), potential["energy"], kinetic["energy"]


@both_forms(
    trajectory,
    trajectory_by_hand,
    {"order": list(STEPS), "bath": [None, "warm"]},
    on_ranks={"order": ["semi_implicit"], "bath": ["warm"]},
    **CLOSE,
)
def spring_trajectory(data, order, bath):
    springs = {"pairs": random_pairs(data, 31, 70), "k": data.random_field(70, low=1, high=3), "rest": 1.2}
    return {"state": random_state(data, 31, 3), "springs": springs, "order": order, "bath": BATHS.get(bath)}
