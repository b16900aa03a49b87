"""What can be seen to be wrong with code before it runs, in words that a model can act on."""

import ast
import builtins
import warnings
from collections.abc import Collection, Iterator
from functools import lru_cache

from accounts.errors import Refusal
from genome import limits
from genome.faults import unknown

MODULES = (
    *("annotationlib", "asyncio", "base64", "binascii", "bisect", "collections", "colorsys", "copy", "csv"),
    *("dataclasses", "datetime", "decimal", "fnmatch", "functools", "hashlib", "itertools", "json", "keyword", "math"),
    *("os", "pathlib", "posixpath", "random", "re", "stat", "statistics", "sys", "time", "tomllib", "typing"),
    "unicodedata",
)
ABSENT_BUILTINS = {
    *("__import__", "aiter", "anext", "ascii", "breakpoint", "bytearray", "callable", "classmethod", "compile"),
    *("delattr", "dir", "exit", "globals", "help", "input", "memoryview", "quit", "staticmethod", "super", "vars"),
}
BUILTINS = {*dir(builtins), "__file__"} - ABSENT_BUILTINS
ABSENT_SYNTAX: dict[type[ast.AST], str] = {
    ast.Yield: "The sandbox has no yield: build a list and return it.",
    ast.YieldFrom: "The sandbox has no yield: build a list and return it.",
    ast.Delete: "The sandbox has no del: use .pop().",
    ast.AsyncWith: "The sandbox has no async with.",
    ast.AsyncFor: "The sandbox has no async for: use a plain for.",
    ast.TryStar: "The sandbox has no except*: use a plain except.",
    ast.TemplateStr: "The sandbox has no t-strings: use an f-string.",
    ast.TypeAlias: "The sandbox has no type statement: use a plain assignment.",
}
LACKS = (
    "It has no files, network or packages such as numpy, and no yield, del, super or @property. "
    "Modules: asyncio (gather, sleep), collections, csv, datetime, decimal, functools, hashlib, itertools, json, "
    "math, random, re, statistics, time."
)
SCRIPT_NAMES = ("text", "hop", "context", "params", "state", "emit", "progress")
IMMEDIATE = ("emit", "progress")
LAZILY_EVALUATED_FIELDS = ("annotation", "returns", "bound", "default_value")
SHOWN_FAULTS = 5

type Fault = tuple[ast.AST, str]


def check_code(code: str, values: Collection[str] = (), awaited: Collection[str] = ()) -> None:
    """Refuses code that cannot work. It may use the names in `values`, and the async functions in `awaited`."""
    if faults := _faults(code, frozenset(values), frozenset(awaited)):
        raise Refusal(" ".join(faults[:SHOWN_FAULTS]), code="bad_code")


@lru_cache(maxsize=256)
def _faults(code: str, values: frozenset[str], awaited: frozenset[str]) -> list[str]:
    if not code.strip() or len(code) > limits.TEXT:
        return [f"There must be code, of at most {limits.TEXT:,} characters."]
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code.removeprefix("\ufeff"))
    except SyntaxError as error:
        return [f"Line {error.lineno or 1}: SyntaxError: {error.msg}: {(error.text or '').strip()[:120]}"]
    except RecursionError, MemoryError, ValueError:
        return ["The code is nested too deeply, or is not text."]
    nodes = list(ast.walk(tree))
    own = {name for node in nodes for name in _bound_by(node)}
    faults = [*_absent(nodes), *_wrong_awaits(nodes, awaited - own, values - own)]
    if "*" not in own:
        faults += _undefined(nodes, own | values | awaited)
    lines: dict[str, int] = {}
    for line, fault in sorted((getattr(node, "lineno", 1), fault) for node, fault in faults):
        lines.setdefault(fault, line)
    return [f"Line {line}: {fault}" for fault, line in lines.items()]


def _bound_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.MatchMapping(rest=str(name)):
            yield name
        case ast.alias(name, alias):
            yield alias or name.partition(".")[0]
        case ast.AST(name=str(name)):  # type: ignore[misc]  # functions, classes, except and match
            yield name


def _absent(nodes: list[ast.AST]) -> Iterator[Fault]:
    for node in nodes:
        match node:
            case ast.Import(aliases):
                yield from _absent_modules(node, [alias.name for alias in aliases])
            case ast.ImportFrom(module):
                yield from _absent_modules(node, [module or "."])
            case ast.ClassDef(body=body):
                if decorated := [part for part in body if isinstance(part, ast.FunctionDef) and part.decorator_list]:
                    yield decorated[0], "The sandbox has no decorators on methods, such as @property."
            case ast.FunctionDef(name):
                if any(isinstance(part, ast.Await) for part in _own_parts(node)):
                    yield node, f"{name} uses await, so it must be an async def, and be awaited."
            case _ if type(node) in ABSENT_SYNTAX:
                yield node, ABSENT_SYNTAX[type(node)]


def _own_parts(function: ast.AST) -> Iterator[ast.AST]:
    parts = list(ast.iter_child_nodes(function))
    while parts:
        yield (part := parts.pop())
        if not isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef):
            parts += ast.iter_child_nodes(part)


def _absent_modules(node: ast.AST, modules: list[str]) -> Iterator[Fault]:
    for module in modules:
        if module.partition(".")[0] not in (*MODULES, "__future__"):
            yield node, f"The sandbox has no module {module}. It has only: {', '.join(MODULES)}."


def _undefined(nodes: list[ast.AST], known: set[str]) -> list[Fault]:
    hints = [getattr(node, field, None) for node in nodes for field in LAZILY_EVALUATED_FIELDS]
    unread = {part for hint in hints if hint for part in ast.walk(hint)}
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in unread]
    missing = {node.id: node for node in reversed(names) if node.id not in known and node.id not in BUILTINS}
    return [(node, _advice(name, known)) for name, node in list(missing.items())[-SHOWN_FAULTS:]]


def _advice(name: str, known: set[str]) -> str:
    if name in ABSENT_BUILTINS:
        return f"The sandbox has no {name}."
    return f"Import {name} first." if name in MODULES else unknown("name", name, known)


def _wrong_awaits(nodes: list[ast.AST], awaited: frozenset[str], values: frozenset[str]) -> Iterator[Fault]:
    awaits_any = any(isinstance(node, ast.Await) for node in nodes)
    for parent in nodes:
        for child in ast.iter_child_nodes(parent):
            if not (isinstance(child, ast.Call) and isinstance(child.func, ast.Name)):
                continue
            name = child.func.id
            used_at_once = isinstance(parent, ast.Expr | ast.BinOp | ast.Attribute | ast.Subscript | ast.FormattedValue)
            if name in awaited and (used_at_once or not awaits_any):
                yield child, f"{name} must be awaited: write await {name}(...)."
            elif name in IMMEDIATE and name in values and isinstance(parent, ast.Await):
                yield child, f"{name} is not async: call it without await."
