"""The cells from which notebooks are made."""

import hashlib
from typing import Any


def plain_cell(cell_type: str, id: str, source: str) -> dict[str, Any]:
    """A cell that nbgrader knows nothing of."""
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []} if cell_type == "code" else {}
    return {"cell_type": cell_type, "id": id, "metadata": {}, "source": source, **unrun}


def nbgrader_cell(
    cell_type: str, id: str, source: str, solution: bool = False, points: float = 0
) -> dict[str, Any]:
    """An answer if `solution` is set, and otherwise a locked cell. With points, it is graded."""
    nbgrader: dict[str, Any] = {
        "schema_version": 3,
        "grade_id": id,
        "grade": points > 0,
        "solution": solution,
        "locked": not solution,
        "task": False,
    }
    if points:
        nbgrader["points"] = points
    metadata = {"nbgrader": nbgrader, "deletable": False}
    if not solution:
        metadata["editable"] = False
    return plain_cell(cell_type, id, source) | {"metadata": metadata}


def checksum(cell: Any) -> str:
    """nbgrader's checksum, by which it knows an untouched answer or a changed test."""
    meta = cell.metadata.nbgrader
    parts = [cell.source, cell.cell_type, meta.grade, meta.solution, meta.locked, meta.grade_id]
    if meta.grade:
        parts.append(float(meta.points))
    text = "".join(map(str, parts))
    return hashlib.md5(text.encode("utf-8"), usedforsecurity=False).hexdigest()
