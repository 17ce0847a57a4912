"""Regular blocks of data with values or missing cells, priced from counts of lines by level.

A line's level is that of its strongest tie, and there are few. A cell pays the larger shortfall of
its row and its column, so a block's cost follows from how many rows and columns it has at each
level, less what its missing cells would have paid. A unit changes those only along its own ties.
`_prepare` finds that change, both for a trial and for the move itself.
"""

import numpy as np
from numba import int64, uint64

from blockfit.heuristics.costs.formulas import line_fault
from blockfit.heuristics.state.kinds import HIGH, LINEAR, LOW, REGULAR, TIES
from blockfit.heuristics.state.nonlinear import Levels
from blockfit.heuristics.state.tables import Tables
from blockfit.heuristics.state.updates import sides_of
from blockfit.jit.decorators import jit_inline, jit_noinline

# What a missing cell would pay: for its row (0), for its column (1), and for the worse of them.
BOTH = 2


@jit_inline
def _own_level(levels: Levels, side: int, unit: int, other: int, with_loop: bool) -> int:
    level = levels.sides[side].peak[uint64(unit), uint64(other)]
    return max(level, levels.loops[uint64(unit)]) if with_loop else level


@jit_noinline
def _raise_lines(
    levels: Levels, tables: Tables, side: int, unit: int, first: int, end: int
) -> None:
    """Fill the work space for a unit that is in no cluster, and each target from first to end."""
    own, far, shortfall = levels.sides[side], levels.sides[1 - side], levels.shortfall
    raised, spared, filled = own.raised, own.spared, own.filled
    others, full = tables.modes[1 - side].k, shortfall[0]
    for at in range(uint64(first * raised[0].size), uint64(end * raised[0].size)):
        raised.flat[at] = 0.0
    for at in range(uint64(first * spared[0].size), uint64(end * spared[0].size)):
        spared.flat[at] = 0.0
    for other in range(uint64(others)):
        filled[other] = 0.0
    for at in range(own.starts[unit], own.starts[unit + 1]):
        neighbour, level = own.others[at], own.levels[at]
        if far.home[neighbour]:
            other = uint64(far.home[neighbour] - 1)
            filled[other] += full - shortfall[level]
            for target in range(uint64(first), uint64(end)):
                peak = far.peak[neighbour, target]
                raised[target, other, peak] -= 1
                raised[target, other, max(peak, level)] += 1
    ties = int64(own.starts[unit + 1] - own.starts[unit])
    tables.progress.work += 10 + (end - first) * (2 * ties + raised[0].size // 4)
    if len(own.gaps):
        _spare_gaps(levels, tables, side, unit, first, end)


@jit_noinline
def _spare_gaps(levels: Levels, tables: Tables, side: int, unit: int, first: int, end: int) -> None:
    """For the missing cells of the unit's own line, and those of the lines that it raises."""
    own, far, shortfall = levels.sides[side], levels.sides[1 - side], levels.shortfall
    spared, one_mode, steps = own.spared, tables.mode_count == 1, 0
    for at in range(own.gap_starts[unit], own.gap_starts[unit + 1]):
        neighbour = own.gaps[at]
        if far.home[neighbour]:
            other = far.home[neighbour] - 1
            own.filled[uint64(other)] += shortfall[0]
            for target in range(first, end):
                level = _own_level(levels, side, unit, other, one_mode and other == target)
                mine = shortfall[uint64(level)]
                theirs = shortfall[far.peak[neighbour, uint64(target)]]
                _spare(spared, side, target, other, mine, theirs, max(mine, theirs))
            steps += end - first
    for at in range(own.starts[unit], own.starts[unit + 1]):
        neighbour, level, rises = own.others[at], own.levels[at], False
        for target in range(uint64(first), uint64(end)):
            rises |= far.peak[neighbour, target] < level
        if not (rises and far.home[neighbour]):
            continue
        other = far.home[neighbour] - 1
        for gap in range(far.gap_starts[neighbour], far.gap_starts[neighbour + 1]):
            member = far.gaps[gap]
            target = own.home[member] - 1
            if first <= target < end and far.peak[neighbour, uint64(target)] < level:
                before, after = shortfall[far.peak[neighbour, uint64(target)]], shortfall[level]
                peak = own.peak[member, uint64(other)]
                if side and one_mode and other == target:  # as a row, the unit has raised it
                    peak = max(peak, levels.sent[member])
                worse = max(shortfall[peak], after) - max(shortfall[peak], before)
                _spare(spared, side, target, other, 0.0, after - before, worse)
        steps += int64(far.gap_starts[neighbour + 1] - far.gap_starts[neighbour])
    tables.progress.work += 3 * steps


@jit_inline
def _spare(
    spared: np.ndarray, side: int, target: int, other: int, own: float, far: float, both: float
) -> None:
    i, j = uint64(target), uint64(other)
    spared[i, j, uint64(side)] += own
    spared[i, j, uint64(1 - side)] += far
    spared[i, j, BOTH] += both


@jit_noinline
def _prepare(levels: Levels, tables: Tables, side: int, unit: int, first: int, end: int) -> None:
    """`_raise_lines` on each side where the unit stands."""
    rows, is_sent = levels.sides[0], len(levels.sent) > 0
    for at in range(rows.starts[unit], rows.starts[unit + 1]) if is_sent else range(uint64(0)):
        levels.sent[rows.others[at]] = rows.levels[at]
    for each in sides_of(tables, side):
        _raise_lines(levels, tables, each, unit, first, end)
    for at in range(rows.starts[unit], rows.starts[unit + 1]) if is_sent else range(uint64(0)):
        levels.sent[rows.others[at]] = 0
    for target in range(first, end if is_sent and levels.loop_is_missing[unit] else first):
        as_row = levels.shortfall[rows.peak[unit, target]]
        as_column = levels.shortfall[levels.sides[1].peak[unit, target]]
        _spare(rows.spared, 0, target, target, as_row, as_column, max(as_row, as_column))


@jit_inline
def block_cost(
    levels: Levels, tables: Tables, row: int, column: int, unit: int, as_row: bool, as_column: bool
) -> float:
    """Of a block, were the unit of the last `_prepare` added to its rows or its columns."""
    i, j, at = uint64(row), uint64(column), uint64(unit)
    rows, columns, shortfall = levels.sides[0], levels.sides[1], levels.shortfall
    diagonal, top = tables.mode_count == 1 and row == column, len(shortfall) - 1
    height = float(tables.modes[0].state.size[i] + as_row)
    width = float(tables.modes[1].state.size[j] + as_column)
    row_level = _own_level(levels, 0, unit, column, diagonal) if as_row else top
    column_level = _own_level(levels, 1, unit, row, diagonal) if as_column else top

    # Between two levels, a cell pays if its row or its column lies below.
    low_rows = low_columns = by_rows = by_columns = twice = 0.0
    for level in range(uint64(top)):
        low_rows += levels.lines[i, j, 0, level] + (int64(level) == row_level)
        low_columns += levels.lines[i, j, 1, level] + (int64(level) == column_level)
        if as_row:
            low_columns += rows.raised[i, j, level]
        if as_column:
            low_rows += columns.raised[j, i, level]
        step = shortfall[level] - shortfall[level + uint64(1)]
        by_rows, by_columns = by_rows + step * low_rows, by_columns + step * low_columns
        twice += step * low_rows * low_columns
    by_cells = by_rows * width + by_columns * height - twice
    by_rows = line_fault(by_rows, width, levels.scaled)
    by_columns = line_fault(by_columns, height, levels.scaled)

    ties, filled = tables.state.sums[i, j, TIES], levels.filled[i, j]
    if as_row:
        ties, filled = ties + tables.modes[0].state.table[j, at], filled + rows.filled[j]
    if as_column:
        ties, filled = ties + tables.modes[1].state.table[i, at], filled + columns.filled[i]
    factors, least = tables.costs.factors, np.inf
    for choice in range(uint64(tables.costs.choices[i, j])):
        kind = tables.costs.kinds[i, j, choice]
        if kind == LINEAR:
            faults = shortfall[0] * height * (width - diagonal) - filled
        else:
            part = uint64(BOTH if kind == REGULAR else kind & 1)
            faults = by_cells if kind == REGULAR else by_columns if kind & 1 else by_rows
            faults -= levels.spared[i, j, part]
            faults -= rows.spared[i, j, part] if as_row else 0.0
            faults -= columns.spared[j, i, part] if as_column else 0.0
            if kind == REGULAR and not levels.scaled:
                faults = min(faults, by_rows + by_columns)
        cost = factors[i, j, choice, 0] * faults + factors[i, j, choice, 1] * ties
        for slot in range(HIGH, LOW + 1 if diagonal else HIGH):
            loops = tables.state.loop_sums[i, slot]
            loops += tables.costs.loops[slot, at] if as_row else 0.0
            cost += factors[i, j, choice, 2 + slot] * loops
        least = min(least, cost)
    return least


@jit_inline
def _hold(levels: Levels, side: int, unit: int, cluster: int, level: int, sign: int) -> None:
    """Give a unit's line a tie of this level into the cluster, or take one away."""
    own, i, j = levels.sides[side], uint64(unit), uint64(cluster)
    own.held[i, j, uint64(level)] += sign
    peak = max(int64(own.peak[i, j]), level)
    while peak and not own.held[i, j, uint64(peak)]:
        peak -= 1
    own.peak[i, j] = peak


@jit_noinline
def _seat(levels: Levels, tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """Update the unit's place, and the lines that it has a tie to."""
    for each in sides_of(tables, side):
        own = levels.sides[each]
        own.home[unit] = cluster + 1 if sign > 0 else 0
        for at in range(own.starts[unit], own.starts[unit + 1]):
            _hold(levels, 1 - each, int64(own.others[at]), cluster, int64(own.levels[at]), sign)
        if tables.mode_count == 1:
            _hold(levels, each, unit, cluster, int64(levels.loops[unit]), sign)
        tables.progress.work += 10 + 4 * int64(own.starts[unit + 1] - own.starts[unit])


@jit_noinline
def follow(levels: Levels, tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """Leaving undoes what entering would do, so both look ahead while the unit is out."""
    if sign < 0:
        _seat(levels, tables, side, unit, cluster, sign)
    _prepare(levels, tables, side, unit, cluster, cluster + 1)
    home = uint64(cluster)
    for each in sides_of(tables, side):
        own = levels.sides[each]
        for other in range(uint64(tables.modes[1 - each].k)):
            i, j = (other, home) if each else (home, other)
            level = _own_level(levels, each, unit, other, tables.mode_count == 1 and i == j)
            levels.lines[i, j, uint64(each), uint64(level)] += sign
            for at in range(uint64(len(levels.shortfall))):
                levels.lines[i, j, uint64(1 - each), at] += sign * own.raised[home, other, at]
            for part in range(BOTH + 1):
                levels.spared[i, j, part] += sign * own.spared[home, other, part]
            levels.filled[i, j] += sign * own.filled[other]
        tables.progress.work += (6 + 3 * len(levels.shortfall)) * tables.modes[1 - each].k
    if sign > 0:
        _seat(levels, tables, side, unit, cluster, sign)


@jit_noinline
def count_afresh(levels: Levels, tables: Tables) -> None:
    """Fill empty counts, once every unit is in the tables."""
    for side in range(tables.mode_count):
        mode = tables.modes[side]
        for unit in range(mode.units):
            follow(levels, tables, side, unit, int64(mode.state.cluster[unit]), int64(1))


@jit_inline
def look_ahead(levels: Levels, tables: Tables, side: int, unit: int) -> None:
    """Fill the work space for a unit that is in no cluster."""
    k, far_k = tables.modes[side].k, tables.modes[1 - side].k
    _prepare(levels, tables, side, unit, int64(0), k)
    tables.progress.work += (3 - tables.mode_count) * k * far_k * (6 + 2 * len(levels.shortfall))
