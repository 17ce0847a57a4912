"""Regular, functional and dominant blocks of complete binary data, priced from a few counts.

Such a block's cost follows from its size, its ties, how many of its rows and columns have a tie,
and the most that one has. A move changes those only along the unit's own ties, so no block is
looked through for a trial.
"""

import numpy as np
from numba import int64, uint64

from blockfit.heuristics.costs.formulas import line_fault, regular_fault
from blockfit.heuristics.state.kinds import (
    LINEAR,
    ORDINARY,
    REGULAR,
    ROW_DOMINANT,
    ROW_FUNCTIONAL,
    TIES,
)
from blockfit.heuristics.state.nonlinear import Counts
from blockfit.heuristics.state.tables import Mode, Tables
from blockfit.heuristics.state.updates import sides_of
from blockfit.jit.decorators import jit_inline, jit_noinline
from blockfit.jit.simd import WIDTH, like, load, maximum, store, where


@jit_inline
def _ties_into(tables: Tables, side: int, unit: int, home: int, other: int) -> float:
    ties = tables.modes[side].state.table[uint64(other), uint64(unit)]
    if tables.mode_count == 1 and home == other:
        ties += tables.costs.loops[TIES, uint64(unit)]
    return ties


@jit_inline
def block_cost(
    counts: Counts, tables: Tables, row: int, column: int, unit: int, as_row: bool, as_column: bool
) -> float:
    """Of a block, were a unit that is in no cluster added to its rows or its columns."""
    i, j, at = uint64(row), uint64(column), uint64(unit)
    diagonal = tables.mode_count == 1 and row == column
    height = float(tables.modes[0].state.size[i] + as_row)
    width = float(tables.modes[1].state.size[j] + as_column)
    ties, rows, columns = (
        tables.state.sums[i, j, TIES],
        counts.covered[i, j, 0],
        counts.covered[i, j, 1],
    )
    loop = tables.costs.loops[TIES, at] if as_row and as_column else 0.0
    loops = tables.state.loop_sums[i, TIES] + loop if diagonal else 0.0
    sent = tables.modes[0].state.table[j, at] if as_row else 0.0
    got = tables.modes[1].state.table[i, at] if as_column else 0.0
    if as_row:
        ties, rows, columns = ties + sent, rows + (sent + loop > 0), columns + counts.gains[0, j, i]
    if as_column:
        ties, columns, rows = ties + got, columns + (got + loop > 0), rows + counts.gains[1, i, j]
    factors, scaled, least = tables.costs.factors, counts.scaled, np.inf
    for choice in range(uint64(tables.costs.choices[i, j])):
        kind = tables.costs.kinds[i, j, choice]
        if kind == LINEAR:
            faults = height * (width - diagonal) - ties
        elif kind == REGULAR:
            by_rows = line_fault(height - rows, width, scaled)
            by_columns = line_fault(width - columns, height, scaled)
            faults = regular_fault(by_rows, by_columns, (height - rows) * (width - columns), scaled)
        elif kind >= ROW_DOMINANT:
            side = uint64(kind & 1)
            count, length = (width, height) if side else (height, width)
            length -= diagonal and tables.costs.loop_rule != ORDINARY
            most = counts.fullest[i, j, side]
            if as_row:
                most = max(most, counts.raised[0, j, i] if side else sent)
            if as_column:
                most = max(most, got if side else counts.raised[1, i, j])
            faults = line_fault(max(length - most, 0.0), count, scaled)
        else:
            count, covered, length = (width, columns, height) if kind & 1 else (height, rows, width)
            faults = line_fault(count - covered, length, scaled)
            faults += ties + loops - covered if kind >= ROW_FUNCTIONAL else 0.0
        cost = factors[i, j, choice, 0] * faults + factors[i, j, choice, 1] * ties
        if diagonal:
            cost += factors[i, j, choice, 2] * (height - loops) + factors[i, j, choice, 3] * loops
        least = min(least, cost)
    return least


