"""Local optimisation of a partition held in tables."""

import numpy as np

from blockfit.heuristics.costs.blocks import criterion
from blockfit.heuristics.moves.cycles import move_in_cycles
from blockfit.heuristics.moves.noise import COLD
from blockfit.heuristics.moves.reassign import NO_CLUSTER, reassign, set_prices
from blockfit.heuristics.moves.single import improve_unit, move_singly, penalised
from blockfit.heuristics.state.nonlinear import Reading
from blockfit.heuristics.state.tables import Tables
from blockfit.jit.decorators import jit_helper, jit_inline, jit_noinline


@jit_helper
def reprice(tables: Tables, side: int) -> None:
    """Bring a mode's prices up to date with `chosen`."""
    if tables.traits.drifting or (tables.scratch.stale >> side) & 1:
        set_prices(tables, side)


@jit_inline
def _move_unpriced(reading: Reading | None, tables: Tables, side: int) -> int:
    if reading is None:
        return 0
    return move_singly(tables, side)


@jit_noinline
def descend(tables: Tables, side: int, priced: bool) -> None:
    """Sweep the modes in turn, from `side`, until nothing moves.

    `priced` reassigns by prices; for a model that has no true ones, that is k-means.
    """
    unsettled = every_mode = (1 << tables.mode_count) - 1  # a bit for each
    exact = priced == tables.traits.priced
    value = last = earlier = np.inf
    for sweep in range(tables.parameters.most_sweeps):
        mode, stale = tables.modes[side], tables.scratch.stale
        tables.scratch.stale = 0
        earlier, last, value = last, value, penalised(tables)
        if tables.scratch.stale and sweep:
            unsettled = every_mode
        tables.scratch.stale |= stale
        # Most perturbations lead back to where they began, or nowhere good.
        returned = value == tables.progress.accepted
        reach = tables.parameters.persistence * (earlier - value)
        hopeless = value - tables.progress.bar > reach and value < tables.costs.violation
        if not unsettled or tables.progress.halt[0] or (sweep and exact and (returned or hopeless)):
            return
        tables.scratch.blocked = False
        if priced:
            reprice(tables, side)
            moved = reassign(tables, side, NO_CLUSTER, COLD)
        else:
            moved = _move_unpriced(tables.reading, tables, side)
        if exact:
            chains = tables.scratch.blocked and moved < tables.parameters.chain_below
            if chains or value >= tables.costs.violation:
                moved += move_in_cycles(tables, side)
            for unit in mode.limits.bound[: priced * mode.units]:
                moved += improve_unit(tables, side, unit)
        if moved:
            unsettled = every_mode
        # A mode is settled by its own sweep unless its moves change its prices.
        coupled = tables.traits.drifting or mode.limits.on_units or tables.mode_count == 1
        if not moved or not (coupled or tables.scratch.blocked):
            unsettled &= ~(1 << side)
        side = (side + 1) % tables.mode_count


@jit_noinline
def sweep_with_noise(tables: Tables, side: int, heat: int) -> None:
    criterion(tables)
    reprice(tables, side)
    reassign(tables, side, NO_CLUSTER, heat)
