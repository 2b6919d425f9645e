"""Repair: making a student's notebook into one that has every nbgrader cell of the master.

What ran in the student's kernel must run the same in grading. So all of the student's code is
kept, in the student's order, and what repair puts back never overwrites an answer.
"""

import re
from collections.abc import Iterator
from copy import deepcopy

from nbformat import NotebookNode

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.definitions import defined_names
from ensemble_lab._grader.runner.matching import Match, asked_function
from ensemble_lab._grader.runner.reading import (
    grade_id,
    is_answer,
    is_test,
    marking,
    new_cell,
    plan,
)
from ensemble_lab._grader.runner.separating import separated
from ensemble_lab._grader.runner.wording import has_every_line, same_code


def repair_notebook(notebook: NotebookNode, master: NotebookNode) -> tuple[NotebookNode, list[str]]:
    """The released `master` with the student's answers and extra cells, and what was mended.

    Every nbgrader cell appears once, with the master's metadata.
    """
    theirs, repairs = separated(notebook.cells, master.cells)
    match = Match(theirs, master.cells)
    if not match.recognised():
        claimed = notebook.metadata.get("ensemble_lab", {}).get("assignment")
        if claimed and claimed != master.metadata.get("ensemble_lab", {}).get("assignment"):
            raise UserError(f"this is the notebook of another assignment, {claimed[:40]!r}")
        raise UserError("the notebook has none of this assignment's answer cells or functions")
    repairs += match.repairs
    groups = {name: _cells_for(name, match, repairs) for name in match.wanted}
    order = _students_order(match)
    cells = list(_arranged(order, groups, match))
    if order != list(groups) and _tests_too_early(cells, master.cells):
        cells = list(_arranged(list(groups), groups, match))
        repairs.append("Cells were put back in their released order.")
    for number, cell in enumerate(cells):
        cell.setdefault("id", f"student-cell-{number}")
    metadata = deepcopy(master.metadata)
    repaired = NotebookNode(nbformat=4, nbformat_minor=5, metadata=metadata, cells=cells)
    return repaired, list(dict.fromkeys(repairs))


def answers(notebook: NotebookNode) -> list[str]:
    """The text of the answer cells of a master or a repaired notebook, in order of their names."""
    by_name = {grade_id(cell) or "": cell.source for cell in notebook.cells if is_answer(cell)}
    return [by_name[name] for name in sorted(by_name)]


def _cells_for(name: str, match: Match, repairs: list[str]) -> list[NotebookNode]:
    if is_answer(match.wanted[name]):
        return [_answer(name, match, repairs)]
    return _restored(name, match, repairs)


def _answer(name: str, match: Match, repairs: list[str]) -> NotebookNode:
    """The master's answer cell, with the student's answer in it."""
    cell = deepcopy(match.wanted[name])
    index = match.place.get(name)
    if index is not None and not match.is_blank(name, index):
        parts = [match.theirs[part] for part in match.parts.get(name, [index])]
        if match.theirs[index].cell_type != cell.cell_type:
            repairs.append(f"The cell {name} was made a {cell.cell_type} cell again.")
        cell.source = "\n\n".join(part.source for part in parts)
        pictures = {k: v for part in parts for k, v in part.get("attachments", {}).items()}
        if pictures and cell.cell_type == "markdown":
            cell.attachments = pictures
        if plan(parts[0]):  # It was cut from a test cell.
            cell.metadata.ensemble_lab = plan(parts[0])
        return cell
    left_as_released = index is not None and bool(match.theirs[index].source.strip())
    if (function := asked_function(cell)) and (name in match.shared or not left_as_released):
        cell.metadata.ensemble_lab = {"unless_defined": function}
    if name in match.shared:
        cell.source = match.shared[name]
    elif index is None:
        repairs.append(f"The answer cell {name} was missing: put back, unanswered.")
    return cell


def _restored(name: str, match: Match, repairs: list[str]) -> list[NotebookNode]:
    """The master's locked cell. Colab and VS Code let students edit one, and that is kept too."""
    cell = deepcopy(match.wanted[name])
    if name not in match.place:
        repairs.append(f"The cell {name} was missing: put back.")
        return [cell]
    edited = match.theirs[match.place[name]].source
    if same_code(edited, cell.source):
        return [cell]
    repairs.append(f"The cell {name} differed from the assignment's: restored.")
    if marking(cell).get("task"):  # An answer in a task's own cell still reaches the marker.
        return [cell, new_cell("markdown", edited)]
    if cell.cell_type != "code" or is_test(cell):
        return [cell]
    version = new_cell("code", edited)
    whole = has_every_line(edited, cell.source)
    version.metadata.ensemble_lab = {"version_of": name, "whole": whole}
    return [version, cell]


def _students_order(match: Match) -> list[str]:
    """The nbgrader cells as the student has them. A missing one follows its released neighbour."""
    order = sorted(match.place, key=match.place.__getitem__)
    previous = None
    for name in match.wanted:
        if name not in match.place:
            order.insert(order.index(previous) + 1 if previous else 0, name)
        previous = name
    return order


def _arranged(
    order: list[str], groups: dict[str, list[NotebookNode]], match: Match
) -> Iterator[NotebookNode]:
    """The cells. An extra cell stays in front of the nbgrader cell that followed it."""
    owner = {index: name for name, index in match.place.items()}
    before: dict[str | None, list[NotebookNode]] = {}
    waiting: list[NotebookNode] = []
    for index, cell in enumerate(match.theirs):
        if index in owner:
            before[owner[index]] = waiting
            waiting = []
        elif index not in match.dropped:
            waiting.append(_extra(cell))
    before[None] = waiting
    for position, name in enumerate(order):
        if name not in match.place and is_test(match.wanted[name]):
            # Helpers that followed the answer may have stood above the test that was deleted.
            following = next((later for later in order[position:] if later in match.place), None)
            yield from before.pop(following, [])
        yield from before.pop(name, [])
        yield from groups[name]
    yield from before.pop(None, [])


def _extra(cell: NotebookNode) -> NotebookNode:
    copy = new_cell(cell.cell_type, cell.source)
    if cell.get("attachments"):
        copy.attachments = cell.attachments
    if plan(cell):
        copy.metadata.ensemble_lab = plan(cell)
    return copy


def _tests_too_early(cells: list[NotebookNode], master: list[NotebookNode]) -> bool:
    """Whether a test has been moved above a cell that it followed, and needs what that defines."""
    released = {grade_id(cell): position for position, cell in enumerate(master)}
    code = [cell for cell in cells if cell.cell_type == "code"]
    mentioned: set[str] = set()
    defined: set[str] = set()
    for position, cell in enumerate(code):
        mentioned.update(re.findall(r"\w+", cell.source))
        defined.update(defined_names(cell.source))
        if not is_test(cell):
            continue
        for later in code[position:]:
            followed = grade_id(later) and released[grade_id(later)] < released[grade_id(cell)]
            if followed and defined_names(later.source) & (mentioned - defined):
                return True
    return False
