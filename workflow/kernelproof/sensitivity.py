"""The scale for `Tolerance.auto()`, found by nudging the inputs of the reference. No kernel is involved."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof.compare import growth
from kernelproof.trees import is_float, leaves, transform

SAMPLES = 8
# Relative nudges, for a reference that works in f64 and for one that rounds to f32.
STEPS = (2.0**-30, 2.0**-38, 2.0**-44, 2.0**-48)
COARSE_STEPS = (2.0**-9, 2.0**-13, 2.0**-17, 2.0**-20)
LINEAR = 0.25  # how far the slopes at two steps may differ

Arrays = dict[str, NDArray[Any]]


@dataclass
class Probe:
    """A reference as a black box, around one point."""

    inputs: Callable[[], dict[str, Any]]  # a fresh copy
    evaluate: Callable[[dict[str, Any]], Arrays]
    expected: Arrays  # the outputs that need a scale
    rng: np.random.Generator

    def scales(self) -> Arrays:
        """For each element, the size against which its rounding error is to be measured."""
        arguments = [
            name for name, value in self.inputs().items() if any(is_float(x) for _, x in leaves(value))
        ]
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            scales = {name: np.zeros(value.shape) for name, value in self.expected.items()}
            unsure = {name: np.isfinite(value) for name, value in self.expected.items()}
            for estimate, sure in self._estimates(arguments) if arguments else ():
                for name in scales:
                    scales[name] = np.where(
                        unsure[name], np.maximum(scales[name], estimate[name]), scales[name]
                    )
                    unsure[name] &= ~sure[name]
                if not any(mask.any() for mask in unsure.values()):
                    break
            terms = self._fan_in()
            sizes = {name: np.maximum(np.abs(value), scales[name]) for name, value in self.expected.items()}
            return {name: np.nan_to_num(sizes[name] * growth(terms[name]), posinf=0) for name in sizes}

    def _estimates(self, arguments: list[str]) -> Iterator[tuple[Arrays, Arrays]]:
        """The plain estimate, then those for elements that sit near a jump or the edge of the domain."""
        coarse = any(np.finfo(value.dtype).eps > 1e-10 for value in self.expected.values())
        steps = COARSE_STEPS if coarse else STEPS
        for pair in pairwise(steps):
            yield self._slopes(arguments, pair)
        yield self._slopes(arguments, steps[:2], inward=True)
        # An argument such as an exponent or a 0/1 mask spoils every sample that it is part of.
        for argument in arguments if len(arguments) > 1 else ():
            yield self._slopes([argument], steps[:2])[0], dict.fromkeys(self.expected, np.zeros((), bool))

    def _slopes(
        self, arguments: list[str], steps: tuple[float, ...], inward: bool = False
    ) -> tuple[Arrays, Arrays]:
        """The RMS change per relative nudge, and where half the samples or more could be used.

        A sample counts only where two sizes of the same nudge give the same slope. At a jump they do not.
        """
        norms = {name: np.zeros(value.shape) for name, value in self.expected.items()}
        counts = {name: np.zeros(value.shape, np.uint8) for name, value in self.expected.items()}
        for seed in self.rng.integers(2**63, size=SAMPLES):
            far, near = (
                self._changes(_nudge(self.inputs(), arguments, step, seed, inward)) for step in steps
            )
            for name in norms:
                outer, inner = far[name] / steps[0], near[name] / steps[1]
                slope = np.minimum(np.abs(outer), np.abs(inner))
                linear = (np.abs(outer - inner) <= LINEAR * slope) & np.isfinite(slope)
                norms[name] = np.hypot(norms[name], np.where(linear, slope, 0))
                counts[name] += linear
        rms = {name: norms[name] / np.sqrt(np.maximum(counts[name], 1.0)) for name in norms}
        return rms, {name: count >= SAMPLES // 2 for name, count in counts.items()}

    def _fan_in(self) -> Arrays:
        """Roughly how many inputs each element depends on: it moves when one in that many is nudged."""
        total = sum(np.size(leaf) for _, leaf in leaves(self.inputs()) if is_float(leaf))
        terms = {name: np.ones(value.shape) for name, value in self.expected.items()}
        moving = {name: np.ones(value.shape, bool) for name, value in self.expected.items()}
        one_in = 64
        while max(one_in, 256) <= total and any(mask.any() for mask in moving.values()):
            changes = self._changes(_nudge_few(self.inputs(), one_in, self.rng))
            for name in terms:
                moving[name] &= np.abs(changes[name]) > 0
                terms[name][moving[name]] = one_in
            one_in *= 4
        # By chance the nudges miss a few elements of a product. What most elements show holds for those too.
        return {
            name: np.maximum(n, np.quantile(n, 0.25, method="lower")) if n.size else n
            for name, n in terms.items()
        }

    def _changes(self, inputs: dict[str, Any]) -> Arrays:
        """How each output moved, or NaN where the reference gave no answer."""
        try:
            outputs = self.evaluate(inputs)
        except Exception:  # the nudge left the reference's domain
            outputs = {}
        return {
            name: np.asarray(outputs[name]) - value
            if name in outputs and outputs[name].shape == value.shape
            else np.full(value.shape, np.nan)
            for name, value in self.expected.items()
        }


def _nudge(
    inputs: dict[str, Any], arguments: list[str], step: float, seed: Any, inward: bool
) -> dict[str, Any]:
    rng = np.random.default_rng(seed)

    def change(leaf: Any) -> Any:
        if not is_float(leaf):
            return leaf
        noise = rng.standard_normal(np.shape(leaf))
        return _times(leaf, 1 + step * (-np.abs(noise) if inward else noise))

    return inputs | transform({name: inputs[name] for name in arguments}, change)


def _nudge_few(inputs: dict[str, Any], one_in: int, rng: np.random.Generator) -> dict[str, Any]:
    """Shrink one float, chosen at random, in every run of `one_in`."""
    total = sum(np.size(leaf) for _, leaf in leaves(inputs) if is_float(leaf))
    factors = np.ones(total + one_in)
    starts = np.arange(0, total, one_in)
    factors[starts + rng.integers(one_in, size=len(starts))] -= 2.0**-18 * (1 + rng.random(len(starts)))
    used = 0

    def change(leaf: Any) -> Any:
        nonlocal used
        if not is_float(leaf):
            return leaf
        used += np.size(leaf)
        return _times(leaf, factors[used - np.size(leaf) : used].reshape(np.shape(leaf)))

    return dict(transform(inputs, change))


def _times(leaf: Any, factor: Any) -> Any:
    if isinstance(leaf, np.ndarray):
        return np.multiply(leaf, factor, out=np.empty_like(leaf))
    return type(leaf)(leaf * float(factor))
