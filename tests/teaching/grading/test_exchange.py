"""nbgrader's exchange, from `release_assignment` to a student's `fetch_feedback`."""

import json
import logging
from pathlib import Path

import pytest
from nbgrader.auth import Authenticator
from nbgrader.converters import GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from nbgrader.exchange.default import fetch_feedback, submit

from ensemble_lab._teaching.classroom.master import CONFIG_FILE, load_config
from ensemble_lab.cli import main
from tests.teaching.grading.samples import hand_in, solved


@pytest.fixture
def exchange(course, tmp_path, monkeypatch):
    """Run one of the exchange's steps in this process, as the instructor or as a student."""
    (tmp_path / "exchange").mkdir()
    with (course.root / CONFIG_FILE).open("a", encoding="utf-8") as file:
        file.write('c.CourseDirectory.course_id = "ensembles"\n')
        file.write(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n")

    def run(step, student=None):
        config = load_config(course.root)
        home = tmp_path / student if student else course.root
        home.mkdir(exist_ok=True)
        monkeypatch.chdir(home)
        config.Exchange.cache = str(home / "cache")
        for module in submit, fetch_feedback:
            monkeypatch.setattr(module, "get_username", lambda: student)
        folders = CourseDirectory(config=config, assignment_id="voting")
        if step == "GenerateFeedback":
            return GenerateFeedback(
                coursedir=folders, config=config, log=logging.getLogger()
            ).start()
        make = getattr(ExchangeFactory(config=config), step)
        make(coursedir=folders, authenticator=Authenticator(), config=config).start()

    return run


def fetched(exchange, student):
    exchange("FetchFeedback", student)
    [page] = Path("voting/feedback").glob("*/*.html")
    return page.read_text("utf-8")


def test_everyone_gets_their_page_though_one_notebook_cannot_be_graded(
    course, exchange, grade, caplog
):
    work = json.dumps(solved(course))
    handed_in = {
        "ada": ("voting.ipynb", work),
        "bob": ("voting.ipynb", work[:500]),
        "cy": ("voting (1).ipynb", work),
    }
    exchange("ReleaseAssignment")
    for student, (name, text) in handed_in.items():
        exchange("FetchAssignment", student)
        Path("voting/voting.ipynb").rename(f"voting/{name}").write_text(text, "utf-8")
        exchange("Submit", student)
    exchange("Collect")
    hand_in(course, "by-email", solved(course))
    assert "3 graded, 1 to review" in grade()
    exchange("GenerateFeedback")
    assert "by-email did not use the exchange" in caplog.text
    exchange("ReleaseFeedback")
    assert "76.5 <span" in fetched(exchange, "ada")
    assert "76.5 <span" in fetched(exchange, "cy")
    assert "It could not be graded: voting.ipynb is cut off" in fetched(exchange, "bob")

    assert main(["points", "voting", "double", "14", "--course", str(course.root)]) == 0
    assert not list(course.root.glob("feedback/**/*.html"))
    exchange("GenerateFeedback")
    exchange("ReleaseFeedback")
    assert "86.5 <span" in fetched(exchange, "ada")
