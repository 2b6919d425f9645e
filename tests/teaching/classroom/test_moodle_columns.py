"""A Moodle worksheet whose columns were moved in a spreadsheet."""

import csv

import pytest

from ensemble_lab._teaching.classroom.lms.gradebooks import read_lms_sheet
from tests.teaching.classroom.samples import MOODLE, MOODLE_GERMAN


def read(path, rows):
    """The students, and the cells that would be sent to Moodle for a mark of 7."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    moodle = read_lms_sheet(path)
    column = moodle.mark_column("voting", None)
    header, row = moodle.upload(column, {2: "7"})
    return moodle.people(), column.maximum, dict(zip(header, row, strict=True))


@pytest.mark.parametrize(("text", "separator"), [(MOODLE, ","), (MOODLE_GERMAN, ";")])
def test_the_order_of_the_columns_makes_no_difference(tmp_path, text, separator):
    rows = list(csv.reader(text.splitlines(), delimiter=separator))
    people, maximum, sent = read(tmp_path / "sheet.csv", rows)
    [grade], identifier, time = [t for t in sent if sent[t] == "7"], rows[0][0], rows[0][-2]
    for step in 1, -1:
        for start in range(len(rows[0])):
            moved = [(row[start:] + row[:start])[::step] for row in rows]
            *same, also_sent = read(tmp_path / "sheet.csv", moved)
            assert same == [people, maximum]
            assert also_sent.items() <= sent.items()
            assert {grade, identifier, time} <= also_sent.keys()
