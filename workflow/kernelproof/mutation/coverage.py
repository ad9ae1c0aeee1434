"""Reads a baseline: which code is a suite's kernels', and which of its cases reach a mutant."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, reduce
from operator import or_
from pathlib import Path
from typing import Any

from kernelproof import sources
from kernelproof.discover import BUILT_IN, FOLDER_ENTRY
from kernelproof.mutation.mutants import Site, read
from kernelproof.mutation.records import read_all
from kernelproof.spec import Spec

QUICK_S = 0.01  # a case that takes less costs next to nothing


class Cell:
    """The cases of a suite on one number of ranks. A set of cases is an integer with a bit for each."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.workers, self.ranks, self.alarms = fields["workers"], fields["ranks"], fields["alarms"]
        self.seconds: dict[str, float] = fields["seconds"]
        self.everyone = (1 << len(self.seconds)) - 1
        self.compiled, self.imported = fields["compiled"], fields["imported"]
        self.masks: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for kind in ("called", "compiled"):
            for path, lines in fields[kind].items():
                for line, mask in lines.items():
                    self.masks[path][int(line)] |= int(mask, 16)
        self.by_file = {path: reduce(or_, lines.values()) for path, lines in self.masks.items()}

    def at(self, path: str, lines: Iterable[int]) -> int:
        masks = self.masks.get(path, {})
        return reduce(or_, (masks.get(line, 0) for line in lines), 0)

    def circles(self, path: str, site: Site, opaque: bool) -> list[int]:
        """The cases that a fault here can affect, in ever wider circles."""
        direct = self.at(path, site.lines)
        if not (opaque or any(str(line) in self.imported.get(path, ()) for line in site.lines)):
            return [direct]
        naming = [self.at(file, _naming(file, site.defines)) for file in self.masks]
        near = [mask for file, mask in self.by_file.items() if file == path or _naming(file, site.defines)]
        circles = [direct, reduce(or_, naming, 0), reduce(or_, near, 0)]
        return circles if site.defines and not opaque else [*circles, self.everyone]


class Baseline:
    def __init__(self, record: Path) -> None:
        self.spec = Spec.load(record.parent)
        head, self._facts, cells = read_all(record)
        self.failures: list[str] = head["failures"]
        self.stamps: dict[str, str] = head["stamps"]
        self.cells = [Cell(fields) for fields in cells]
        self._checks = {case.id: case.check for case in self.spec.cases}

    @cached_property
    def registering(self) -> set[str]:
        return {path for path in self.stamps if sources.extends_numba(path)}

    @cached_property
    def files(self) -> set[str]:
        """Those in which a kernel runs code."""
        ran = {path for cell in self.cells for path in cell.masks} | self.registering
        return {path for path in ran if not Path(path).is_relative_to(BUILT_IN)}

    def distance(self, path: str) -> int:
        """0 for a file that declares checks, 1 for another in the suite's own folder, 2 for a library's."""
        file = Path(self.spec.file)
        if path in self._facts["declaring"]:
            return 0
        return 1 if file.name == FOLDER_ENTRY and Path(path).is_relative_to(file.parent) else 2

    def lines_reached(self, path: str) -> int:
        return len({line for cell in self.cells for line in cell.masks.get(path, ())})

    def enters(self, path: str, function: Iterable[int]) -> bool:
        return any(cell.at(path, function) for cell in self.cells)

    def is_compiled(self, path: str, site: Site) -> bool:
        return any(str(line) in cell.compiled.get(path, ()) for cell in self.cells for line in site.lines)

    def is_kernel_code(self, path: str, site: Site, named: bool) -> bool:
        """Tells kernels from references, builders and wrappers. `named` files hold no mere wrappers."""
        lines, library = site.function, self.distance(path) == 2
        if lines is None:
            return library or any(self._runs(path, [line], named) for line in _naming(path, site.defines))
        if any(line in lines for line in self._facts["references"].get(path, ())):
            return library and self.enters(path, lines)
        if library or self._runs(path, lines, named):
            return True
        # What numba compiles is a kernel, even if no check calls it.
        first = read(path).split("\n")[lines.start - 1]
        return bool(re.match(r"\s*@.*(jit|vectorize|overload|cfunc|stencil)", first))

    def cases(self, cell: Cell, path: str, site: Site) -> list[str]:
        """The cases that a fault here can affect: quick ones first, and each check in turn."""
        names, circles = list(cell.seconds), cell.circles(path, site, bool(self.registering))
        turns, keys = Counter[Any](), {}
        for k in sorted(range(len(names)), key=lambda k: abs(cell.seconds[names[k]] - QUICK_S)):
            circle = next((n for n, mask in enumerate(circles) if mask >> k & 1), None)
            if circle is not None:
                seconds = cell.seconds[names[k]]
                group = (circle, seconds > QUICK_S, self._checks[names[k]])
                turns[group] += 1
                keys[names[k]] = (*group[:2], turns[group], seconds)
        return sorted(keys, key=keys.__getitem__)

    def _runs(self, path: str, lines: Iterable[int], named: bool) -> bool:
        """Whether some case runs these lines as its kernel: compiled, or handing on to no farther file."""
        for cell in self.cells:
            farther = [m for file, m in cell.by_file.items() if self.distance(file) > self.distance(path)]
            if cell.at(path, lines) & ~(0 if named else reduce(or_, farther, 0)):
                return True
        return any(str(line) in cell.compiled.get(path, ()) for cell in self.cells for line in lines)


@cache
def _naming(path: str, names: tuple[str, ...]) -> list[int]:
    """The lines of a file that mention one of the names."""
    pattern = re.compile(rf"\b({'|'.join(names)})\b")
    return [k for k, line in enumerate(read(path).split("\n"), 1) if names and pattern.search(line)]
