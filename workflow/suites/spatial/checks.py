"""Lattices, their Laplacian, and the continuous boxes."""

import checks_boxes  # noqa: F401
import checks_laplacian  # noqa: F401
import checks_lattice  # noqa: F401
