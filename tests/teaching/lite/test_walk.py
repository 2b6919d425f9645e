"""A short random walk through a student's files. See walk.py for a longer one."""

import pytest

from tests.teaching.lite.profiles import BROWSERS
from tests.teaching.lite.walk import ROUND, walk


@pytest.mark.parametrize("name", BROWSERS)
def test_a_random_walk_loses_nothing_that_was_shown_as_saved(published, name):
    steps, n_saved, lost = walk(published, name, len(ROUND), seed=1)
    assert lost == []
    assert set(steps) == set(ROUND) and n_saved >= steps["retype"] + steps["add"]
