"""The vectorised loops, bit for bit against scalar formulas."""

from checks_elementwise import *  # noqa: F403
from checks_euler import *  # noqa: F403

BUILDS = ["scalar", "avx2", "avx512", "native"]
