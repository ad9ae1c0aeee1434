"""Random numbers. Seeds are fixed and streams compare exactly: nothing here is a statistical test."""

import checks_indexed  # noqa: F401
import checks_limits  # noqa: F401
import checks_refusals  # noqa: F401
import checks_samplers  # noqa: F401
import checks_stateful  # noqa: F401
