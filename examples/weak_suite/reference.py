import numpy as np


def heat_step(u, rate):
    return u + rate * (np.roll(u, 1) + np.roll(u, -1) - 2 * u)
