"""What a case must give: its inputs, and the reference's outputs with their scales."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof import frozen
from kernelproof.compare import Allowance, unscale
from kernelproof.data import Data
from kernelproof.declare import Case, Check
from kernelproof.errors import unknown
from kernelproof.sensitivity import Probe
from kernelproof.tolerance import LOOSEST_WITHOUT_REASON, Tolerance
from kernelproof.trees import is_float, leaves, transform
from kernelproof.values import flatten

F64 = np.dtype(np.float64)


@dataclass(frozen=True)
class Expected:
    """One output of a reference."""

    value: NDArray[Any]
    scale: NDArray[np.float64] | None
    largest: float  # the greatest finite magnitude
    conditioning: float  # the least `max(|value|, scale) / |value|`
    untouched: bool = False  # it is an argument that the reference left as it was

    @classmethod
    def of(cls, value: NDArray[Any], scale: NDArray[np.float64] | None) -> Expected:
        if value.dtype.kind not in "fc":
            return cls(value, None, 0.0, 1.0)
        sizes = np.abs(np.asarray(value), dtype=np.float64)
        usable = np.isfinite(sizes) & (sizes > 0)
        with np.errstate(over="ignore"):
            least = 1.0 if scale is None else (scale[usable] / sizes[usable]).min(initial=np.inf)
        return cls(value, scale, float(sizes.max(where=usable, initial=0)), max(1.0, float(least)))

    def detects(self, allowance: Allowance) -> float:
        """The least relative fault, applied to every element, that exceeds the allowance of one."""
        if not self.largest:
            return np.nan
        return allowance.atol / self.largest + allowance.rtol * (
            1 if allowance.scale is None else self.conditioning
        )

    def is_loose(self, tolerance: Tolerance) -> bool:
        return max(tolerance.rtol, tolerance.atol / (self.largest or 1)) > LOOSEST_WITHOUT_REASON


@dataclass(frozen=True)
class Answer:
    inputs: frozen.Frozen
    outputs: dict[str, Expected]
    precisions: list[np.dtype[Any]]  # of the float inputs, finest first

    def precision(self, name: str, actual: np.dtype[Any]) -> np.dtype[Any]:
        """The finest precision of the inputs, unless the output has a coarser one that the check uses."""
        ours, theirs = _real(actual), _real(self.outputs[name].value.dtype)
        coarser = ours.itemsize < self.precisions[0].itemsize
        return ours if coarser and ours in (*self.precisions, theirs) else self.precisions[0]

    def save(self, path: Path) -> None:
        outputs = {name: _unmask(expected) for name, expected in self.outputs.items()}
        frozen.save(path, [self.inputs, frozen.freeze([outputs, self.precisions])])

    @classmethod
    def load(cls, path: Path, case: Case, seed: int) -> Answer:
        stored = frozen.load(path)
        if stored is None:
            path.unlink(missing_ok=True)  # so that the next run makes it again
            raise OSError(f"{path} was damaged; run again")
        inputs, rest = stored
        if inputs.objects is None:
            inputs.objects = frozen.freeze(build_inputs(case, Data(seed, case.id))).objects
        outputs, precisions = rest.thaw(private=False)
        return cls(inputs, {name: _mask(*fields) for name, fields in outputs.items()}, precisions)


def prepare(case: Case, data: Data, before_call: Callable[[], None] = lambda: None) -> Answer:
    """Build a case's inputs and evaluate its reference."""
    return solve(case, frozen.freeze(build_inputs(case, data)), before_call)


def build_inputs(case: Case, data: Data) -> dict[str, Any]:
    check = case.check
    inputs = check.builder(data, **case.params)
    if not (isinstance(inputs, Mapping) and all(isinstance(name, str) for name in inputs)):
        raise check.mistake(f'return a dict of arguments, such as {{"x": x}}, not a {type(inputs).__name__}')
    for name in set(check.outputs) - inputs.keys():
        raise check.mistake(f"in outputs=: {unknown('argument', name, inputs)}")
    if check.reference is not None:
        require_arguments(check, "reference", inputs)
    return dict(inputs)


def require_arguments(check: Check, side: str, arguments: Mapping[str, Any]) -> None:
    """The kernel or reference (`side`) must take these keywords, lest a TypeError meet `raises=`."""
    function = getattr(check, side)
    try:
        signature = inspect.signature(getattr(function, "py_func", function))
    except ValueError:  # a builtin may have none
        return
    try:
        signature.bind(**arguments)
    except TypeError as error:
        takes, gets = ", ".join(signature.parameters), ", ".join(arguments)
        mend = "Make the names agree"
        if ("comm" in signature.parameters) != ("comm" in arguments):
            mend = "A kernel gets `comm` if the check has distributed=True, and a reference never does"
        raise check.mistake(f"the {side} takes ({takes}) but gets ({gets}): {error}. {mend}") from None


