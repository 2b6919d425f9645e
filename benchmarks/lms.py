"""Time `collect` and `export` for a synthetic class, and for one ten times as large.

    python benchmarks/lms.py                # 300 and 3,000 students
    python benchmarks/lms.py --students 30

The class comes as a Moodle zip and worksheet. Half of it is late, and one student in ten has an
extension. One notebook is graded, and its result is entered for everyone. The figures are processor
seconds without Python's start-up, which would flatter the larger class.
"""

import argparse
import csv
import io
import json
import shutil
import tempfile
import time
import zipfile
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import nbformat

from ensemble_lab import cli
from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.digests import folder_digest
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.batch import grade_class
from ensemble_lab._teaching.classroom.grade.ledger import open_ledger
from ensemble_lab._teaching.classroom.master import load_master
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab._teaching.classroom.writing import write_atomically
from tests.corpus.synthetic import write_class

MODEL = "student-001"
HEADER = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,"
    "Last modified (submission),Last modified (grade)"
)
TIMES = ("Friday, 5 February 2027, 4:00 PM", "Saturday, 6 February 2027, 4:00 PM")


def write_download(course: Course, size: int) -> None:
    """Write `moodle.zip`, `moodle.csv` and the due dates into the course's folder."""
    notebook = (course.submitted("voting", MODEL) / "voting.ipynb").read_bytes()
    rows = [HEADER.split(",")]
    with zipfile.ZipFile(course.root / "moodle.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for n in range(size):
            archive.writestr(f"Student {n}_{n}_assignsubmission_file/voting.ipynb", notebook)
            who = [f"Participant {n}", f"Student {n}", f"s{n}@example.org"]
            rows.append([*who, "Submitted for grading", "", "100.00", TIMES[n % 2], "-"])
    with (course.root / "moodle.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    lines = ['time_zone = "UTC"', "[voting]", 'due = "2027-02-05 17:00"', "[voting.extensions]"]
    lines += [f's{n} = "2027-02-06 12:00"' for n in range(1, size, 10)]
    (course.root / "deadlines.toml").write_text("\n".join(lines), "utf-8")


def enter_results(course: Course) -> None:
    record = read_record(course, "voting", MODEL)
    graded = course.autograded("voting", MODEL).read_bytes()
    notebook = nbformat.from_dict(json.loads(graded))
    with open_ledger(course, load_master(course, "voting")) as ledger:
        for student in course.students("voting"):
            digest = folder_digest(course.submitted("voting", student))
            write_atomically(course.autograded("voting", student), graded)
            ledger.enter(notebook, replace(record, student=student, submission_digest=digest))


def cpu_seconds(course: Course, command: str, *arguments: object) -> float:
    words = [command, "voting", *map(str, arguments), "--course", str(course.root)]
    start = time.process_time()
    with redirect_stdout(io.StringIO()) as said:
        status = cli.main(words)
    if status or "Could not be graded" in said.getvalue():
        raise SystemExit(said.getvalue()[-2000:])
    return time.process_time() - start


def measure(original: Course, root: Path, size: int) -> list[float]:
    course = Course.open(shutil.copytree(original.root, root))
    write_download(course, size)
    download = (root / "moodle.zip", "--roster", root / "moodle.csv")
    first = cpu_seconds(course, "collect", *download)
    again = cpu_seconds(course, "collect", *download)
    enter_results(course)
    export = cpu_seconds(course, "export", "--sheet", root / "moodle.csv", "--provisional")
    shutil.rmtree(root)
    return [first, again, export]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--students", type=int, default=300, help="the smaller class size")
    size = parser.parse_args().students
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        original = create_course(folder / "original", ["voting"])
        write_class(original, "voting", 1)
        grade_class(original, "voting", jobs=1)
        measure(original, folder / "warm-up", 2)
        print("| Students | `collect` | `collect` again | `export` |\n|--:|--:|--:|--:|")
        rows = []
        for students in (size, 10 * size):
            rows.append(measure(original, folder / "course", students))
            print(f"| {students:,} |", *(f"{each:.2f} |" for each in rows[-1]), flush=True)
        print("| Ratio |", *(f"{large / small:.1f} |" for small, large in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
