"""Reading and writing JSON, version 2."""

from checks_documents import *  # noqa: F403
from checks_refusals import *  # noqa: F403
