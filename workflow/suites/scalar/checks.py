"""Every scalar type: functions of one number, arithmetic, casts and reductions."""

from checks_casts import *  # noqa: F403
from checks_functions import *  # noqa: F403
from checks_order import *  # noqa: F403
from checks_reductions import *  # noqa: F403
