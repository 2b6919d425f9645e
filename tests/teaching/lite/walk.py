"""A student who does things at random. Every text that was shown as saved must be got back.

    python -m tests.teaching.lite.walk SITE firefox --steps 300 --seed 1

The site takes Python from the CDN, which the browser cannot reach. So no Python is started.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from tests.teaching.lite.profiles import BROWSERS
from tests.teaching.lite.student import notebook_text, served
from tests.teaching.site.firefox import wait_until

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_STEMS = "voting", "voting-earlier-1", "my work", "my%20work", "100%", "a#b?c&d+e", "é (1) 作业"
_NAMES = [f"{stem}.ipynb" for stem in _STEMS] + ["<img src=x>.ipynb", "Voting.ipynb"]
#: One round. Each round is shuffled, so that even a short walk does everything.
ROUND = [
    *["retype", "add", "type_in_haste", "upload", "rename"] * 3,
    *["retype", "save", "move", "duplicate", "delete", "fresh_copy", "restore", "overwrite"],
    *["open_another", "second_tab", "switch_tab", "reload", "kill"],
]


class Walk:
    def __init__(self, profile, top, seed):
        self.profile, self.rng = profile, random.Random(seed)
        self.address = f"{top}/lite/lab/index.html"
        self.done = []
        self.saved = set()
        self.n_words = 0
        #: No step but a delete may leave fewer notebooks than this.
        self.n_notebooks = 0
        profile.start()
        self.tabs = []
        self._new_tab()

    @property
    def tab(self):
        return self.tabs[-1]

    def ask(self, function, *values):
        call = f"walker.{function}(...{json.dumps(values)})"
        script = f"Promise.resolve({call}).then((value) => JSON.stringify(value ?? null))"
        return json.loads(self.tab.evaluate(script))

    def _load(self, path):
        self.tab.open(self.address + (f"?notebook={quote(path, safe='')}" if path else ""))
        wait_until(lambda: self.tab.evaluate("!document.querySelector('#course-upload').disabled"))
        self.tab.evaluate(f"{_SCRIPT}; 0")
        if path:
            self.ask("waitUntilSaved")

    def _new_tab(self, path=None):
        self.tabs.append(self.profile.new_tab())
        self.tab.show()
        self._load(path)

    def _word(self):
        self.n_words += 1
        return f"w{self.n_words}x"

    def _any_notebook(self):
        return self.rng.choice(sorted(self.ask("notebooks")))

    def _type(self, first_key):
        self.ask("focus")
        self.tab.control(first_key)
        word = self._word()
        self.tab.type(word)
        assert word in self.ask("source")

    def retype(self):
        self._type("a")
        self.saved.add(self.ask("waitUntilSaved"))

    def add(self):
        self._type("End")
        self.saved.add(self.ask("waitUntilSaved"))

    def type_in_haste(self):
        """The next step comes before the save."""
        self._type("a")

    def save(self):
        self._type("a")
        self.tab.control("s")

    def upload(self):
        self.ask("upload", self.rng.choice(_NAMES), notebook_text(self._word()))
        self.n_notebooks += 1

    def rename(self):
        self.ask("rename", self.rng.choice(_NAMES))

    def move(self):
        self.ask("move", self._any_notebook())

    def duplicate(self):
        self.ask("command", "duplicate", self._any_notebook())
        self.n_notebooks += 1

    def delete(self):
        self.ask("command", "delete-file", self.ask("path"))
        self.n_notebooks -= 1

    def fresh_copy(self):
        self.ask("freshCopy")
        self.n_notebooks += 1

    def restore(self):
        self.n_notebooks += self.ask("restore", self.rng.random())

    def overwrite(self):
        """The two writes that Python makes for `open(path, "w")`."""
        path = self._any_notebook()
        for text in "", notebook_text(self._word()):
            self.ask("contents.save", path, {"type": "file", "format": "text", "content": text})

    def open_another(self):
        self.ask("open", self._any_notebook())

    def second_tab(self):
        if len(self.tabs) == 2:
            self.tabs.pop(0).close()
        self._new_tab(self.ask("path"))

    def switch_tab(self):
        self.tabs.reverse()
        self.tab.show()

    def reload(self):
        self._load(self.ask("path"))

    def kill(self):
        """The browser is killed at some moment of a save."""
        path = self.ask("path")
        self._type("a")
        wait = self.rng.randrange(500)
        self.tab.evaluate(f"new Promise((resume) => setTimeout(resume, {wait}))")
        self.saved.add(self.ask("savedText"))
        self.profile.kill()
        self.profile.start()
        self.tabs = []
        self._new_tab(path)

    def step(self, name):
        if not self.ask("notebooks"):
            self.upload()
        self.ask("open", self.ask("path") or self._any_notebook())
        self.done.append(name)
        getattr(self, name)()
        self.saved.add(self.ask("savedText"))
        assert not self.ask("dialogs"), self.done
        n_now = len(self.ask("notebooks"))
        assert n_now >= self.n_notebooks, self.done
        self.n_notebooks = n_now

    def lost(self):
        """The texts that were shown as saved, and that a new tab cannot find."""
        self._new_tab()
        texts = self.ask("everyText")
        return [saved for saved in self.saved - {None} if not any(saved in one for one in texts)]


def walk(site, browser, n_steps, seed):
    """Return the count of each kind of step, the number of saved texts, and those that are lost."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        served(site) as top,
        BROWSERS[browser](Path(folder)) as profile,
    ):
        student = Walk(profile, top, seed)
        order = random.Random(seed)
        while len(student.done) < n_steps:
            for name in order.sample(ROUND, len(ROUND))[: n_steps - len(student.done)]:
                student.step(name)
        return Counter(student.done), len(student.saved - {None}), student.lost()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("browser", choices=BROWSERS)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    steps, n_saved, lost = walk(given.site.resolve(), given.browser, given.steps, given.seed)
    print(f"{dict(steps)}\n{n_saved} texts were shown as saved, and {len(lost)} lost: {lost}")
    raise SystemExit(bool(lost))
