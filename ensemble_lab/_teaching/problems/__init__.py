"""Problems to work with a pencil, each made from a seed. `docs/problems.md` describes them."""

from ensemble_lab._teaching.problems.bank import generate, generators
from ensemble_lab._teaching.problems.generator import Generator
from ensemble_lab._teaching.problems.problem import Figure, Mistake, Part, Problem, Step

__all__ = [
    "Figure",
    "Generator",
    "Mistake",
    "Part",
    "Problem",
    "Step",
    "generate",
    "generators",
]
