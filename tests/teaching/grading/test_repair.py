"""Finding a student's answers, whatever an editor or its user has done to the notebook."""

import json
import random
from copy import deepcopy

import nbformat
import pytest

from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._grader.runner.reading import grade_id
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.submission import repair
from ensemble_lab._teaching.classroom.master import load_master
from tests.teaching.grading.samples import RIGHT, WRITTEN, cell, code, hand_in, insert_after, solved

VOTE = "majority_vote"


@pytest.fixture(scope="module")
def master(original):
    return load_master(Course.open(original), "voting")


@pytest.fixture
def repaired(course, master):
    def run(files):
        hand_in(course, "a", files)
        notebook, record = repair(course, master, "a")
        nbformat.validate(notebook)
        assert sorted(filter(None, map(grade_id, notebook.cells))) == sorted(
            filter(None, map(grade_id, master.released.cells))
        )
        return notebook, record

    return run


def sources(notebook):
    return [each.source for each in notebook.cells]


def test_answers_survive_any_mixture_of_damage(course, repaired):
    for seed in range(40):
        rng, nb = random.Random(seed), solved(course)
        cells = nb["cells"]
        cells += [deepcopy(each) for each in rng.sample(cells, 4)]
        if seed % 2:
            rng.shuffle(cells)
        cells[:] = [each for each in cells if each["id"] in RIGHT or rng.random() < 0.8]
        for each in cells:
            each["metadata"] = rng.choice([each["metadata"], {}, None, {"nbgrader": 3}])
            each["id"] = rng.choice([each["id"], "same", None, 7])
        notebook, _ = repaired(nb)
        assert {name: cell(notebook, name).source for name in RIGHT} == RIGHT, seed


def test_all_answers_in_one_cell_are_not_overridden_by_the_stubs(course, repaired):
    nb = json.loads(course.release("voting").read_bytes())
    notebook, _ = repaired(insert_after(nb, "setup", code("\n\n".join(RIGHT.values()))))
    assert not any("raise NotImplementedError" in cell(notebook, name).source for name in RIGHT)


def test_the_copy_in_force_at_the_test_is_the_answer(course, repaired):
    nb = solved(course, double="def double(x):\n    return 0")
    answer = cell(nb, "double")
    insert_after(nb, "double", answer | {"source": RIGHT["double"]})
    insert_after(nb, "test_double", answer | {"source": "def double(x):\n    return 1"})
    assert cell(repaired(nb)[0], "double").source == RIGHT["double"]


def test_a_helper_stays_above_a_test_that_is_put_back(course, repaired):
    nb = insert_after(solved(course), "majority_vote", code("def helper(): return 1"))
    nb["cells"].remove(cell(nb, "test_majority_vote"))
    notebook, _ = repaired(nb)
    test = notebook.cells.index(cell(notebook, "test_majority_vote"))
    assert sources(notebook).index("def helper(): return 1") < test


def test_a_written_answer_under_its_untouched_cell_is_found(course, repaired):
    answer = {"cell_type": "markdown", "source": ["Half a character: ", "\ud83d"], "metadata": {}}
    notebook, _ = repaired(insert_after(solved(course), WRITTEN, answer))
    assert cell(notebook, WRITTEN).source == "Half a character: ?"


@pytest.mark.parametrize("with_ids", [True, False])
def test_the_text_of_another_release_is_not_taken_for_an_answer(repaired, with_ids):
    nb = released_notebook("voting", "https://example.org/another-book")
    for each in nb.cells:
        each.id = each.id if with_ids else ""
    assert cell(repaired(nb)[0], WRITTEN).source == "YOUR ANSWER HERE"


def test_a_question_is_known_with_or_without_its_links(repaired):
    nb = released_notebook("voting", "https://example.org/another-book")
    question = nb.cells.pop(nb.cells.index(cell(nb, VOTE)) - 1)
    cell(nb, VOTE).source = f"{question.source}\n\n{RIGHT[VOTE]}"
    assert cell(repaired(nb)[0], VOTE).source == RIGHT[VOTE]


def test_an_answer_cell_gets_its_type_back(course, repaired):
    nb = solved(course, **{WRITTEN: "Words."})
    cell(nb, "double")["cell_type"], cell(nb, WRITTEN)["cell_type"] = "markdown", "code"
    notebook, record = repaired(nb)
    assert [cell(notebook, id).cell_type for id in ("double", WRITTEN)] == ["code", "markdown"]
    assert len(record.repairs) == 2


