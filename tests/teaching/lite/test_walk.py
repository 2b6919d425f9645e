"""A short random walk through a student's files. See walk.py for a longer one."""

import pytest

from tests.teaching.lite.profiles import BROWSERS
from tests.teaching.lite.student import served
from tests.teaching.lite.walk import ROUND, walk
from tests.teaching.site.firefox import wait_until


@pytest.mark.parametrize("name", BROWSERS)
def test_a_random_walk_loses_nothing_that_was_shown_as_saved(published, name):
    steps, n_saved, lost = walk(published, name, len(ROUND), seed=1)
    assert lost == []
    assert set(steps) == set(ROUND) and n_saved >= steps["retype"] + steps["add"]


def test_a_link_that_is_opened_in_a_background_tab_works_once_it_is_shown(published, tmp_path):
    with served(published) as top, BROWSERS["firefox"](tmp_path) as profile:
        profile.start()
        behind = profile.new_tab()
        profile.new_tab().show()
        behind.open(f"{top}/lite/lab/index.html?notebook=voting.ipynb")
        wait_until(lambda: behind.evaluate("!document.querySelector('#course-upload').disabled"))
        behind.show()
        saved = "document.querySelector('#course-saved').textContent.startsWith('Saved')"
        wait_until(lambda: behind.evaluate(saved))
        assert not behind.evaluate("document.querySelector('#course-download').disabled")
        assert not behind.evaluate("Boolean(document.querySelector('.jp-Dialog'))")
