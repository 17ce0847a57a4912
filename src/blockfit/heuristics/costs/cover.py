"""Blocks that are judged by their lines, with costs that are kept up to date as units move.

`counts` prices complete binary data, and `levels` data with values or missing cells. Only one of
the two is compiled. `lines` prices whatever neither can, from each block's members.
"""

import numpy as np
from numba import uint64

from blockfit.heuristics.costs import counts as by_counts
from blockfit.heuristics.costs import levels as by_levels
from blockfit.heuristics.state.nonlinear import Counts, Cover, Levels
from blockfit.heuristics.state.tables import Tables
from blockfit.heuristics.state.updates import sides_of
from blockfit.jit.decorators import jit_inline, jit_noinline


@jit_noinline
def count_afresh(cover: Cover, tables: Tables) -> None:
    """Fill empty counts, once every unit is in the tables."""
    _count_afresh(cover.counts, cover.levels, tables)
    for row in range(tables.modes[0].k):
        _reprice(cover, tables, 0, row)


@jit_noinline
def follow(cover: Cover, tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """Update the counts and costs, after the tables."""
    _follow(cover.counts, cover.levels, tables, side, unit, cluster, sign)
    for each in sides_of(tables, side):
        _reprice(cover, tables, each, cluster)


@jit_noinline
def entry_costs(cover: Cover, tables: Tables, side: int, unit: int, costs: np.ndarray) -> None:
    """costs[cluster]: how the criterion changes if a unit that is in no cluster enters it."""
    counts, levels = cover.counts, cover.levels
    _look_ahead(counts, levels, tables, side, unit)
    for target in range(tables.modes[side].k):
        change = 0.0
        for other in range(tables.modes[1 - side].k):
            if tables.mode_count == 1 and other == target:
                change += _cost(counts, levels, tables, target, target, unit, True, True)
                change -= cover.cost[uint64(target), uint64(target)]
                continue
            if side == 0:
                change += _cost(counts, levels, tables, target, other, unit, True, False)
                change -= cover.cost[uint64(target), uint64(other)]
            if side == 1 or tables.mode_count == 1:
                change += _cost(counts, levels, tables, other, target, unit, False, True)
                change -= cover.cost[uint64(other), uint64(target)]
        costs[target] = change


@jit_noinline
def _reprice(cover: Cover, tables: Tables, side: int, cluster: int) -> None:
    for other in range(tables.modes[1 - side].k):
        row, column = (other, cluster) if side else (cluster, other)
        cost = _cost(cover.counts, cover.levels, tables, row, column, 0, False, False)
        cover.cost[uint64(row), uint64(column)] = cost
    tables.progress.work += 6 * tables.modes[1 - side].k


@jit_inline
def _cost(
    counts: Counts | None,
    levels: Levels | None,
    tables: Tables,
    row: int,
    column: int,
    unit: int,
    as_row: bool,
    as_column: bool,
) -> float:
    cost = 0.0
    if counts is not None:
        cost = by_counts.block_cost(counts, tables, row, column, unit, as_row, as_column)
    if levels is not None:
        cost = by_levels.block_cost(levels, tables, row, column, unit, as_row, as_column)
    return cost


@jit_inline
def _count_afresh(counts: Counts | None, levels: Levels | None, tables: Tables) -> None:
    if counts is not None:
        by_counts.count_afresh(counts, tables)
    if levels is not None:
        by_levels.count_afresh(levels, tables)


@jit_inline
def _follow(
    counts: Counts | None,
    levels: Levels | None,
    tables: Tables,
    side: int,
    unit: int,
    cluster: int,
    sign: int,
) -> None:
    if counts is not None:
        by_counts.follow(counts, tables, side, unit, cluster, sign)
    if levels is not None:
        by_levels.follow(levels, tables, side, unit, cluster, sign)


@jit_inline
def _look_ahead(
    counts: Counts | None, levels: Levels | None, tables: Tables, side: int, unit: int
) -> None:
    if counts is not None:
        by_counts.look_ahead(counts, tables, side, unit)
    if levels is not None:
        by_levels.look_ahead(levels, tables, side, unit)
