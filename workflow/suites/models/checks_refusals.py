"""Bad input raises before anything changes. The particles use the case's own arrays, so a change shows."""

import math

import numpy as np
from systems import random_state

from kernelproof import check
from physkern import models
from physkern.models import Langevin, Observer, Particles, PowerLawNetwork, SpringNetwork

PAIRS = [[0, 1], [1, 3]]
NAN = math.nan


def refuses(name, action, match, error=ValueError, distributed=False):
    """`action` gets four particles in two dimensions; on ranks, every rank has four."""

    def kernel(state, comm=None):
        action(Particles(**state, comm=comm))

    @check(name=f"refuses_{name}", kernel=kernel, raises=error, match=match, distributed=distributed)
    def build(data):
        return {"state": random_state(data, 4, 2, frozen=0)}


def springs(pairs=PAIRS, k=1.0, rest=1.0, cutoff=None):
    return SpringNetwork(pairs, k, rest, cutoff)


def spoilt(particles):
    """Particles with a NaN written into their positions, but with the same accelerations."""
    other = Particles(particles.r.copy(), a=particles.a)
    other.r[3, 1] = NAN
    return other


def heated(particles, temperature):
    thermostat = Langevin(1, 1, 1)
    thermostat.temperature = temperature
    thermostat.apply(particles, 0.1)


refuses("nan_position", lambda p: Particles([[0.0], [NAN]]), r"r must be finite.*\(1, 0\)")
refuses("flat_positions", lambda p: Particles([0.0, 1.0]), "r must have shape")
refuses("no_dimensions", lambda p: Particles(np.zeros((3, 0))), "at least one dimension")
refuses("complex_positions", lambda p: Particles(p.r * 1j), "r must hold float64", TypeError)
refuses("short_velocities", lambda p: Particles(p.r, p.v[1:]), "v must have shape")
refuses("short_mask", lambda p: Particles(p.r, alive=[True]), "alive must have shape")
refuses("indices_as_mask", lambda p: Particles(p.r, rigid=[0, 1, 2, 3]), "rigid must hold bool", TypeError)
refuses("zero_mass", lambda p: Particles(p.r, mass=[1, 1, 0, 1]), "mass must be positive.*particle 2 has 0")
refuses("negative_mass", lambda p: Particles(p.r, mass=-1), "mass must be positive")
refuses("subnormal_mass", lambda p: Particles(p.r, mass=1e-310), "mass must be positive")
refuses("infinite_mass", lambda p: Particles(p.r, mass=math.inf), "mass must be finite")
refuses("mass_changed_in_place", lambda p: p.mass.fill(2), "read-only")
refuses("inverse_mass_changed_in_place", lambda p: p.inverse_mass.fill(2), "read-only")
refuses("assigned_nan", lambda p: setattr(p, "v", [[0, 0]] * 3 + [[0, NAN]]), "v must be finite")

refuses("zero_time_step", lambda p: models.explicit_euler(p, 0), "dt must be positive")
refuses("nan_time_step", lambda p: models.semi_implicit_euler(p, NAN), "dt must be finite")
refuses("negative_temperature", lambda p: Langevin(-0.1, 1, 1), "temperature must not be negative")
refuses("temperature_set_later", lambda p: heated(p, NAN), "temperature must be finite")
refuses("negative_friction", lambda p: Langevin(1, -0.1, 1), "gamma must not be negative")
refuses("wide_seed", lambda p: Langevin(1, 1, 2**64), "seed must be from 0")
refuses("wide_step", lambda p: Langevin(1, 1, 1, 2**64), "step must be from 0")
refuses("bath_going_back", lambda p: Langevin(1, 1, 1).apply(p, -0.1), "dt must be positive")
refuses("observer_of_nothing", lambda p: Observer("energy"), "measure must be a function", TypeError)
refuses("observer_every_zero", lambda p: Observer(models.temperature, 0), "every must be from 1")

for name, action in {
    "euler": lambda p: models.explicit_euler(p.r, 0.1),
    "kinetic_summary": lambda p: models.kinetic_summary(p.v),
    "thermostat": lambda p: Langevin(1, 1, 1).apply(p.v, 0.1),
    "accelerate": lambda p: springs().accelerate(p.r),
    "potential": lambda p: springs().potential(p.r),
}.items():
    refuses(f"bare_array_in_{name}", action, "must be a Particles", TypeError)

