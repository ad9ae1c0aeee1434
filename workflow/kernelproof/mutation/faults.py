"""The faults of numerical and parallel code, as replacements for one node of a syntax tree."""

import ast
import copy
import math
from collections.abc import Iterator
from typing import Any

ROUND = "rounded_to_f32"  # a builtin while a mutant runs
NUDGE = 1e-9

SWAPS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.Pow: ast.Mult},
    **{ast.FloorDiv: ast.Mod, ast.Mod: ast.FloorDiv, ast.LShift: ast.RShift, ast.RShift: ast.LShift},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.BitXor: ast.BitOr, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq},
}
OPPOSITES = {"min": "max", "max": "min", "minimum": "maximum", "maximum": "minimum"}
FLOAT_FUNCTIONS = {"sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh", "hypot", "dot"}
REDUCTIONS = {"allreduce", "reduce", "bcast", "scan", "exscan", "alltoall", "sendrecv"}
GATHERS = {"allgather", "gather"}
EXCHANGES = REDUCTIONS | GATHERS | {"send", "recv", "wait", "waitall", "scatter", "sendrecv_replace"}

Fault = tuple[str, ast.AST, ast.AST]  # its kind, the node, and what takes the node's place


def in_statement(statement: ast.stmt, counters: set[str]) -> Iterator[Fault]:
    """The faults of a statement, without those of its body. `counters` are names that loops count with."""
    match statement:
        case ast.Expr(ast.Call() as call):
            yield "skipped_exchange" if _is_exchange(call) else "dropped_statement", statement, ast.Pass()
        case ast.AugAssign() | ast.Raise() | ast.Assign([ast.Subscript()]):
            yield "dropped_statement", statement, ast.Pass()
    if isinstance(statement, ast.AugAssign) and type(statement.op) in SWAPS:
        yield "operator", statement, _with(statement, op=SWAPS[type(statement.op)]())
    if not isinstance(statement, ast.Raise | ast.Assert):  # a message is no result
        for part in expressions(statement):
            yield from _walk(part, counters, index=False)


def expressions(statement: ast.stmt) -> list[Any]:
    """What a statement itself evaluates: no annotation, decorator or nested statement."""
    match statement:
        case ast.FunctionDef(args=arguments):
            return [*arguments.defaults, *filter(None, arguments.kw_defaults)]
        case ast.With(items):
            return [item.context_expr for item in items]
        case ast.AnnAssign(value=value):
            return [value] if value else []
        case ast.ClassDef():
            return []
    return [child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.expr)]


def counters_of(function: ast.AST) -> set[str]:
    loops = (node for node in ast.walk(function) if isinstance(node, ast.For | ast.comprehension))
    return {loop.target.id for loop in loops if isinstance(loop.target, ast.Name) and _is_range(loop.iter)}


def _walk(node: ast.AST, counters: set[str], index: bool) -> Iterator[Fault]:
    """`index` tells that the node lies in a subscript or a range, so that it is no float."""
    if isinstance(node, ast.JoinedStr) or _called(node) in ("isinstance", "issubclass"):
        return
    yield from _of_logic(node)
    yield from _of_bounds(node, counters)
    if not index:
        yield from _of_precision(node)
    for child in ast.iter_child_nodes(node):
        inner = index or _is_range(node) or (isinstance(node, ast.Subscript) and child is node.slice)
        yield from _walk(child, counters, inner)