@jit_noinline
def _most_ties(counts: Counts, mode: Mode, cluster: int, other: int) -> float:
    most = like(mode.state.table, 0)
    for at in range(0, mode.units, WIDTH):
        larger = maximum(most, load(mode.state.table, (other, at)))
        most = where(load(mode.state.cluster, at) == cluster, larger, most)
    store(counts.maxima, 0, most)
    largest = 0.0
    for lane in range(WIDTH):
        largest = max(largest, counts.maxima[lane])
    return largest


@jit_noinline
def _find_fullest(counts: Counts, tables: Tables, side: int, cluster: int) -> None:
    for other in range(tables.modes[1 - side].k if counts.fullest.size else 0):
        row, column = (other, cluster) if side else (cluster, other)
        counts.fullest[row, column, 0] = _most_ties(counts, tables.modes[0], row, column)
        counts.fullest[row, column, 1] = _most_ties(counts, tables.modes[1], column, row)
        tables.progress.work += 30 + (tables.modes[0].units + tables.modes[1].units) // 6


@jit_inline
def _cover_own_lines(
    counts: Counts, tables: Tables, side: int, unit: int, home: int, sign: int
) -> None:
    for other in range(tables.modes[1 - side].k):
        row, column = (other, home) if side else (home, other)
        has_tie = _ties_into(tables, side, unit, home, other) > 0
        counts.covered[uint64(row), uint64(column), uint64(side)] += sign * has_tie


@jit_noinline
def count_afresh(counts: Counts, tables: Tables) -> None:
    """Fill empty counts, once every unit is in the tables."""
    for side in range(2):
        mode = tables.modes[side]
        for unit in range(mode.units):
            _cover_own_lines(counts, tables, side, unit, int64(mode.state.cluster[unit]), 1)
    for row in range(tables.modes[0].k):
        _find_fullest(counts, tables, 0, row)


@jit_noinline
def follow(counts: Counts, tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """Update the counts, after the tables."""
    for each in sides_of(tables, side):
        _cover_own_lines(counts, tables, each, unit, cluster, sign)
        ties, far_cluster = tables.modes[each].sparse, tables.modes[1 - each].state.cluster
        for at in range(uint64(ties.starts[unit]), uint64(ties.starts[unit + 1])):
            other = int64(far_cluster[ties.others[at]])
            # Its line changes if this was its first tie into the cluster, or its last.
            if _ties_into(tables, 1 - each, int64(ties.others[at]), other, cluster) == (sign > 0):
                row, column = (other, cluster) if each else (cluster, other)
                counts.covered[row, column, 1 - each] += sign * ties.cells[0, at]
        tables.progress.work += 10 + 2 * (ties.starts[unit + 1] - ties.starts[unit])
    # Callers change a unit's cluster only once its move is over.
    clusters = tables.modes[side].state.cluster
    recorded, clusters[unit] = clusters[unit], cluster if sign > 0 else -1
    for each in sides_of(tables, side):
        _find_fullest(counts, tables, each, cluster)
    clusters[unit] = recorded


@jit_noinline
def look_ahead(counts: Counts, tables: Tables, side: int, unit: int) -> None:
    """Fill the work space for a unit that is in no cluster."""
    k, far_k, gains = tables.modes[side].k, tables.modes[1 - side].k, counts.gains
    for each in sides_of(tables, side):
        ties, far = tables.modes[each].sparse, tables.modes[1 - each]
        table, gain, raised = far.state.table, gains[each], counts.raised[each]
        for at in range(gain.size):
            gain.flat[at] = raised.flat[at] = 0.0
        for at in range(uint64(ties.starts[unit]), uint64(ties.starts[unit + 1])):
            neighbour, tie = ties.others[at], ties.cells[0, at]
            other = uint64(far.state.cluster[neighbour])
            for target in range(uint64(k)):
                gain[other, target] += tie * (table[target, neighbour] == 0)
            for target in range(uint64(k if counts.fullest.size else 0)):
                most = tie * (table[target, neighbour] + 1)
                raised[other, target] = max(raised[other, target], most)
            if tables.mode_count == 1 and tables.costs.loops[TIES, neighbour]:
                gain[other, other] -= tie * (table[other, neighbour] == 0)
        tables.progress.work += 20 + k * (ties.starts[unit + 1] - ties.starts[unit] + 6 * far_k)
