import copy
import json
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physkern import io
from physkern.models import Langevin, Particles, PowerLawNetwork, SpringNetwork, explicit_euler
from physkern.space import neighbor_pairs

EXAMPLE = Path(__file__).parents[2] / "examples/particles/crystal.py"
seeds = st.integers(0, 2**32)
finite = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize("cutoff", [3.0, 4.0])
@pytest.mark.parametrize("number", [0, 1])
def test_lennard_jones_matches_nist(shared_data, number, cutoff):
    folder = shared_data / "nist_lj"
    system = json.loads((folder / "reference.json").read_text())["configurations"][number]
    (case,) = (case for case in system["cases"] if (case["scheme"], case["rc"]) == ("truncated", cutoff))
    particles = Particles(np.loadtxt(folder / system["file"], skiprows=2)[:, 1:])

    pairs = neighbor_pairs(particles.r, cutoff, system["box"])
    lennard_jones = PowerLawNetwork(pairs, 48, -13) + PowerLawNetwork(pairs, -24, -7)
    count, energy, virial = lennard_jones.potential(particles, box=system["box"])

    all_pairs_sum = case["computed_here"]
    assert len(pairs) == count / 2 == all_pairs_sum["pairs_minimum_image"]
    assert len(neighbor_pairs(particles.r, cutoff)) == all_pairs_sum["pairs_open_box"]
    for name, value in {"U_pair": energy, "W_pair": virial}.items():
        assert float(f"{value:.5g}") == case["published"][name]  # NIST gives five figures
        assert value == pytest.approx(all_pairs_sum[name], rel=1e-12)


def random_system(seed, dim, n=8):
    rng = np.random.default_rng(seed)
    r = rng.uniform(0, 0.5, (n, dim)) + np.arange(n)[:, None]  # never close to each other
    pairs = np.array([rng.choice(n, 2, replace=False) for _ in range(20)])
    return Particles(r, mass=rng.uniform(0.5, 2, n)), pairs, rng


@settings(max_examples=40)
@given(seeds, st.integers(1, 4), st.sampled_from([None, -13, -2.5, -1, 0, 2]))
def test_force_and_virial_are_derivatives_of_the_energy(seed, dim, alpha):
    particles, pairs, rng = random_system(seed, dim)
    network = SpringNetwork(pairs, 2, 1.5) if alpha is None else PowerLawNetwork(pairs, 2, alpha)

    def slope(direction, h=1e-6):
        up, down = (network.potential(Particles(particles.r + s * direction)).energy for s in (h, -h))
        return (up - down) / (2 * h)

    network.accelerate(particles)
    force, direction = particles.mass[:, None] * particles.a, rng.normal(size=particles.r.shape)
    assert np.vdot(force, direction) == pytest.approx(-slope(direction), rel=1e-5, abs=1e-5)
    assert network.potential(particles).virial == pytest.approx(-slope(particles.r), rel=1e-5, abs=1e-5)
    assert np.abs(force.sum(axis=0)).max() <= 1e-13 * np.abs(force).sum()


def test_a_network_gives_the_same_bits_after_a_change_in_the_thread_count():
    rng = np.random.default_rng(1)
    r, first = rng.random((500, 3)), rng.integers(0, 500, 5000)
    network = SpringNetwork(np.stack([first, (first + rng.integers(1, 500, 5000)) % 500], axis=1), 1, 0.5)
    results, threads = [], numba.get_num_threads()
    for count in (1, threads):
        numba.set_num_threads(count)
        network.accelerate(particles := Particles(r))
        results.append(particles.a.tobytes())
    assert results[0] == results[1]


@given(
    st.lists(st.tuples(st.integers(0, 2**63 - 2), finite, finite, st.floats(0, 1), st.floats(min_value=1))),
)
def test_json_keeps_every_bit(rows):
    first, k, alpha, low, high = ([row[c] for row in rows] for c in range(5))
    network = PowerLawNetwork([(i, i + 1) for i in first], k, alpha, np.column_stack([low, high]))
    for name, column in io.loads(io.dumps(network)).columns().items():
        assert column.tobytes() == network.columns()[name].tobytes()


def test_particles_share_their_arrays_but_not_their_layout():
    r = np.zeros((4, 2))
    particles = Particles(r, v=1)
    r.resize(8)
    particles.r.resize(8)
    explicit_euler(particles, 0.5)
    assert particles.r.shape == (4, 2)
    assert (r == 0.5).all()


def test_a_copy_of_particles_moves_alone():
    particles = Particles(np.zeros((4, 2)), v=1)
    other = copy.deepcopy(particles)
    explicit_euler(other, 0.5)
    assert (other.r == 0.5).all()
    assert not particles.r.any()


def test_a_refused_step_keeps_the_thermostats_counter():
    bath = Langevin(1, 1, seed=1, step=5)
    with pytest.raises(ValueError, match="dt"):
        bath.apply(Particles(np.zeros((2, 2))), 0)
    assert bath.step == 5


def test_example_gives_one_digest(tmp_path):
    def digest(workers, ranks, *options):
        launcher = [Path(sys.executable).with_name("mpiexec.gforker"), "-n", str(ranks)]
        command = [*launcher, sys.executable, "-m", "mpi4py", EXAMPLE, "--shape", "12", "12", "12", *options]
        settings = {"OMP_WAIT_POLICY": "passive", "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1"}
        environment = os.environ | settings | {"NUMBA_NUM_THREADS": str(workers)}
        return subprocess.check_output(command, env=environment, text=True, timeout=300).split()[-1]

    whole = digest(4, 1, "--steps", "40")
    assert digest(1, 2, "--steps", "20", "--save", tmp_path) != whole
    assert digest(1, 3, "--steps", "40", "--restart", tmp_path) == whole
