"""An instructor who collects work, and is sometimes refused, interrupted or mistaken."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab.cli import main
from tests.teaching.classroom import mishaps, samples


class Commands:
    """`ensemble-lab`, on `voting` in one course."""

    def __init__(self, course):
        self.course = course

    def run(self, command, *arguments):
        said = io.StringIO()
        with redirect_stdout(said), redirect_stderr(said):
            words = [command, "voting", *arguments, "--course", self.course.root]
            status = main(list(map(str, words)))
        return status, said.getvalue()

    def must(self, command, *arguments):
        status, said = self.run(command, *arguments)
        assert status == 0, said
        return said


class Collector(Commands):
    def __init__(self, course, cohort, seen):
        super().__init__(course)
        self.cohort, self.rng, self.seen = cohort, cohort.rng, seen
        self.folder = course.root.parent
        self.collected = []

    def collect(self, entries, roster, fresh):
        """A refusal must change nothing, and the fresh roster with `--layout` must settle it."""
        download = samples.write_zip(self.folder / "in.zip", entries)
        options = ["--roster", samples.write(self.folder / "roster.csv", roster)] if roster else []
        if self.rng.random() < 0.3:
            self.interrupt(download, options)
        before = samples.snapshot(self.course)
        status, said = self.run("collect", download, *options)
        if status == 2:
            self.seen["refusals"] += 1
            assert samples.snapshot(self.course) == before
            assert "--roster" in said or "--layout" in said, said
            roster = fresh
            options = ["--roster", samples.write(self.folder / "roster.csv", roster)]
            layout = self.cohort.layout.replace("nbgrader", "folders")
            status, said = self.run("collect", download, *options, "--layout", layout)
        assert status == 0, said
        kept = set(samples.files(self.course.root / "submitted").values())
        kept |= set(samples.files(self.course.root / "collected").values())
        for path, text in entries.items():
            listed = path in said or (".ipynb_checkpoints" in path and ".ipynb_checkpoints" in said)
            is_the_systems = self.cohort.has_attempts and path.endswith(("index.html", "-00.txt"))
            assert text in kept or listed or is_the_systems, path
        return roster

    def interrupt(self, download, options):
        """Kill a collection, or take it back. Then the marks are as before, or none goes out."""
        before = self.marks_or_refusal()
        history = self.course.root / "collected/voting/history"
        collections = len(list(history.glob("*")))
        if self.rng.random() < 0.6:
            collect = partial(self.run, "collect", download, *options)
            self.seen["kills"] += mishaps.kill(self.course.root, collect, self.rng)
            is_whole = len(list(history.glob("*"))) > collections
            after = self.marks_or_refusal()
            assert after == before or "cut short" in after or is_whole
        elif self.run("collect", download, *options) and len(list(history.glob("*"))) > collections:
            self.must("collect", "--undo")
            self.seen["undone collections"] += 1
            assert self.marks_or_refusal() == before

    def marks_or_refusal(self):
        try:
            results = read_marks(self.course, "voting", going_out=False).results
        except UserError as error:
            return str(error)
        return {result.person.id: result.score for result in results if result.marks}

    def hand_in_and_collect(self, day):
        rng, cohort = self.rng, self.cohort
        for student in cohort.students:
            if rng.random() < 0.55 or not cohort.work:
                cohort.hand_in(student, day)
        entries, fresh = cohort.download(), cohort.roster()
        roster = fresh
        if self.collected:
            roster = rng.choice([fresh, fresh, None, self.collected[-1][1]])
        roster = self.collect(entries, roster, fresh)
        gives_times = roster == fresh and (cohort.plain_roster or cohort.layout == "moodle")
        gives_times = gives_times or cohort.layout == "nbgrader" or cohort.has_attempts
        for work in cohort.work.values():
            work.timed = work.timed or gives_times
        if roster == fresh:
            self.collected.append((entries, fresh))
        if rng.random() < 0.3:
            self.collect(*rng.choice(self.collected), fresh)
