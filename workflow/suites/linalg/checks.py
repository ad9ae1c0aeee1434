"""Products, transposes, traces and the geometry of vectors, in both backends."""

from checks_limits import *  # noqa: F403
from checks_products import *  # noqa: F403
from checks_refusals import *  # noqa: F403
from checks_transposes import *  # noqa: F403
from checks_vectors import *  # noqa: F403