def _of_logic(node: ast.AST) -> Iterator[Fault]:
    if isinstance(node, ast.BinOp | ast.BoolOp) and type(node.op) in SWAPS:
        yield "operator", node, _with(node, op=SWAPS[type(node.op)]())
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), _):
            yield "dropped_term", node, left
        case ast.UnaryOp(ast.USub() | ast.Invert() | ast.Not(), operand):
            yield "sign", node, operand
        case ast.Compare(ops=ops):
            for k, op in enumerate(ops):
                if type(op) in SWAPS:
                    yield "comparison", node, _with(node, ops=[*ops[:k], SWAPS[type(op)](), *ops[k + 1 :]])
        case ast.Call(ast.Name(name) as function) if name in ("min", "max"):
            yield "operator", function, ast.Name(OPPOSITES[name])
        case ast.Call(ast.Attribute(owner, "conj" | "conjugate"), arguments):
            yield "sign", node, arguments[0] if arguments else owner
        case ast.Call(ast.Attribute(attr=name), [value, *_]) if _is_exchange(node):
            if name in REDUCTIONS | GATHERS:  # each rank keeps what it has
                yield "skipped_exchange", node, ast.List([value]) if name in GATHERS else value
    if isinstance(node, ast.Attribute) and node.attr in OPPOSITES:
        yield "operator", node, _with(node, attr=OPPOSITES[node.attr])


def _of_bounds(node: ast.AST, counters: set[str]) -> Iterator[Fault]:
    """A loop only ever gets shorter: what an extra round does beyond an array's end is a matter of chance."""
    match node:
        case ast.Constant(value) if type(value) is int:
            yield "off_by_one", node, ast.Constant(value + 1)
        case ast.Call(args=arguments) if _is_range(node) and arguments:
            start, stop = arguments[:2] if len(arguments) > 1 else (None, arguments[0])
            yield from _shifted("off_by_one", start, ast.Add())
            yield from _shifted("dropped_tail", stop, ast.Sub())
        case ast.Slice(lower, upper):
            yield from _shifted("off_by_one", lower, ast.Add())
            yield from _shifted("dropped_tail", upper, ast.Sub())
        case ast.Subscript(slice=place):
            for index in place.elts if isinstance(place, ast.Tuple) else [place]:
                if isinstance(index, ast.Name) and index.id in counters:
                    yield from _shifted("off_by_one", index, ast.Sub())


def _shifted(kind: str, bound: ast.expr | None, op: ast.operator) -> Iterator[Fault]:
    repeats = isinstance(bound, ast.Constant) and isinstance(op, ast.Add)  # every integer gets that fault
    if bound is not None and not isinstance(bound, ast.Starred) and not repeats:
        yield kind, bound, ast.BinOp(bound, op, ast.Constant(1))


def _of_precision(node: ast.AST) -> Iterator[Fault]:
    if isinstance(node, ast.Constant) and type(node.value) is float and math.isfinite(node.value):
        yield "constant", node, _nudged(node.value)
    if isinstance(node, ast.BinOp | ast.Call) and _looks_like_float(node):
        yield "f32", node, ast.Call(ast.Name(ROUND), [node], [])
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
            for factor in (node.left, node.right):
                if isinstance(factor, ast.Constant) and type(factor.value) is int:
                    yield "constant", factor, _nudged(factor.value)


def _looks_like_float(node: ast.AST) -> bool:
    """A guess from the syntax. Where it is wrong, the rounding finds no f64 and the mutant is invalid."""
    match node:
        case ast.Constant(value):
            return type(value) in (float, complex)
        case ast.BinOp(op=ast.Div()):
            return True
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Pow() as op, right):
            elements = _is_element(left) + _is_element(right)
            enough = elements >= (1 if isinstance(op, ast.Mult | ast.Pow) else 2)
            return enough or _looks_like_float(left) or _looks_like_float(right)
    return _called(node) in FLOAT_FUNCTIONS


def _is_element(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and not ast.unparse(node.value).endswith(("shape", "strides"))


def _nudged(value: float) -> ast.Constant:
    return ast.Constant(float(f"{value * (1 + NUDGE):.15g}") or NUDGE)


def _is_range(node: ast.AST) -> bool:
    return _called(node) in ("range", "prange")


def _is_exchange(call: ast.Call) -> bool:
    """Whether this looks like a call of mpi4py, whose buffer methods are capitalised."""
    if not isinstance(call.func, ast.Attribute):
        return False
    name = call.func.attr
    known = name.lower().removeprefix("i").removesuffix("v") in {word.removesuffix("v") for word in EXCHANGES}
    return known and (name[0].isupper() or "comm" in ast.unparse(call.func.value).lower())


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
