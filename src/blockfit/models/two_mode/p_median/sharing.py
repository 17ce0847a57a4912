"""One bound for a whole row of a sweep: it holds however many clusters the free mode has."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any

from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.core.threads import ALONE
from blockfit.models.incumbent import Incumbent
from blockfit.models.scheduler import SECOND
from blockfit.models.two_mode.model import Model, model_of
from blockfit.models.two_mode.p_median.engine import DEFAULTS, Side, best_side
from blockfit.models.two_mode.ties import Ties


def serves_a_row(
    problem: Problem, partition: Partition, grid: Collection[Problem], effort: float
) -> bool:
    """Whether this fit of a sweep should give `effort` to a bound that its row shares."""
    relation = problem.relation
    if relation.one_mode or not problem.additive or problem.model.image != "free":
        return False
    if math.prod(problem.network.shape) < DEFAULTS.fewest_shared_cells or problem.network.is_sparse:
        return False
    in_line = min(sum(each.k[mode] == problem.k[mode] for each in grid) for mode in (0, 1))
    if min(problem.k) == 1 or in_line <= 2:
        return False
    side = _side(problem, partition, DEFAULTS.least_shares * effort)
    return side is not None and side.ceiling > DEFAULTS.least_ceiling * problem.total(partition)


def bounds_by_row(
    known: Sequence[tuple[Problem, Partition]], effort: float
) -> Iterator[tuple[int, Fraction]]:
    """(place in `known`, bound), for problems on the same cells. Each brings this much effort."""
    rows: dict[tuple[Any, ...], list[int]] = {}
    for at, (problem, partition) in enumerate(known):
        # A row may turn out to hold this fit alone, so its share must pay for the chosen mode.
        if (better := _side(problem, partition, DEFAULTS.least_shares * effort)) is None:
            continue
        mode = int(not better.ties.flipped)
        # Equal units and rates make the relaxed problems of a row one and the same.
        relaxed = mode, problem.k[mode], problem.relation.costs.unit, better.rates
        rows.setdefault(relaxed, []).append(at)
    for (mode, *_), row in rows.items():
        problem, partition = known[row[-1]]
        allowed = effort * min(max(len(row), DEFAULTS.least_shares), DEFAULTS.most_shares)
        if side := _side(problem, partition, allowed, mode):
            incumbent = Incumbent(problem, Budget())
            incumbent.offer(partition)
            engine = side.engine(incumbent)
            engine.advance(math.inf, ALONE, allowed * SECOND)
            yield from ((at, engine.bound * problem.relation.costs.unit) for at in row)


def _side(
    problem: Problem, partition: Partition, effort: float, mode: int | None = None
) -> Side | None:
    """mode: the one that keeps its clusters, or None for the better."""
    model = model_of(problem, False)
    sides: list[tuple[Model, Ties]] = [
        (model.transposed(), Ties(problem, True)),
        (model, Ties(problem, False)),
    ]
    return best_side(sides if mode is None else [sides[mode]], partition, effort * SECOND)
