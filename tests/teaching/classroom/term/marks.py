"""The term itself: grading, marking and exporting, beside the marks that should come out."""

import math
import random
import shutil
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import nbformat
from nbgrader.api import MissingEntry

from ensemble_lab._teaching.classroom.decisions import decide, entries
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.gradebook import graded_cells, open_gradebook, released_entry
from ensemble_lab._teaching.classroom.hand_marks import place_of
from tests.teaching.classroom import samples
from tests.teaching.classroom.lms import MODELS
from tests.teaching.classroom.small_course import POINTS, TYPED_POINTS, WRITTEN_POINTS
from tests.teaching.classroom.term.cohort import DUE, ENTRIES, NOTHING, Cohort
from tests.teaching.classroom.term.collecting import Collector, Commands


class Term(Commands):
    def __init__(self, seed, original, folder):
        super().__init__(Course.open(shutil.copytree(original, folder / "course")))
        self.rng, self.folder, self.seen = random.Random(seed), folder, Counter()
        self.cohort = Cohort(seed, self.rng, nbformat.read(self.course.release("voting"), 4))
        self.collector = Collector(self.course, self.cohort, self.seen)
        self.points = dict(POINTS)
        self.extensions = {}
        #: The work that was last graded, which is what a marker sees.
        self.graded = {}
        #: What the gradebook holds: each student's hand mark, with the work that it was given to.
        self.hand_marks = {}
        self.backups = []
        self.confirmed = ""

    def write_deadlines(self):
        lines = [
            f'time_zone = "{self.cohort.zone}"',
            "[voting]",
            f'due = "{DUE:%Y-%m-%d %H:%M} UTC"',
        ]
        lines += [self.confirmed, "[voting.extensions]"]
        lines += [f'"{who}" = "{due:%Y-%m-%d %H:%M} UTC"' for who, due in self.extensions.items()]
        samples.write(self.course.root / "deadlines.toml", "\n".join(lines))

    def change_something(self):
        rng = self.rng
        if rng.random() < 0.5:
            letter = rng.choice("abc")
            self.points[letter] = rng.choice([0, 3, 30])
            self.must("points", f"test_{letter}", self.points[letter])
        if rng.random() < 0.5:
            student = self.course_id(rng.choice(self.cohort.students))
            self.extensions[student] = DUE + timedelta(hours=rng.randrange(1, 72))
            self.write_deadlines()

    def grade(self):
        self.must("grade", "--jobs", 1)
        self.graded = dict(self.cohort.work)

    def mark(self, share):
        """Written answers are marked as in formgrader, which shows whatever was last graded."""
        rows = self.export()[1].values()
        for student, work in self.graded.items():
            if work.letters is not None and self.rng.random() < share:
                mark = self.rng.randint(1, WRITTEN_POINTS)
                with suppress(MissingEntry):  # The gradebook is from before their first upload.
                    id = self.row_of(student, rows)["student_id"]
                    samples.hand_mark(self.course, id, "written", mark)
                    self.hand_marks[student] = work.written, mark
                    self.seen["hand marks"] += 1
        with open_gradebook(self.course) as gradebook:
            db = gradebook.db.connection()
            place = place_of(graded_cells(released_entry(gradebook, "voting"))["test_1a"])
            for entry in entries(db, place):
                if self.rng.random() < share:
                    is_right = any(text in entry.text for text in ENTRIES if ENTRIES[text])
                    decide(db, place, entry.id, is_right, TYPED_POINTS)
                    self.seen["decided entries"] += 1
            gradebook.db.commit()

    def mishap(self):
        """Make a backup of the gradebook, restore one, or clear the records."""
        rng, gradebook = self.rng, self.course.root / "gradebook.db"
        if rng.random() < 0.3 and self.backups:
            stored, hand_marks = rng.choice(self.backups)
            gradebook.write_bytes(stored)
            self.hand_marks = dict(hand_marks)
            self.seen["restored backups"] += 1
        if rng.random() < 0.2 and (self.course.root / "records").is_dir():
            shutil.rmtree(self.course.root / "records")
            self.seen["cleared records"] += 1
        if rng.random() < 0.6:
            self.backups.append((gradebook.read_bytes(), dict(self.hand_marks)))

    def export(self, *options):
        status, said = self.run("export", *options)
        if status == 2 and "confirmed_due" in said:
            self.seen["confirmed due dates"] += 1
            self.confirmed = said.strip().splitlines()[-1]
            self.write_deadlines()
            status, said = self.run("export", *options)
        assert status == 0, said
        return said, samples.exported(self.course)

    def row_of(self, student, rows):
        """Blackboard's sheet has no email addresses."""
        [row] = [r for r in rows if (r["email"] or r["student_id"]) in (student.email, student.id)]
        return row

    def course_id(self, student):
        return self.row_of(student, self.export()[1].values())["student_id"]

    def right_mark(self, student, course_id, late):
        work = self.cohort.work[student]
        seen, by_hand = self.hand_marks.get(student, (NOTHING, 0))
        assert seen == work.written, "Nobody has marked this written answer."
        raw = sum(self.points[letter] for letter in work.letters)
        raw += by_hand + TYPED_POINTS * ENTRIES[work.entry]
        due = self.extensions.get(course_id) or student.extension or student.override or DUE
        hours = math.ceil((work.time - due - timedelta(minutes=15)) / timedelta(hours=1))
        share = max(0, hours) / 240 if late else 0
        return max(0, raw - self.total * share)

    @property
    def total(self):
        return sum(self.points.values()) + WRITTEN_POINTS + TYPED_POINTS

    def check(self, finished):
        """Each mark is right, or blank with a cause. In the end, sound and timed work has one."""
        lms, layout = self.cohort.lms, self.cohort.layout
        sheet, to_lms = lms.save_sheet(self.folder), layout in MODELS
        said, rows = self.export(*(["--sheet", sheet] if to_lms else []))
        rows = rows.values()
        out = self.course.root / "exports/voting"
        if to_lms:
            lms.upload_file(out / f"{layout}-upload.csv")
            received = lms.upload_feedback(samples.unzipped(out / "feedback.zip"))
        assert len(rows) == len(self.cohort.students)
        for student in self.cohort.students:
            row = self.row_of(student, rows)
            work = self.cohort.work.get(student)
            if work is None:
                assert (row["status"], row["score"]) == ("no submission", "")
            elif not row["score"]:
                self.seen["blank and explained"] += 1
                assert row["cause"] and row["cause"] in said
                assert not (finished and work.timed and work.letters is not None), row
            elif row["status"] == "awaiting hand marks":
                self.seen["awaiting a marker"] += 1
                assert not finished, row
            else:
                self.seen["right marks"] += 1
                mark = self.right_mark(student, row["student_id"], late=work.timed)
                assert abs(float(row["score"]) - mark) < 0.011, (row, mark)
                assert work.timed or "no known hand-in time" in said
                if to_lms:
                    if layout == "moodle" and mark == 0 and lms.mark(student) != 0:
                        assert "should have 0" in said  # Moodle skips a 0 in an upload.
                        lms.set_mark(student, 0)
                    assert abs(lms.mark(student) - mark * 50 / self.total) < 0.02
                    assert f"For {row['student_id']} " in received[student][1]

    def play(self):
        self.write_deadlines()
        for day in range(self.rng.randint(2, 4)):
            self.collector.hand_in_and_collect(day)
            self.mishap()
            if self.rng.random() < 0.7:
                self.grade()
            self.mishap()
            self.mark(share=0.6)
            self.change_something()
            self.check(finished=False)
        self.grade()
        self.check(finished=False)
        self.mark(share=1)
        self.change_something()
        self.check(finished=True)
        return self.seen
