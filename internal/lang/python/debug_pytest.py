"""Runs pytest in this process, without the plug-ins that would take a test out of a debugger's sight."""

import os
import sys
from importlib.util import find_spec

import pytest

if os.path.isdir("src") and not os.path.exists("src/__init__.py"):
    sys.path.insert(0, os.path.abspath("src"))
flags = ["-q", "-s", "--tb=short", "--color=no", "-o", "cache_dir=" + os.path.join(os.environ["TMPDIR"], ".pytest_cache")]
for plugin, flag in ("xdist", "-n0"), ("pytest_cov", "--no-cov"):
    if find_spec(plugin):
        flags.append(flag)
pytest.main(flags + sys.argv[1:])
