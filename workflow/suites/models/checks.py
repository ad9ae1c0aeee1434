"""Particle models against particle-by-particle formulas. Every result has the same bits in every cell."""

from checks_edges import *  # noqa: F403
from checks_json import *  # noqa: F403
from checks_networks import *  # noqa: F403
from checks_particles import *  # noqa: F403
from checks_refusals import *  # noqa: F403
