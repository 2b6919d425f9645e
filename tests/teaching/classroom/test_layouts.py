"""Who sent a file is decided once for the whole download. Where two readings fit, it is refused."""

import zipfile

import pytest

from tests.teaching.classroom.lms import Canvas, Moodle, Student
from tests.teaching.classroom.samples import CANVAS, MOODLE, files, notebooks, snapshot, write

ROSTER = "id,name\ns1,Student One\ns2,Student Two\ns3,Student Three\n"
NAMESAKES = "id,first_name,last_name\ns1,Élève,Un\ns2,Élève,Un\ns3,Student,Three\n"


def named(*paths):
    """A download in which each file holds its own path."""
    return {path: path for path in paths}


def owners(course):
    found = files(course.root / "submitted")
    return {text: path.partition("/")[0] for path, text in found.items()}


@pytest.mark.parametrize(
    ("paths", "roster", "options"),
    [
        (
            ["s1/voting_2027_02_05.ipynb", "s2/voting_2027_02_04.ipynb", "s3/voting.ipynb"],
            ROSTER,
            [],
        ),
        (["s1_2027_11_15.ipynb", "s2_2027_11_14_voting.ipynb"], ROSTER, []),
        (["late/s1.ipynb", "s2.ipynb", "Lab A/S3/work/final.ipynb"], ROSTER, []),
        (["Student One.ipynb", "Copy of s2_voting.ipynb", "s3_voting/a.ipynb"], ROSTER, []),
        (["s1_final.ipynb", "voting_s2_v2.ipynb", "s3_voting_final.ipynb"], ROSTER, []),
        (["s1/voting.ipynb"], None, []),
        (["s1/voting_final.ipynb", "s2/Untitled3.ipynb"], None, []),
        (["ML/s1/voting.ipynb", "ML/s2/voting.ipynb"], None, []),
        (["submitted/s1/voting/voting.ipynb"], None, ["--layout", "folders"]),
        (["ML/s1.ipynb", "ML/s2.ipynb"], None, ["--layout", "files"]),
        (["submitted/s1/voting/voting.ipynb"], None, []),
        (["voting/s1.ipynb"], None, []),
        (["week 3/s1.ipynb", "week 3/voting_s2.ipynb"], None, []),
        (["all/s1/voting.ipynb", "all/s2/s2.ipynb", "all/s3.ipynb"], None, []),
        (["s1/hw_2027_11_15.ipynb", "s2/x/y.ipynb"], None, ["--layout", "folders"]),
        (["s1/final.ipynb"], None, ["--layout", "folders"]),
        (["late/s1.ipynb", "s2.ipynb"], None, ["--layout", "files"]),
        (["s1/s2.ipynb"], ROSTER, ["--layout", "folders"]),
        (["s3/s1.ipynb"], ROSTER, ["--layout", "files"]),
    ],
)
def test_each_file_goes_to_its_student(course, collect, paths, roster, options):
    collect(named(*paths), roster, *options)
    assert owners(course) == {path: f"s{n}" for n, path in enumerate(paths, 1)}