def solve(case: Case, inputs: frozen.Frozen, before_call: Callable[[], None] = lambda: None) -> Answer:
    """Evaluate the reference: in f64 for outputs that may round, and as the inputs are for the others."""
    check, precisions = case.check, _precisions(inputs.thaw(private=False))
    if check.reference is None:
        return Answer(inputs, {}, precisions)

    def evaluate(arguments: dict[str, Any]) -> dict[str, Any]:
        before_call()
        return collect(check, check.reference(**arguments), arguments)

    def widened() -> dict[str, Any]:
        return dict(transform(inputs.thaw(), _widen))

    rounding = not isinstance(case.tolerances, Tolerance) or case.tolerances.allows_rounding
    results = evaluate(widened() if rounding else inputs.thaw())
    strict = [name for name in results if not case.tolerance(name).allows_rounding]
    if rounding and strict and precisions != [F64]:
        narrow = evaluate(inputs.thaw())
        results |= {name: narrow[name] for name in strict}
    _require_outputs(case, results)
    values, scales = {}, {}
    for name, leaf in results.items():
        value, scales[name] = unscale(leaf)
        values[name] = value.copy()  # the reference may reuse its buffer
    wanted = {
        name: np.asarray(value)
        for name, value in values.items()
        if value.dtype.kind in "fc" and scales[name] is None and case.tolerance(name).kind == "auto"
    }
    if wanted:
        scales |= Probe(widened, _values_of(evaluate), wanted, Data(0, case.id).rng).scales()
    outputs = {name: Expected.of(values[name], scales[name]) for name in values}
    for name, before in collect(check, None, inputs.thaw(private=False)).items() if check.outputs else ():
        if name in values and np.array_equal(before, values[name]):
            outputs[name] = replace(outputs[name], untouched=True)
    return Answer(inputs, outputs, precisions)


def collect(check: Check, returned: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The outputs of one call: the arguments written in place, and whatever else it returned."""
    in_place = {name: arguments[name] for name in check.outputs}
    outputs = flatten(in_place) if in_place else {}
    if returned is None or any(returned is value for value in in_place.values()):
        return outputs or flatten(None)
    return outputs | flatten(returned)


def _values_of(evaluate: Callable[[Any], dict[str, Any]]) -> Callable[[Any], dict[str, Any]]:
    return lambda arguments: {name: unscale(leaf)[0] for name, leaf in evaluate(arguments).items()}


def _require_outputs(case: Case, results: dict[str, Any]) -> None:
    for key in () if isinstance(case.tolerances, Tolerance) else case.tolerances:
        if not any(f"{name}.".startswith(f"{key}.") for name in results):
            raise case.check.mistake(f"in tolerance=: {unknown('output', key, results)}")


def _real(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The precision of a dtype, f64 at the finest."""
    return np.finfo(dtype).dtype if dtype.kind in "fc" and np.finfo(dtype).bits < 64 else F64


def _precisions(inputs: dict[str, Any]) -> list[np.dtype[Any]]:
    floats = [
        leaf for _, leaf in leaves(inputs) if is_float(leaf) and isinstance(leaf, np.ndarray | np.generic)
    ]
    arrays = [leaf for leaf in floats if isinstance(leaf, np.ndarray)]
    return sorted(
        {_real(leaf.dtype) for leaf in arrays or floats} or {F64}, key=lambda dtype: -dtype.itemsize
    )


def _widen(leaf: Any) -> Any:
    if is_float(leaf) and isinstance(leaf, np.ndarray | np.generic) and _real(leaf.dtype) != F64:
        return leaf.astype(np.promote_types(leaf.dtype, F64))
    return leaf


def _unmask(expected: Expected) -> tuple[Any, ...]:
    value, *rest = vars(expected).values()
    mask = np.ma.getmaskarray(value) if isinstance(value, np.ma.MaskedArray) else None
    return np.asarray(value), mask, *rest


def _mask(value: NDArray[Any], mask: NDArray[np.bool_] | None, *rest: Any) -> Expected:
    return Expected(value if mask is None else np.ma.MaskedArray(value, mask), *rest)
