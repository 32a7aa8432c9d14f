"""Refuses the imports that work in a checkout, and would fail for somebody who has installed the project."""

from __future__ import annotations

import re
import sys
import sysconfig
from collections.abc import Sequence
from importlib.machinery import PathFinder

DEVELOPMENT_EXTRA = re.compile(
    r"(tests?|testing|dev|develop(ment)?|docs?|documentation|lint(ing)?|types|typing|typecheck|cov(erage)?|ci|checks?"
    r"|bench(marks?)?)($|[-_])"
)
# Whoever imports such a module has pytest.
FOR_USERS_TESTS = re.compile(r"test|fixture")


def normalised(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def is_wanted(requirement: str, extras: str | None) -> bool:
    """With no extras given, the requirement is the project's own, whose users may ask for any but the developers'."""
    named = re.search(r"""extra\s*==\s*["']([^"']+)""", requirement)
    if not named:
        return True
    if extras is None:
        return not DEVELOPMENT_EXTRA.match(named.group(1))
    return normalised(named.group(1)) in [normalised(extra.strip()) for extra in extras.split(",")]


def declared_modules(project: str) -> set[str] | None:
    """Gives the top-level modules of all that the project depends on, or None if it is not installed."""
    from importlib.metadata import distributions

    installed = {normalised(one.metadata["Name"] or ""): one for one in distributions()}
    if project not in installed:
        return None
    waiting: list[tuple[str, str | None]] = [(project, None)]
    is_plugin = any(entry.group == "pytest11" for entry in installed[project].entry_points)
    if is_plugin or FOR_USERS_TESTS.search(sys.argv[1]):
        waiting.append(("pytest", ""))
    seen: set[tuple[str, str | None]] = set()
    modules: set[str] = set()
    while waiting:
        name, extras = waiting.pop()
        if name not in installed or (name, extras) in seen:
            continue
        seen.add((name, extras))
        listed = installed[name].read_text("RECORD") or installed[name].read_text("top_level.txt") or ""
        modules.update(re.findall(r"(?m)^\w+", listed))
        for requirement in installed[name].requires or []:
            if is_wanted(requirement, extras):
                waiting.append((normalised(requirement), "".join(re.findall(r"^[^;]*\[(.*?)\]", requirement))))
    return modules


class AsInstalled:
    def __init__(self, project: str, left_out: list[str]) -> None:
        self.declared = declared_modules(project) if project else None
        self.left_out = left_out
        self.packages = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> None:
        if name in self.left_out:
            raise ModuleNotFoundError(f"import of {name} fails once installed: the project's package leaves it out")
        if path is not None or self.declared is None or name in self.declared:
            return
        spec = PathFinder.find_spec(name)
        if spec and spec.origin and spec.origin.startswith(self.packages):
            raise ModuleNotFoundError(f"import of {name} fails once installed: the project does not depend on it")


sys.meta_path.insert(0, AsInstalled(sys.argv[2], sys.argv[3:]))
