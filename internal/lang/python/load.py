"""Imports a module, and checks that its calls of the project's functions fit their parameters."""

# This runs as one program with installed.py, whose first line makes annotations lazy.
import ast
import contextlib
import importlib
import importlib.util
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
    outermost: set[ast.AST] = {*tree.body}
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
    if type(target) is type and inspect.getattr_static(target, "__new__") is vars(object)["__new__"]:
        target = target.__init__  # type: ignore[misc]
        arguments.append("self")
    if type(target) is not type(misfit) or hasattr(target, "__signature__"):
        return ""
    if not target.__globals__.get("__file__", "").startswith(os.getcwd() + os.sep):
        return ""
    keywords = {one.arg: one for one in call.keywords if one.arg}
    try:
        inspect.signature(target, follow_wrapped=False).bind(*arguments, **keywords)
    except TypeError as error:
        return f"{target.__qualname__}(): {error}"
    return ""


def method_calls(tree: ast.Module, names: dict[str, object]) -> Iterator[tuple[ast.Call, object]]:
    """Pairs each call through `self` with its class's own plain method, unless something may take that one's place."""
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    assigned = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    for definition in tree.body:
        owner = names.get(definition.name) if isinstance(definition, ast.ClassDef) else None
        if type(owner) is not type or owner.__subclasses__():
            continue
        if sum(isinstance(node, ast.ClassDef) for node in ast.walk(definition)) > 1:  # it has another self
            continue
        for call in unguarded_calls(definition):
            callee = call.func
            if isinstance(callee, ast.Attribute) and getattr(callee.value, "id", "") == "self":
                method = vars(owner).get(callee.attr)
                if inspect.isfunction(method) and callee.attr not in assigned:
                    bound = ast.Call(callee, [callee.value, *call.args], call.keywords)
                    yield ast.copy_location(bound, call), method


def absent_exports(module: ModuleType) -> list[str]:
    """Lists the names in __all__ at which `import *` would fail."""
    if "__getattr__" in vars(module):
        return []
    absent = [name for name in vars(module).get("__all__", ()) if not hasattr(module, name)]
    if hasattr(module, "__path__"):
        return [name for name in absent if not importlib.util.find_spec(f"{module.__name__}.{name}")]
    return absent


def check_calls(file: str, tree: ast.Module, names: dict[str, object]) -> None:
    calls = [(call, resolve(call.func, names)) for call in unguarded_calls(tree)]
    for call, target in [*calls, *method_calls(tree, names)]:
        reason = misfit(call, target)
        if reason:
            sys.exit(f"CallError: {os.path.relpath(file)}:{call.lineno}: {reason}")


def check_module(name: str) -> None:
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name in getattr(sys, "stdlib_module_names", ()):
            return  # Python has it on another system, as it has winreg
        raise
    with open(module.__file__ or os.devnull, "rb") as source:
        tree = ast.parse(source.read())
    for absent in absent_exports(module):
        sys.exit(f"NameError: {name}.__all__ lists {absent}, which is not defined")
    check_calls(module.__file__ or name, tree, steady_globals(module, tree))


def check_program(file: str) -> None:
    """Runs only the imports, and so checks only the calls of what they bring."""
    with open(file, "rb") as source:
        tree = ast.parse(source.read())
    module = ModuleType("program")
    module.__package__ = os.path.dirname(os.path.normpath(file)).replace(os.sep, ".")
    for statement in tree.body:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            with contextlib.suppress(Exception, SystemExit):  # it may need the statements before it
                exec(compile(ast.Module([statement], []), file, "exec"), vars(module))  # noqa: S102
        for name in bound_names(statement):
            vars(module).pop(name, None)
    check_calls(file, tree, steady_globals(module, tree))


def main(target: str) -> None:
    del sys.argv[1:]
    if target.startswith("./"):
        check_program(target)
    else:
        check_module(target)


main(sys.argv[1])
