"""Play the terms from one seed to another."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.teaching.classroom.small_course import small_course
from tests.teaching.classroom.term.marks import Term

total = Counter()
with tempfile.TemporaryDirectory() as temporary:
    original = small_course(Path(temporary))
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        print(f"Seed {seed}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            total += Term(seed, original, Path(folder)).play()
print(dict(total))
