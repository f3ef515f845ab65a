"""The source of a user's method: finding it, and seeing without running it that it was edited."""

import ast
import contextlib
import inspect
import linecache
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.dependencies import (
    DECLARATION,
    Dependencies,
    is_built_in_file,
    path_of,
    state_of_source,
)
from sudmad_bench.plugin.loading import PluginFile, travels_by_value

_CELL = "<cell>"
"""It stands for the path of a notebook's cell, which has another each time that it is run."""


class KeptSource(NamedTuple):
    """A file of a user's method. In a script, `symbol` names the method's function or class."""

    path: str
    content: bytes
    symbol: str = ""


def source_files(method: Configured, used: Dependencies) -> dict[tuple[str, str], KeptSource]:
    """Return the user's Python files among a method's dependencies, by their names and states.

    A file that has been edited since the method used it is left out.
    """
    found, plugin = {}, method.portable.source
    for name, state in used.items():
        is_own = name.endswith(".py") and not is_built_in_file(name)
        if name == DECLARATION and isinstance(plugin, PluginFile):
            found[name, state] = KeptSource(str(plugin.path), plugin.source)
        elif name == DECLARATION and (script := _script_of(method.code)):
            found[name, state] = script
        elif is_own and (path := path_of(name, method.portable.folder)):
            with contextlib.suppress(OSError):
                if state_of_source(content := Path(path).read_bytes()) == state:
                    found[name, state] = KeptSource(str(Path(path).absolute()), content)
    return found


def was_edited(kept: KeptSource) -> bool:
    """Say whether a plugin or script now defines a method differently. If it is gone, say no."""
    with contextlib.suppress(OSError):
        if not kept.symbol:
            return state_of_source(Path(kept.path).read_bytes()) != state_of_source(kept.content)
        if Path(kept.path).is_file():
            present = Path(kept.path).read_bytes()
        elif cell := _script_of(getattr(sys.modules["__main__"], kept.symbol, None)):
            present = cell.content
        else:
            return False
        then, now = (_definitions(source, kept.symbol) for source in (kept.content, present))
        return any(then[name] != now[name] for name in then.keys() & now.keys())
    return False


def _script_of(code: Any) -> KeptSource | None:
    """Return the script or notebook cell that defines a function or class, as it was run."""
    function = inspect.unwrap(getattr(code, "decompose", code))
    module = sys.modules.get(getattr(code, "__module__", ""))
    if not inspect.isfunction(function) or (module and not travels_by_value(module)):
        return None  # A worker imports it, and so it is a dependency of its own.
    path = Path(function.__code__.co_filename)
    content = "".join(linecache.getlines(str(path))).encode()
    if path.is_file():
        path, content = path.absolute(), path.read_bytes()
        try:
            if function.__code__ not in _within(compile(content, path, "exec", dont_inherit=True)):
                return None
        except (SyntaxError, ValueError):
            return None
    place = str(path) if path.is_file() else _CELL
    return KeptSource(place, content, code.__name__) if content else None


def _within(code: CodeType) -> Iterator[CodeType]:
    """Yield the code of every function and class that some code defines, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _within(constant)


def _definitions(source: bytes, symbol: str) -> dict[str, list[str]]:
    """Return, by name, the statements of a script that define a symbol and all that it uses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            script = ast.parse(source)
    except (SyntaxError, ValueError):
        return {}
    nested = [node for node in ast.walk(script) if getattr(node, "name", None) == symbol]
    statements = dict.fromkeys([*script.body, *nested])
    found, waiting = dict[str, list[str]](), {symbol}
    while waiting:
        name = waiting.pop()
        if own := [node for node in statements if name in _defined_by(node)]:
            found[name] = list(map(ast.unparse, own))
        for node in own:
            arguments = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
            waiting |= _names(node, ast.Load) - _names(node, ast.Store) - arguments - found.keys()
    return found


def _defined_by(node: ast.AST) -> set[str]:
    """Return the names that a statement assigns, or its own if it is a function or class."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    return _names(node, ast.Store) if isinstance(node, ast.Assign | ast.AnnAssign) else set()


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    """Return the variables that a statement loads, or those that it stores."""
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}
