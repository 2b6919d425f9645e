"""Time `ensemble-lab mark` on a large synthetic class, from a key press to the next answer.

    python benchmarks/marking.py                  # 3,000 students; making them takes most of it
    python benchmarks/marking.py --students 300

One submission is graded, and the rest are copies with written answers of their own. Half of
the class is marked first. Then Chromium presses the keys on the real command's page. A time ends
when the next answer, with its plots, has been drawn. The run fails if the 95th percentile is 200 ms
or more, or if a mark is missing from the gradebook.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import nbformat
import psutil
from playwright.sync_api import Page, sync_playwright

from ensemble_lab._teaching.classroom import seen_work
from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.digests import folder_digest
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.batch import grade_class
from ensemble_lab._teaching.classroom.grade.ledger import open_ledger
from ensemble_lab._teaching.classroom.grade.rescoring import write_notebook
from ensemble_lab._teaching.classroom.marking import queue
from ensemble_lab._teaching.classroom.marking.answer import read_answer, write_answer
from ensemble_lab._teaching.classroom.marking.assignment import Assignment
from ensemble_lab._teaching.classroom.master import load_master
from ensemble_lab._teaching.classroom.questions import schemes
from ensemble_lab._teaching.classroom.records import read_record
from tests.corpus.synthetic import write_class

NAME = "voting"
TARGET_MS = 200

#: Milliseconds from the next key press until the page is idle, saved and drawn.
STOPWATCH = """() => {
  window.elapsed = new Promise((resolve) => addEventListener("keydown", async (event) => {
    const pause = () => new Promise((done) => setTimeout(done));
    const [saving, dialog] = ["saving", "editor"].map((id) => document.getElementById(id));
    do await pause();
    while (document.body.ariaBusy === "true" || saving.textContent !== "Saved" || dialog.open);
    await Promise.all([...document.querySelectorAll("#outputs img")].map((img) => img.decode()));
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp)));
  }, { once: true, capture: true }));
}"""


def make_class(root: Path, size: int) -> Course:
    """Each answer is the model answer's sentences in another order, and a formula of its own."""
    course = create_course(root, [NAME])
    [original] = write_class(course, NAME, 1)
    grade_class(course, NAME, jobs=1)
    master = load_master(course, NAME)
    sentences = {name: each.model_answer.split(". ") for name, each in schemes(master).items()}
    notebook = nbformat.from_dict(json.loads(course.autograded(NAME, original).read_bytes()))
    record = read_record(course, NAME, original)
    with open_ledger(course, master) as ledger:
        for number in range(1, size):
            rng = random.Random(number)
            for cell in notebook.cells:
                if words := sentences.get(cell.id):
                    formula = rf"$\frac{{{number}}}{{T}}\sum_t \varepsilon_t^2$"
                    cell.source = ". ".join([*rng.sample(words, len(words)), formula])
            student = f"synthetic-{number:04}"
            folder = course.submitted(NAME, student)
            write_notebook(folder / f"{NAME}.ipynb", notebook)
            notebook.metadata[seen_work.KEY] = seen_work.work_digests(notebook, {}, ())
            write_notebook(course.autograded(NAME, student), notebook)
            copy = replace(record, student=student, submission_digest=folder_digest(folder))
            ledger.enter(notebook, copy)
    return course


def mark_half(assignment: Assignment) -> None:
    """Give the first item, and a comment, to every other answer to the first question."""
    question = next(iter(assignment.questions.values()))
    rubric = question.scheme.rubric(question.points)
    with assignment.transaction(write=True) as db:
        for number, entry in enumerate(queue.entries(db, question, ())[::2]):
            answer = read_answer(db, assignment, question, entry.id)
            given = {"marked": True, "items": {rubric.items[0].id: 1.0}}
            wanted = replace(answer.state, **given, comment=f"Comment {number % 50}.")
            write_answer(db, question, rubric, answer, wanted)


def left(assignment: Assignment) -> int:
    with assignment.transaction() as db:
        return sum(queue.count_left(db, each, ()) for each in assignment.questions.values())


def timed(page: Page, key: str) -> float:
    page.evaluate(STOPWATCH)
    page.keyboard.press(key)
    return page.evaluate("window.elapsed")


def use_page(address: str, answers: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {}
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        page.wait_for_selector("body[aria-busy=false]")
        for _ in range(answers):
            times.setdefault("Give an item, until it is saved", []).append(timed(page, "2"))
            times.setdefault("Next unmarked answer", []).append(timed(page, "n"))
        for points in "13131":
            page.keyboard.press("e")
            page.wait_for_selector("body[aria-busy=false] #editor[open]")
            page.keyboard.type(points)
            times.setdefault("Change an item, rescoring half", []).append(timed(page, "Enter"))
        browser.close()
    return times


def percentile_95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def measure(course: Course, answers: int) -> bool:
    """Print the figures, and return whether the target was met and every mark was stored."""
    assignment = Assignment(course, NAME)
    before = left(assignment)
    command = [sys.executable, "-m", "ensemble_lab", "mark", NAME, "--no-browser", "--port", "0"]
    start = time.perf_counter()
    with psutil.Popen(command, cwd=course.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.stdout.readline()
            address = server.stdout.readline().strip()
            seconds, at_start = time.perf_counter() - start, sum(server.cpu_times()[:2])
            times = use_page(address, answers)
            cpu = sum(server.cpu_times()[:2]) - at_start
            memory = server.memory_info().rss / 2**20
        finally:
            server.kill()
    print("| Action | Times | Median, ms | 95th percentile, ms |\n|---|--:|--:|--:|")
    for action, each in times.items():
        median = statistics.median(each)
        print(f"| {action} | {len(each)} | {median:.0f} | {percentile_95(each):.0f} |")
    stored = before - left(assignment)
    print(
        f"\nThe command started in {seconds:.1f} s, used {cpu:.1f} s of CPU after that, and held "
        f"{memory:.0f} MB. Marks in the gradebook after it was killed: {stored} of {answers}."
    )
    return stored == answers and percentile_95(times["Next unmarked answer"]) < TARGET_MS


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--students", type=int, default=3000)
    parser.add_argument("--answers", type=int, default=100, help="how many to mark in the browser")
    args = parser.parse_args()
    if not 2 <= args.answers < args.students // 2:
        parser.error("--answers must be at least 2, and under half of --students")
    with tempfile.TemporaryDirectory() as temporary:
        course = make_class(Path(temporary).resolve() / "course", args.students)
        mark_half(Assignment(course, NAME))
        print(f"{args.students} students, {os.cpu_count()} cores.\n", flush=True)
        return 0 if measure(course, args.answers) else 1


if __name__ == "__main__":
    sys.exit(main())
