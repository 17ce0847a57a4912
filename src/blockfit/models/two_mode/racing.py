"""A race among orders of the rows, since the doll search's time differs widely between them.

Orders that look equally good differ a hundredfold, and one that starts well mostly goes on well.
"""

from __future__ import annotations

import itertools
from operator import methodcaller

from blockfit.core.threads import ALONE, WorkerPool, serial_algebra
from blockfit.models.two_mode.ordering import herded, row_distances
from blockfit.models.two_mode.parameters import RACE
from blockfit.models.two_mode.search import RussianDollSearch


def is_worth_a_race(first: RussianDollSearch, work_left: float) -> bool:
    """Under a fixed image the semidefinite tree has one root, and ends before a race would pay."""
    rows = len(first.order)
    small = rows <= RACE.most_rows and first.walks[0].tables.size <= RACE.most_entries
    hopeful = rows - first.unsolved >= RACE.least_progress * rows
    unfinished = not (first.done or first.incumbent.must_stop())
    return (
        unfinished and small and hopeful and not first.model.fixed and work_left > RACE.least_work
    )


def winner_of_race(first: RussianDollSearch, pool: WorkerPool) -> RussianDollSearch:
    """After each round the half with more rows unsolved drops out, and the work doubles.

    The last one left has done about as much as `first`, and the better of those two wins.
    """
    with serial_algebra():
        distances = row_distances(first.cells)
    orders = (herded(distances, memory) for memory in RACE.memories)
    entrants = [
        RussianDollSearch(first.model, first.cells, order[::step], first.incumbent)
        for order, step in itertools.product(orders, (1, -1))
    ]
    running, work = list(entrants), RACE.first_round
    while len(running) > 1:
        pool.map(methodcaller("advance", work, ALONE), running)
        running.sort(key=_distance_to_go)
        del running[1 if running[0].done else len(running) // 2 :]
        work *= 2
    winner = min(first, *running, key=_distance_to_go)
    winner.lost_work = sum(each.work for each in (first, *entrants) if each is not winner)
    return winner


def _distance_to_go(search: RussianDollSearch) -> int:
    return 0 if search.done else search.unsolved
