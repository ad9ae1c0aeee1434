"""Tensor, Matrix and VectorList, in both backends."""

from checks_access import *  # noqa: F403
from checks_arithmetic import *  # noqa: F403
from checks_limits import *  # noqa: F403
from checks_maps import *  # noqa: F403
from checks_refusals import *  # noqa: F403
