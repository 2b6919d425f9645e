"""Copies are found through disguise, and honest work is left alone."""

import ast
import inspect
import random

import pytest

from ensemble_lab import voting
from ensemble_lab._grader.assignments.exercise import assignments, read_exercise
from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._teaching.classroom.publish import similarity
from ensemble_lab._teaching.classroom.publish.fingerprints import pieces
from ensemble_lab._teaching.classroom.publish.report import reference_pieces
from ensemble_lab._teaching.classroom.publish.similarity import find_copies
from tests.corpus.versions import versions

SHORT = "def vote(votes):\n    return np.array([Counter(c).most_common(1)[0][0] for c in votes.T])"


def disguised(code):
    """Every chosen name changed, the layout redone, and comments and prints put in."""
    tree = ast.parse(code)
    nodes = list(ast.walk(tree))
    chosen = {n.arg for n in nodes if isinstance(n, ast.arg)}
    chosen |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    chosen |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)} | {"np"}
    for node in nodes:
        for field in ("arg", "id", "name"):
            if getattr(node, field, None) in chosen and not isinstance(node, ast.keyword):
                setattr(node, field, f"my_{getattr(node, field)[::-1]}")
        if isinstance(node, ast.FunctionDef):
            node.body.insert(-1, ast.parse("print('nearly there')").body[0])
    return "%matplotlib inline\n" + ast.unparse(tree).replace(":\n", ":  # my own idea\n\n")


def independent(name):
    """Whole submissions of which no two share a version of any function."""
    by_function = {}
    for version in versions(name):
        if version.correct:
            by_function.setdefault(version.function, []).append(version.source)
    return ["\n".join(sources) for sources in zip(*by_function.values(), strict=False)]


@pytest.fixture(scope="module")
def reference():
    return reference_pieces()


@pytest.fixture
def flags(reference):
    def find(name, work, given=""):
        model = "\n".join(read_exercise(name).solutions.values())
        cells = [c.source for c in released_notebook(name).cells if c.cell_type == "code"]
        scaffolding = [piece for code in [*cells, given] for piece in pieces(code)]
        work = {student: pieces(code) + scaffolding for student, code in work.items()}
        found = find_copies(work, {"model": pieces(model), "reference": reference}, scaffolding)
        return {(copy.source, *sorted(copy.students)) for copy in found}

    return find


@pytest.mark.parametrize("name", assignments())
def test_independent_work_is_not_flagged(flags, name):
    work = {f"student-{n}": code for n, code in enumerate(independent(name))}
    assert len(work) >= 2
    assert flags(name, work) == set()


@pytest.mark.parametrize("name", assignments())
def test_disguised_copies_are_flagged(flags, name):
    first, second = independent(name)[:2]
    model = disguised("\n".join(read_exercise(name).solutions.values()))
    work = {"a": first, "b": disguised(first), "c": second, "d": model, "e": model}
    found = flags(name, work)
    assert {students[1:] for students in found} == {("a", "b"), ("d",), ("e",)}
    assert all(("model" in source) == (student != "a") for source, student, *_ in found)


def test_a_pasted_reference_is_flagged(flags):
    code = inspect.getsource(voting.pool_probabilities) + inspect.getsource(voting.tally_votes)
    assert flags("voting", {"a": disguised(code)}) == {("reference", "a")}


def test_short_functions_and_given_code_are_not_evidence(flags):
    given = independent("voting")[0]
    one_model_answer = read_exercise("voting").solutions["majority_error"]
    work = dict.fromkeys("abc", f"{SHORT}\n{given}\n{one_model_answer}")
    assert flags("voting", work, given) == set()
    assert flags("voting", work) == {("", "a", "b", "c")}


def invented(seed, lines):
    """A function unlike any other, with six tokens a line."""
    rng = random.Random(seed)
    body = (f"    x = x.{rng.choice('abcdefgh')}({rng.randrange(99)})\n" for _ in range(lines))
    return "def mine(x):\n" + "".join(body)


def test_classmates_must_share_something_long_or_nearly_everything(flags):
    short = "".join(invented(seed, 7) for seed in range(3))
    assert flags("voting", {"a": short + invented(3, 9), "b": short + invented(4, 9)}) == set()
    assert flags("voting", {"a": short, "b": short + invented(4, 9)}) == {("", "a", "b")}
    long = invented(5, 20)
    work = {"a": long + invented(3, 20), "b": long + invented(4, 20)}
    assert flags("voting", work) == {("", "a", "b")}


def test_in_a_class_of_300_the_usual_answers_hide_no_ring_and_make_none(flags):
    usual = independent("voting")[0]
    work = {f"s{n}": f"{usual}\n{invented(n, 20)}" for n in range(300)}
    work["s1"] = work["s2"] = disguised(work["s0"])
    assert flags("voting", work) == {("", "s0", "s1", "s2")}
    ring = dict.fromkeys((f"s{n}" for n in range(40)), work["s0"])
    assert flags("voting", work | ring) == {("", *sorted(ring))}


@pytest.mark.parametrize("code", ["def f(:", "def f():\n\0", "def f(): return " + "-" * 9000 + "1"])
def test_code_that_cannot_be_parsed_has_no_pieces(code):
    assert pieces(code) == []


def test_in_a_class_beyond_the_sample_the_same_copies_are_found(flags, monkeypatch):
    usual = invented(2000, 35)
    work = {f"s{n}": f"{usual}\n{invented(n, 20)}" for n in range(60)}
    work["s17"] = f"{invented(3, 20)}\n{invented(1000, 20)}"
    work |= dict.fromkeys(("s41", "s50"), usual)
    everyone_with_everyone = flags("voting", work)
    assert everyone_with_everyone == {("", "s17", "s3"), ("", "s41", "s50")}
    monkeypatch.setattr(similarity, "SAMPLE", 10)
    monkeypatch.setattr(similarity, "RARE", 10)
    assert flags("voting", work) == everyone_with_everyone
