"""Starts pytest inside Pyodide. A test that needs what cannot be had there is left out."""

import sys
from collections import Counter
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest

import ensemble_lab

#: PyPI has no WebAssembly wheels of these, or none that we use.
ABSENT = {"lightgbm", "matplotlib", "pandas", "polars", "pyarrow", "scipy", "sklearn", "xgboost"}


class _Absent:
    """Any name from an absent library. A test module can load, and a test that uses it skips."""

    collecting = True

    def __init__(self, library):
        self._library = library

    def _use(self, *args, **kwargs):
        if not _Absent.collecting:
            pytest.skip(f"needs {self._library}")
        return self

    __call__ = __getitem__ = __array__ = _use

    def __getattr__(self, name):
        if name == "__path__":
            return []
        if _Absent.collecting and (name.startswith("_") or "pytest" in name):
            raise AttributeError(name)
        return self._use()

    def __iter__(self):
        return iter([self._use()])

    def __mro_entries__(self, bases):
        return (type("Absent", (), {"__getattr__": lambda _, name: self.__getattr__(name)}),)


def _filters_sklearn(mark):
    return mark.name == "filterwarnings" and "sklearn" in mark.args[0]


class _Plugin:
    """Is also the importer of the absent libraries, while tests are collected."""

    def __init__(self):
        self.left_out = Counter()

    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self) if name.split(".")[0] in ABSENT else None

    def create_module(self, spec):
        return _Absent(spec.name.split(".")[0])

    def exec_module(self, module):
        pass

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self):
        sys.meta_path.insert(0, self)
        try:
            return (yield)
        finally:
            sys.meta_path.remove(self)
            _Absent.collecting = False
            for name in [name for name in sys.modules if name.split(".")[0] in ABSENT]:
                del sys.modules[name]

    def pytest_collection_modifyitems(self, items):
        """A filter that names one of scikit-learn's warnings would import it."""
        for node in {node for item in items for node in item.listchain()}:
            node.own_markers = [m for m in node.own_markers if not _filters_sklearn(m)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        try:
            return (yield)
        except ModuleNotFoundError as error:
            if (error.name or "").split(".")[0] not in ABSENT:
                raise
            pytest.skip(f"needs {error.name.split('.')[0]}")
        except OSError as error:
            if "does not support processes" not in str(error):
                raise
            pytest.skip("needs processes")

    def pytest_runtest_logreport(self, report):
        if report.skipped:
            self.left_out[report.longrepr[2].removeprefix("Skipped: ")] += 1


def _add_model_answers():
    """Put back what the site's wheel leaves out, and the corpus needs."""
    package = Path(ensemble_lab.__file__).parent
    for path in Path("exercises").glob("*.md"):
        text = path.read_text("utf-8").replace("import matplotlib.pyplot as plt\n", "")
        (package / "content" / path).write_text(text, "utf-8")


def run(group, arguments):
    """Run pytest, and return its exit status."""
    if group == "corpus":
        _add_model_answers()
    plugin = _Plugin()
    options = [
        "-q",
        "--capture=sys",
        "--tb=short",
        "-p",
        "no:cacheprovider",
        "-p",
        "no:faulthandler",
    ]
    status = pytest.main([*options, *arguments], plugins=[plugin])
    for reason, count in plugin.left_out.most_common():
        print(f"Left out: {count} x {reason}")
    return int(status)
