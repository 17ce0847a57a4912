"""The cost of a block, from the sums that the state keeps."""

import numpy as np
from numba import int64, uint64

from blockfit.heuristics.costs import lines as by_lines
from blockfit.heuristics.costs.medians import deviation
from blockfit.heuristics.state.kinds import (
    DENSE,
    EVEN,
    HIGH,
    IGNORE,
    LINEAR,
    LOW,
    ORDINARY,
    REGULAR,
    ROW_DOMINANT,
    ROW_FUNCTIONAL,
    SEEN,
    SEPARATE,
    SQUARES,
    TIES,
)
from blockfit.heuristics.state.nonlinear import Cover, Lines, Medians, Reading
from blockfit.heuristics.state.tables import Tables
from blockfit.heuristics.state.updates import sides_of
from blockfit.jit.decorators import jit_helper, jit_inline, jit_noinline
from blockfit.jit.simd import WIDTH, bits, like, load, minimum, store, total


@jit_inline
def cell_count(tables: Tables, row: int, column: int) -> float:
    """Without loops."""
    columns = tables.modes[1].state.size[uint64(column)] - (
        tables.mode_count == 1 and row == column
    )
    return float(tables.modes[0].state.size[uint64(row)] * columns)


@jit_inline
def block_sum(tables: Tables, row: int, column: int, slot: int, cells: float) -> float:
    return tables.state.sums[uint64(row), uint64(column), slot] + tables.costs.zeros[slot] * cells


@jit_inline
def loop_sum(tables: Tables, row: int, column: int, slot: int) -> float:
    return tables.state.loop_sums[row, slot] if tables.mode_count == 1 and row == column else 0.0


@jit_inline
def loop_rule(tables: Tables, row: int, column: int) -> int:
    return tables.costs.loop_rule if row == column else IGNORE


@jit_inline
def block_cost(tables: Tables, row: int, column: int) -> float:
    return _kept_or_least(tables.cover, tables, row, column)


@jit_inline
def _kept_or_least(cover: Cover | None, tables: Tables, row: int, column: int) -> float:
    if cover is None:
        return _least(tables, row, column)
    return cover.cost[uint64(row), uint64(column)]


@jit_inline
def _least(tables: Tables, row: int, column: int) -> float:
    """The least over the block's choices; the winner is left in `tables.scratch.chosen`."""
    cells = cell_count(tables, row, column)
    high = block_sum(tables, row, column, HIGH, cells)
    low = block_sum(tables, row, column, LOW, cells)
    factors, i, j = tables.costs.factors, uint64(row), uint64(column)
    least, winner = np.inf, uint64(0)
    for choice in range(uint64(tables.costs.choices[i, j])):
        cost = factors[i, j, choice, 0] * high + factors[i, j, choice, 1] * low
        if tables.mode_count == 1 and row == column:
            cost += factors[row, row, choice, 2] * tables.state.loop_sums[row, HIGH]
            cost += factors[row, row, choice, 3] * tables.state.loop_sums[row, LOW]
        cost = _unless_linear(tables.reading, tables, row, column, int64(choice), cost, least)
        winner = choice if cost < least else winner
        least = min(least, cost)
    tables.scratch.stale |= 3 * (tables.scratch.chosen[i, j] != int64(winner))
    tables.scratch.chosen[i, j] = winner
    return least


@jit_inline
def _unless_linear(
    reading: Reading | None,
    tables: Tables,
    row: int,
    column: int,
    choice: int,
    cost: float,
    rival: float,
) -> float:
    if reading is None:
        return cost
    return _weighted(reading, tables, row, column, choice, cost, rival)


@jit_noinline
def _weighted(
    reading: Reading,
    tables: Tables,
    row: int,
    column: int,
    choice: int,
    linear_cost: float,
    rival: float,
) -> float:
    """A choice that cannot beat the `rival` cost may be priced only so far as to show that."""
    kind = tables.costs.kinds[row, column, choice]
    weight = tables.costs.factors[row, column, choice, 0]
    if kind == LINEAR:
        return linear_cost
    if kind >= REGULAR:
        if rival <= 0 or weight == 0:
            return 0.0
        return weight * _by_lines(tables.lines, tables, kind, row, column, rival / weight)
    return weight * _inconsistency(reading, tables, kind, row, column)


