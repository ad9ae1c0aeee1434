"""It passes, and says little: one size, and a constant field, in which every neighbour looks the same."""

import heat
import reference

from kernelproof import check


@check(kernel=heat.heat_step, reference=reference.heat_step)
def constant_field(data):
    return {"u": data.constant_field(8, value=1.0), "rate": 0.25}
