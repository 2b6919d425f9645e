"""What a set needs when it is released, beyond nbgrader's own steps."""

import re
from typing import Any

from ensemble_lab._grader.assignments.cells import checksum
from ensemble_lab._grader.runner.reading import grade_id, is_answer, is_test, marking
from ensemble_lab._grader.typed.entries import blank_answer, variable
from ensemble_lab._grader.typed.key import calls_check_answer, read_check


def prepare_release(released: Any) -> None:
    """Put a line to fill in where nbgrader has asked for code, and refuse to release a key."""
    answers = {grade_id(cell): cell for cell in released.cells if is_answer(cell)}
    for cell in released.cells:
        if cell.cell_type != "code" or not calls_check_answer(cell.source):
            continue
        if re.search(r"\bkey\s*=", cell.source):
            raise ValueError(f"the key in {grade_id(cell)} is outside the hidden tests")
        if is_test(cell):
            part = read_check(cell.source).part
            if answer := answers.get(variable(part)):
                answer.source = blank_answer(part)
                marking(answer)["checksum"] = checksum(answer)
