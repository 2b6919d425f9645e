"""Rules for the whole suite."""

import gc
import os
import sys

import pytest

# The suite runs one process a core, so threads inside BLAS would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As in `cli.main`: jsonschema would take over a second to load this, and nothing needs it.
sys.modules.setdefault("rfc3987_syntax", None)
# Importing makes millions of objects that stay. By default Python keeps searching them for garbage.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI every program is installed, so a skip means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report
