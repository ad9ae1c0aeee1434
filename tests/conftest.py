import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The first example of a test may compile a kernel, so no deadline fits.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public meshes, matrices and known answers, which the repository does not hold."""
    folder = os.environ.get("KERNELPROOF_TEST_DATA")
    if not folder:
        pytest.skip("KERNELPROOF_TEST_DATA does not name the folder of public test data")
    return Path(folder)
