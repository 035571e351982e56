"""Programs that some suites need."""

import os
import shutil

import pytest


def require(*names):
    """Return the path of the first program that is installed. If none is, skip (in CI, fail)."""
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return not_run(f"{names[0]} is not installed; .ci/run shows how to get it")


def not_run(why):
    reason = f"NOT RUN: {why}"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
