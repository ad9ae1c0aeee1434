"""A mutant is one fault at one place of a source file."""

import ast
import difflib
import importlib.util
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from kernelproof.files import fingerprint
from kernelproof.mutation import faults

TOP_LEVEL = "<module>"


@dataclass(frozen=True)
class Mutant:
    id: str  # stays the same while its statement and function do, wherever they move in the file
    path: str
    function: str
    fault: str
    span: tuple[int, int, int, int]  # first line and byte, last line and byte
    replacement: str
    is_expression: bool

    @property
    def line(self) -> int:
        return self.span[0]

    def source(self) -> str:
        """The whole mutated file. Every other line keeps its number, and so its compiled code."""
        filler = "\n" * (self.span[2] - self.line)
        if not self.is_expression:
            return self._with(self.replacement + filler)
        bare, bracketed = self._with(self.replacement), self._with(f"({self.replacement}{filler})")
        try:
            return bare if not filler and _dump(bare) == _dump(bracketed) else bracketed
        except SyntaxError:
            return bracketed

    def describe(self) -> dict[str, str]:
        """The lines before and after, and a diff."""
        old, new = read(self.path).split("\n"), self.source().split("\n")
        changed, name = slice(self.line - 1, self.span[2]), short_name(self.path)
        return {
            "before": " ".join(" ".join(old[changed]).split()),
            "after": " ".join(" ".join(new[changed]).split()),
            "diff": "\n".join(difflib.unified_diff(old, new, name, name, lineterm="")),
        }

    def _with(self, text: str) -> str:
        lines, (first, start, last, end) = read(self.path).split("\n"), self.span
        middle = lines[first - 1].encode()[:start].decode() + text + lines[last - 1].encode()[end:].decode()
        return "\n".join([*lines[: first - 1], middle, *lines[last:]])


@dataclass(frozen=True)
class Site:
    """Where a mutant lies, as far as that decides which cases reach it."""

    lines: range  # of its statement, without any body
    function: range | None  # the lines of the outermost function around it
    defines: tuple[str, ...]  # the names that a statement outside any function assigns


@cache
def read(path: str) -> str:
    return importlib.util.decode_source(Path(path).read_bytes())


@cache
def short_name(path: str) -> str:
    """A file's path from its top package on, which is the same on every machine."""
    return str(Path(path).relative_to(top_package(Path(path)).parent))


def top_package(file: Path) -> Path:
    """The outermost package that holds a file, or else the file."""
    while (file.parent / "__init__.py").is_file():
        file = file.parent
    return file


def of_file(path: str) -> Iterator[tuple[Mutant, Site]]:
    seen = Counter[str]()
    for statement, name, function in _statements(ast.parse(read(path)), TOP_LEVEL, None):
        site, counters = _site(statement, function), faults.counters_of(function or statement)
        context = [ast.unparse(part) for part in faults.expressions(statement)]
        for kind, node, new in faults.in_statement(statement, counters):
            text = ast.unparse(new)
            key = fingerprint(short_name(path), name, context, ast.unparse(node), text)
            seen[key] += 1
            identity = fingerprint(key, seen[key])[:10]
            yield Mutant(identity, path, name, kind, _span(node), text, isinstance(node, ast.expr)), site


def _statements(node: ast.AST, name: str, function: Any) -> Iterator[tuple[ast.stmt, str, Any]]:
    """Each statement, with the dotted name of its scope and the outermost function around it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr) or _is_main_guard(child) or _is_type_alias(child):
            continue
        inner, outermost = name, function
        if isinstance(child, ast.FunctionDef | ast.ClassDef):
            inner = child.name if name == TOP_LEVEL else f"{name}.{child.name}"
            outermost = function or (child if isinstance(child, ast.FunctionDef) else None)
        if isinstance(child, ast.stmt):
            yield child, inner, outermost
        yield from _statements(child, inner, outermost)


def _site(statement: Any, function: Any) -> Site:
    last = statement.end_lineno
    if hasattr(statement, "body") and not isinstance(statement, ast.FunctionDef):
        last = max([statement.lineno, *(part.end_lineno for part in faults.expressions(statement))])
    lines = range(statement.lineno, last + 1)
    if function is not None:
        first = min(node.lineno for node in (function, *function.decorator_list))
        body = range(statement.body[0].lineno, last + 1) if statement is function else lines
        return Site(body, range(first, function.end_lineno + 1), ())
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return Site(lines, None, tuple(node.id for node in names if isinstance(node.ctx, ast.Store)))


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _is_type_alias(node: ast.AST) -> bool:
    """A fault in one breaks the import, which would be a kill that no check has earned."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Subscript() | ast.BinOp(op=ast.BitOr())) if not node.col_offset:
            return name.lstrip("_")[:1].isupper() and not name.isupper()
    return False


def _span(node: Any) -> tuple[int, int, int, int]:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _dump(source: str) -> str:
    return ast.dump(ast.parse(source))