@pytest.mark.parametrize(
    ("paths", "roster", "remedy"),
    [
        (["late/s1.ipynb"], None, "--roster"),
        (["late/s1.ipynb", "s2.ipynb"], None, "--roster"),
        (["late/s1.ipynb", "s2/voting.ipynb"], None, "--layout files"),
        (["late/s1/voting.ipynb", "s2/voting.ipynb"], None, "--roster"),
        (["week 3/voting.ipynb", "week 3/s1.ipynb", "week 3/s2.ipynb"], None, "--roster"),
        (["s1/mine.ipynb", "s1/trees.ipynb"], None, "--layout folders"),
        (["s1/voting_mine.ipynb", "s1/Untitled.ipynb"], None, "--layout folders"),
        (["s1/v1/voting.ipynb", "s1/v2/voting.ipynb"], None, "--layout folders"),
        (["voting_final.ipynb", "Untitled.ipynb"], None, "--roster"),
        (["voting.ipynb", "voting_mine.ipynb"], None, "--roster"),
        (["s1_voting_again.ipynb", "s2.ipynb"], None, "--roster"),
        (["s1.ipynb", "s1_corrected.ipynb", "s2.ipynb"], None, "--roster"),
        (["s1_v2.ipynb", "s2.ipynb"], None, "--roster"),
        (["li_wei_final.ipynb"], "id\nli\nli_wei\n", "more than one student: li and li_wei"),
        (["7_2_final.ipynb"], "id\n7\n7_2\n", "more than one student"),
        (["li_wei_final.ipynb"], "id,name\nli,A\ns7,Wei Li\n", "more than one student"),
        (["s1_and_s2.ipynb"], ROSTER, "more than one student"),
        (["ann_voting.ipynb"], "id\nann\nann_voting\n", "more than one student"),
        (["li_wei.ipynb"], "id\nli\nwang\n", "--layout files"),
        (["s1_b.ipynb"], "id\ns1\ns2_b\n", "--layout files"),
        (["s1/voting.ipynb", "s1/a/voting.ipynb", "s1/b/voting.ipynb"], None, "--layout folders"),
        (["Student One_31_assignsubmission_file/a.ipynb", "s2.ipynb"], None, "--layout moodle"),
        (["s1/work/voting.ipynb"], None, "--layout folders"),
        (["s1/voting_2027_02_05.ipynb", "s2/voting_2027_02_04.ipynb"], None, "--layout folders"),
        (["s1_2027_11_15.ipynb", "s2_2026_12_14.ipynb"], None, "--roster"),
        (["s1_voting_2027_11_15.ipynb"], None, "--roster"),
        (["s1_20271115_1658_voting.ipynb"], None, "--roster"),
        (["a_101_1_voting.ipynb", "s2.ipynb"], None, "--layout canvas"),
        (["onestudent_101_1_voting.ipynb", "s2.ipynb"], ROSTER, "--layout canvas"),
        (["Student One_31_assignsubmission_file/a.ipynb", "s2.ipynb"], ROSTER, "--layout moodle"),
        (["someone_101_1_voting.ipynb"], ROSTER, "canvas_id column"),
        (["unélève_1_1_a.ipynb", "threestudent_3_2_a.ipynb"], NAMESAKES, "canvas_id column"),
        (["Élève Un_31_assignsubmission_file/voting.ipynb"], NAMESAKES, "moodle_id column"),
        (["Élève 1_77_assignsubmission_file/voting.ipynb"], MOODLE, "another assignment's sheet"),
        (["s1/s2.ipynb"], ROSTER, "names more than one student"),
        (["s1.ipynb", "late/s1.ipynb"], ROSTER, "collect the earlier one first"),
        (["s1/voting.ipynb", "S1/voting.ipynb"], ROSTER, "collect the earlier one first"),
        (["a_101_1_voting.ipynb", "a_LATE_101_2_voting-1.ipynb"], CANVAS, "earlier one first"),
        (["s1.ipynb", "S1.ipynb"], None, "id column"),
        (["s 1.ipynb", "s+1.ipynb"], None, "id column"),
    ],
)
def test_two_readings_are_refused_and_nothing_changes(course, collect, paths, roster, remedy):
    before = snapshot(course)
    assert remedy in collect(named(*paths), roster, status=2)
    assert snapshot(course) == before


@pytest.mark.parametrize("options", [[], ["--layout", "files"]])
def test_an_id_that_starts_with_another_is_matched_whole(course, collect, options):
    collect(named("li.ipynb", "li_wei_voting.ipynb"), "id\nli\nli_wei\n", *options)
    assert owners(course) == {"li.ipynb": "li", "li_wei_voting.ipynb": "li_wei"}
    collect(named("li_wei_final.ipynb"), "id\nli\nli_wei\n", *options, status=2)


@pytest.mark.parametrize("roster", [ROSTER, None])
def test_a_document_goes_with_its_students_notebook(course, collect, roster):
    collect(named("s1.ipynb", "s1_answers.pdf", "s2.ipynb", "s2.png", "s9_answers.pdf"), roster)
    assert owners(course) == {
        "s1.ipynb": "s1",
        "s1_answers.pdf": "s1",
        "s2.ipynb": "s2",
        "s2.png": "s2",
    }


def test_a_strangers_data_file_is_not_a_students_work(course, collect):
    said = collect(named("2/voting.ipynb", "9/voting.ipynb", "9/data/1.csv"), "id\n1\n2\n")
    assert "no submission (1):\n  1" in said


def test_one_students_drafts_are_not_a_class(course, collect):
    paths = ["s1/voting_final.ipynb", "s1/Untitled.ipynb"]
    collect(named(*paths))
    assert owners(course) == dict.fromkeys(paths, "s1")


