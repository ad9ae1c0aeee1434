"""The raw-storage protocol, Attributes and PhysObj."""

from checks_attributes import *  # noqa: F403
from checks_protocol import *  # noqa: F403
