"""Lends this installation's own packages to the Python of a conda environment, and nothing else.

Python imports this file at start-up when its folder is on PYTHONPATH. Putting the packages' parent folder
there would, after `pip install`, also replace the environment's NumPy, numba and MPI.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

PACKAGES = ("kernelproof", "physkern")
HOME = Path(__file__).parents[2]
FOLDERS = [str(HOME), str(HOME.parent / "kernels")]  # the second is a checkout's


class Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, FOLDERS) if name in PACKAGES else None

    @staticmethod
    def find_distributions(context: Any) -> Any:
        """Lets a run record kernelproof's version."""
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        folders = [os.environ["KERNELPROOF_SITE"]] if context.name == "kernelproof" else []
        return MetadataPathFinder.find_distributions(
            DistributionFinder.Context(name=context.name, path=folders)
        )


sys.meta_path.insert(0, Finder)
