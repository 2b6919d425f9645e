"""The book's instances of a problem, and those that are left for a course."""

from ensemble_lab._teaching.problems import generators
from ensemble_lab._teaching.problems.generator import generator
from ensemble_lab._teaching.problems.instances import IN_THE_BOOK, practice, unseen, wording


def halving(choices):
    """A generator with this many different problems. Each two of them share an answer."""

    @generator("Halving", 1, "A heading", minutes=1)
    def halve(rng, draft):
        value = int(rng.integers(choices))
        draft.statement = f"Take {value}."
        draft.integer("Halve it.", value // 2).step("Divide.")

    return halve


def test_the_book_has_different_numbers_for_every_problem():
    for each in generators():
        assert len(set(map(wording, practice(each)))) == IN_THE_BOOK, each.id


def test_a_course_gets_only_what_is_left_after_the_book_and_its_homework():
    small = halving(IN_THE_BOOK + 4)
    for seed in "abcde":
        homework = unseen(small, f"set {seed}")
        papers = unseen(small, f"exam {seed}", 3, avoid=homework)
        assert len(set(map(wording, [*practice(small), *homework, *papers]))) == IN_THE_BOOK + 4


def test_versions_share_no_answer_and_more_versions_keep_the_first():
    large = halving(60)
    versions = unseen(large, "seed", 15)
    assert len({problem.parts[0].answer for problem in versions}) == 15
    assert unseen(large, "seed", 2) == versions[:2]


def test_a_generator_with_too_few_problems_still_gives_different_versions():
    tiny = halving(3)
    assert len(practice(tiny)) == 3
    assert len(set(map(wording, unseen(tiny, "seed", 3)))) == 3
    assert len(unseen(tiny, "seed", 5)) == 5
