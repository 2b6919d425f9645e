"""Audit every problem generator on many seeds.

    python -m benchmarks.problems [--seeds 1000] [GENERATOR ...]

Exits with 1 if any problem fails. `tests/teaching/problems/bank/audit.py` says what is checked.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from ensemble_lab._teaching.problems import Generator, generators
from ensemble_lab._teaching.problems.generator import Draft, Rng
from tests.teaching.problems.bank.audit import audit


class Result(NamedTuple):
    """What one generator gave over all the seeds."""

    failures: list[str]
    different: int  # problems
    commonest: float  # the share of the seeds that have the most common answers to all parts
    draws: float  # of numbers, for each problem


def measure(generator: Generator, seeds: int) -> Result:
    draws = 0

    def counted(rng: Rng, draft: Draft) -> None:
        nonlocal draws
        draws += 1
        generator.write(rng, draft)

    problems = [replace(generator, write=counted)(seed) for seed in range(seeds)]
    failures = []
    for seed, problem in enumerate(problems):
        try:
            audit(problem)
        except Exception as error:  # A route that cannot read its statement has failed too.
            failures.append(f"seed {seed}: {error!r}")
    if len({tuple((part.kind, part.points) for part in p.parts) for p in problems}) > 1:
        failures.append("the parts or their points depend on the seed")
    keys = Counter(tuple(part.answer_text or part.steps for part in p.parts) for p in problems)
    return Result(failures, len(set(problems)), max(keys.values()) / seeds, draws / seeds)


def main() -> int:
    known = {generator.id: generator for generator in generators()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="GENERATOR")
    parser.add_argument("--seeds", type=int, default=1000)
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(known)):
        parser.error(f"There is no generator called {unknown[0]}.")
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1.")

    print(f"{'Generator':<26} Failures  Different  Commonest key  Draws")
    failures = 0
    for name in arguments.names or known:
        result = measure(known[name], arguments.seeds)
        failures += len(result.failures)
        print(
            f"{name:<26} {len(result.failures):>8}  {result.different:>9}  "
            f"{result.commonest:>13.1%}  {result.draws:>5.1f}",
            flush=True,
        )
        for failure in result.failures[:3]:
            print(f"    {failure}")
    print(f"{failures} failures, in {time.process_time():.0f} s of CPU time.")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
