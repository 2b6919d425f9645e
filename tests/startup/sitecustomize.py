"""Run by the suite, and by each Python that it starts, so that imports take less time."""

import gc
import sys

# As in `cli.main`: jsonschema would take over a second to load this, and nothing needs it.
sys.modules.setdefault("rfc3987_syntax", None)
# Importing makes millions of objects that stay. By default Python keeps searching them for garbage.
gc.set_threshold(50_000)
