"""Imports a module, and checks its calls of the project's functions and the names that it takes from modules."""

# This runs as one program with installed.py, whose first line makes annotations lazy.
import ast
import configparser
import contextlib
import importlib
import importlib.util
import inspect
import os
import pathlib
import re
import sys
import traceback
from collections.abc import Iterator
from types import ModuleType

# What these hold depends on the system.
SYSTEM_MODULES = re.compile(
    r"(os|sys|signal|ctypes|socket|subprocess|select|selectors|asyncio|errno|time|mmap|stat|ssl|locale|resource|fcntl"
    r"|termios|socketserver|multiprocessing|readline|curses|builtins|__main__)($|\.)"
)
# Code that mentions one of these may know that a name can be absent.
GUARDS = re.compile(r"hasattr|AttributeError|version|platform|TYPE_CHECKING|\bPY_?\d", re.IGNORECASE)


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


def lacks(owner: ModuleType, name: str) -> bool:
    """Reports whether a module has no such name, and will not get it later."""
    if SYSTEM_MODULES.match(owner.__name__) or "__getattr__" in vars(owner) or hasattr(owner, name):
        return False
    if hasattr(owner, "__path__") and importlib.util.find_spec(f"{owner.__name__}.{name}"):
        # Other packages' parts are often imported by the code around. The test runner imports many of Python's own.
        return owner.__name__.partition(".")[0] in getattr(sys, "stdlib_module_names", ())
    with contextlib.suppress(OSError, TypeError):  # a compiled module has no source
        nodes = ast.walk(ast.parse(inspect.getsource(owner)))
        return not any(name in bound_names(node) or getattr(node, "value", None) == name for node in nodes)
    return True


def check_attributes(file: str, tree: ast.Module, names: dict[str, object]) -> None:
    """Finds a call that a mock, or an import by the test runner, would let pass."""
    if GUARDS.search(ast.dump(tree)):
        return
    nodes = list(ast.walk(tree))
    given = {part for node in nodes if isinstance(node, ast.alias) for part in node.name.split(".")}
    given.update(node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    callees = [node.func for node in nodes if isinstance(node, ast.Call)]
    for node in (inner for callee in callees for inner in ast.walk(callee)):
        if not isinstance(node, ast.Attribute) or node.attr in given:
            continue
        owner = resolve(node.value, names)
        if type(owner) is ModuleType and lacks(owner, node.attr):
            sys.exit(f"ImportError: {os.path.relpath(file)}:{node.lineno}: {owner.__name__} has no {node.attr}")


def installs_translations() -> bool:
    """Reports whether the program makes gettext's _ a builtin before it imports its modules."""
    installs = re.compile(rb"gettext\.install\(|gettext\.translation\([^$]*?\.install\(")
    programs = (file for file in pathlib.Path().rglob("*.py") if "test" not in file.name)
    return any(installs.search(file.read_bytes()) for file in programs if file.is_file())


def may_lack_settings(error: Exception) -> bool:
    """Reports whether a file of the project that led to an error reads the process's variables or arguments."""
    files = {pathlib.Path(frame.filename) for frame in traceback.extract_tb(error.__traceback__)}
    own = (file for file in files if file.is_file() and pathlib.Path.cwd() in file.resolve().parents)
    return any(re.search(rb"environ|getenv|argv|django", file.read_bytes()) for file in own)


def check_module(name: str) -> None:
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name in getattr(sys, "stdlib_module_names", ()):
            return  # Python has it on another system, as it has winreg
        raise
    except NameError as error:
        if "'_'" in str(error) and installs_translations():
            return
        raise
    except (TypeError, AttributeError, re.error, configparser.Error) as error:
        if may_lack_settings(error):
            raise
        sys.exit(f"{traceback.format_exc()}LoadError: {error}")
    with open(module.__file__ or os.devnull, "rb") as source:
        tree = ast.parse(source.read())
    for absent in absent_exports(module):
        sys.exit(f"NameError: {name}.__all__ lists {absent}, which is not defined")
    names = steady_globals(module, tree)
    check_calls(module.__file__ or name, tree, names)
    check_attributes(module.__file__ or name, tree, names)


def run_import(statement: ast.stmt, file: str, module: ModuleType) -> None:
    """Only minds a name that Python's own library lacks. Any other import may need the statements before it."""
    source = statement.module if isinstance(statement, ast.ImportFrom) and not statement.level else None
    is_portable = source in getattr(sys, "stdlib_module_names", ()) and not SYSTEM_MODULES.match(source or "")
    try:
        exec(compile(ast.Module([statement], []), file, "exec"), vars(module))  # noqa: S102
    except (Exception, SystemExit) as error:  # noqa: BLE001
        if type(error) is ImportError and is_portable:
            sys.exit(f"ImportError: {os.path.relpath(file)}:{statement.lineno}: {error}")


def check_program(file: str) -> None:
    """Runs only the imports, and so checks only the calls of what they bring."""
    with open(file, "rb") as source:
        tree = ast.parse(source.read())
    module = ModuleType("program")
    module.__package__ = os.path.dirname(os.path.normpath(file)).replace(os.sep, ".")
    for statement in tree.body:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            run_import(statement, file, module)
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
