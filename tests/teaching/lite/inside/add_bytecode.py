"""Run by Pyodide: add to the archives in /release the bytecode of what a notebook's start loads."""

import marshal
import site
import sys
from importlib import import_module, invalidate_caches
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path
from zipfile import ZipFile

WANTED = """IPython jsonschema micropip numpy.ma numpy.random numpy.typing stack_data
    csv difflib fractions gzip statistics tomllib unittest.mock"""
#: Says that the bytecode holds whatever the date of its source.
HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)

packages, wheels = site.getsitepackages()[0], list(Path("/release").glob("*.whl"))
for wheel in wheels:
    with ZipFile(wheel) as archive:
        archive.extractall(packages)
invalidate_caches()
sys.dont_write_bytecode = False  # Then `get_code` need not compile a second time.
for name in WANTED.split():
    import_module(name)
specs = filter(None, [getattr(module, "__spec__", None) for module in list(sys.modules.values())])
loaded = {spec.origin: spec for spec in specs if str(spec.origin).endswith(".py")}

for path in "/release/python_stdlib.zip", *wheels:
    is_wheel = path in wheels
    home = packages if is_wheel else next(entry for entry in sys.path if entry.endswith(".zip"))
    with ZipFile(path, "a") as archive:
        for name in archive.namelist():
            if spec := loaded.get(f"{home}/{name}"):
                bytecode = HEADER + marshal.dumps(spec.loader.get_code(spec.name))
                archive.writestr(cache_from_source(name) if is_wheel else f"{name}c", bytecode)
