"""What every layout is read into: one source for each sender's files."""

from dataclasses import dataclass, field
from os.path import commonprefix

from ensemble_lab._grader.runner.files import notebook_stem
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.receipts import Receipt


@dataclass
class File:
    """An upload, with its path in the student's folder."""

    upload: Upload
    name: str
    #: The name without a number that Canvas may have added. The file is stored under both.
    alias: str = ""
    #: What the LMS put before the name, and wants on feedback that is sent back.
    prefix: str = ""
    #: Canvas numbers its uploads in order.
    serial: int = 0

    @property
    def names(self) -> list[str]:
        return [self.name, self.alias] if self.alias else [self.name]


@dataclass
class Source:
    """The files that one folder, or one start of a name, puts together."""

    #: What the names say of the student.
    sender: Person
    files: list[File] = field(default_factory=list)
    #: The system that named the files, or "".
    lms: str = ""
    #: What it put before their names.
    prefix: str = ""
    #: Its number for the latest upload, or 0. A later upload has a higher one.
    serial: int = 0
    #: The hand-in time as it spells it.
    time_text: str = ""
    #: Whether that is the time of files that came after the notebook.
    follows_notebook: bool = False
    #: What it wrote about the upload. These are read, and not stored.
    lms_files: list[Upload] = field(default_factory=list)
    #: The roster's entry for the sender, if there is one.
    listed: Person | None = None
    marked_late: bool = False
    #: nbgrader's `timestamp.txt`. In any other layout a student may have written that file.
    stamp: Upload | None = None
    #: The sender's files that are no part of this piece of work.
    aside: list[File] = field(default_factory=list)

    @property
    def person(self) -> Person:
        return self.listed or self.sender

    @property
    def example(self) -> str:
        """One path, by which messages name the source."""
        return max(self.uploads, key=lambda upload: upload.is_notebook).path

    @property
    def notebooks(self) -> list[File]:
        return [file for file in self.files if file.upload.is_notebook]

    @property
    def may_hold_notebook(self) -> bool:
        return any(file.upload.may_hold_notebook for file in self.files)

    @property
    def uploads(self) -> list[Upload]:
        found = [file.upload for file in self.files + self.aside] + self.lms_files
        return [*found, self.stamp] if self.stamp else found

    def is_comparable(self, receipt: Receipt) -> bool:
        """Whether the LMS's numbers say if this upload or the collected one is the later."""
        return self.lms == receipt.lms and bool(self.serial and receipt.serial)

    def is_before(self, receipt: Receipt) -> bool:
        return self.is_comparable(receipt) and self.serial < receipt.serial

    def put_notebooks_in_reach(self) -> None:
        """`nbgrader autograde` looks only for `*.ipynb`, at the top of a student's folder.

        So a folder that is wrapped around all of the files goes, and so does an ending that a
        browser added to a notebook.
        """
        wrappers = len(commonprefix([file.name.split("/")[:-1] for file in self.files]))
        for file in self.files:
            file.name = file.name.split("/", wrappers)[-1]
        for file in self.notebooks:
            plain = f"{notebook_stem(file.name)}.ipynb"
            if plain != file.name and all(other.name != plain for other in self.files):
                file.name = plain
