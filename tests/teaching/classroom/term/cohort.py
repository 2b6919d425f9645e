"""The students of a term: what they hand in, and the downloads and rosters that hold it."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from tests.teaching.classroom.lms import MODELS, Moodle, Student, as_csv
from tests.teaching.classroom.small_course import POINTS

LAYOUTS = (*MODELS, "folders", "files", "nbgrader")
#: What is typed, and whether it is right. Only a person can read the last two.
ENTRIES = {"": False, "2.56": True, "64/25": True, "1.6": False, "as in my notes": True, "?": False}
STRAY = ("a comment", "a raw cell", "the last cell")
NOTHING = ("", "", "", "")
DUE = datetime(2027, 2, 5, 17, tzinfo=UTC)
IDS = ("s{}", "00{}", "{}", "ab_{}", "élève-{}", "2027_{}", "X.{}")
FIRST_NAMES = ("Student", "Élève", "Schüler", "Schäler", "学生", "=Student")
LAST_NAMES = ("One", "Two", "O'Three", "Four_Five", "Six-Seven")
NOTEBOOKS = ("my work.ipynb", "voting_2027_02_05.ipynb", "Voting (1).ipynb", "voting.ipynb.txt")


@dataclass
class Work:
    """The truth about one version: what it gets right, when it came, and if collect was told."""

    letters: str | None
    time: datetime
    #: The written answer, the kind and the text of a stray cell, and the text of a PDF.
    written: tuple[str, str, str, str]
    entry: str
    timed: bool = False


class Cohort:
    def __init__(self, seed, rng, released):
        self.rng, self.released = rng, released
        self.layout = LAYOUTS[seed % len(LAYOUTS)]
        self.zone = ZoneInfo(rng.choice(["UTC", "America/New_York", "Asia/Kolkata"]))
        self.students = [self.new_student(n) for n in range(1, rng.randint(3, 6))]
        self.work = {}
        self.wrapper = rng.choice(["", "", "week 3/"])
        self.lms = MODELS.get(self.layout, Moodle).for_voting(self.students, 50, DUE, self.zone)
        self.lms.form = rng.choice(Moodle.FORMS)
        #: These downloads hold every attempt, with its time.
        self.has_attempts = self.layout in ("blackboard", "brightspace")
        self.plain_roster = self.layout not in MODELS or (self.layout != "moodle" and seed % 2)
        if self.layout == "brightspace":  # Its own sheet cannot tell namesakes apart.
            names = {(s.first.lstrip("="), s.last) for s in self.students}
            self.plain_roster |= len(names) < len(self.students)

    def new_student(self, n):
        rng = self.rng
        names = rng.choice(FIRST_NAMES), rng.choice(LAST_NAMES)
        email = f"{rng.choice(['js', f'u{n}'])}@{n}.example"
        student = Student(rng.choice(IDS).format(n), *names, email, rng.choice([n, 100 + n]))
        if self.layout == "moodle" and rng.random() < 0.3:
            setattr(student, rng.choice(["override", "extension"]), DUE + timedelta(days=2))
        return student

    def notebook(self, source, written=NOTHING, entry=""):
        notebook = deepcopy(self.released)
        cells = {cell.id: cell for cell in notebook.cells}
        answer, kind, words, _ = written
        cells["answer"].source = f"{source}  # {self.rng.random()}"
        cells["written"].source = answer or cells["written"].source
        cells["answer_1a"].source = f'answer_1a = "{entry}"'
        below = notebook.cells.index(cells["written"]) + 1
        if kind == "a comment":
            notebook.cells.insert(below, new_code_cell(f"# {words}"))
        elif kind == "a raw cell":
            notebook.cells.insert(below, new_raw_cell(words))
        elif kind == "the last cell":
            notebook.cells.append(new_markdown_cell(words))
        return nbformat.writes(notebook)

    def written_work(self, student):
        """Often the same as before. The choices are few, so an earlier version can come back."""
        rng = self.rng
        if student in self.work and rng.random() < 0.4:
            return self.work[student].written
        kind = rng.choice(["", "", "", *STRAY])
        words = kind and f"{rng.choice(['Errors cancel', 'Votes differ'])}, says {kind}."
        pdf = "" if self.layout == "files" else rng.choice(["", "", "", "", "%PDF 1", "%PDF 2"])
        if self.has_attempts and student in self.work:
            pdf = pdf or self.work[student].written[3]  # An earlier attempt's files stay.
        return rng.choice(["", "", "It averages.", "It is lucky."]), kind, words, pdf

    def hand_in(self, student, day):
        """The answer is in the notebook, a module or a data file. A draft may lie beside it."""
        rng = self.rng
        letters = "".join(letter for letter in POINTS if rng.random() < 0.6)
        unique = f"\n# {rng.getrandbits(64)}".replace("e", "")
        files, source = {}, f"LETTERS = {letters!r}"
        kind = "inline" if self.layout == "files" else rng.choice(["inline", "module", "data"])
        if kind == "module":
            files["helpers.py"], source = source + unique, "from helpers import LETTERS"
        elif kind == "data":
            flat = self.layout in ("canvas", "blackboard") or self.lms.form.endswith("_")
            name = rng.choice(["my data.csv", "part-1.csv", "x.csv" if flat else "data/é 1.csv"])
            files[name], source = letters + unique, f"LETTERS = open({name!r}).read()"
        exact = self.layout in ("files", "nbgrader") or rng.random() < 0.7
        name = "voting.ipynb" if exact else rng.choice(NOTEBOOKS)
        written, entry = self.written_work(student), rng.choice(list(ENTRIES))
        files[name] = self.notebook(source, written, entry)
        if written[3]:
            files["scan.pdf"] = written[3]
        if exact and self.layout != "files" and rng.random() < 0.4:
            draft = rng.choice(["voting-old.ipynb", "a draft.ipynb", "voting (2).ipynb"])
            files[draft] = self.notebook("LETTERS = 'a'")
        elif rng.random() < 0.1:
            files[name], letters = files[name][:-200] + unique, None
        when = DUE + timedelta(days=day - 1, minutes=rng.randrange(24 * 60))
        self.lms.submit(student, files, when)
        self.work[student] = Work(letters, when, written, entry)

    def download(self):
        if self.layout in MODELS:
            return {self.wrapper + path: text for path, text in self.lms.download().items()}
        entries = {}
        for s in filter(lambda student: student.files, self.students):
            if self.layout == "files":
                form = self.rng.choice(["{}", "{}_voting", "voting-{}", "late/{}"])
                entries[f"{form.format(s.id)}.ipynb"] = s.files["voting.ipynb"]
                continue
            folder = f"{s.id}/voting" if self.layout == "nbgrader" else s.id
            entries |= {f"{folder}/{name}": text for name, text in s.files.items()}
            entries[f"{folder}/.ipynb_checkpoints/voting-checkpoint.ipynb"] = "checkpoint"
            if self.layout == "nbgrader":
                entries[f"{folder}/timestamp.txt"] = f"{s.submitted:%Y-%m-%d %H:%M:%S} UTC"
        return {self.wrapper + path: text for path, text in entries.items()}

    def roster(self):
        if not self.plain_roster:
            return self.lms.sheet()
        number = "brightspace_id" if self.layout == "brightspace" else "canvas_id"
        rows = [["id", "first_name", "last_name", "email", number, "submitted"]]
        for s in self.students:
            timed = s.submitted and self.layout != "nbgrader" and not self.has_attempts
            time = f"{s.submitted.astimezone(self.zone):%Y-%m-%d %H:%M}" if timed else ""
            rows.append([s.id, s.first, s.last, s.email, s.number, time])
        return as_csv(rows)
