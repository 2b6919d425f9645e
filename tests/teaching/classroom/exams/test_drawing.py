"""Which problems an exam gets, and with which numbers."""

import json

import pytest

from ensemble_lab._grader.sections import CHAPTERS
from ensemble_lab._teaching.classroom.exams.chapters import read_chapters
from ensemble_lab._teaching.classroom.exams.choosing import check_length, choose, working_time
from ensemble_lab._teaching.classroom.exams.exam import Request, draw_exam
from ensemble_lab._teaching.problems import generators
from ensemble_lab._teaching.problems.instances import practice, wording
from ensemble_lab._teaching.sets.drawing import SETS, draw_problems
from ensemble_lab._teaching.sets.notebook import set_notebook
from tests.teaching.classroom.exams.samples import SEED, SHORT, files, make_course, soup
from tests.teaching.problems.bank.audit import is_right


def test_versions_ask_the_same_questions_and_only_the_key_has_the_answers(exam, tmp_path):
    said = exam("midterm", "--chapters", "1-8", "--versions", 2, "--out", tmp_path / "out")
    pages = files(tmp_path / "out")
    assert sorted(pages) == ["key-A.html", "key-B.html", "paper-A.html", "paper-B.html"]
    assert all(name in said and SEED.encode() not in data for name, data in pages.items())
    first, second = (soup(pages[f"paper-{letter}.html"]).select(".problem") for letter in "AB")
    for ours, theirs in zip(first, second, strict=True):
        assert ours.h2 == theirs.h2 and ours != theirs

    for version in draw_exam(SEED, "midterm", Request(tuple(range(1, 9))), 2).versions:
        paper, key = (soup(pages[f"{kind}-{version.letter}.html"]) for kind in ("paper", "key"))
        assert version.code in paper.header.text and version.code in key.header.text
        assert not paper.select(".solution, .answers, script, [src], [href]")
        parts = [part for problem in version.problems for part in problem.parts]
        assert len(paper.select(".room")) == len(parts)
        for part, solution in zip(parts, key.select(".solution"), strict=True):
            steps = solution.select(".steps > li > span")
            assert sum(int(step.text.split()[0]) for step in steps) == part.points
            if part.answer is not None:
                assert is_right(part, solution.b.text.removeprefix("Answer:"))
        points = [int(tag.text.split()[0]) for tag in paper.select("h2 .points")]
        assert f"{sum(points)} points" in paper.header.text


def test_the_course_and_the_name_decide_the_papers(exam, course, tmp_path):
    def problems(name, folder):
        exam(name, *SHORT, "--course", folder, "--out", tmp_path / "out")
        return soup((tmp_path / "out/paper-A.html").read_bytes()).select(".problem")

    copy = make_course(tmp_path / "copy", f"\ufeff{SEED}\r")
    first = problems("Prüfung 1", course)
    assert problems(" pru\u0308fung  1", copy) == first
    assert problems("Prüfung 2", course) != first
    assert problems("Prüfung 1", make_course(tmp_path / "other", SEED[::-1])) != first


def test_no_paper_repeats_the_book_or_a_problem_set():
    public = [problem for each in generators([5, 6]) for problem in practice(each)]
    assert set(SETS["problems-3"]) == {generator.id for generator in generators([5, 6])}
    known = set(map(wording, public + draw_problems("problems-3", SEED)))
    drawn = draw_exam(SEED, "midterm", Request((6,)), versions=26)
    assert not drawn.alike
    assert known.isdisjoint(wording(one) for each in drawn.versions for one in each.problems)


@pytest.mark.parametrize(
    ("chapters", "minutes"), [("1-8", 50), ("1-8", 90), ("1-16", 120), ("9-16", 180), ("3,11", 45)]
)
def test_the_questions_fill_the_time_and_cover_the_chapters(chapters, minutes):
    wanted = read_chapters(chapters)
    choices = [choose(generators(wanted), working_time(minutes), seed) for seed in "abc"]
    for questions in choices:
        assert len(set(questions)) == len(questions)
        assert 0 <= working_time(minutes) - sum(each.minutes for each in questions) <= 2
        assert {each.chapter for each in questions} == set(wanted)
        assert 0 < sum(each.minutes for each in questions if each.by_hand) <= minutes / 3
    assert len(set(map(tuple, choices))) > 1


@pytest.mark.parametrize("chapter", range(1, len(CHAPTERS) + 1))
def test_any_one_chapter_makes_an_exam_of_the_default_length(chapter):
    problems = generators([chapter])
    assert len(choose(problems, working_time(check_length(problems, None)), "seed")) >= 3


@pytest.mark.parametrize("chapters", ["1-8", "1-16", "1,3,6,8"])
def test_no_problem_is_repeated_while_others_can_fill_the_time(chapters):
    problems = generators(read_chapters(chapters))
    time = 10 * len({each.chapter for each in problems})
    for seed in "abc":
        used = {each.id for each in choose(problems, time // 2, seed)}
        later = choose(problems, time, seed, used=used)
        assert not used & {each.id for each in later}
        assert time - sum(each.minutes for each in later) <= 2


def test_a_derivation_that_feedback_spells_out_is_named_and_changes_no_paper(exam, course):
    everything = "--chapters", "1-2"
    assert "feedback" not in exam("quiz", *everything)
    papers = files(course / "exams/quiz")
    (course / "source/problems-1").mkdir(parents=True)
    notebook = set_notebook("problems-1", draw_problems("problems-1", SEED))
    (course / "source/problems-1/problems-1.ipynb").write_text(json.dumps(notebook), "utf-8")
    last = draw_exam(SEED, "quiz", Request((1, 2))).problems[-1]
    assert f'"{last.title}": feedback on problems-1 will spell' in exam("quiz", *everything)
    (course / "submitted/s1/problems-1").mkdir(parents=True)
    assert f'"{last.title}": feedback on problems-1 spells it out' in exam("quiz", *everything)
    assert files(course / "exams/quiz") == papers

    assert "feedback" not in exam("quiz", "--chapters", "1-2", "--no-derivations")
    for chapter in range(1, len(CHAPTERS) + 1):
        problems = draw_exam(SEED, "quiz", Request((chapter,), derivations=False)).problems
        assert "written" not in {part.kind for problem in problems for part in problem.parts}
