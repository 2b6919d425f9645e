"""One warm process from which the tests' workers are forked, since each start takes a second."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from ensemble_lab._grader.runner import launch


@pytest.fixture(scope="module")
def launcher():
    with closing(launch.Forked()) as launcher:
        yield launcher


@pytest.fixture
def forked_hand_in(launcher, monkeypatch):
    """The hand-in check takes its worker from there too."""
    shared = SimpleNamespace(worker=launcher.worker, close=lambda: None)
    monkeypatch.setattr(launch, "Fresh", lambda: shared)
