"""Imports a module, and checks that its calls of the project's functions fit their parameters."""

from __future__ import annotations

import ast
import importlib
import inspect
import os
import sys
from collections.abc import Iterator
from types import ModuleType


def unguarded_calls(node: ast.AST) -> Iterator[ast.Call]:
    """Leaves out the calls whose failure is provided for, and those whose arguments only a run can count."""
    if isinstance(node, ast.Try) and any("TypeError" in ast.dump(handler) for handler in node.handlers):
        return
    if isinstance(node, ast.Call):
        unpacks = any(isinstance(one, ast.Starred) for one in node.args) or any(not one.arg for one in node.keywords)
        if not unpacks:
            yield node
    for child in ast.iter_child_nodes(node):
        yield from unguarded_calls(child)


def bound_names(node: ast.AST) -> list[str]:
    if isinstance(node, ast.arg):
        return [node.arg]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    if isinstance(node, ast.alias):
        return [node.asname or node.name]
    return [node.name] if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)) else []


def steady_globals(module: ModuleType, tree: ast.Module) -> dict[str, object]:
    """Gives the names that only an import or a definition at the top level binds, so that nothing hides them."""
    outermost = {*tree.body}
    for statement in tree.body:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            outermost.update(statement.names)
    rebound = {name for node in ast.walk(tree) if node not in outermost for name in bound_names(node)}
    return {name: value for name, value in vars(module).items() if name not in rebound}


def resolve(node: ast.expr, names: dict[str, object]) -> object:
    if isinstance(node, ast.Name):
        return names.get(node.id)
    if isinstance(node, ast.Attribute):
        owner = resolve(node.value, names)
        return vars(owner).get(node.attr) if type(owner) is ModuleType else None
    return None


def misfit(call: ast.Call, target: object) -> str:
    """Says why a function or a plain class of the project would refuse a call's arguments."""
    arguments: list[object] = list(call.args)
    if type(target) is type and target.__new__ is object.__new__:
        target = target.__init__  # type: ignore[misc]
        arguments.append("self")
    if type(target) is not type(misfit) or hasattr(target, "__signature__"):
        return ""
    if not target.__globals__.get("__file__", "").startswith(os.getcwd() + os.sep):
        return ""
    try:
        inspect.signature(target, follow_wrapped=False).bind(*arguments, **{one.arg: one for one in call.keywords})
    except TypeError as error:
        return f"{target.__qualname__}(): {error}"
    return ""


def main(name: str, hidden: list[str]) -> None:
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    del sys.argv[1:]
    module = importlib.import_module(name)
    with open(module.__file__ or os.devnull, "rb") as source:
        tree = ast.parse(source.read())
    names = steady_globals(module, tree)
    for call in unguarded_calls(tree):
        reason = misfit(call, resolve(call.func, names))
        if reason:
            sys.exit(f"CallError: {os.path.relpath(module.__file__ or name)}:{call.lineno}: {reason}")


main(sys.argv[1], sys.argv[2:])
