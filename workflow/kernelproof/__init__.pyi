from . import mesh
from .compare import assert_close
from .data import Data
from .declare import check
from .discover import SNAKEFILE
from .sources import depends_on
from .tolerance import Scaled, Tolerance

__all__ = ["SNAKEFILE", "Data", "Scaled", "Tolerance", "assert_close", "check", "depends_on", "mesh"]
