"""Single moves, judged by their exact effect on the criterion and the constraints."""

import numpy as np
from numba import int64, uint64

from blockfit.heuristics.balance.graph import GraphCosts
from blockfit.heuristics.costs import cover as by_cover
from blockfit.heuristics.costs import medians as by_medians
from blockfit.heuristics.costs.blocks import block_cost, cluster_cost, criterion
from blockfit.heuristics.costs.lines import enrol
from blockfit.heuristics.rng import below, other_than
from blockfit.heuristics.state.nonlinear import Cover, Lines, Medians
from blockfit.heuristics.state.tables import Mode, PackedCosts, Tables
from blockfit.heuristics.state.updates import sides_of, spread, tally, transfer
from blockfit.jit.decorators import jit_helper, jit_inline, jit_noinline

IN, OUT = 1, -1


@jit_noinline
def shift(tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """Put a unit into a cluster, or take it out, while all others have theirs."""
    enter_tables(tables, side, unit, cluster, sign)
    _follow(tables.cover, tables.medians, tables, side, unit, cluster, sign)


@jit_helper
def enter_tables(tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """The part of `shift` that does not need the others' clusters. `count_afresh` does the rest."""
    tally(tables, side, unit, cluster, sign)
    for each in sides_of(tables, side):
        spread(tables, each, unit, cluster, sign)
    _enrol(tables.lines, tables, side, unit, cluster, sign)


@jit_inline
def _enrol(
    lines: Lines | None, tables: Tables, side: int, unit: int, cluster: int, sign: int
) -> None:
    if lines is not None:
        enrol(lines, tables, side, unit, cluster, sign)


@jit_inline
def _follow(
    cover: Cover | None,
    medians: Medians | None,
    tables: Tables,
    side: int,
    unit: int,
    cluster: int,
    sign: int,
) -> None:
    if cover is not None:
        by_cover.follow(cover, tables, side, unit, cluster, sign)
    if medians is not None:
        by_medians.follow(medians, tables, side, unit, cluster, sign)


@jit_inline
def count_afresh(cover: Cover | None, medians: Medians | None, tables: Tables) -> None:
    if cover is not None:
        by_cover.count_afresh(cover, tables)
    if medians is not None:
        by_medians.count_afresh(medians, tables)


@jit_inline
def try_shift(tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """As much of `shift` as block costs depend on."""
    if tables.traits.by_sums:
        tally(tables, side, unit, cluster, sign)
    else:
        shift(tables, side, unit, cluster, sign)


@jit_noinline
def move(tables: Tables, side: int, unit: int, target: int) -> None:
    cluster = tables.modes[side].state.cluster
    source = int64(cluster[uint64(unit)])
    if tables.traits.simple:
        transfer(tables, side, unit, source, target)
    else:
        shift(tables, side, unit, source, OUT)
        shift(tables, side, unit, target, IN)
        _count_move(tables.lines)
    cluster[uint64(unit)] = target


@jit_inline
def _count_move(lines: Lines | None) -> None:
    if lines is not None:
        lines.moves[0] += 1


@jit_inline
def is_allowed(mode: Mode, unit: int, cluster: int) -> bool:
    return not mode.limits.on_units or mode.limits.allowed[unit, cluster]


@jit_inline
def partner(mode: Mode, unit: int) -> int:
    return mode.limits.ring[unit] if mode.limits.on_units else unit


@jit_helper
def clashes(mode: Mode, unit: int, target: int) -> int:
    """How many units that this one must avoid are in the target cluster."""
    limits, count = mode.limits, 0
    if len(limits.apart):
        for at in range(limits.apart_starts[unit], limits.apart_starts[unit + 1]):
            count += mode.state.cluster[limits.apart[at]] == target
    return count


@jit_noinline
def relocate(tables: Tables, side: int, unit: int, target: int) -> None:
    """Move a unit, with those that must stay with it, unless the cluster is closed to it."""
    mode = tables.modes[side]
    if is_allowed(mode, unit, target):
        while mode.state.cluster[unit] != target:
            move(tables, side, unit, target)
            unit = partner(mode, unit)


@jit_inline
def misfit(mode: Mode, cluster: int, change: int) -> int:
    """By how many units the cluster would miss its size limits after a change in size."""
    size = mode.state.size[cluster] + change
    return max(mode.limits.min_size[cluster] - size, 0) + max(
        size - mode.limits.max_size[cluster], 0
    )


@jit_noinline
def penalised(tables: Tables) -> float:
    """The criterion, plus a penalty that outweighs it for each broken constraint."""
    broken = 0
    for side in range(tables.mode_count):
        mode = tables.modes[side]
        pairs = 0
        for unit in range(mode.units if len(mode.limits.apart) else 0):
            pairs += clashes(mode, unit, int64(mode.state.cluster[unit]))
        broken += pairs // 2
        for cluster in range(mode.k):
            broken += misfit(mode, cluster, 0)
    return criterion(tables) + broken * tables.costs.violation


@jit_noinline
def price_exactly(tables: Tables, side: int, unit: int, changes: np.ndarray, times: int) -> None:
    """changes[cluster]: how the criterion changes if this unit alone moves there.

    Where costs are linear, the unit may count several `times`.
    """
    home = int64(tables.modes[side].state.cluster[unit])
    try_shift(tables, side, unit, home, -times)
    _entry_costs(tables.cover, tables, side, unit, changes, times)
    try_shift(tables, side, unit, home, times)
    staying = changes[home]
    for target in range(uint64(tables.modes[side].k)):
        changes[target] -= staying


@jit_inline
def _entry_costs(
    cover: Cover | None, tables: Tables, side: int, unit: int, costs: np.ndarray, times: int
) -> None:
    if cover is None:
        for target in range(tables.modes[side].k):
            before = _cost_without(tables.lines, tables, side, unit, target)
            try_shift(tables, side, unit, target, times)
            costs[target] = cluster_cost(tables, side, target) - before
            try_shift(tables, side, unit, target, -times)
    else:
        by_cover.entry_costs(cover, tables, side, unit, costs)


@jit_inline
def _cost_without(lines: Lines | None, tables: Tables, side: int, unit: int, cluster: int) -> float:
    """Of a cluster while the unit is out. Lines are dear to price, so they are remembered."""
    if lines is not None:  # noqa: SIM102  (numba drops the branch only if it stands alone)
        if tables.mode_count == 2 and cluster != tables.modes[side].state.cluster[unit]:
            known = lines.standing[side, cluster]
            if known.moves != lines.moves[0] + 1:
                known.moves, known.cost = lines.moves[0] + 1, cluster_cost(tables, side, cluster)
            return known.cost
    return cluster_cost(tables, side, cluster)


@jit_noinline
def improve_unit(tables: Tables, side: int, unit: int) -> int:
    """Make the unit's best move, if it is an improvement. Returns the number of moves."""
    mode, changes = tables.modes[side], tables.scratch.arcs[0]
    home = int64(mode.state.cluster[unit])
    alone = partner(mode, unit) == unit
    before = 0.0 if alone else penalised(tables)
    if alone:
        price_exactly(tables, side, unit, changes, IN)
    best, least, violation = home, -tables.costs.tolerance, tables.costs.violation
    for target in range(mode.k):
        if alone and not tables.traits.priced:
            mode.prices.costs[target, unit] = changes[target]
        if target == home or not is_allowed(mode, unit, target):
            continue
        if alone:
            broken = misfit(mode, home, -1) - misfit(mode, home, 0)
            broken += misfit(mode, target, 1) - misfit(mode, target, 0)
            tables.scratch.blocked |= (
                broken >= 0
                and changes[target] < least
                and (misfit(mode, home, -1) + misfit(mode, target, 1) > 0)
            )
            broken += clashes(mode, unit, target)
            broken -= clashes(mode, unit, home)
            change = changes[target] + broken * violation
        else:
            relocate(tables, side, unit, target)
            change = penalised(tables) - before
            relocate(tables, side, unit, home)
        if change < least - (abs(change) > violation / 2) * violation * 1e-12:
            best, least = target, change
    relocate(tables, side, unit, best)
    return int64(best != home)


@jit_noinline
def move_singly(tables: Tables, side: int) -> int:
    """One sweep over a mode, from a random unit on."""
    units = tables.modes[side].units
    first, moved, faults = below(tables.rng, units), 0, _list_faults(tables)
    for at in range(units):
        unit = (first + at) % units
        if tables.progress.halt[0] or not (
            faults < 0 or _eases_a_fault(tables, side, unit, faults)
        ):
            continue
        if improve_unit(tables, side, unit):
            moved, faults = moved + 1, _list_faults(tables)
    return moved


@jit_inline
def is_none(part: object) -> bool:
    return part is None


@jit_noinline
def _list_faults(tables: Tables) -> int:
    """Note the blocks that cost anything, and count them; -1 if that would spare no work."""
    if (
        tables.traits.priced
        or not is_none(tables.cover)
        or penalised(tables) >= tables.costs.violation
    ):
        return -1
    if tables.modes[0].limits.on_units or tables.modes[1].limits.on_units:
        return -1
    count = 0
    for row in range(tables.modes[0].k):
        for column in range(tables.modes[1].k):
            fault = tables.scratch.faults[count]
            fault.row, fault.column, fault.cost = row, column, block_cost(tables, row, column)
            count += fault.cost > tables.costs.tolerance
    return count if 2 * count <= tables.scratch.chosen.size else -1


@jit_noinline
def _eases_a_fault(tables: Tables, side: int, unit: int, faults: int) -> bool:
    """A block that costs nothing cannot gain, so a move must first gain on the faulty ones."""
    mode = tables.modes[side]
    home = int64(mode.state.cluster[unit])
    try_shift(tables, side, unit, home, OUT)
    eases = False
    for target in range(mode.k):
        # With `home` as the target, the unit stays out: that stands for every faultless target.
        change, entered = 0.0, target == home
        for ready in range(2):
            for at in range(faults if entered or not ready else 0):
                fault = tables.scratch.faults[at]
                first = second = fault.column if side else fault.row
                if tables.mode_count == 1:
                    second = fault.column
                if ready and (first in (home, target) or second in (home, target)):
                    change += block_cost(tables, fault.row, fault.column) - fault.cost
                elif not entered and (first == target or second == target):
                    try_shift(tables, side, unit, target, IN)
                    entered = True
        if entered and target != home:
            try_shift(tables, side, unit, target, OUT)
        eases |= change < -tables.costs.tolerance
        mode.prices.costs[target, unit] = 0.0
    try_shift(tables, side, unit, home, IN)
    return eases


@jit_noinline
def drift(tables: Tables, side: int, tries: int) -> None:
    """Make random moves that cost nothing."""
    mode = tables.modes[side]
    for _ in range(tries):
        unit = below(tables.rng, mode.units)
        home = int64(mode.state.cluster[unit])
        # Towards a small cluster as often as a large one, which evens out their sizes.
        target = other_than(tables.rng, home, mode.k)
        before = cluster_cost(tables, side, home) + cluster_cost(tables, side, target)
        relocate(tables, side, unit, target)
        if (
            cluster_cost(tables, side, home) + cluster_cost(tables, side, target)
            > before + tables.costs.tolerance
        ):
            relocate(tables, side, unit, home)


@jit_inline
def improves(costs: PackedCosts | GraphCosts, value: float, before: float) -> bool:
    """Beyond rounding, which grows once penalties are part of the values."""
    return value < before - costs.tolerance - (before >= costs.violation) * before * 1e-12
