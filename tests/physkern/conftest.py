import numba
import pytest


@pytest.fixture
def one_thread():
    """The suites cover the threaded forms, which are slow to compile."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    yield
    numba.set_num_threads(threads)
