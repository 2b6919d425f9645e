"""Run independent jobs on several cores. Threads will do, as NumPy lets them run side by side."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from numbers import Integral
from threading import Thread
from typing import Any


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count_threads(n_jobs: Any) -> int:
    """How many threads `n_jobs` asks for: None for one, -1 for one a core, -2 for one fewer."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, got {n_jobs!r}")
    if sys.platform == "emscripten":  # Python in a browser cannot start threads.
        return 1
    return int(n_jobs) if int(n_jobs) > 0 else max(1, usable_cores() + 1 + int(n_jobs))


def map_on_threads(
    work: Callable[[Any], Any], jobs: Iterable[Any], n_jobs: int | None
) -> Generator[Any, None, None]:
    """`map(work, jobs)` on `n_jobs` threads.

    After an error or Ctrl-C no further job starts, and nothing waits for those that are running.
    That is why the threads are daemons: Python would wait at exit for a `ThreadPoolExecutor`.
    """
    n_threads = count_threads(n_jobs)
    if n_threads == 1:
        yield from map(work, jobs)
        return
    waiting: deque[tuple[Any, Future[Any]]] = deque((job, Future()) for job in jobs)
    results = deque(result for _, result in waiting)
    try:
        for _ in range(min(n_threads, len(results))):
            Thread(target=_work_through, args=(waiting, work), daemon=True).start()
        while results:
            yield results.popleft().result()
    finally:
        waiting.clear()


def _work_through(waiting: deque[tuple[Any, Future[Any]]], work: Callable[[Any], Any]) -> None:
    while True:
        try:
            job, result = waiting.popleft()
        except IndexError:
            return
        try:
            result.set_result(work(job))
        except BaseException as error:
            result.set_exception(error)
