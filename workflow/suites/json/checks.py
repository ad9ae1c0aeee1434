"""Reading and writing JSON, version 2."""

from checks_containers import *  # noqa: F403
from checks_files import *  # noqa: F403
from checks_limits import *  # noqa: F403
from checks_objects import *  # noqa: F403
from checks_refusals import *  # noqa: F403
