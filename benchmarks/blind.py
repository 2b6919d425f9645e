"""Rerun the mistakes that a model wrote from the released notebooks alone.

    python benchmarks/blind.py [--unjudged] [--folder benchmarks/blind]

The folder holds `ASSIGNMENT.txt` files of answer cells, each below one of these lines:

    # == FUNCTION | wrong | what the mistake is
    # == FUNCTION | correct | what is different about it

Whether a diagnosis names its mistake is a judgement, made by a model. `judgements.txt` in the same
folder has one on each line: `KEY right|unnamed|misleading`, and then any note. The key is a hash of
the answer, its mistake and the words of its diagnosis. So if any of those changes, the pair counts
as unjudged, and never as right. `--unjudged` prints those pairs, with their keys.

Exits with 1 if a pair is unjudged or a correct answer loses marks.
"""

import argparse
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ensemble_lab._grader.assignments.exercise import assignments
from ensemble_lab._grader.assignments.suite import Suite
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.judging.verdict import Verdict
from tests.corpus.trial import mark
from tests.corpus.versions import Version, read_versions

JUDGEMENTS = "judgements.txt"
#: What can become of a wrong answer. A judge chooses among the first three.
RESULTS = {
    "right": "Named rightly",
    "unnamed": "Not named",
    "misleading": "Misleading",
    "passed": "Full marks",
    "unjudged": "Unjudged",
}
CHOICES = list(RESULTS)[:3]
#: Diagnoses that name nothing, and so need no judge.
NAMELESS = {"wrong-answer", "raised"}


def key(version: Version, verdict: Verdict) -> str:
    said = [(diagnosis.words, diagnosis.detail) for diagnosis in verdict.diagnoses]
    text = json.dumps([version.function, version.label, version.source, said])
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read_judgements(path: Path) -> dict[str, str]:
    judgements: dict[str, str] = {}
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    for number, line in enumerate(lines, start=1):
        words = line.split()
        if not words or line.startswith("#"):
            continue
        if len(words) < 2 or words[1] not in CHOICES:
            raise UserError(f"{path.name}, line {number}: expected KEY {'|'.join(CHOICES)}")
        if judgements.setdefault(words[0], words[1]) != words[1]:
            raise UserError(f"{path.name}, line {number}: {words[0]} is judged in two ways")
    return judgements


def result(version: Version, verdict: Verdict, judgements: dict[str, str]) -> str:
    """What became of a wrong answer, as a key of `RESULTS`."""
    if verdict.fraction == 1:
        return "passed"
    if {diagnosis.id for diagnosis in verdict.diagnoses} <= NAMELESS:
        return "unnamed"
    return judgements.get(key(version, verdict), "unjudged")


def verdicts(folder: Path) -> Iterator[tuple[Version, Verdict]]:
    """Each answer, with the verdict that a student would see under its test cell."""
    for path in sorted(folder.glob("*.txt")):
        if path.name == JUDGEMENTS:
            continue
        if path.stem not in assignments():
            raise UserError(f"{path.name} is not named after an assignment")
        suite = Suite(path.stem)
        for version in read_versions(path):
            if version.function not in suite.questions:
                raise UserError(f"{path.name}: there is no question {version.function}")
            yield version, mark(suite, version)


def report(folder: Path, show_unjudged: bool) -> int:
    judgements = read_judgements(folder / JUDGEMENTS)
    counts: Counter[str] = Counter()
    correct = []
    for version, verdict in verdicts(folder):
        name = f"{version.function}: {version.label}"
        if version.correct:
            correct.append(verdict.fraction == 1)
            if verdict.fraction < 1:
                print(f"Correct, but loses marks: {name}")
            continue
        outcome = result(version, verdict, judgements)
        counts[outcome] += 1
        if outcome == "unjudged" and show_unjudged:
            print(
                f"==== {key(version, verdict)} {name}\n{version.source}\n----\n{verdict.text()}\n"
            )
        elif outcome != "right":
            print(f"{RESULTS[outcome]}: {name}")
    if not counts:
        raise UserError(f"{folder} holds no wrong answers")
    print(f"\n| Of {counts.total()} model-written mistakes | Count | Share |\n|---|--:|--:|")
    for outcome, words in RESULTS.items():
        print(f"| {words} | {counts[outcome]} | {counts[outcome] / counts.total():.1%} |")
    if correct:
        print(f"\n{sum(correct)} of {len(correct)} correct answers get full marks.")
    return int(counts["unjudged"] > 0 or not all(correct))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent / "blind")
    parser.add_argument("--unjudged", action="store_true", help="print the pairs to judge")
    args = parser.parse_args()
    try:
        return report(args.folder, args.unjudged)
    except UserError as error:
        parser.error(str(error))


if __name__ == "__main__":
    raise SystemExit(main())
