"""One triangle on which two correct builds disagree beyond rtol=1e-7, in f64.

`search_seeds.py 0 40000` found it among 4.1e9 values of a random field's divergence: seed 1447, cell 580,
level 13. Its three terms cancel to about a part in 1e10, so a fused multiply-add changes the seventh digit.
"""

import numpy as np

VELOCITY = [0.09180614345421767, -0.2909977681314697, 0.4100533777470394]
OUTWARD = [-1, 1, 1]
EDGE_LENGTH = [0.13839358972426133, 0.15816200860036161, 0.1432256785092141]
CELL_AREA = 0.009233967500452262


def inputs():
    mesh = {
        "c2e": [[0, 1, 2]],
        "c2e_sign": [OUTWARD],
        "e2c": [[0, -1] if sign == 1 else [-1, 0] for sign in OUTWARD],
        "edge_length": EDGE_LENGTH,
        "cell_area": [CELL_AREA],
        # The divergence uses none of these.
        "e2v": [[0, 1], [1, 2], [2, 0]],
        "edge_sign": OUTWARD,
        "dual_area": np.ones(3),
        "dual_edge_length": np.ones(3),
        "edge_cell_distance": np.ones((3, 2)),
    }
    return {"mesh": {name: np.array(x) for name, x in mesh.items()}, "field": np.array(VELOCITY)[:, None]}
