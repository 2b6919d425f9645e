"""Rules for the whole suite."""

import gc
import os
from pathlib import Path

import pytest

from tests.startup import sitecustomize

# The suite runs one process a core, so threads inside BLAS or a peer would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
_FOLDERS = str(Path(sitecustomize.__file__).parent), os.environ.get("PYTHONPATH")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _FOLDERS))


@pytest.fixture(scope="module", autouse=True)
def tidy_heap():
    """What an earlier file left open must not warn in a test that turns warnings into errors."""
    gc.collect()
    gc.freeze()  # What is still there need not be searched again.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI every program is installed, so a skip means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report