def test_the_notebook_with_answers_is_chosen_over_the_blank_one(course, repaired):
    blank = course.release("voting").read_bytes()
    saved_by_powershell = json.dumps(solved(course)).encode("utf-16")
    notebook, record = repaired({"voting.ipynb": blank, "Voting.IPYNB.txt": saved_by_powershell})
    assert cell(notebook, "double").source == RIGHT["double"] and not record.flags


def test_two_different_attempts_go_to_a_person(course, repaired):
    other = solved(course, double="double = abs")
    _, record = repaired({"final.ipynb": solved(course), "final2.ipynb": other})
    assert "different answers" in record.cause
    _, record = repaired({"voting.ipynb": other})
    assert record.graded and record.flags[0].id == "several-notebooks"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[1, 2]", "lists no cells"),
        ("[" * 100_000, "not a notebook"),
        (b"\x89PNG\xff\xfe", "not a notebook"),
        ('{"cells": [3, null, {"source": 5}]}', "none of this assignment's"),
        (json.dumps({"cells": [{}] * 2001}), "more than 2000 cells"),
    ],
    ids=["list", "nested", "binary", "odd-cells", "endless"],
)
def test_rubbish_needs_review(repaired, content, cause):
    assert cause in repaired({"voting.ipynb": content})[1].cause


def test_an_unreadable_time_needs_review(course, repaired):
    _, record = repaired({"voting.ipynb": solved(course), "timestamp.txt": "Tuesday-ish"})
    assert "does not hold a time" in record.cause


def markdown(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def test_a_written_answer_in_several_cells_is_marked_whole(course, repaired):
    nb = solved(course, **{WRITTEN: "Second."})
    copy = cell(nb, WRITTEN) | {"source": "Third.", "id": "copy"}
    nb["cells"].insert(nb["cells"].index(cell(nb, WRITTEN)), markdown("First."))
    insert_after(nb, WRITTEN, copy, code("print(1)"), markdown("Fourth."))
    notebook, _ = repaired(nb)
    answer = cell(notebook, WRITTEN).source.split()
    assert answer == ["First.", "Second.", "Third.", "Fourth."]
    assert "print(1)" in sources(notebook) and "Fourth." not in sources(notebook)


@pytest.mark.parametrize("kept", [0, 1, 2], ids=["question", "answer", "next-text"])
@pytest.mark.parametrize(
    ("name", "answer"),
    [(WRITTEN, "They err together."), (WRITTEN, "YOUR ANSWER HERE"), (VOTE, RIGHT[VOTE])],
    ids=["written", "unanswered", "code"],
)
def test_an_answer_merged_with_the_cells_around_it_is_found(course, repaired, name, answer, kept):
    nb = solved(course, **{name: answer})
    start = nb["cells"].index(cell(nb, name)) - 1
    three = nb["cells"][start : start + 3]
    merged = three[kept] | {"source": "\n\n".join("".join(each["source"]) for each in three)}
    nb["cells"][start : start + 3] = [merged]
    assert cell(repaired(nb)[0], name).source == answer


def test_an_answer_typed_into_the_questions_cell_is_found(course, repaired):
    nb = solved(course)
    question = nb["cells"][nb["cells"].index(cell(nb, WRITTEN)) - 1]
    question["source"] = "".join(question["source"]).replace("(10 points)", "(5 points)") + "\nNo."
    assert cell(repaired(nb)[0], WRITTEN).source == "No."


@pytest.mark.parametrize("stray", ["YOUR ANSWER HERE.", "`YOUR ANSWER HERE\n"])
def test_a_stray_character_is_no_written_answer(course, repaired, stray):
    notebook, _ = repaired(solved(course, **{WRITTEN: stray}))
    assert cell(notebook, WRITTEN).source == "YOUR ANSWER HERE"


def test_a_test_moved_above_its_answer_is_put_back(course, repaired):
    nb = solved(course)
    test = cell(nb, "test_double")
    nb["cells"].remove(test)
    notebook, record = repaired(insert_after(nb, "setup", test))
    assert grade_id(notebook.cells[-1]) == "test_double"
    assert "released order" in record.repairs[0]