@jit_helper
def counted(tables: Tables, row: int, column: int, slot: int) -> float:
    """A slot's sum over the cells that nul, com and den blocks count."""
    value = block_sum(tables, row, column, slot, cell_count(tables, row, column))
    if loop_rule(tables, row, column) == ORDINARY:
        value += loop_sum(tables, row, column, slot)
    return value


@jit_helper
def _inconsistency(reading: Reading, tables: Tables, kind: int, row: int, column: int) -> float:
    separate = loop_rule(tables, row, column) == SEPARATE
    loop_ties, loop_cells = loop_sum(tables, row, column, TIES), loop_sum(tables, row, column, SEEN)
    ties, cells = counted(tables, row, column, TIES), counted(tables, row, column, SEEN)
    if kind == DENSE:
        cost = max(reading.threshold * cells - ties, 0.0)
        if separate:
            cost += min(loop_ties, max(reading.threshold * loop_cells - loop_ties, 0.0))
        return cost
    fixed_centre = kind == EVEN and reading.level == reading.level
    cost = counted(tables, row, column, HIGH if fixed_centre else LOW)
    if reading.approach != SQUARES:
        if kind == EVEN and not fixed_centre:
            cost = _deviation(tables.medians, tables, row, column, cells, ties)
        if separate:
            cost += _deviation(
                tables.medians, tables, row, tables.modes[1].k, loop_cells, loop_ties
            )
        return cost
    if kind == EVEN and not fixed_centre:
        cost -= ties * ties / max(cells, 1.0)
    if separate:
        cost += loop_sum(tables, row, column, LOW) - loop_ties * loop_ties / max(loop_cells, 1.0)
    return cost


@jit_inline
def _deviation(
    medians: Medians | None, tables: Tables, row: int, column: int, cells: float, ties: float
) -> float:
    if medians is None:
        return 0.0
    return deviation(medians, tables, row, column, cells, ties)


@jit_inline
def _by_lines(
    lines: Lines | None, tables: Tables, kind: int, row: int, column: int, rival: float
) -> float:
    if lines is None:
        return 0.0
    if kind == REGULAR:
        return by_lines.regular(lines, tables, row, column, rival)
    side = kind & 1
    cluster, other = (column, row) if side else (row, column)
    loops = loop_sum(tables, row, column, LOW)
    if kind >= ROW_DOMINANT:
        rule = loop_rule(tables, row, column)
        with_loops = rule == ORDINARY or (rule == SEPARATE and loops > tables.costs.tolerance)
        return by_lines.dominant(lines, tables, side, cluster, other, with_loops)
    cost = by_lines.one_sided(lines, tables, side, cluster, other, kind >= ROW_FUNCTIONAL)
    if kind >= ROW_FUNCTIONAL:
        cost += block_sum(tables, row, column, LOW, 0.0) + loops
    return cost


@jit_noinline
def cluster_cost(tables: Tables, side: int, cluster: int) -> float:
    """Of the blocks that change when a unit enters or leaves the cluster."""
    value = 0.0
    for each in sides_of(tables, side):
        for other in range(tables.modes[1 - each].k):
            if each == side or other != cluster:
                row, column = (other, cluster) if each else (cluster, other)
                value += block_cost(tables, row, column)
        tables.progress.work += 5 * tables.modes[1 - each].k
    return value


@jit_noinline
def criterion(tables: Tables) -> float:
    if tables.costs.rates.shape[1]:
        return tables.costs.constant + _by_rates(tables)
    value = tables.costs.constant
    for row in range(tables.modes[0].k):
        for column in range(tables.modes[1].k):
            value += block_cost(tables, row, column)
    tables.progress.work += 5 * tables.scratch.chosen.size
    return value


@jit_inline
def _by_rates(tables: Tables) -> float:
    """`_least`, summed over all blocks, sixteen at a time."""
    rates, chosen = tables.costs.rates, tables.scratch.chosen
    costs, changed = like(rates, 0), 0
    for at in range(0, rates.shape[1], WIDTH):
        high = load(tables.state.flat_sums, (HIGH, at))
        first, last = high * load(rates, (0, at)), high * load(rates, (1, at))
        costs += minimum(first, last)
        changed |= bits(last < first) ^ bits(load(chosen, (0, at)) > 0)
        store(chosen, (0, at), last < first)
    tables.scratch.stale |= 3 * (changed != 0)
    tables.progress.work += 15 + rates.shape[1] // 8
    return total(costs)
