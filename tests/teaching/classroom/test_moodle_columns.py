"""A Moodle worksheet whose columns were moved in a spreadsheet, or are in German."""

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


def test_a_german_worksheet_shows_drafts_locked_marks_and_extensions(tmp_path):
    date = "Freitag, 9. Juli 2027, 17:00"
    status = f"Entwurf (nicht abgegeben) - Verlängertes Abgabeende bis: {date} - Bewertet"
    text = MOODLE_GERMAN.replace("Änderbar", "Bewertung kann geändert werden")
    text = text.replace("Abgegeben;;12,50;Ja", f"{status};;12,50;Nein")
    (tmp_path / "sheet.csv").write_text(text, "utf-8")
    moodle = read_lms_sheet(tmp_path / "sheet.csv")
    rows = [(who.draft, moodle.is_locked(n), who.due) for n, who in moodle.people().items()]
    assert rows == [(True, True, date), (False, False, "")]
