"""No paper is lost or changed by a later exam, an upgrade or a full disk."""

import errno
from dataclasses import replace
from pathlib import Path

from ensemble_lab._teaching.classroom.exams.exam import Request, draw_exam
from ensemble_lab._teaching.classroom.exams.pages import render
from ensemble_lab._teaching.problems import bank
from tests.teaching.classroom.exams.samples import SEED, SHORT, files, ids


def test_different_papers_are_kept_and_none_is_left_over(exam, course):
    folder = course / "exams" / "quiz"
    exam("quiz", *SHORT)
    (folder / "notes.txt").write_text("mine", "utf-8")
    one = files(folder)
    assert "earlier" not in exam("quiz", *SHORT) + exam("quiz", *SHORT, "--versions", 2)
    two = files(folder)
    assert two.items() > one.items()

    assert str(folder / "earlier-1") in exam("quiz", "--chapters", "1")
    assert files(folder / "earlier-1") | {"notes.txt": b"mine"} == two
    assert sorted(files(folder)) == ["key-A.html", "notes.txt", "paper-A.html"]

    (folder / "paper-A.html").write_text("edited", "utf-8")
    assert str(folder / "earlier-2") in exam("quiz", "--chapters", "1")
    assert files(folder / "earlier-2")["paper-A.html"] == b"edited"


def test_a_full_disk_leaves_the_paper_with_its_own_key(exam, course, monkeypatch):
    exam("quiz", *SHORT)
    before = files(course / "exams/quiz")
    write = Path.write_bytes

    def no_room_for_the_key(path, data):
        if "key-A" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", no_room_for_the_key)
    assert "key-A.html" in exam("quiz", "--chapters", "1", status=2)
    assert files(course / "exams/quiz") == before


def test_an_exam_avoids_the_others_and_no_later_exam_or_upgrade_changes_it(
    exam, course, tmp_path, monkeypatch
):
    midterm = "midterm", "--chapters", "1-8", "--minutes", 60, "--out", tmp_path / "out"
    first, said = exam(*midterm), exam("final")
    assert not set(ids(first)) & set(ids(said)) and "Shared with midterm: nothing" in said
    papers = files(tmp_path / "out"), files(course / "exams/final")
    assert "Shared with midterm: problem" in exam("quiz", "--chapters", "1")
    exam("final", "--minutes", 30)
    slower = {id: replace(each, minutes=each.minutes + 1) for id, each in bank._by_id().items()}
    monkeypatch.setattr(bank, "_by_id", lambda: slower)
    assert ids(exam(*midterm)) == ids(first) and ids(exam("final")) == ids(said)
    assert (files(tmp_path / "out"), files(course / "exams/final")) == papers


def test_papers_from_before_there_were_records_are_avoided_and_written_again(exam, course):
    for name, request in ("midterm", Request((1, 2, 3), 40)), ("final", Request((*range(1, 17),))):
        old = draw_exam(SEED, name, request)
        (course / "exams" / name).mkdir(parents=True)
        for kind in "paper", "key":
            page = render(kind, old, old.versions[0])
            (course / "exams" / name / f"{kind}-A.html").write_bytes(page.encode())
    final, paper = files(course / "exams/final"), course / "exams/midterm/paper-A.html"
    paper.write_bytes(paper.read_bytes().replace(b"Give a", b"In other words, give a"))
    assert exam("quiz", "--chapters", "4-9", "--minutes", 30).count(": nothing.") == 2
    assert "earlier" not in exam("midterm", "--chapters", "1-3", "--minutes", 40)
    assert b"In other words" in paper.read_bytes()
    assert "Shared with midterm: nothing" in exam("final", "--chapters", "3-9", "--minutes", 30)
    exam("final")
    assert files(course / "exams/final") == final