def test_names_in_another_encoding_are_refused_and_not_merged(course, lab, tmp_path):
    path = tmp_path / "in.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("Sch##ler.ipynb", "one")
        archive.writestr("Sch%%ler.ipynb", "two")
    plain = path.read_bytes()  # Its names are ASCII, so no flag says that they are UTF-8.
    path.write_bytes(plain.replace(b"h##", "hhü".encode("cp437")).replace(b"h%%", b"hh\x84"))
    assert "not in the UTF-8 encoding" in lab("collect", path, status=2)
    assert notebooks(course) == {}
    path.write_bytes(plain.replace(b"h##", "hü".encode()).replace(b"h%%", "hä".encode()))
    lab("collect", path)
    assert notebooks(course) == {"Schüler": "one", "Schäler": "two"}


def test_two_addresses_with_one_mailbox_are_two_students(course, collect):
    for number, email in [(31, "js@a.example"), (32, "js@b.example"), (31, "js@a.example")]:
        student = Student("", "Student", "J", email, number, {"voting.ipynb": email})
        moodle = Moodle([student])
        collect(moodle.download(), moodle.sheet())
    assert notebooks(course) == {"js": "js@a.example", "js-2": "js@b.example"}


def test_a_roster_of_addresses_alone_keeps_them_apart(course, collect):
    roster = "email\njs@a.example\njs@b.example\n"
    said = collect(named("js@a.example.ipynb", "js@b.example.ipynb", "js.ipynb"), roster)
    assert notebooks(course) == {"js": "js@a.example.ipynb", "js-2": "js@b.example.ipynb"}
    assert "'js' is not exactly one student" in said


@pytest.mark.parametrize(
    ("first", "second"),
    [("s 1.ipynb", "s+1.ipynb"), ("s1.ipynb", "Student One_31_assignsubmission_file/a.ipynb")],
)
def test_work_is_not_replaced_on_a_likeness_of_names(course, collect, first, second):
    collect(named(first), ROSTER if first == "s1.ipynb" else None)
    assert "only a likeness of names" in collect(named(second), status=2)
    assert list(notebooks(course).values()) == [first]


def test_a_canvas_id_is_not_taken_for_another_students_number(course, collect):
    roster = "id,first_name,last_name\n7,Élève,Un\n8,Student,Two\n"
    collect({"twostudent_7_1_voting.ipynb": "by 8"}, roster)
    assert notebooks(course) == {"8": "by 8"}


def test_a_shared_first_name_does_not_make_a_canvas_id_a_students_number(course, collect):
    roster = "id,first_name,last_name\n7,Student,One\n8,Student,Two\n"
    collect({"twostudent_7_1_voting.ipynb": "by 8"}, roster)
    assert notebooks(course) == {"8": "by 8"}


def test_canvas_test_student_is_left_out(course, collect):
    canvas = Canvas([Student("s1", "Élève", "Un", "e@example.org", 101)], {"voting (5)": 100})
    canvas.submit(canvas.students[0], {"voting.ipynb": "a"})
    assert "Test" not in collect(canvas.download(), canvas.sheet())
    trial = canvas.download() | {"studenttest_99999_1_voting.ipynb": "b"}
    for roster in (canvas.sheet(), None):
        assert "it is from Canvas's Test Student" in collect(trial, roster)
    assert notebooks(course) == {"101": "a"}


def test_the_other_assignments_of_an_nbgrader_folder_are_left_out(course, collect):
    (course.root / "source" / "bagging").mkdir()
    paths = ["s1/voting/voting.ipynb", "s1/bagging/bagging.ipynb", "s2/bagging/bagging.ipynb"]
    assert "s2/bagging/bagging.ipynb: it belongs to bagging" in collect(named(*paths))
    assert owners(course) == {paths[0]: "s1"}


def test_a_dry_run_shows_each_file_and_time_and_changes_nothing(course, collect):
    write(course.root / "deadlines.toml", 'time_zone = "Europe/London"')
    roster = "id,submitted\ns1,2027-07-05 16:58\ns2,\ns3,\n"
    download = named("s1/voting.ipynb", "s1/data/my data.csv", "late/s2.ipynb")
    before = snapshot(course)
    said = collect(download, roster, "--dry-run")
    assert snapshot(course) == before
    assert "s1: new; handed in: 2027-07-05 16:58 BST\n  s1/data/my data.csv -> data/my d" in said
    assert "s2: new; handed in: time unknown\n  late/s2.ipynb -> voting.ipynb" in said
    assert "no submission (1):\n  s3" in said
