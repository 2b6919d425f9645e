"""The graders on trial. Every assignment in exercises/ is picked up, with its corpus."""

import json
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from ensemble_lab._grader.assignments.exercise import assignments, read_exercise
from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._grader.assignments.suite import Suite, in_process
from ensemble_lab._grader.judging.compare import MOST_TO_SHOW, show_call, size
from ensemble_lab._grader.judging.patterns import PATTERNS
from ensemble_lab._grader.judging.verdict import GENERAL, Verdict
from ensemble_lab._grader.sections import SECTIONS
from ensemble_lab._worker.probes import decode, encode, observe
from tests.corpus.own_versions import Student
from tests.corpus.trial import is_fair, is_named, mark, mark_both, namespace, passes
from tests.corpus.versions import EXACT, Version, versions


@cache
def suite(assignment, seed=20240229):
    return Suite(assignment, seed)


def questions_of(assignment):
    return suite(assignment).definitions


QUESTIONS = [(name, function) for name in EXACT for function in suite(name).questions]
each_question = pytest.mark.parametrize(("assignment", "function"), QUESTIONS)
#: A plain question has no shrinking and no working, and needs no sample answers.
FULL = [
    (name, function) for name, function in QUESTIONS if function not in read_exercise(name).checks
]
each_full_question = pytest.mark.parametrize(("assignment", "function"), FULL)


def versions_of(assignment, function):
    return [version for version in versions(assignment) if version.function == function]


def answer(assignment, function, source):
    return mark(suite(assignment), Version(function, "", source, False, None))


def assert_is_shown_in_full(assignment, verdict):
    assert all(len(d.call) < MOST_TO_SHOW for d in verdict.diagnoses), verdict.text()
    if (assignment, verdict.question) in FULL:
        assert all(d.working for d in verdict.diagnoses if d.expected), verdict.text()


@each_question
def test_correct_versions_get_full_marks(assignment, function):
    """The visible cases are among the hidden check's, so they pass those too."""
    for version in filter(lambda version: version.correct, versions_of(assignment, function)):
        verdict = mark(suite(assignment), version)
        assert is_fair(version, verdict), f"{version.label}\n{verdict.text()}"


@each_question
def test_wrong_versions_are_caught_and_named_by_both_checks(assignment, function):
    for version in filter(lambda version: not version.correct, versions_of(assignment, function)):
        hidden, visible = mark_both(suite(assignment), suite(assignment, None), version)
        assert is_fair(version, hidden) and is_fair(version, visible), version.label
        if version.diagnosis:
            assert is_named(version, hidden), f"{version.label}\n{hidden.text()}"
        else:  # An unknown mistake must not be taken for a known one.
            assert {d.id for d in visible.diagnoses} <= {*GENERAL, *PATTERNS}, visible.text()
        assert_is_shown_in_full(assignment, visible)
        assert Verdict.from_json(json.loads(json.dumps(hidden.to_json()))) == hidden


@each_question
def test_each_wrong_version_in_a_diagnosis_is_given_that_diagnosis(assignment, function):
    visible = Student(suite(assignment, None), function)
    hidden = Student(suite(assignment), function)
    for mistake in filter(lambda mistake: mistake.versions, visible.question.mistakes):
        # Shrinking takes most of the time, so only the first version's input is shrunk.
        shown = visible.verdict(mistake, 0)
        numbers = range(1, len(mistake.versions))
        verdicts = [shown, *(visible.verdict(mistake, n, shrinks=False) for n in numbers)]
        for number, verdict in enumerate([*verdicts, hidden.verdict(mistake, 0, shrinks=False)]):
            assert verdict.fraction < 1, (mistake.id, number)
            assert mistake.id in [d.id for d in verdict.diagnoses], (mistake.id, number)
        if mistake.id != "mask-of-another-layer":  # It can take three hidden layers to show.
            assert_is_shown_in_full(assignment, shown)


def test_every_other_diagnosis_is_given_to_a_sample_answer():
    """One that several questions share needs an answer to only one of them."""
    untested, tested = {}, set()
    for assignment, function in QUESTIONS:
        ids = {version.diagnosis for version in versions_of(assignment, function)}
        for mistake in questions_of(assignment)[function].mistakes:
            if mistake.versions or mistake.id in ids:
                tested.add(mistake.words)
            else:
                untested[mistake.words] = function, mistake.id
    assert not [place for words, place in untested.items() if words not in tested]


@pytest.mark.parametrize(
    ("assignment", "function"), [("bagging", "bias_variance"), ("boosting", "adaboost_round")]
)
def test_a_pair_in_reverse_order_is_not_taken_for_a_mistake_in_one_part(assignment, function):
    cases = suite(assignment).cases(function)
    seen = {"outcomes": [{"value": case.expected[::-1]} for case, _ in cases]}
    verdict = suite(assignment).verdict(function, seen)
    assert [diagnosis.id for diagnosis in verdict.diagnoses] == ["parts-swapped"]