refuses("index_past_the_end", lambda p: springs([[0, 1], [4, 2]]).accelerate(p), "particle 4", IndexError)
refuses("huge_index", lambda p: springs([[0, 2**62]]).potential(p), "there are only 4", IndexError)
refuses("negative_index", lambda p: springs([[0, -1]]), "particle -1", IndexError)
refuses("fractional_index", lambda p: springs([[0, 1.5]]), "pairs must hold int64", TypeError)
refuses("triples", lambda p: springs([[0, 1, 2]]), "pairs must have shape")
refuses("self_pair", lambda p: springs([[0, 1], [2, 2]]), "pair 1 joins a particle to itself")
refuses("too_many_laws", lambda p: springs(k=[1, 2, 3]), "k must have shape")
refuses("nan_stiffness", lambda p: springs(k=[1, NAN]), "k must be finite")
refuses("infinite_exponent", lambda p: PowerLawNetwork(PAIRS, 1, math.inf), "alpha must be finite")
refuses("negative_rest", lambda p: springs(rest=[1, -0.1]), "rest must not be negative")
refuses("zero_cutoff", lambda p: springs(cutoff=(0, 0)), "a cutoff needs")
refuses("negative_cutoff", lambda p: springs(cutoff=(-0.1, 1)), "a cutoff needs")
refuses("reversed_cutoff", lambda p: springs(cutoff=[(0, 1), (2, 1)]), r"a cutoff needs.*\[2.0, 1.0\]")
refuses("unreachable_cutoff", lambda p: springs(cutoff=(math.inf, math.inf)), "a cutoff needs")
refuses("nan_cutoff", lambda p: springs(cutoff=(0, NAN)), "a cutoff needs")
refuses("flat_box", lambda p: springs().accelerate(p, box=[1, 0]), "box must hold positive")
refuses("infinite_box", lambda p: springs().accelerate(p, box=[1, math.inf]), "box must hold positive")
refuses("box_of_another_dimension", lambda p: springs().accelerate(p, box=[1]), "box must have shape")
refuses("nan_written_into_positions", lambda p: springs().accelerate(spoilt(p)), "r must be finite")
refuses(
    "joining_two_laws", lambda p: springs() + PowerLawNetwork(PAIRS, 1, 1), "unsupported operand", TypeError
)


def on_last_rank(particles, bad, good):
    return bad if particles.comm.rank == particles.comm.size - 1 else good


for name, (action, match) in {
    "mass": (lambda p: Particles(p.r, mass=on_last_rank(p, 0, 1), comm=p.comm), "mass must be positive"),
    "time_step": (lambda p: models.explicit_euler(p, on_last_rank(p, 0, 1)), "dt must be positive"),
    "bath": (lambda p: heated(p, on_last_rank(p, -1, 1)), "temperature must not be negative"),
    "box": (lambda p: springs().accelerate(p, box=[1, on_last_rank(p, 0, 1)]), "box must hold positive"),
}.items():
    refuses(f"bad_{name}_on_one_rank", action, match, distributed=True)


def disagreement(mistake, comm):
    """The message of a mistake that takes two ranks to make. One rank alone must raise nothing."""
    try:
        if mistake == "differ in dimension":
            Particles(np.zeros((1, 1 + comm.rank)), comm=comm)
        elif mistake == "objects differ":
            Particles.from_phys_obj(Particles(np.eye(3) * comm.rank, comm=comm).to_phys_obj(), comm=comm)
        else:
            particles = Particles(np.eye(2), comm=comm)
            springs([[0, particles.bounds[-1] - 1]] if comm.rank == 0 else []).accelerate(particles)
    except ValueError as error:
        return comm.size > 1 and mistake in str(error)
    return comm.size == 1


@check(
    kernel=disagreement,
    reference=lambda mistake: True,
    params={"mistake": ["differ in dimension", "objects differ", "both its ends"]},
    distributed=True,
    reproducible=True,
    timed=False,
)
def ranks_that_disagree(data, mistake):
    return {"mistake": mistake}
