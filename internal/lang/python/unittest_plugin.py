"""Selects unittest's and doctest's tests for Huginn, and reports on each as a line of JSON.

Python loads it as sitecustomize, so it works under any runner that ends in a TestSuite: Django's, or a project's own.
"""

from __future__ import annotations

import atexit
import doctest
import json
import os
import signal
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

ORDERS = json.loads(Path(__file__).with_suffix(".json").read_bytes())
HANG = "The test did not end in time."
# Set while tests run, so that the tests which a test runs itself are not reported, in this process or another.
BUSY = "HUGINN_TESTS_RUNNING"
REPORT = os.open(ORDERS["report"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
SEEN = set(ORDERS["seen"] or [])
UNPLANTED = [word for word in ORDERS["canaries"] or [] if not any(word in name for name in SEEN)]


def emit(event: str, **fields: object) -> None:
    os.write(REPORT, (json.dumps({"event": event, **fields}) + "\n").encode())


def relative(file: str | None) -> str:
    return os.path.relpath(os.path.abspath(file), ORDERS["root"]) if file else ""


def file_of(test: object) -> str:
    example = getattr(test, "_dt_test", None)
    if example is not None:
        return relative(example.filename)
    return relative(getattr(sys.modules.get(type(test).__module__), "__file__", None))


def is_wanted(name: str, file: str) -> bool:
    def selects(wanted: str) -> bool:
        path, _, inner = wanted.partition("::")
        if path == file:
            wanted = inner.replace("::", ".")
        return not wanted or f".{wanted}." in f".{name}."

    return name not in SEEN and (not ORDERS["wanted"] or any(map(selects, ORDERS["wanted"])))


def is_load_failure(test: object) -> bool:
    return type(test).__name__ in ("_FailedTest", "ModuleImportFailure", "_ErrorHolder")


def prune(suite: Any) -> None:
    for test in suite._tests:
        if isinstance(test, unittest.BaseTestSuite):
            prune(test)

    def keep(test: Any) -> bool:
        return isinstance(test, unittest.BaseTestSuite) or is_load_failure(test) or is_wanted(test.id(), file_of(test))

    suite._tests = list(filter(keep, suite._tests))


def canaries() -> Iterator[str]:
    while UNPLANTED:
        yield UNPLANTED.pop()


def hang(*_: object) -> NoReturn:
    raise TimeoutError(HANG)


def start(name: str, file: str) -> None:
    emit("start", name=name, file=file)
    signal.signal(signal.SIGALRM, hang)
    signal.setitimer(signal.ITIMER_REAL, ORDERS["hang_after"])


def stop(name: str) -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)
    emit("teardown", name=name, outcome="passed")


def failed(test: Any, error: Any, sub_test: str = "") -> None:
    output = "".join(traceback.format_exception(*error))[-20000:]
    frames = [relative(frame.filename) for frame in traceback.extract_tb(error[2])]
    if is_load_failure(test):
        module = test.id().rpartition("_FailedTest.")[2].replace(".", os.sep) + ".py"
        own = [frame for frame in frames if not frame.startswith("..")]
        emit("uncollected", name=relative(module) if os.path.exists(module) else "".join(own[:1]), outcome="failed", output=output)
        return
    message = f"{error[0].__name__}: {error[1]}"[:2000]
    facts = {"asserted": issubclass(error[0], AssertionError), "own": frames[-1:] == [file_of(test)], "hung": HANG in message}
    emit("call", name=test.id(), outcome="failed", output=output, message=message, subtest=sub_test, **facts)


def listen(result: Any) -> None:
    """Has a result tell of each test, after whatever it does itself."""
    partly_passed: set[str] = set()
    partly_skipped: set[str] = set()

    def after(method: str, listener: Callable[..., object]) -> None:
        original = getattr(result, method)

        def both(test: Any, *rest: Any) -> None:
            original(test, *rest)
            if not is_load_failure(test) or listener is failed:
                listener(test, *rest)

        setattr(result, method, both)

    def skipped(test: Any, *reason: object) -> None:
        # One sub-test, after which the test is never told to have passed. A test may itself be called test_case.
        if isinstance(getattr(test, "test_case", None), unittest.TestCase):
            partly_skipped.add(test.test_case.id())
            return
        emit("call", name=test.id(), outcome="skipped", output=str(reason[0]) if reason else "")

    def sub_test_ended(test: Any, sub_test: Any, error: Any) -> None:
        if error:
            failed(test, error, sub_test.id())
        else:
            partly_passed.add(test.id())

    def stopped(test: Any) -> None:
        if test.id() in partly_skipped:
            emit("call", name=test.id(), outcome="passed" if test.id() in partly_passed else "skipped")
        stop(test.id())

    result.failfast = False
    after("startTest", lambda test: start(test.id(), file_of(test)))
    after("stopTest", stopped)
    after("addSuccess", lambda test: emit("call", name=test.id(), outcome="passed"))
    after("addSubTest", sub_test_ended)
    for method in ("addFailure", "addError"):
        after(method, failed)
    for method in ("addSkip", "addExpectedFailure", "addUnexpectedSuccess"):
        after(method, skipped)


def outermost(original: Callable[..., Any], watched: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any, **named: Any) -> Any:
        if BUSY in os.environ or run.__dict__.get("busy"):
            return original(*arguments, **named)
        os.environ[BUSY] = run.__dict__["busy"] = "1"
        outcome = watched(original, *arguments, **named)
        os.environ.pop(BUSY, None)
        run.__dict__.clear()
        atexit.register(emit, "finish", status=0)
        return outcome

    return run


def run_suite(original: Callable[..., Any], suite: Any, result: Any, *rest: Any, **named: Any) -> Any:
    prune(suite)
    for word in canaries():
        case = type(f"Test_{word}", (unittest.TestCase,), {"runTest": lambda self: self.assertEqual(1, 2)})
        suite._tests.append(case())
    listen(result)
    return original(suite, result, *rest, **named)


def run_examples(original: Callable[..., Any], runner: Any, test: doctest.DocTest, *_: Any, **named: Any) -> Any:
    outcome = doctest.TestResults(0, 0)
    planted = [doctest.DocTestParser().get_doctest(">>> 1\n2\n", {}, word, None, 0) for word in canaries()]
    wanted = [test] if test.examples and is_wanted(test.name, relative(test.filename)) else []
    for one in planted + wanted:
        said: list[str] = []
        start(one.name, relative(one.filename))
        outcome = original(runner, one, **{**named, "out": said.append})
        emit("call", name=one.name, outcome="failed" if outcome.failed else "passed", output="".join(said)[-20000:], asserted=True)
        stop(one.name)
    return outcome


unittest.TestSuite.run = outermost(unittest.TestSuite.run, run_suite)  # type: ignore[method-assign]
doctest.DocTestRunner.run = outermost(doctest.DocTestRunner.run, run_examples)  # type: ignore[method-assign]
