"""Runs a kernel on one case: verified first, then timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernelproof import independence
from kernelproof.answer import Answer, collect, require_arguments
from kernelproof.declare import Case, Check
from kernelproof.errors import describe
from kernelproof.judge import judge_arguments, judge_exception, judge_outputs, row
from kernelproof.ranks import Alone, world
from kernelproof.rows import ERROR, FAIL, PASS, SEVERITY, Row
from kernelproof.trees import transform
from kernelproof.values import digest, to_host


@dataclass
class Call:
    """What one call of a kernel did on this rank."""

    arguments: dict[str, Any]
    outputs: dict[str, Any] = field(default_factory=dict)
    error: BaseException | None = None
    seconds: float = 0.0


@dataclass
class Trial:
    rows: list[Row]
    seconds: list[float]  # of each timed call, on the slowest rank
    outputs: dict[str, Any]  # of the call that the rows describe, on this rank


def ranks_for(check: Check) -> Alone:
    return world() if check.distributed else Alone()


def run_case(
    case: Case, answer: Answer, repeats: int = 0, before_call: Callable[[], None] = lambda: None
) -> Trial:
    """The first call is never timed, as it may compile or load code. Every call is verified."""
    check, ranks = case.check, ranks_for(case.check)
    independence.require_own_code(check)
    require_arguments(
        check, "kernel", answer.inputs.thaw(private=False) | ({"comm": 0} if check.distributed else {})
    )
    trial, first = Trial([], [], {}), None
    for _ in range(1 + (repeats if check.timed and check.raises is None else 0)):
        before_call()
        call = call_kernel(check, answer.inputs.thaw(), ranks)
        bits = {name: digest(value) for name, value in call.outputs.items()}
        rows = [] if bits == first and call.error is None else _judge(case, answer, call, ranks.rank)
        if first is not None and check.reproducible:
            _fail(
                rows, {name for name in bits if bits[name] != first.get(name)}, "between two calls: a race?"
            )
        failure = next((row.message for row in rows if row.status == ERROR), "")
        everyone = ranks.exchange((rows, call.seconds), failure)
        rows = _combine([rows for rows, _ in everyone], check.reproducible)
        if any(row.status != PASS for row in rows):
            return Trial(rows, [], call.outputs)
        if first is None:
            trial, first = Trial(rows, [], call.outputs), bits
        else:
            trial.seconds.append(max(seconds for _, seconds in everyone))
    return trial


def call_kernel(check: Check, arguments: dict[str, Any], ranks: Alone) -> Call:
    if check.allocator is not None:
        arguments = transform(arguments, lambda leaf: _allocate(check, leaf))
    call = Call(arguments)
    extra = ranks.lend()
    start = time.perf_counter()
    try:
        returned = check.kernel(**arguments, **extra)
        if check.allocator is not None:  # a device may still be at work until its results are fetched
            transform(returned, to_host)
        call.seconds = time.perf_counter() - start
        if ranks.rank == 0:
            call.outputs = collect(check, returned, arguments) if check.raises is None else {}
        elif returned is not None and check.raises is None:
            whole = collect(check, returned, arguments)
            call.outputs = {
                name: whole[name] for name in whole if name.partition(".")[0] not in check.outputs
            }
    except (Exception, SystemExit) as error:
        call.error = error
    return call


def _allocate(check: Check, leaf: Any) -> Any:
    if not isinstance(leaf, np.ndarray):
        return leaf
    assert check.allocator is not None
    placed = check.allocator(leaf)
    if isinstance(getattr(placed, "dtype", None), np.dtype) and placed.dtype != leaf.dtype:
        raise check.mistake(
            f"the allocator turned {leaf.dtype} into {placed.dtype}. Build the inputs as {placed.dtype} or, "
            'for JAX, call jax.config.update("jax_enable_x64", True)'
        )
    return placed


def _judge(case: Case, answer: Answer, call: Call, rank: int) -> list[Row]:
    try:
        if call.error is not None or case.check.raises is not None:
            rows = [judge_exception(case, call.error)]
        else:
            independence.require_own_memory(case.check, call.outputs.values())
            rows = judge_outputs(case, answer, call.outputs, partial=rank > 0)
        return rows + list(judge_arguments(case, answer, call.arguments))
    except Exception as error:  # the other ranks are waiting for this one's rows
        return [row(case, "", ERROR, describe(error))]


def _combine(by_rank: list[list[Row]], reproducible: bool) -> list[Row]:
    """The worst row of any rank for each output, with rank 0's digest."""
    if len(by_rank) == 1:
        return by_rank[0]
    digests = {row.output: row.digest for row in by_rank[0]}
    right = {row.output for row in by_rank[0] if row.status == PASS}
    worst: dict[str, Row] = {}
    for rank, rows in enumerate(by_rank):
        if reproducible:
            _fail(
                rows,
                {row.output for row in rows if digests.get(row.output, row.digest) != row.digest},
                "from rank 0's",
            )
        for new in rows:
            old = worst.get(new.output)
            if old is None or (SEVERITY[new.status], new.max_fraction) > (
                SEVERITY[old.status],
                old.max_fraction,
            ):
                message = new.message and f"rank {rank}: {new.message}"
                if new.status == FAIL and new.output in right and new.digest != digests[new.output]:
                    message += ". Rank 0 is right; the other ranks return the same, or None"
                worst[new.output] = replace(new, message=message, digest=digests.get(new.output, new.digest))
    errors = [row for row in worst.values() if row.status == ERROR]
    return errors or list(worst.values())


def _fail(rows: list[Row], outputs: set[str], how: str) -> None:
    for found in rows:
        if found.output in outputs and found.status == PASS:
            found.status, found.message = FAIL, f"not reproducible: the bits of {found.output} differ {how}"
