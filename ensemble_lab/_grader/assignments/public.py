"""An assignment's source as the students' edition has it."""

import re

from ensemble_lab._grader.assignments.exercise import BLOCK, SOLUTION, read_source
from ensemble_lab._grader.assignments.plain import recorded
from ensemble_lab._grader.assignments.suite import Suite


def public_source(name: str) -> str:
    """The source without its solutions, model answers and rubrics."""
    suite = Suite(name)  # This refuses a source in which a slip could hide a solution from us.

    def emptied(block: re.Match[str]) -> str:
        kind, arguments, text = block.groups()
        if kind == "written":
            text = "YOUR ANSWER HERE\n"
        if kind == "check":
            function = arguments.split()[0]
            visible = [case for case, _ in suite.cases(function)]
            kind = "recorded"
            text = recorded(suite.definitions[function], visible) + "\n"
        text = SOLUTION.sub(r"\1### BEGIN SOLUTION\n\1### END SOLUTION", text)
        return f"```{{{kind}}}{arguments}\n{text}```"

    return BLOCK.sub(emptied, read_source(name))
