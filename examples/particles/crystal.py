"""A crystal of particles joined by springs, warmed by a Langevin thermostat between reflecting walls.

It ends by printing a digest of all positions and velocities, which depends on neither threads nor ranks.
"""

import argparse
import dataclasses
import hashlib
import json
from pathlib import Path

import numpy as np
from mpi4py.MPI import COMM_WORLD as comm

from physkern import io, mpi
from physkern.models import Langevin, Particles, SpringNetwork, kinetic_summary, semi_implicit_euler
from physkern.space import ReflectBox

DT = 0.01


def crystal(shape):
    """This rank's particles, on a lattice of spacing 1. Masses alternate, and the bottom layer is rigid."""
    n = np.prod(shape)
    sites = np.arange(n)[mpi.share(n, comm)]
    r = np.stack(np.unravel_index(sites, shape), axis=1).astype(float)
    return Particles(r, mass=1.0 + sites % 2, rigid=r[:, 2] == 0, comm=comm)


def springs_between_neighbours(shape):
    sites = np.arange(np.prod(shape)).reshape(shape)
    along = [np.moveaxis(sites, axis, 0) for axis in range(3)]
    pairs = np.concatenate([np.stack([rows[:-1].ravel(), rows[1:].ravel()], axis=1) for rows in along])
    # In the order of their first ends, the springs walk through memory only once.
    return SpringNetwork(pairs[pairs[:, 0].argsort(kind="stable")], k=50.0, rest=1.0)


def save(folder, shape, particles, bath):
    folder.mkdir(parents=True, exist_ok=True)
    io.save(folder / "particles.json", particles.to_phys_obj(), comm=comm)
    if comm.rank == 0:
        (folder / "run.json").write_text(json.dumps({"shape": shape, "bath": dataclasses.asdict(bath)}))


def load(folder):
    run = json.loads((folder / "run.json").read_text())
    particles = Particles.from_phys_obj(io.load(folder / "particles.json"), comm=comm)
    return run["shape"], particles, Langevin(**run["bath"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=[50, 50, 40], help="particles along each axis")
    parser.add_argument("--steps", type=int, default=1000, help="the step at which to stop")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write the last state here")
    parser.add_argument("--restart", type=Path, metavar="FOLDER", help="go on from a saved state")
    args = parser.parse_args()

    if args.restart:
        shape, particles, bath = load(args.restart)
    else:
        shape, particles, bath = (
            args.shape,
            crystal(args.shape),
            Langevin(temperature=0.5, gamma=1.0, seed=17),
        )
    springs = springs_between_neighbours(shape)
    walls = ReflectBox(-0.05, np.array(shape) - 0.95)  # just outside the outer layers, which soon hit them

    while bath.step < args.steps:
        particles.a = 0
        springs.accelerate(particles)
        semi_implicit_euler(particles, DT)
        walls.apply(particles.r, particles.v, alive=particles.alive, rigid=particles.rigid, comm=comm)
        bath.apply(particles, DT)
        if bath.step % 100 == 0:
            temperature, energy = kinetic_summary(particles).temperature, springs.potential(particles).energy
            if comm.rank == 0:
                print(f"step {bath.step:5}  temperature {temperature:.4f}  spring energy {energy:.2f}")

    if args.save:
        save(args.save, shape, particles, bath)
    state = mpi.gather_rows(np.hstack([particles.r, particles.v]), comm)
    if comm.rank == 0:
        print("digest", hashlib.sha256(state).hexdigest()[:16])


if __name__ == "__main__":
    main()
