"""Drawing a course's own numbers for a set."""

from ensemble_lab._grader.typed.identity import SETS
from ensemble_lab._teaching.problems import Problem, generators
from ensemble_lab._teaching.problems.instances import unseen


def draw_problems(name: str, course_seed: str) -> list[Problem]:
    """One problem from each generator of the set's chapters, with the derivations last.

    A generator hashes its seed, so the numbers tell nothing of the course's.
    """
    in_order = sorted(generators(SETS[name]), key=lambda generator: generator.by_hand)
    return [unseen(generator, f"{name} {course_seed}")[0] for generator in in_order]
