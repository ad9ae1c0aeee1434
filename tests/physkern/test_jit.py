import os
import subprocess
import sys

import pytest

PROGRAM = """
import numba
import numpy as np
from physkern._jit import threaded

@threaded
def visit(start, stop, room, *arrays):
    visits, threads = arrays
    scratch = np.empty(room)
    for i in range(start, stop):
        visits[i] += len(scratch)
        threads[i] = numba.get_thread_id()

for n in (1, 2, 3, 7, 1001):
    visits, threads = np.zeros(n), np.zeros(n, int)
    visit(n, 1, visits, threads, work=10**9)
    assert (visits == 1).all() and len(set(threads)) == min(n, 3)
visit(n, 2**55, visits, threads, work=10**9)
"""


@pytest.mark.parametrize("layer", ["omp", "workqueue"])
def test_each_item_is_visited_once_and_a_failing_thread_raises(tmp_path, layer):
    (tmp_path / "program.py").write_text(PROGRAM)
    env = os.environ | {"NUMBA_THREADING_LAYER": layer, "NUMBA_NUM_THREADS": "3"}
    program = [sys.executable, tmp_path / "program.py"]
    done = subprocess.run(program, env=env, capture_output=True, text=True)
    assert "RuntimeError: a thread of visit failed" in done.stderr
    assert "visit(n, 2**55" in done.stderr


def test_a_kernel_is_cached_whatever_text_its_file_holds(tmp_path):
    """The copy of `_spread` has the lines of one file and the name of another."""
    (tmp_path / "program.py").write_text('"""' + "It's text.\n" * 200 + '"""' + PROGRAM)
    env = os.environ | {"NUMBA_NUM_THREADS": "3"}
    done = subprocess.run([sys.executable, tmp_path / "program.py"], env=env, capture_output=True, text=True)
    assert "visit(n, 2**55" in done.stderr
