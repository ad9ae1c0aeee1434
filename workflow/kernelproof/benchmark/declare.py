"""How a benchmark is declared, and found in its file."""

import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from kernelproof.benchmark.timing import TRAFFIC


@dataclass(frozen=True)
class Race:
    """One job, done by `ours` and by each of `peers`. All take no arguments and return their result.

    `answer` puts any side's result in the form in which it must agree with the others, within `tolerance`.
    Where results cannot be equal, `unequal` says why, and what `answer` compares instead.

    `bytes_moved` counts what one call must read plus what it must write. `traffic` names the loop whose
    bandwidth it is held against: "read" (a sum), "add" (a new array from others) or "update" (in place).
    """

    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    _: KW_ONLY
    bytes_moved: int | None = None
    traffic: str = "add"
    answer: Callable[[Any], Any] = lambda result: result
    tolerance: Any = None
    unequal: str = ""

    def __post_init__(self) -> None:
        if not self.peers:
            raise ValueError("a race needs at least one peer")
        if self.traffic not in TRAFFIC:
            raise ValueError(f"traffic must be one of {', '.join(TRAFFIC)}, not {self.traffic!r}")


@dataclass(frozen=True)
class Benchmark:
    build_race: Callable[..., Race]
    params: Any
    target: float | Callable[..., float | None] | None
    distributed: bool
    every_build: bool

    @property
    def name(self) -> str:
        return self.build_race.__name__

    def target_for(self, params: Mapping[str, Any]) -> float | None:
        if not callable(self.target):
            return self.target
        return self.target(**{name: params[name] for name in inspect.signature(self.target).parameters})


def benchmark(
    *,
    params: Any = None,
    target: float | Callable[..., float | None] | None = None,
    distributed: bool = False,
    every_build: bool = False,
) -> Callable[[Callable[..., Race]], Benchmark]:
    """Declares `function(data, **params) -> Race`, with `data` and `params` as for a check.

    `target` is the wanted speed-up over the fastest peer, or a function of some params by name. A
    `distributed` function also gets `comm`, and its sides are called on every rank. With `every_build`, it is
    timed in the scalar and other builds too, and not only in the native one.
    """
    return lambda function: Benchmark(function, params or {}, target, distributed, every_build)


def load(path: Path) -> list[Benchmark]:
    """The benchmarks that a file declares. It can import the files beside it."""
    spec = importlib.util.spec_from_file_location(f"benchmark_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise FileNotFoundError(f"{path} is not a Python file")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return [value for value in vars(module).values() if isinstance(value, Benchmark)]
