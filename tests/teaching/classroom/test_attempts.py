"""The downloads of Blackboard and Brightspace, which hold each attempt and its time."""

import pytest

from ensemble_lab._teaching.classroom.receipts import read_receipts
from tests.teaching.classroom.samples import files, notebooks, snapshot, write

ROSTER = "id,first_name,last_name\ns1,Student,One\ns2,Student,Two - Three\n"
NO_TEXT = "There is no student submission text data for this assignment."
NO_COMMENT = "There are no student comments for this assignment."


@pytest.fixture(autouse=True)
def deadlines(course):
    settings = 'time_zone = "America/New_York"\n[voting]\ndue = "2027-02-05 17:00"\n'
    return write(course.root / "deadlines.toml", settings)


def blackboard(sent, day=5, user="s1", comment=NO_COMMENT, time=None, title="HW_1_2"):
    """One attempt, at 1:11 PM. Blackboard may change a name in the zip."""
    stem = f"{title}_{user}_attempt_2027-02-0{day}-13-11-00"
    stored = {name: f"{stem}_{name.replace(' ', '20')}" for name in sent}
    listed = [f"\tOriginal filename: {name}\n\tFilename: {stored[name]}\n" for name in sent]
    lines = [
        f"Name: Student (Stu) One ({user})",
        f"Assignment: {title}",
        f"Date Submitted: {time or f'February {day}, 2027 1:11:00 PM EST'}",
        "Current Grade: Needs Grading",
        f"\nSubmission Field:\n{NO_TEXT}\n\nComments:\n{comment}\n\nFiles:",
        *(listed or ["No files were attached to this submission."]),
    ]
    receipt = "\n".join(lines).replace("\n", "\r\n")
    return {stored[name]: text for name, text in sent.items()} | {f"{stem}.txt": receipt}


def brightspace(sent, day=5, who="40101-7001 - Student One", time=None, between="/"):
    start = f"{who} - {time or f'Feb {day}, 2027 111 PM'}"
    return {f"{start}{between}{name}": text for name, text in sent.items()}


def work(course, student="s1"):
    return files(course.submitted("voting", student))


def on(day):
    return {"timestamp.txt": f"2027-02-0{day} 18:11:00 UTC"}


either = pytest.mark.parametrize("attempt", [blackboard, brightspace])


@either
def test_the_last_notebook_counts_with_the_last_of_each_other_file(course, collect, attempt):
    first = attempt({"voting.ipynb": "one", "my helpers.py": "h", "x.csv": "old"}, day=4)
    last = attempt({"final.ipynb": "two", "x.csv": "new"}, day=6)
    collect(last | first, ROSTER)
    assert work(course) == {"final.ipynb": "two", "my helpers.py": "h", "x.csv": "new"} | on(6)
    assert set(files(course.root / "collected/voting/other").values()) == {"one", "old"}
    assert "the later one was kept" in collect(first, ROSTER)
    assert "1 unchanged" in collect(first | last, ROSTER)
    assert work(course).items() > on(6).items()


@either
@pytest.mark.parametrize("together", [True, False])
def test_the_same_files_sent_again_are_not_late(course, collect, attempt, together):
    first, again = (attempt({"voting.ipynb": "one"}, day) for day in (5, 6))
    for download in [first | again] if together else [first, again, again]:
        collect(download, ROSTER)
    assert work(course) == {"voting.ipynb": "one"} | on(5)


@either
def test_a_file_that_follows_the_notebook_is_late_only_if_a_person_says(course, collect, attempt):
    download = attempt({"voting.ipynb": "one"}, day=4) | attempt({"helpers.py": "h"}, day=5)
    collect(download, ROSTER)
    assert work(course) == {"voting.ipynb": "one", "helpers.py": "h"} | on(5)
    download |= attempt({"answers.pdf": "%PDF"}, day=6)
    assert "Hand-in time unknown (1)" in collect(download, ROSTER)
    assert set(work(course)) == {"voting.ipynb", "helpers.py", "answers.pdf"}
    write(course.submitted("voting", "s1") / "timestamp.txt", on(5)["timestamp.txt"])
    assert "unknown" not in collect(download, ROSTER)


@either
def test_a_notebook_does_not_stand_in_for_a_later_archive(course, collect, attempt):
    download = attempt({"voting.ipynb": "one"}, day=4) | attempt({"work.zip": "PK"})
    assert "no notebook, only work.zip" in collect(download, ROSTER, status=1)


def test_blackboards_receipt_gives_the_student_and_the_names(course, collect):
    download = blackboard({"my voting.ipynb": "a"}, user="li")
    download |= blackboard({"voting.ipynb": "b", "../run_1_2_x.py": "r"}, user="li_o'wei")
    download = {name.replace("../", ""): text for name, text in download.items()}
    download |= blackboard({"voting.ipynb": "c"}, user="t_previewuser")
    download |= blackboard({}, user="s4")
    said = collect(download)
    assert work(course, "li") == {"my voting.ipynb": "a"} | on(5)
    assert work(course, "li_o-wei") == {"voting.ipynb": "b", "run_1_2_x.py": "r"} | on(5)
    assert read_receipts(course, "voting")["li_o-wei"].username == "li_o'wei"
    assert course.students("voting") == ["li", "li_o-wei"]
    assert "s4 (Student (Stu) One): no file was handed in" in said
    marked = {name: text.replace("Needs Grading", "80") for name, text in download.items()}
    assert "2 unchanged" in collect(marked)


