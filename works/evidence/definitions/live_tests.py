"""Finds the tests in a Python or JavaScript file that can fail. A JUnit report shows an empty test as passed."""

import ast
import re
import warnings
from collections.abc import Iterator

_SKIP = re.compile(r"((pytest|mark|unittest|self)\.)*(skip|skipTest|SkipTest)(\(.*)?", re.DOTALL)
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_SCRIPT_TEST = re.compile(
    r"""^[ \t]*(?P<x>x)?(?:it|test|describe)(?P<skip>\.skip|\.todo)?\(\s*(?P<quote>['"`])(?P<name>.+?)(?P=quote)"""
    r"(?P<empty>\s*,[\w\s]*+(?:\([\w\s,]*\))?\s*(?:=>\s*)?\{(?:\s|//.*+|/\*[^*]*+\*/)*+(?:\}|return;?\s*\n))?",
    re.MULTILINE,
)


def live_tests(path: str, source: bytes) -> set[str]:
    """The names of the tests that are neither empty nor always skipped."""
    return {name for name, is_live in _tests(path, source) if is_live}


def silenced_tests(path: str, before: bytes, after: bytes) -> list[str]:
    """The tests that the file still has, but that can no longer fail."""
    now = list(_tests(path, after))
    dead = {name for name, _ in now} - {name for name, is_live in now if is_live}
    return sorted(dead & live_tests(path, before)) if dead else []


def _tests(path: str, source: bytes) -> Iterator[tuple[str, bool]]:
    if _SCRIPT.search(path):
        for test in _SCRIPT_TEST.finditer(source.decode(errors="replace")):
            yield test["name"], not (test["x"] or test["skip"] or test["empty"])
    elif path.endswith(".py"):
        try:
            with warnings.catch_warnings(action="ignore"):
                yield from list(_python_tests(ast.parse(source).body))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return


def _python_tests(body: list[ast.stmt], above: str = "", skipped: bool = False) -> Iterator[tuple[str, bool]]:
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            is_skipped = skipped or any(map(_skips, node.decorator_list))
            if isinstance(node, ast.ClassDef):
                yield from _python_tests(node.body, f"{above}{node.name}.", is_skipped)
            elif node.name.startswith("test"):
                yield above + node.name, not is_skipped and _does_something(node.body)


def _skips(expression: ast.expr) -> bool:
    return bool(_SKIP.fullmatch(ast.unparse(expression)))


def _does_something(body: list[ast.stmt]) -> bool:
    for statement in body:
        match statement:
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Assert(test=ast.Constant(value=True | 1)):
                continue
            case ast.Return(value=None):
                return False
            case ast.Expr(value=call) | ast.Raise(exc=ast.expr() as call):
                return not _skips(call)
        return True
    return False
