"""A course to set exams in, and ways to read what comes out."""

import re

from bs4 import BeautifulSoup

SEED = "0123456789abcdef0123456789abcdef"
SHORT = "--chapters", "1-2", "--minutes", "20"


def make_course(folder, seed=SEED):
    """All of a course that an exam reads."""
    folder.mkdir()
    (folder / "course.toml").write_text("format = 1\n", "utf-8")
    (folder / "private-seed.txt").write_text(f"{seed}\n", "utf-8")
    return folder


def files(folder):
    paths = (path for path in folder.iterdir() if path.is_file() and path.name != "drawn.json")
    return {path.name: path.read_bytes() for path in paths}


def soup(data):
    return BeautifulSoup(data, "html.parser")


def ids(said):
    return re.findall(r"(?m)^ +\d+\. .* \((.+)\)$", said)
