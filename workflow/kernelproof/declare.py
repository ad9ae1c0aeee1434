"""`@check`: a kernel, its reference and their inputs, validated where they are declared."""

import inspect
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kernelproof.errors import UsageError, unknown
from kernelproof.tolerance import Tolerance

MAX_CASES = 100_000
MAX_LABEL = 80

Params = Mapping[str, Iterable[Any]] | Sequence[Mapping[str, Iterable[Any]]]


@dataclass(frozen=True, eq=False)
class Check:
    """What `@check` declares. docs/checks.md explains each option."""

    builder: Callable[..., Any]
    origin: tuple[Path, int]
    name: str
    kernel: Callable[..., Any]
    reference: Any = None
    params: Params = field(default_factory=dict)
    tolerance: Any = None
    outputs: Sequence[str] = ()
    distributed: bool = False
    reproducible: bool = False
    raises: Any = None
    match: str = ""
    allocator: Callable[[Any], Any] | None = None
    timed: bool = True

    def mistake(self, message: str) -> UsageError:
        return UsageError(f"{self.origin[0]}:{self.origin[1]}: check {self.name!r}: {message}")

    @cached_property
    def cases(self) -> list[Case]:
        combinations = expand(self.params)
        names = [label(params) for params in combinations]
        totals, seen = Counter(names), Counter[str]()
        cases = []
        for name, params in zip(names, combinations, strict=True):
            seen[name] += 1
            cases.append(Case(self, name if totals[name] == 1 else f"{name}#{seen[name]}", params))
        return cases


@dataclass(frozen=True, eq=False)
class Case:
    """One combination of a check's params."""

    check: Check
    name: str
    params: dict[str, Any]

    @property
    def id(self) -> str:
        return f"{self.check.name}[{self.name}]"

    @cached_property
    def tolerances(self) -> Tolerance | Mapping[str, Tolerance]:
        declared = self.check.tolerance
        if callable(declared):
            wanted = inspect.signature(declared).parameters
            declared = declared(**{name: value for name, value in self.params.items() if name in wanted})
        return Tolerance.auto() if declared is None else declared

    def tolerance(self, output: str) -> Tolerance:
        """The tolerance of an output, or of the nearest tuple or dict around it that has one."""
        if isinstance(self.tolerances, Tolerance):
            return self.tolerances
        named = {str(name): tolerance for name, tolerance in self.tolerances.items()}
        while output and output not in named:
            output = output.rpartition(".")[0]
        return named.get(output, Tolerance.auto())


# Each check so far, with the file whose import declared it. The suite loader takes them from here.
declared: list[tuple[Path, Check]] = []


def check[Builder: Callable[..., Any]](*positional: Any, **options: Any) -> Callable[[Builder], Builder]:
    """Declare a check on a function `(data, **params)` that returns the keyword arguments of one case."""
    origin = _importing_line()
    if positional:
        raise UsageError(f"{origin[0]}:{origin[1]}: write @check(kernel=..., reference=...), with keywords")

    def declare(builder: Builder) -> Builder:
        settings = {"name": getattr(builder, "__name__", ""), "kernel": None, **options}
        known = {option.name for option in fields(Check)} - {"builder", "origin"}
        new = Check(builder, origin, **{name: settings[name] for name in known & settings.keys()})
        try:
            for name in settings.keys() - known:
                raise ValueError(unknown("option", name, known))
            _validate(new)
        except (TypeError, ValueError, re.error) as error:
            raise new.mistake(str(error)) from None
        declared.append((origin[0], new))
        return builder

    return declare


def expand(params: Params) -> list[dict[str, Any]]:
    """The product of a dict of lists, or the union of several such products."""
    combinations: list[dict[str, Any]] = []
    for grid in [params] if isinstance(params, Mapping) else params:
        if not isinstance(grid, Mapping):
            raise ValueError("params must be a dict of lists, or a list of such dicts")
        axes = [_axis(name, values) for name, values in grid.items()]
        if len(combinations) + math.prod(map(len, axes)) > MAX_CASES:
            raise ValueError(f"params make more than {MAX_CASES:,} cases; split the check")
        combinations += [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]
    return combinations


def label(params: Mapping[str, Any]) -> str:
    """A name for a combination that is the same in every process."""
    return ",".join(f"{name}={_spell(value)[:MAX_LABEL]}" for name, value in params.items()) or "default"


def _axis(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise ValueError(f"params[{name!r}] must be a list of values: write [{values!r}]")
    # A set's order changes from process to process.
    ordered = sorted(values, key=_spell) if isinstance(values, set | frozenset) else values
    return list(itertools.islice(ordered, MAX_CASES + 1))


def _spell(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"({','.join(map(_spell, value))})"
    if isinstance(value, set | frozenset):
        return _spell(sorted(value, key=_spell))
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{list(value.shape)}"
    return str(getattr(value, "__name__", None) or re.sub(r" at 0x[0-9a-f]+", "", str(value)))


def _importing_line() -> tuple[Path, int]:
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return Path(frame.f_code.co_filename), frame.f_lineno


def _validate(new: Check) -> None:
    if not (isinstance(new.name, str) and new.name):
        raise ValueError("name= must be a string that is not empty")
    if not callable(new.kernel):
        raise ValueError(f"kernel= must be the function under test, not {new.kernel!r}")
    if isinstance(new.outputs, str):
        raise ValueError(f"outputs= must be a list of argument names: write [{new.outputs!r}]")
    if new.allocator is not None and not callable(new.allocator):
        raise ValueError("allocator= must be a function, such as jax.numpy.asarray")
    _validate_expectation(new)
    if not new.cases:
        raise ValueError("params holds an empty list, so there is no case")
    for case in new.cases:
        tolerances = case.tolerances.values() if isinstance(case.tolerances, Mapping) else [case.tolerances]
        if not all(isinstance(tolerance, Tolerance) for tolerance in tolerances):
            raise ValueError(
                "tolerance= must be a Tolerance, such as Tolerance(rtol=1e-12), or a dict of them"
            )
    signature = inspect.signature(new.builder)
    for names in {tuple(case.params) for case in new.cases}:
        try:
            signature.bind("data", **dict.fromkeys(names))
        except TypeError as error:
            wanted = ", ".join(["data", *names])
            raise ValueError(f"{error}. With these params, the function must take ({wanted})") from None


def _validate_expectation(new: Check) -> None:
    if new.raises is None:
        if not callable(new.reference):
            raise ValueError("give reference= (a function that computes the right answer) or raises=")
        if new.match:
            raise ValueError("match= needs raises=")
        return
    kinds = new.raises if isinstance(new.raises, tuple) else (new.raises,)
    if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
        raise ValueError(f"raises= must be an exception class, not {new.raises!r}")
    if new.reference is not None:
        raise ValueError("a check with raises= has no reference; remove one of the two")
    re.compile(new.match)
