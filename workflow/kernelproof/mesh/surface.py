"""The surfaces that a mesh can lie on. Points are Cartesian, with shape `(..., 3)`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Plane:
    """The plane z = 0, periodic along each of x and y whose `period` is not 0."""

    period: tuple[float, float] = (0.0, 0.0)

    def offset(self, a: Floats, b: Floats) -> Floats:
        """From `a` to the nearest image of `b`."""
        step = b - a
        for axis, period in enumerate(self.period):
            if period:
                step[..., axis] -= period * np.round(step[..., axis] / period)
        return step

    def project(self, point: Floats) -> Floats:
        return point * (1, 1, 0)

    def distance(self, a: Floats, b: Floats) -> Floats:
        return _norm(self.offset(a, b))

    def area(self, a: Floats, b: Floats, c: Floats) -> Floats:
        """Of the triangle, positive if it runs counterclockwise seen from above."""
        return np.cross(self.offset(a, b), self.offset(a, c))[..., 2] / 2


@dataclass(frozen=True)
class Sphere:
    """A sphere about the origin."""

    radius: float = 1.0

    def offset(self, a: Floats, b: Floats) -> Floats:
        return b - a

    def project(self, point: Floats) -> Floats:
        return point * (self.radius / _norm(point))[..., None]

    def distance(self, a: Floats, b: Floats) -> Floats:
        return self.radius * 2 * np.arctan2(_norm(b - a), _norm(b + a))

    def area(self, a: Floats, b: Floats, c: Floats) -> Floats:
        """Of the triangle, positive if it runs counterclockwise seen from outside."""
        volume = _dot(a, np.cross(b - a, c - a)) / self.radius
        return self.radius**2 * 2 * np.arctan2(volume, self.radius**2 + _dot(a, b + c) + _dot(b, c))

    def points(self, longitude: Floats, latitude: Floats) -> Floats:
        """From angles in radians."""
        ring = np.cos(latitude)
        directions = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        return self.radius * np.stack(directions, axis=-1)


Surface = Plane | Sphere


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def _norm(a: Floats) -> Floats:
    return np.sqrt(_dot(a, a))
