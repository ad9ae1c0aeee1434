"""Interactions and weighted selection."""

from checks_interactions import *  # noqa: F403
from checks_limits import *  # noqa: F403
from checks_selection import *  # noqa: F403