@each_full_question
def test_shrunk_inputs_keep_the_contract(assignment, function):
    """Every correct version passes them, all the way down, and each has its working."""
    visible = suite(assignment, None)
    question = visible.definitions[function]
    rng = np.random.default_rng(0)
    shrunk = []
    for case, _ in visible.cases(function):
        while smaller := question.shrink(case):
            assert all(size(each.inputs) < size(case.inputs) for each in smaller)
            case = smaller[rng.integers(len(smaller))]
            shrunk.append(case)
    assert shrunk
    assert all(list(question.working(*case.inputs.values())) for case in shrunk)
    for version in filter(lambda version: version.correct, versions_of(assignment, function)):
        names = namespace(assignment, **{function: version.source})
        assert passes(visible, names, function, shrunk), version.label


@each_question
def test_every_input_is_shown_as_code_that_rebuilds_it(assignment, function):
    for case, _ in suite(assignment, None).cases(function):
        names = {"np": np}
        exec(show_call(function, replace(case, call="pass")), names)
        for name, value in case.inputs.items():
            np.testing.assert_equal(names[name], value)
            if isinstance(value, np.ndarray):
                assert (names[name].shape, names[name].dtype.kind) == (
                    value.shape,
                    value.dtype.kind,
                )


@each_question
def test_a_correct_version_does_not_break_the_model_answers_that_call_it(assignment, function):
    solutions = read_exercise(assignment).solutions
    callers = [name for name in solutions if name != function and f"{function}(" in solutions[name]]
    for version in filter(lambda version: version.correct, versions_of(assignment, function)):
        names = namespace(assignment, **{function: version.source})
        for caller in callers:
            verdict = suite(assignment, None).check(caller, in_process(names))
            assert verdict.fraction == 1, f"{version.label}\n{verdict.text()}"


@each_full_question
def test_the_corpus_has_two_wrong_and_two_correct_versions(assignment, function):
    count = Counter(version.correct for version in versions_of(assignment, function))
    assert count[False] >= 2 and count[True] >= 2


@each_question
def test_the_model_answer_gets_full_marks(assignment, function):
    for seed in 1, 2:
        verdict = suite(assignment, seed).check(function, in_process(namespace(assignment)))
        assert verdict.score(17) == 17, verdict.text()


@each_question
def test_a_blank_answer_is_not_answered_yet(assignment, function):
    stub = next(cell.source for cell in released_notebook(assignment).cells if cell.id == function)
    verdict = answer(assignment, function, stub)
    assert (verdict.fraction, verdict.text()) == (0, f"{function}: not answered yet.")


@each_question
def test_returning_nothing_earns_nothing(assignment, function):
    verdict = answer(assignment, function, f"def {function}(*args, **kwargs): pass")
    assert verdict.fraction == 0
    assert [diagnosis.id for diagnosis in verdict.diagnoses] == ["nothing-returned"]


@each_question
def test_memorising_the_visible_cases_earns_nothing(assignment, function):
    """As if the function gave the right result on every visible input, and None on the rest."""
    hidden = suite(assignment)
    seen = observe(namespace(assignment), suite(assignment, None).request(function))
    n_fresh = len(hidden.request(function)["cases"]) - len(seen["outcomes"])
    seen["outcomes"] += [{"value": None}] * n_fresh
    verdict = hidden.verdict(function, seen)
    assert verdict.fraction == 0
    assert [diagnosis.id for diagnosis in verdict.diagnoses] == ["memorised"]


@each_question
def test_results_of_any_form_are_judged_without_an_error(assignment, function):
    n_cases = len(suite(assignment).request(function)["cases"])
    for value in "text", float("nan"), [], [[1], [2, 3]], {"label": []}, (None, None), -(10**30):
        seen = {"outcomes": [{"value": value}] * n_cases, "calls": []}
        verdict = suite(assignment).verdict(function, seen)
        assert verdict.fraction == 0, f"{value!r}\n{verdict.text()}"
        assert verdict.diagnoses[0].id != "crashed"


@each_question
def test_a_question_is_well_formed(assignment, function):
    question = questions_of(assignment)[function]
    cases = suite(assignment).cases(function)
    with_fresh_cases = {id for case, fresh in cases if fresh for id in case.criteria.split()}
    assert with_fresh_cases == {criterion.id for criterion in question.criteria}
    ids = [mistake.id for mistake in question.mistakes]
    assert len(set(ids)) == len(ids) and not set(ids) & set(GENERAL)
    assert {question.section, *(m.section for m in question.mistakes if m.section)} <= set(SECTIONS)
    request = encode(suite(assignment).request(function))
    assert (
        encode(decode(request)) == request == encode(Suite(assignment, 20240229).request(function))
    )
    assert request != encode(suite(assignment, 1).request(function))


@pytest.mark.parametrize("assignment", assignments())
def test_every_sample_answer_is_to_a_question_of_the_notebook(assignment):
    """A suite refuses a notebook with a question that it cannot check."""
    functions = {version.function for version in versions(assignment)}
    assert functions <= set(suite(assignment).questions)
