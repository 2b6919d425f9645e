"""What `configure` plugs into `nbgrader generate_assignment`."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import rmtree

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.migration import migrate
from ensemble_lab._teaching.classroom.gradebook import graded_cells, open_gradebook, released_entry
from ensemble_lab._teaching.classroom.hand_marks import note_hand_marks
from ensemble_lab._teaching.classroom.handouts import Secrets
from ensemble_lab._teaching.classroom.master import load_master, remove_leftovers
from ensemble_lab._teaching.sets.release import prepare_release


class NoteWhatWasGraded(NbGraderPreprocessor):
    """Notes the tests and points behind the marks so far, before nbgrader overwrites them."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        course = Course.open(self.config.CourseDirectory.root)
        name = resources["nbgrader"]["assignment"]
        with open_gradebook(course) as gradebook:
            if gradebook.assignment_submissions(name):
                entry = released_entry(gradebook, name)
                migrate(course, load_master(course, name), gradebook)
                for cell in graded_cells(entry).values():
                    note_hand_marks(gradebook, cell)
                gradebook.db.commit()
        return nb, resources


class RemovePrivateFiles(NbGraderPreprocessor):
    """Takes out of `release/` the files that nbgrader has just copied and students must not get."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        course = Course.open(self.config.CourseDirectory.root)
        name = resources["nbgrader"]["assignment"]
        self._remove_from(course.release(name).parent, Secrets(course, name))
        return nb, resources

    def _remove_from(self, folder: Path, secrets: Secrets) -> None:
        for path in sorted(folder.glob("*")):
            if path.is_dir() and path.name.startswith("."):  # such as .git, with every old version
                rmtree(str(path))
            elif path.is_dir():
                self._remove_from(path, secrets)
                if not any(path.iterdir()):
                    path.rmdir()
            elif path.suffix == ".ipynb":
                continue  # nbgrader copies no notebook. It converts them.
            elif reason := secrets.in_file(path) or secrets.in_tests_alone(path):
                path.unlink()
                self.log.warning("%s is not released: %s", path.name, reason)


class RemoveLeftovers(NbGraderPreprocessor):
    """Keeps the pictures of the model answers, and any key or seed, out of a released notebook."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        remove_leftovers(nb)
        prepare_release(nb)
        name, notebook = (resources["nbgrader"][key] for key in ("assignment", "notebook"))
        secrets = Secrets(Course.open(self.config.CourseDirectory.root), name)
        text = "\n".join(cell.source for cell in nb.cells)
        if secrets.seed_in(text):
            raise UserError(f"{notebook}.ipynb has a private seed outside its hidden tests")
        if notebook != name and (reason := secrets.in_text(text)):
            raise UserError(f"{notebook}.ipynb is not released: {reason}. Move it out of source/")
        return nb, resources
