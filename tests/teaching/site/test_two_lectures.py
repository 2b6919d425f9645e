"""The built-in edition, against the chapters from which it takes its slides."""

import re

from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.edition import read_edition
from ensemble_lab._teaching.site import slides, staging
from ensemble_lab.cli import main


def test_the_course_of_two_lectures(tmp_path):
    address = "https://example.org/mine/"
    assert main(["init", str(tmp_path), "--edition", "two-lectures", "--book-url", address]) == 0
    course, edition = Course.open(tmp_path), read_edition(str(tmp_path / "edition"))
    assert course.assignments() == ["homework", "problem-set"]
    assert list(course.chapters) == edition.chapters
    assert 165 <= edition.work[0].minutes <= 200
    assert f"{address}book/06-bagging.html" in course.release("homework").read_text("utf-8")
    quiz = (tmp_path / "exams/quiz/paper-A.html").read_text("utf-8")
    assert "chapters 2 to 4 and 6 to 10.\n30 minutes" in quiz  # It can ask nothing on 1 and 5.


def test_the_two_lectures_find_their_slides_and_their_reading(site, tmp_path):
    edition = read_edition("two-lectures")
    staging.stage(edition, tmp_path / "source", lite=False)
    for name in "book", "_static":
        (tmp_path / name).symlink_to(site / name)
    [outputs] = site.glob(".doctrees/executed/*")
    assert len(edition.slides) == 2
    for name in edition.slides:
        assert (
            slides.write_deck(tmp_path, tmp_path / f"source/book/slides/{name}.md", outputs) == 75
        )
        reading = (edition.folder / "pages" / f"{name}.md").read_text("utf-8")
        for page, anchor in re.findall(r"\]\((\d[\w-]+)\.md#([\w-]+)\)", reading):
            assert f'id="{anchor}"' in (site / "book" / f"{page}.html").read_text("utf-8")
