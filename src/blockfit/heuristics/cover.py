"""Regular and functional blocks of complete binary data, priced from a few counts.

Such a block's cost follows from its size, its ties, and how many of its rows and columns have a
tie. A move changes those only along the unit's own ties, so no block is ever looked through.
`lines` prices the same types for any other data.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from blockfit.core.compiled import inline, routine
from blockfit.heuristics.kinds import LINEAR, REGULAR, ROW_FUNCTIONAL
from blockfit.heuristics.state import TIES

COUNTED_TYPES = frozenset(("nul", "com", "dnc", "reg", "rre", "cre", "rfn", "cfn"))


class Cover(NamedTuple):
    covered: np.ndarray  # (k, l, 2) the block's rows, and its columns, that have a tie or a loop
    cost: np.ndarray  # (k, l)
    gains: np.ndarray  # (2, most k, most k) work space: lines that a unit would give a first tie


@inline
def _ties_into(state: Any, side: int, unit: int, home: int, other: int) -> float:
    ties = state.modes[side].table[uint64(other), uint64(unit)]
    if state.mode_count == 1 and home == other:
        ties += state.loops.values[TIES, uint64(unit)]
    return ties


@inline
def _cost(
    cover: Any, state: Any, row: int, column: int, unit: int, as_row: bool, as_column: bool
) -> float:
    """Of a block, were a unit that is in no cluster added to its rows or its columns."""
    i, j, at = uint64(row), uint64(column), uint64(unit)
    diagonal = state.mode_count == 1 and row == column
    height = float(state.modes[0].size[i] + as_row)
    width = float(state.modes[1].size[j] + as_column)
    ties, rows, columns = state.sums[i, j, TIES], cover.covered[i, j, 0], cover.covered[i, j, 1]
    loop = state.loops.values[TIES, at] if as_row and as_column else 0.0
    loops = state.loops.sums[i, TIES] + loop if diagonal else 0.0
    if as_row:
        sent = state.modes[0].table[j, at]
        ties, rows, columns = ties + sent, rows + (sent + loop > 0), columns + cover.gains[0, j, i]
    if as_column:
        got = state.modes[1].table[i, at]
        ties, columns, rows = ties + got, columns + (got + loop > 0), rows + cover.gains[1, i, j]
    factors, scaled, least = state.factors, state.reading.scaled, np.inf
    for choice in range(uint64(state.choices[i, j])):
        kind = state.kinds[i, j, choice]
        if kind == LINEAR:
            faults = height * (width - diagonal) - ties
        elif kind == REGULAR:
            faults = height * width - rows * columns
            faults = faults if scaled or not faults else height - rows + width - columns
        else:
            count, covered, length = (width, columns, height) if kind & 1 else (height, rows, width)
            faults = (count - covered) * (length if scaled else min(length, 1.0))
            faults += ties + loops - covered if kind >= ROW_FUNCTIONAL else 0.0
        cost = factors[i, j, choice, 0] * faults + factors[i, j, choice, 1] * ties
        if diagonal:
            cost += factors[i, j, choice, 2] * (height - loops) + factors[i, j, choice, 3] * loops
        least = min(least, cost)
    return least


@routine
def _reprice(cover: Any, state: Any, side: int, cluster: int) -> None:
    for other in range(state.modes[1 - side].k):
        row, column = (other, cluster) if side else (cluster, other)
        cover.cost[uint64(row), uint64(column)] = _cost(cover, state, row, column, 0, False, False)
    state.work += 6 * state.modes[1 - side].k


@inline
def _cover_own_lines(cover: Any, state: Any, side: int, unit: int, home: int, sign: int) -> None:
    for other in range(state.modes[1 - side].k):
        row, column = (other, home) if side else (home, other)
        has_tie = _ties_into(state, side, unit, home, other) > 0
        cover.covered[uint64(row), uint64(column), uint64(side)] += sign * has_tie


@routine
def count_afresh(cover: Any, state: Any) -> None:
    """Fill empty counts, once every unit is in the tables."""
    for side in range(2):
        mode = state.modes[side]
        for unit in range(mode.units):
            _cover_own_lines(cover, state, side, unit, int64(mode.cluster[unit]), 1)
    for row in range(state.modes[0].k):
        _reprice(cover, state, 0, row)


@routine
def follow(cover: Any, state: Any, side: int, unit: int, cluster: int, sign: int) -> None:
    """Update the counts and costs, after the tables."""
    for each in range(side, side + 3 - state.mode_count):
        _cover_own_lines(cover, state, each, unit, cluster, sign)
        ties, far_cluster = state.modes[each].sparse, state.modes[1 - each].cluster
        for at in range(uint64(ties.starts[unit]), uint64(ties.starts[unit + 1])):
            other = int64(far_cluster[ties.others[at]])
            # Its line changes if this was its first tie into the cluster, or its last.
            if _ties_into(state, 1 - each, int64(ties.others[at]), other, cluster) == (sign > 0):
                row, column = (other, cluster) if each else (cluster, other)
                cover.covered[row, column, 1 - each] += sign * ties.cells[0, at]
        state.work += 10 + 2 * (ties.starts[unit + 1] - ties.starts[unit])
    for each in range(side, side + 3 - state.mode_count):
        _reprice(cover, state, each, cluster)


@routine
def entry_costs(cover: Any, state: Any, side: int, unit: int, costs: np.ndarray) -> None:
    """costs[cluster]: how the criterion changes if a unit that is in no cluster enters it."""
    k, far_k, gains = state.modes[side].k, state.modes[1 - side].k, cover.gains
    for each in range(side, side + 3 - state.mode_count):
        ties, far = state.modes[each].sparse, state.modes[1 - each]
        table, gain = far.table, gains[each]
        for at in range(gain.size):
            gain.flat[at] = 0.0
        for at in range(uint64(ties.starts[unit]), uint64(ties.starts[unit + 1])):
            neighbour, tie = ties.others[at], ties.cells[0, at]
            other = uint64(far.cluster[neighbour])
            for target in range(uint64(k)):
                gain[other, target] += tie * (table[target, neighbour] == 0)
            if state.mode_count == 1 and state.loops.values[TIES, neighbour]:
                gain[other, other] -= tie * (table[other, neighbour] == 0)
        state.work += 20 + k * (ties.starts[unit + 1] - ties.starts[unit] + 6 * far_k)
    for target in range(k):
        change = 0.0
        for other in range(far_k):
            if state.mode_count == 1 and other == target:
                change += _cost(cover, state, target, target, unit, True, True)
                change -= cover.cost[uint64(target), uint64(target)]
                continue
            if side == 0:
                change += _cost(cover, state, target, other, unit, True, False)
                change -= cover.cost[uint64(target), uint64(other)]
            if side == 1 or state.mode_count == 1:
                change += _cost(cover, state, other, target, unit, False, True)
                change -= cover.cost[uint64(other), uint64(target)]
        costs[target] = change
