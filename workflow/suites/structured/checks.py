"""The seven structures, against their matrices written out in full."""

from checks_elements import *  # noqa: F403
from checks_products import *  # noqa: F403
from checks_refusals import *  # noqa: F403
