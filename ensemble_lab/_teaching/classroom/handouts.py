"""Which of the files beside an instructor's notebook students may have.

A file is judged by what it holds, never by its name. It is kept back if it holds a seed, one of
nbgrader's markers, or most of a solution or hidden test of any assignment in the course.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from ensemble_lab._teaching.classroom.folder import SEED_FILE, Course
from ensemble_lab._teaching.classroom.unpacking import Unreadable, texts_in

#: Texts are compared as runs of this many words, so that layout does not matter.
_RUN = 5
#: A passage with fewer runs of its own than this could be met by chance.
_FEWEST_RUNS = 4
_BLOCK = 1_000_000
_KINDS = "SOLUTION|HIDDEN TESTS|MARK SCHEME"
_MARKER = re.compile(rf"BEGIN\s+(?:{_KINDS})")
_REGION = re.compile(rf"(?s)BEGIN ({_KINDS})(.*?)END \1")
_SEED = re.compile(r"\bcheck\([^)]*seed\s*=\s*(\d{20,})")
_WORD = re.compile(r"[a-z0-9]+")
_FUNCTION = re.compile(r"(?m)^def (\w+)\(")

Run = tuple[str, ...]


@dataclass(frozen=True)
class _Notebook:
    """A notebook in `source/`, divided into what students get and what they do not."""

    shown: str
    #: Each solution, paragraph of a model answer, and hidden test.
    passages: list[str]
    hidden_tests: str
    #: Those that students are to write.
    functions: list[str]


def _read(path: Path) -> _Notebook:
    try:
        cells = json.loads(path.read_bytes())["cells"]
    except (OSError, ValueError, LookupError):  # Whatever needs this notebook will report it.
        cells = []
    shown, passages, tests, functions, typed = [], [], [], [], []
    for cell in cells:
        source = "".join(cell["source"])
        is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
        regions = _REGION.findall(source)
        tests += [text for kind, text in regions if kind == "HIDDEN TESTS"]
        if is_answer and not regions:
            passages += source.split("\n\n")
        else:
            passages.append("\n".join(text for _, text in regions))
            shown.append(_REGION.sub("", source))
        if is_answer:
            functions += _FUNCTION.findall(_REGION.sub("", source))
            typed += re.findall(r"(?m)^answer_\w+ = .*", source)
    # A typed answer is too short to be recognised alone, so a set's are one passage.
    return _Notebook("\n".join(shown), [*passages, "\n".join(typed)], "\n".join(tests), functions)


def _runs(text: str) -> Iterator[Run]:
    words = _WORD.findall(text.replace("\\n", " ").lower())
    return zip(*(words[start:] for start in range(_RUN)), strict=False)


class Secrets:
    """What the students of one assignment must not be given."""

    def __init__(self, course: Course, name: str) -> None:
        self.notebooks = {each: _read(course.source(each)) for each in course.assignments()}
        self.own = self.notebooks[name]
        code = "\n".join(each.shown + each.hidden_tests for each in self.notebooks.values())
        self.seeds = set(_SEED.findall(code))
        if (course.root / SEED_FILE).is_file():  # On Gradescope there is none.
            self.seeds.add(course.seed)

    @cached_property
    def passages(self) -> list[tuple[str, set[Run]]]:
        """Each passage's assignment, and those of its runs that no student's notebook has."""
        public = {run for notebook in self.notebooks.values() for run in _runs(notebook.shown)}
        found = []
        for assignment, notebook in self.notebooks.items():
            for passage in notebook.passages:
                # Any table of data can have a run of numbers.
                runs = {run for run in _runs(passage) if not "".join(run).isdigit()} - public
                if len(runs) >= _FEWEST_RUNS:
                    found.append((assignment, runs))
        return found

    @cached_property
    def runs(self) -> set[Run]:
        return set().union(*(runs for _, runs in self.passages))

    def seed_in(self, text: str) -> bool:
        return any(seed in text for seed in self.seeds)

    def in_text(self, text: str) -> str:
        """What this text gives away, or "" if nothing."""
        if self.seed_in(text):
            return "it holds a private seed"
        if _MARKER.search(text):
            return "it holds a solution or a hidden test"
        found: set[Run] = set()
        for start in range(0, len(text), _BLOCK):
            found |= self.runs.intersection(_runs(text[start : start + _BLOCK + 200]))
        for assignment, runs in self.passages:
            if 2 * len(runs & found) >= len(runs):
                return f"it holds a solution or a hidden test of {assignment}"
        for function in self.own.functions:
            if f"def {function}(" in text and "NotImplementedError" not in text:
                return f"it defines {function}, which students are to write"
        return ""

    def in_file(self, path: Path) -> str:
        """What this file gives away, or "" if nothing."""
        try:
            return next(filter(None, map(self.in_text, texts_in(path.read_bytes()))), "")
        except Unreadable as error:
            return f"it cannot be searched for solutions, since {error}"

    def in_tests_alone(self, path: Path) -> str:
        """Why a file that grading needs is not released, or "" if it may be."""
        named = re.escape(path.name)
        if path.suffix == ".py":
            named += rf"|(import|from) {re.escape(path.stem)}"
        mention = re.compile(rf"\b({named})\b")
        everywhere = mention.findall("\n".join([self.own.shown, *self.own.passages]))
        if 0 < len(mention.findall(self.own.hidden_tests)) == len(everywhere):
            return "only hidden tests use it. To hand it out, name it in the notebook's text"
        return ""


def kept_back(course: Course, name: str, files: Iterable[Path]) -> dict[Path, str]:
    """Those of the files in `source/NAME` that students must not get, each with a sentence."""
    files = tuple(files)
    if not files:
        return {}
    read = [*files, *course.root.glob("source/*/*.ipynb")]
    versions = tuple((path.stat().st_mtime_ns, path.stat().st_size) for path in read)
    notes = {}
    for path, reason in _kept_back(course, name, files, versions).items():
        inside = path.relative_to(course.root / "source").as_posix()
        notes[path] = f"source/{inside} is kept from students, and from their code: {reason}."
        if (course.root / "release" / inside).exists():
            notes[path] += f" But release/{inside} exists. Delete it, and see who has had it."
    return notes


@lru_cache(maxsize=16)
def _kept_back(course: Course, name: str, files: tuple[Path, ...], _: object) -> dict[Path, str]:
    """nbgrader asks again for each student, and a large table of data takes seconds to search."""
    secrets = Secrets(course, name)
    return {path: reason for path in files if (reason := secrets.in_file(path))}
