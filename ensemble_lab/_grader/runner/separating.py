"""The first step of repair: taking apart cells that a student has merged or added to.

A test cell is cut out of the code around it, so that the function is checked at the very point
where the student's own check ran. A question is cut from an answer that was merged with it.
"""

from nbformat import NotebookNode

from ensemble_lab._grader.runner.definitions import around_test, holds_test
from ensemble_lab._grader.runner.reading import grade_id, is_answer, is_test, marking, new_cell
from ensemble_lab._grader.runner.wording import Labels, same_code, squeezed, wording


def separated(
    theirs: list[NotebookNode], master: list[NotebookNode]
) -> tuple[list[NotebookNode], list[str]]:
    """The student's cells with each test and each given text by itself, and what was mended."""
    cells = _Cells(theirs, master)
    for position, given in enumerate(master):
        if given.cell_type == "markdown" and not is_answer(given):
            cells.cut_out_text(position)
    for test in filter(is_test, master):
        cells.cut_out_test(test)
    return cells.cells, cells.repairs


def _lines_of(text: str, given: str) -> tuple[int, int] | None:
    """The range of the lines of `text` that are the `given` prose."""
    wanted = list(filter(None, map(wording, given.splitlines())))
    numbered = [(n, words) for n, words in enumerate(map(wording, text.splitlines())) if words]
    lines = [words for _, words in numbered]
    for start, line in enumerate(lines):
        if line == wanted[0] and lines[start : start + len(wanted)] == wanted:
            return numbered[start][0], numbered[start + len(wanted) - 1][0] + 1
    return None


def _piece(cell_type: str, source: str, whole: NotebookNode) -> list[NotebookNode]:
    """A part of a cell as a cell, unless it is empty."""
    piece = new_cell(cell_type, source.strip("\n"))
    if cell_type == "markdown" and whole.get("attachments"):
        piece.attachments = whole.attachments
    return [piece] if source.strip() else []


def _as_released(released: NotebookNode) -> NotebookNode:
    cell = new_cell(released.cell_type, released.source)
    cell.id = released.get("id", "")
    if grade_id(released):
        cell.metadata.nbgrader = {"grade_id": grade_id(released)}
    return cell


class _Cells:
    def __init__(self, theirs: list[NotebookNode], master: list[NotebookNode]) -> None:
        self.cells = list(theirs)
        self.master = master
        self.labels = Labels(master)
        self.repairs: list[str] = []
        self.wordings = [wording(cell.source) for cell in self.cells]

    def _replace(self, index: int, pieces: list[NotebookNode]) -> None:
        self.cells[index : index + 1] = pieces
        self.wordings[index : index + 1] = [wording(cell.source) for cell in pieces]

    def cut_out_text(self, position: int) -> None:
        """Free the master's text at this position from whatever shares its cell."""
        given = self.master[position]
        words = wording(given.source)
        if not words or words in self.wordings or marking(given).get("task"):
            return
        for index, cell in enumerate(self.cells):
            if words in self.wordings[index] and (found := _lines_of(cell.source, given.source)):
                lines = cell.source.splitlines()
                before = self._neighbour(position - 1, lines[: found[0]], cell)
                after = self._neighbour(position + 1, lines[found[1] :], cell)
                self._replace(index, [*before, _as_released(given), *after])
                self.repairs.append("A cell of the assignment's text was merged with another.")
                return

    def _neighbour(
        self, position: int, lines: list[str], whole: NotebookNode
    ) -> list[NotebookNode]:
        """What stood beside a given text. It is the master's cell there, if that has no other."""
        source = "\n".join(lines)
        if position not in range(len(self.master)):
            return _piece(whole.cell_type, source, whole)
        released = self.master[position]
        name = grade_id(released)
        if not name or any(self.labels.of(c) == name for c in self.cells if c is not whole):
            return _piece(whole.cell_type, source, whole)
        pieces = _piece(released.cell_type, source, whole)
        if pieces and is_answer(released):
            pieces[0].metadata.nbgrader = {"grade_id": name}
        return pieces

    def cut_out_test(self, test: NotebookNode) -> None:
        """Free a test from the statements that share its cell. They run before and after it."""
        name = grade_id(test)
        everywhere = range(len(self.cells))
        labelled = [i for i in everywhere if self.labels.of(self.cells[i]) == name]
        if any(same_code(self.cells[i].source, test.source) for i in labelled or everywhere):
            return
        code = [i for i in [*labelled, *everywhere] if self.cells[i].cell_type == "code"]
        holding = (i for i in code if holds_test(self.cells[i].source, test.source))
        index = next(holding, labelled[0] if labelled else None)
        if index is None:
            return
        for other in set(labelled) - {index}:  # the other half of a test cell that was split
            self.cells[other] = new_cell(self.cells[other].cell_type, self.cells[other].source)
        cell = self.cells[index]
        parts = around_test(cell.source, test.source) if cell.cell_type == "code" else ("", "")
        before, after = (_piece("code", part, cell) for part in parts)
        for piece in before + after:
            piece.metadata.ensemble_lab = {"version_of": name}
        pieces = [*before, _as_released(test), *after]
        kept = {squeezed(line) for piece in pieces for line in piece.source.splitlines()}
        rest = [line for line in cell.source.splitlines() if squeezed(line) not in kept]
        # A comment, or a change to the test itself, may be an answer. It is kept, and not run.
        self._replace(index, [*pieces, *_piece("raw", "\n".join(rest), cell)])
        self.repairs.append(f"The cell {name} differed from the assignment's: restored.")