def test_what_a_student_types_in_blackboard_is_kept_and_only_that(course, collect):
    comment = "My answer.\nName: Other (s2)\nDate Submitted: February 1, 2027 1:00:00 PM EST"
    collect(blackboard({"voting.ipynb": "a"}, comment=comment))
    assert work(course) == {"voting.ipynb": "a", "submission-text.txt": comment} | on(5)


def test_a_notebook_that_blackboard_left_out_is_named(course, collect):
    download = blackboard({"voting.ipynb": "lost", "draft.ipynb": "d"})
    download = {name: text for name, text in download.items() if text != "lost"}
    assert "voting.ipynb: its receipt lists it" in collect(download, status=1)
    assert notebooks(course) == {}


@pytest.mark.parametrize(
    ("attempt", "time", "read"),
    [
        (blackboard, "Friday, February 5, 2027 4:58:00 PM EST", "21:58"),
        (blackboard, "Friday, 5 February 2027 16:58:00 o'clock GMT", "16:58"),
        (blackboard, "Friday, February 5, 2027 4:58:00 PM CST", None),
        (blackboard, "vrijdag 5 februari 2027 16:58:00 uur CET", None),
        (brightspace, "Feb 5, 2027 1111 AM", "16:11"),
        (brightspace, "Feb 5, 2027 1201 AM", "05:01"),
        (brightspace, "05 February 2027 1658", "21:58"),
        (brightspace, "Feb 5, 2027 458\u202fPM", "21:58"),
        (brightspace, "Nov 7, 2027 130 AM", None),
        (brightspace, "5 févr. 2027 16h58", None),
    ],
)
def test_a_time_is_read_or_unknown(course, collect, attempt, time, read):
    said = collect(attempt({"voting.ipynb": "a"}, time=time), ROSTER)
    assert work(course).get("timestamp.txt") == (read and f"2027-02-05 {read}:00 UTC")
    assert ("Hand-in time unknown" in said) == (read is None)


@either
def test_with_no_zone_set_the_time_is_unknown_until_there_is(course, collect, deadlines, attempt):
    settings = deadlines.read_text()
    deadlines.unlink()
    assert "time_zone" in collect(attempt({"voting.ipynb": "a"}), ROSTER)
    write(deadlines, settings)
    collect(attempt({"voting.ipynb": "a"}), ROSTER)
    assert work(course) == {"voting.ipynb": "a"} | on(5)


@pytest.mark.parametrize("between", ["/", " - "])
def test_brightspaces_names_are_found_on_the_roster(course, collect, between):
    download = {"index.html": "<p>"}
    for who in "1-7 - Student One", "2-7 - Student Two - Three", "3-7 - Student Two":
        download |= brightspace({"a - 2027 11.ipynb": who[0]}, who=who, between=between)
    said = collect(download, ROSTER)
    assert work(course, "s2") == {"a - 2027 11.ipynb": "2"} | on(5)
    assert course.students("voting") == ["s1", "s2"]
    assert "nobody on the roster has this name, or 3 in a column" in said
    assert "Check that it shows 2027-02-05 13:11 EST for s1" in said
    prefix = read_receipts(course, "voting")["s1"].prefix
    assert prefix == f"1-7 - Student One - Feb 5, 2027 111 PM{between}"


ONE = {"voting.ipynb": "a"}
NAMESAKE = brightspace({"voting.ipynb": "b"}, who="40102-7001 - Student One")
SECOND = brightspace(ONE, who="2-7001 - Student Two - Three")


@pytest.mark.parametrize(
    ("download", "roster", "remedy"),
    [
        (brightspace(ONE), None, "--roster"),
        (brightspace(ONE), "id\ns1\n", "with first and last names"),
        (brightspace(ONE) | SECOND, ROSTER + "s3,Student,One\n", "brightspace_id column"),
        (brightspace(ONE) | SECOND | NAMESAKE, ROSTER, "for this sender is 40101"),
        (brightspace(ONE) | brightspace(ONE, time="5 févr. 2027 1658"), ROSTER, "to English"),
        (blackboard(ONE) | blackboard(ONE, title="HW 2"), None, "work of one student"),
        (blackboard(ONE), "id,name\n77,Student Stu One\n", "username column"),
        (dict(list(blackboard(ONE).items())[:1]), None, "as Blackboard made it"),
        (dict.fromkeys(blackboard(ONE), "Name: Group 1\n"), None, "not supported"),
    ],
)
def test_a_doubt_about_who_is_refused(course, collect, download, roster, remedy):
    before = snapshot(course)
    assert remedy in collect(download, roster, status=2)
    assert snapshot(course) == before


def test_brightspaces_namesakes_are_told_apart_by_number(course, collect):
    collect(brightspace(ONE), ROSTER)
    assert "came from user 40101" in collect(NAMESAKE, ROSTER, status=2)
    roster = "id,name,brightspace_id\ns1,Student One,40101\ns3,Student One,40102\n"
    collect(brightspace(ONE) | NAMESAKE, roster)
    assert notebooks(course) == {"s1": "a", "s3": "b"}
