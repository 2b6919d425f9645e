"""The second step of repair: finding the student's cell for each nbgrader cell of the master."""

import re
from itertools import pairwise, takewhile

from nbformat import NotebookNode

from ensemble_lab._grader.runner.definitions import functions, implementation
from ensemble_lab._grader.runner.reading import grade_id, is_answer, is_test
from ensemble_lab._grader.runner.wording import Labels, is_untouched, same_code, wording

#: The ids of the text cells in this project's own assignments.
_TEXT_ID = re.compile(r"text-\d+")


def asked_function(cell: NotebookNode) -> str | None:
    """The function that an answer cell of the master asks for."""
    names = functions(cell.source) if is_answer(cell) and cell.cell_type == "code" else []
    return grade_id(cell) if grade_id(cell) in names else next(reversed(names), None)


def _beginning(cell: NotebookNode) -> str:
    """A text's first line. Code is known only by the whole of it."""
    text = cell.source.strip()
    return wording(text if cell.cell_type == "code" else text.partition("\n")[0])


class Match:
    """Which of the student's cells stands for each nbgrader cell of the master."""

    def __init__(self, theirs: list[NotebookNode], master: list[NotebookNode]) -> None:
        self.theirs = theirs
        self.master = master
        self.wanted = {name: cell for cell in master if (name := grade_id(cell))}
        self.place: dict[str, int] = {}  # grade id -> index into `theirs`
        self.shared: dict[str, str] = {}  # grade id -> a function found in another nbgrader cell
        self.parts: dict[str, list[int]] = {}  # grade id -> the cells of a split written answer
        self.dropped: set[int] = set()
        self.repairs: list[str] = []
        given = [cell for cell in master if not is_answer(cell)]
        self._given_ids = {cell.get("id") for cell in given} - {None, ""}
        self._given_beginnings = {_beginning(cell) for cell in given} - {""}
        self._by_label()
        self._by_text()
        for name, cell in self.wanted.items():
            if function := asked_function(cell):
                self._by_function(name, function)
        for question, cell in pairwise(master):
            if (label := grade_id(cell)) and is_answer(cell) and not asked_function(cell):
                self._by_position(label, question)
                self._join_parts(label, question)

    def recognised(self) -> bool:
        """Whether this is an attempt at the master's assignment at all."""
        coded = [name for name, cell in self.wanted.items() if asked_function(cell)]
        return any(name in self.place for name in coded or self.wanted)

    def _free(self) -> list[int]:
        taken = self.dropped.union(self.place.values())
        return [index for index in range(len(self.theirs)) if index not in taken]

    def is_blank(self, name: str, index: int) -> bool:
        """Whether the student's cell at `index` adds nothing to the master's cell `name`."""
        return is_untouched(self.theirs[index].source, self.wanted[name])

    def _by_label(self) -> None:
        labels = Labels(self.master)
        claims: dict[str, list[int]] = {}
        for index, cell in enumerate(self.theirs):
            if label := labels.of(cell):
                claims.setdefault(label, []).append(index)
        for name, indices in claims.items():
            self.place[name] = chosen = self._best_copy(name, indices, claims.get(f"test_{name}"))
            if len(indices) > 1:
                self.repairs.append(f"The cell {name} was there {len(indices)} times.")
                self.dropped.update(i for i in indices if i != chosen and self.is_blank(name, i))
        if stripped := [name for name, i in self.place.items() if not grade_id(self.theirs[i])]:
            self.repairs.append(f"{len(stripped)} cells had lost their metadata: found by id.")

    def _best_copy(self, name: str, indices: list[int], tests: list[int] | None) -> int:
        """Of an answer's copies, the one in force when its test ran: the last real attempt."""
        if is_test(self.wanted[name]):  # A copy that the student wrote in is kept as their own.
            return max(indices, key=lambda index: self.is_blank(name, index))
        if len(indices) == 1 or not is_answer(self.wanted[name]):
            return indices[0]
        function = asked_function(self.wanted[name])
        return max(
            indices,
            key=lambda index: (
                not self.is_blank(name, index),
                bool(function and implementation(self.theirs[index].source, function)),
                not tests or index < tests[-1],
                index,
            ),
        )

    def _by_function(self, name: str, function: str) -> None:
        own = self.place.get(name)
        if own is not None and not self.is_blank(name, own):
            return
        code = [i for i, cell in enumerate(self.theirs) if cell.cell_type == "code"]
        found = [
            index
            for index in code
            if not self.is_blank(name, index)
            and implementation(self.theirs[index].source, function)
        ]
        free = self._free()
        self.dropped.update(i for i in free if same_code(self.theirs[i].source, self._text(name)))
        if not found:
            stubs = [i for i in free if function in functions(self.theirs[i].source) and i in code]
            if own is None and stubs:
                self.place[name] = stubs[-1]
            return
        test = self.place.get(f"test_{name}", len(self.theirs))
        chosen = max(found, key=lambda index: (index < test, index))
        if chosen in free:
            self.place[name] = chosen
            if own is not None:
                self.dropped.add(own)
        else:
            self.shared[name] = implementation(self.theirs[chosen].source, function) or ""
        self.repairs.append(f"The answer {name} was found by the function that it defines.")

    def _text(self, name: str) -> str:
        return self.wanted[name].source

    def _by_text(self) -> None:
        for name, cell in self.wanted.items():
            if name not in self.place and not is_answer(cell):
                copies = [i for i in self._free() if same_code(self.theirs[i].source, cell.source)]
                if copies:
                    self.place[name] = copies[0]

    def _is_given(self, index: int) -> bool:
        """Whether a cell came with the assignment, in this release or another."""
        cell = self.theirs[index]
        id = cell.get("id", "")
        known_id = id in self._given_ids or _TEXT_ID.fullmatch(id)
        return bool(known_id) or _beginning(cell) in self._given_beginnings

    def _own_cells(self, start: int, step: int) -> list[int]:
        """The student's own cells from `start`, down or up, as far as the assignment's next."""
        taken = set(self.place.values())
        indices = range(start, len(self.theirs) if step > 0 else -1, step)
        return list(takewhile(lambda i: i not in taken and not self._is_given(i), indices))

    def _is_question(self, index: int, question: NotebookNode) -> bool:
        return index >= 0 and wording(self.theirs[index].source) == wording(question.source)

    def _by_position(self, name: str, question: NotebookNode) -> None:
        """Find an answer with no function under its question, or beside its untouched cell."""
        own = self.place.get(name)
        if own is None:
            asked = (i for i in range(len(self.theirs)) if self._is_question(i, question))
            nearby = self._own_cells(next(asked, len(self.theirs)) + 1, 1)
        elif self.is_blank(name, own):
            nearby = self._own_cells(own + 1, 1)
        else:
            return
        kind = self.wanted[name].cell_type
        nearby = list(takewhile(lambda index: self.theirs[index].cell_type == kind, nearby))
        if own is not None and kind == "markdown":
            nearby += self._between(question, own)
        written = [index for index in nearby if not self.is_blank(name, index)]
        if written:
            self.dropped.update(index for index in nearby if index not in written)
            if own is not None:
                self.dropped.add(own)
            self.place[name] = written[0]
            self.repairs.append(f"The answer {name} was found by its place.")
        elif nearby:
            self.place.setdefault(name, nearby[0])

    def _between(self, question: NotebookNode, answer: int) -> list[int]:
        """The student's cells of prose between a question and its answer."""
        above = self._own_cells(answer - 1, -1)
        if not self._is_question(answer - len(above) - 1, question):
            return []
        return [index for index in reversed(above) if self.theirs[index].cell_type == "markdown"]

    def _join_parts(self, name: str, question: NotebookNode) -> None:
        """A written answer is all the student's prose from its question to the next given cell."""
        own = self.place.get(name)
        if own is None or self.wanted[name].cell_type != "markdown" or self.is_blank(name, own):
            return
        below = [i for i in self._own_cells(own + 1, 1) if self.theirs[i].cell_type == "markdown"]
        others = [
            index
            for index in self._between(question, own) + below
            if not self.is_blank(name, index)
            and not same_code(self.theirs[index].source, self.theirs[own].source)
        ]
        if others:
            self.parts[name] = sorted([own, *others])
            self.dropped.update(others)
            self.repairs.append(f"The answer {name} was in {len(others) + 1} cells: joined.")
