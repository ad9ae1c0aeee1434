"""The values of a failed case, saved for people and the report in a file that `numpy.load` opens."""

from pathlib import Path
from typing import Any

import numpy as np

from kernelproof.answer import Answer
from kernelproof.declare import Case
from kernelproof.errors import UsageError
from kernelproof.files import replacing
from kernelproof.judge import allowance
from kernelproof.spec import token
from kernelproof.values import flatten

ROOM = 256 << 20  # bytes that one cell may save. A replay does not need the files


def path(cell: Path, case_id: str) -> Path:
    return cell.with_name(f"{cell.stem}-{token(case_id)}.npz")


def save(file: Path, case: Case, answer: Answer, outputs: dict[str, Any]) -> int:
    """Write `inputs/NAME`, `actual/NAME`, `expected/NAME` and `allowed/NAME`. Returns the bytes written."""
    arrays = {f"actual/{name}": value for name, value in outputs.items()}
    for name, expected in answer.outputs.items():
        arrays[f"expected/{name}"] = expected.value
        if name in outputs and expected.value.dtype.kind in "fc":
            arrays[f"allowed/{name}"] = allowance(case, answer, name, outputs[name].dtype).at(expected.value)
    for name, value in answer.inputs.thaw(private=False).items():
        try:
            arrays |= {f"inputs/{path}": array for path, array in flatten({name: value}).items()}
        except UsageError:  # an object that holds no plain values
            arrays[f"inputs/{name}"] = repr(value)
    plain = {name: np.asarray(value) for name, value in arrays.items()}
    with replacing(file) as scratch:
        np.savez(scratch, allow_pickle=False, **{name: _storable(value) for name, value in plain.items()})
    return file.stat().st_size


def _storable(array: Any) -> Any:
    return (
        np.array([str(item) for item in array.flat], str).reshape(array.shape)
        if array.dtype.hasobject
        else array
    )
