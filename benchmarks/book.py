"""Time a cold build of the book and a rebuild after one chapter's edit, and weigh its pages.

    python benchmarks/book.py [--chapter 08-forests]

It builds a copy, in a temporary folder. The edit changes the chapter's code, so the chapter runs
again. A page's size includes its pictures, and leaves out the theme and MathJax.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ensemble_lab._grader.folders import content_root
from ensemble_lab._grader.sections import CHAPTERS

BUILD = (
    "from pathlib import Path; from ensemble_lab._teaching.site.build import build; "
    "build(Path('source').resolve(), Path('site').resolve())"
)


def timed_build(label: str, folder: Path) -> None:
    started, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-c", BUILD], cwd=folder, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    print(f"| {label} | {time.perf_counter() - started:.0f} | {cpu:.0f} |", flush=True)


def append(path: Path, text: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def main() -> None:
    names = [name for name, _ in CHAPTERS]
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--chapter", choices=[*names, "all"], default="08-forests")
    chosen = parser.parse_args().chapter
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        book = shutil.copytree(content_root() / "book", folder / "source" / "book")
        for name in ("_config.yml", "_toc.yml"):
            shutil.copy(content_root() / name, book.parent)

        print(f"| Build, on {os.cpu_count()} cores | Seconds | CPU seconds |\n|---|---|---|")
        timed_build("Cold", folder)
        edited = names if chosen == "all" else [chosen]
        append(book / f"{edited[0]}.md", "\nOne more sentence.\n")
        timed_build(f"After an edit to the prose of {edited[0]}", folder)
        for name in edited:
            append(book / f"{name}.md", "\n```{code-cell} ipython3\nedited = True\n```\n")
            timed_build(f"After an edit to the code of {name}", folder)

        print("\n| Page | MB | Explorers | Questions |\n|---|---|---|---|")
        for page in sorted((folder / "site" / "book").glob("*.html")):
            html = page.read_bytes()
            counts = html.count(b'class="explorer"'), html.count(b'class="quiz-question"')
            print(f"| {page.stem} | {len(html) / 1e6:.2f} | {counts[0]} | {counts[1]} |")


if __name__ == "__main__":
    main()
