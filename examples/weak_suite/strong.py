"""What the survivors of weak.py ask for: neighbours that differ, and values that f32 cannot hold."""

import heat
import reference

from kernelproof import check


@check(kernel=heat.heat_step, reference=reference.heat_step, params={"n": [1, 2, 33]})
def random_field(data, n):
    return {"u": data.random_field(n), "rate": 0.1}
