"""Selects tests for Huginn, and reports on each as a line of JSON."""

from __future__ import annotations

import json
import os
import re
import signal
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any, NoReturn

import pytest

ORDERS = json.loads(Path(__file__).with_suffix(".json").read_bytes())
HANG = "The test did not end in time."
ROOT_DIR = [ORDERS["root"]]


def emit(event: str, **fields: object) -> None:
    # Under xdist the controller hears of every test too.
    if "PYTEST_XDIST_WORKER" not in os.environ:
        os.write(REPORT, (json.dumps({"event": event, **fields}) + "\n").encode())


# Opened once, since tests may replace open() or the file system.
REPORT = os.open(ORDERS["report"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def name(node_id: str) -> str:
    file, separator, rest = node_id.partition("::")
    return os.path.relpath(os.path.join(ROOT_DIR[0], file), ORDERS["root"]) + separator + rest


def selectors(test: str) -> set[str]:
    """The names that select a test: its own, and those of its function, its classes and its file."""
    function = test.partition("[")[0].rpartition("::")[2]
    return {test, function} | {test[: match.start()] for match in re.finditer(r"::|\[", test)}


def path_of(holder: object, attribute: str, before_pytest_7: str) -> str:
    return str(getattr(holder, attribute, None) or getattr(holder, before_pytest_7))


def pytest_configure(config: pytest.Config) -> None:
    ROOT_DIR[0] = path_of(config, "rootpath", "rootdir")
    # A test of a command line may read the process's arguments as its own. Huginn's start with this plug-in.
    if __name__ in sys.argv:
        del sys.argv[sys.argv.index(__name__) - 1 :]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    wanted, canaries, seen = set(ORDERS["wanted"] or []), ORDERS["canaries"] or [], set(ORDERS["seen"] or [])

    def keep(test: str) -> bool:
        return test not in seen and (not wanted or bool(wanted & selectors(test)) or any(c in test for c in canaries))

    items[:] = [item for item in items if keep(name(item.nodeid))]


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if not report.passed:
        emit("uncollected", name=name(report.nodeid), outcome=report.outcome, output=report.longreprtext[-20000:])


def pytest_runtest_logstart(nodeid: str) -> None:
    emit("start", name=name(nodeid))


def hang(*_: object) -> NoReturn:
    pytest.fail(HANG)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    signal.signal(signal.SIGALRM, hang)
    signal.setitimer(signal.ITIMER_REAL, ORDERS["hang_after"])
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if error := call.excinfo:
        own = bool(error.traceback) and str(error.traceback[-1].path) == path_of(item, "path", "fspath")
        asserted = error.errisinstance((AssertionError, pytest.fail.Exception)) or "DocTestFailure" in error.typename
        message = error.exconly()[:2000]
        report.huginn = {"message": message, "asserted": asserted, "own": own, "hung": HANG in message}


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
    output = (
        "" if report.passed else report.longreprtext[-20000:] + "".join(f"\n{title}:\n{text[-1000:]}" for title, text in report.sections)
    )
    sub_test = report.head_line if hasattr(report, "context") else ""
    emit(report.when or "call", name=name(report.nodeid), outcome=outcome, output=output, subtest=sub_test, **getattr(report, "huginn", {}))


def pytest_sessionfinish(exitstatus: int) -> None:
    emit("finish", status=int(exitstatus))
