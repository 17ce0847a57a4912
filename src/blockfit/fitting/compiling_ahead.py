"""While a first fit compiles the search, a second process compiles what comes after it.

numba compiles one function at a time in a process. The child rehearses the rest of the fit, and all
that it leaves is code in the cache. The fit never waits for it, and compiles whatever it lacks.
"""

import contextlib
import logging
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np

from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget, Outcome
from blockfit.core.threads import start_thread
from blockfit.heuristics import driver, move_costs
from blockfit.jit.cache import watching_misses

Solve = Callable[[Problem, Budget, Partition | None], Outcome]

# A larger problem is not worth a second copy in memory.
_MOST_CELLS = 2_000_000
# With this much, a rehearsal takes on the engines that a default fit does.
_EFFORT = 1.2
# Once a child has run, later ones would mostly find their work done. It is never released.
_first_time = threading.Lock()


@contextlib.contextmanager
def compiling_ahead(problem: Problem, solve: Solve, wanted: bool) -> Iterator[None]:
    """If the block compiles the search, a child rehearses `solve`. It ends with the block."""
    # A frozen program's `sys.executable` would start that program again.
    possible = sys.executable and not getattr(sys, "frozen", False) and not _first_time.locked()
    if not (wanted and possible and problem.plain and problem.cells <= _MOST_CELLS):
        yield
        return
    children, starting, ended = contextlib.ExitStack(), threading.Lock(), threading.Event()

    def on_miss(function: Callable[..., Any]) -> None:
        if function.__module__ != driver.__name__:
            return
        from blockfit.core.process import ChildProcess

        # There may be no room for a process, and pickling a user's attributes can raise anything.
        with starting, contextlib.suppress(Exception):
            if not ended.is_set() and _first_time.acquire(blocking=False):
                job = pickle.dumps((problem, solve))  # now, as the fit goes on adding to it
                folder = numba.config.CACHE_DIR
                child = ChildProcess(_rehearse, {"NUMBA_CACHE_DIR": folder} if folder else {})
                children.callback(child.close)
                start_thread(child.run, job, lambda _: None, ended.is_set)

    try:
        with watching_misses(on_miss):
            yield
    finally:
        with starting:
            ended.set()
            children.close()


def _rehearse(job: bytes, _send: object) -> None:
    logging.disable()
    # The fit itself meets any error again, and reports it.
    with contextlib.suppress(Exception):
        problem, solve = pickle.loads(job)
        solve(problem, Budget(effort=_EFFORT), None)
        partition = Partition(*(np.arange(mode.size) % mode.k for mode in problem.modes))
        move_costs(problem.sized_for(partition), partition)
