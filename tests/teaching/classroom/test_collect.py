"""`collect` finds each file's student, says what it could not, and loses nothing."""

import stat
import zipfile

import pytest
from nbgrader.api import Gradebook

from ensemble_lab._teaching.classroom.collect import uploads
from tests.teaching.classroom.samples import CANVAS, MOODLE, MOODLE_GERMAN, files, notebooks, write


def test_a_canvas_zip(course, collect):
    said = collect(
        {
            "1élève_101_9001_voting-1.ipynb": "a",
            "1élève_101_9002_helpers.py": "h",
            "student_LATE_102_9003_hw_2_3_final.IPYNB": "b",
            "3student_103_text.html": "<p>",
            "LATE_anon_Ab3xZ_9004_voting.ipynb.txt": "c",
            "__MACOSX/._1élève_101_9001_voting-1.ipynb": "",
            "stray.ipynb": "?",
        },
        CANVAS,
    )
    assert notebooks(course) == {"101": "a", "anon_Ab3xZ": "c"}
    assert files(course.submitted("voting", "101")) == {"voting.ipynb": "a", "helpers.py": "h"}
    assert files(course.submitted("voting", "102")) == {"hw_2_3_final.ipynb": "b"}
    assert not list(course.root.rglob("timestamp.txt"))
    assert "Marked LATE by Canvas (2):\n  102 " in said
    assert "103 (Student 3): no notebook" in said
    assert "not collected (1):\n  stray.ipynb" in said
    assert "no submission (2):\n  104 (Student 4)\n  105" in said
    with Gradebook(course.db_url) as gradebook:
        assert gradebook.find_student("101").first_name == "Élève"


@pytest.mark.parametrize(
    "entry",
    [
        "Élève 1_31_assignsubmission_file/voting.ipynb",
        "Élève 1_31_assignsubmission_file_/work/voting.ipynb",
        "E\u0301le\u0300ve 1_31_assignsubmission_file_voting.ipynb",
        "Download\\Élève 1_31_assignsubmission_file\\voting.ipynb",
    ],
)
def test_a_moodle_zip_takes_its_times_from_the_worksheet(course, collect, entry):
    write(course.root / "deadlines.toml", 'time_zone = "Europe/London"')
    collect({entry: "a"}, MOODLE)
    assert files(course.root / "submitted") == {
        "e1/voting/voting.ipynb": "a",
        "e1/voting/timestamp.txt": "2027-07-05 15:58:00 UTC",
    }


@pytest.mark.parametrize(("roster", "why"), [(MOODLE, "no time zone"), (MOODLE_GERMAN, "English")])
def test_a_time_is_not_guessed_or_taken_from_the_student(course, collect, roster, why):
    folder = "Élève 1_31_assignsubmission_file"
    forged = {f"{folder}/timestamp.txt": "2020-01-01 00:00"}
    assert why in collect({f"{folder}/voting.ipynb": "a", **forged}, roster)
    assert files(course.root / "submitted") == {"e1/voting/voting.ipynb": "a"}


def test_a_student_keeps_one_id_when_a_roster_comes_later(course, collect):
    entries = {"Élève 1_31_assignsubmission_file/voting.ipynb": "a"}
    collect(entries)
    assert "1 unchanged" in collect(entries, MOODLE)
    assert notebooks(course) == {"eleve-1": "a"}


def test_a_plain_roster_gives_canvas_students_their_ids(course, collect):
    roster = "id,first_name,last_name,canvas_id\nab1,Élève,Un,\ncd2,Student,Two,102\n"
    collect({"unélève_101_1_voting.ipynb": "a", "other_102_2_voting.ipynb": "b"}, roster)
    assert notebooks(course) == {"ab1": "a", "cd2": "b"}


def test_a_plain_folder(course, lab, tmp_path):
    given = {
        "007.ipynb": "a",
        "voting_B2.ipynb": "b",
        "c3-voting (1).ipynb": "c",
        "d4/voting/voting.ipynb": "d",
        "d4/voting/timestamp.txt": "2027-02-05 17:00:00 +0100",
        "d4/.ipynb_checkpoints/voting-checkpoint.ipynb": "old",
        "voting.ipynb": "?",
        "stranger.ipynb": "?",
    }
    for name, text in given.items():
        write(tmp_path / "in" / "week 3" / name, text)
    roster = write(tmp_path / "roster.csv", "\ufeffID;Name\n7;A\nb2;B\nc3;C\nd4;D\n")
    said = lab("collect", tmp_path / "in", "--roster", roster)
    assert notebooks(course) == {"7": "a", "b2": "b", "c3": "c", "d4": "d"}
    assert files(course.submitted("voting", "d4"))["timestamp.txt"] == "2027-02-05 16:00:00 UTC"
    assert "not collected (2)" in said
    assert "'stranger' is not exactly one student on the roster" in said
    assert files(tmp_path / "in" / "week 3") == given


def test_a_resubmission_keeps_the_earlier_file_and_an_old_zip_does_not_undo_it(course, collect):
    first, second = {"a_101_1_voting.ipynb": "one"}, {"a_101_2_voting-1.ipynb": "two"}
    collect(first)
    assert "1 resubmitted" in collect(second)
    assert "the later one was kept" in collect(first)
    assert notebooks(course) == {"101": "two"}
    assert files(course.root / "collected/voting/earlier") == {"101/1/voting.ipynb": "one"}
    write(course.submitted("voting", "101") / "voting.ipynb", "mended by the instructor")
    assert "1 unchanged" in collect(second)
    assert notebooks(course) == {"101": "mended by the instructor"}


def test_entries_that_escape_or_are_too_big_are_refused_alone(course, collect, tmp_path):
    link = zipfile.ZipInfo("b_102_2_voting.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    escaping = ["../out.ipynb", "x/../../out.ipynb", "..\\out.ipynb", f"{tmp_path}/out.ipynb"]
    entries = dict.fromkeys(escaping, "x") | {link: "../gradebook.db", "a_101_1_voting.ipynb": "a"}
    entries["c_103_3_voting.ipynb"] = bytes(50 * 2**20 + 1)
    said = collect(entries, status=1)
    assert notebooks(course) == {"101": "a"}
    assert not list(tmp_path.rglob("out.ipynb"))
    assert said.count("leads out of the course") == 4
    assert "it is a link" in said
    assert "over the limit of 50 MB" in said


@pytest.mark.parametrize("limit", ["MAX_TOTAL_MB", "MAX_FILES"])
def test_a_download_past_a_limit_is_refused_whole(course, collect, monkeypatch, limit):
    monkeypatch.setattr(uploads, limit, 1)
    assert "over the limit" in collect({"a.ipynb": bytes(2**20), "b.ipynb": "b"}, status=2)
    assert notebooks(course) == {}


def test_damaged_zips(course, lab, tmp_path):
    path = tmp_path / "in.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.ipynb", "sound")
        archive.writestr("b.ipynb", "spoilt")
    path.write_bytes(path.read_bytes().replace(b"spoilt", b"spoiLt"))
    assert "b.ipynb: it cannot be unpacked" in lab("collect", path, status=1)
    assert notebooks(course) == {"a": "sound"}
    path.write_bytes(path.read_bytes()[:60])
    assert "not a folder or a whole zip" in lab("collect", path, status=2)
