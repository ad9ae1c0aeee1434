"""Finds random f64 inputs on which the `native` and `fma` builds of the divergence differ beyond rtol=1e-7.

Usage: python search_seeds.py FIRST_SEED STOP_SEED. It prints each find as regression.py holds one.
"""

import json
import os
import subprocess
import sys

import numpy as np

from kernelproof import compiler, mesh
from kernelproof.data import Data

LEVELS, RTOL = 80, 1e-7
SPHERE = mesh.icosahedral(3)


def field(seed):
    return Data(seed, "search").random_field(SPHERE.edges, LEVELS)


def cancellations(seeds):
    """The results that are so much smaller than their terms that rounding shows in the seventh digit."""
    compiler.install(None)
    from physkern.stencils import Grid

    grid = Grid.from_mesh(SPHERE)
    small = 1e-8 * SPHERE.edge_length.mean() / SPHERE.cell_area.mean()
    found = {}
    for seed in seeds:
        result = grid.divergence(field(seed)).ravel()
        found |= {f"{seed} {index}": result[index] for index in np.flatnonzero(abs(result) < small)}
    return found


def main(first, stop):
    native = cancellations(range(first, stop))
    command = [sys.executable, __file__, "--only", *{place.split()[0] for place in native}]
    environment = os.environ | {compiler.FASTMATH: "contract,reassoc"}
    fma = json.loads(subprocess.check_output(command, env=environment))
    for place in (place for place in native if place in fma):
        if (difference := abs(fma[place] / native[place] - 1)) > RTOL:
            seed, index = map(int, place.split())
            cell, level = divmod(index, LEVELS)
            slots = np.argsort(SPHERE.c2e[cell])
            edges = SPHERE.c2e[cell, slots]
            print(f"# seed {seed}, cell {cell}, level {level}: the builds differ by {difference:.2g}")
            print("VELOCITY =", field(seed)[edges, level].tolist())
            print("OUTWARD =", SPHERE.c2e_sign[cell, slots].tolist())
            print("EDGE_LENGTH =", SPHERE.edge_length[edges].tolist())
            print("CELL_AREA =", SPHERE.cell_area[cell])


if __name__ == "__main__":
    if sys.argv[1] == "--only":
        print(json.dumps(cancellations(map(int, sys.argv[2:]))))
    else:
        main(*map(int, sys.argv[1:]))
