"""Perturbations that move some units, and keep the clusters."""

import numpy as np
from numba import int64, uint64

from blockfit.heuristics.costs.blocks import block_sum, cell_count, criterion
from blockfit.heuristics.moves.descent import sweep_with_noise
from blockfit.heuristics.moves.noise import COLD, HOTTEST
from blockfit.heuristics.moves.reassign import NO_CLUSTER, reassign, set_prices
from blockfit.heuristics.moves.single import drift, relocate
from blockfit.heuristics.rng import below, other_than, skewed, uniform
from blockfit.heuristics.state.kinds import HIGH
from blockfit.heuristics.state.nonlinear import Reading
from blockfit.heuristics.state.tables import Tables
from blockfit.jit.decorators import jit_inline, jit_noinline


@jit_noinline
def flip_block(tables: Tables, side: int) -> None:
    """Give a block, mostly one whose type is in doubt, another type, and let one mode follow."""
    criterion(tables)
    row, column, least = 0, 0, np.inf
    for _ in range(1 + below(tables.rng, tables.parameters.flip_rivals) * tables.traits.two_types):
        i, j = below(tables.rng, tables.modes[0].k), below(tables.rng, tables.modes[1].k)
        cells = cell_count(tables, i, j)
        firmness = block_sum(tables, i, j, HIGH, cells) ** 2 / max(cells, 1.0)
        if firmness < least:
            row, column, least = i, j, firmness
    chosen = tables.scratch.chosen[row, column]
    tables.scratch.chosen[row, column] = other_than(
        tables.rng, chosen, tables.costs.choices[row, column]
    )
    tables.scratch.stale = 3
    set_prices(tables, side)
    reassign(tables, side, NO_CLUSTER, COLD)


@jit_noinline
def _runner_up(tables: Tables, side: int, unit: int) -> int:
    """The unit's next best cluster at the last sweep, or now and then any other."""
    mode = tables.modes[side]
    home = int64(mode.state.cluster[unit])
    best = other_than(tables.rng, home, mode.k)
    for cluster in range(mode.k if uniform(tables.rng) < tables.parameters.runner_up else 0):
        if cluster != home and mode.prices.costs[cluster, unit] < mode.prices.costs[best, unit]:
            best = cluster
    return best


@jit_noinline
def shift_border(tables: Tables, side: int) -> None:
    """Move a unit to its next best cluster, with all of its cluster that would lose less."""
    mode = tables.modes[side]
    sample = below(tables.rng, mode.units)
    home, target = int64(mode.state.cluster[sample]), _runner_up(tables, side, sample)
    costs = mode.prices.costs
    reach = float(costs[target, sample]) - costs[home, sample]
    for unit in range(uint64(mode.units)):
        if (
            mode.state.cluster[unit] == home
            and float(costs[target, unit]) - costs[home, unit] <= reach
        ):
            relocate(tables, side, int64(unit), target)
    tables.progress.work += mode.units


@jit_noinline
def transfer_alike(tables: Tables, side: int) -> None:
    """Move the members of a cluster that have the same tie to one unit of the other mode."""
    mode, others = tables.modes[side], tables.modes[1 - side]
    other, members, count = below(tables.rng, others.units), tables.scratch.order, 0
    if len(others.dense):
        ties = others.dense[0, other]
        for unit in range(uint64(mode.units)):
            members[uint64(count)] = unit
            count += ties[unit] != 0
        first, end = 0, 0
    else:
        first, end = others.sparse.starts[other], others.sparse.starts[other + 1]
        ties, count = others.sparse.cells[0, first:end], end - first
        for at in range(count):
            members[at] = at
    sample = members[below(tables.rng, count)] if count else 0
    chosen = int64(others.sparse.others[first + sample]) if end > first else sample
    home, target = mode.state.cluster[chosen], _runner_up(tables, side, chosen)
    for at in members[:count]:
        unit = int64(others.sparse.others[first + at]) if end > first else at
        if mode.state.cluster[unit] == home and (ties[at] > 0) == (ties[sample] > 0):
            relocate(tables, side, unit, target)
    tables.progress.work += mode.units


@jit_noinline
def scatter(tables: Tables, side: int) -> None:
    """Move a few units at random, or swap them in pairs."""
    mode = tables.modes[side]
    swapping = uniform(tables.rng) < tables.parameters.scatter_swaps
    most = min(mode.units / 2, tables.parameters.scatter_units)
    for _ in range(1 + int(uniform(tables.rng) ** 2 * most)):
        unit, other = below(tables.rng, mode.units), below(tables.rng, mode.units)
        home = int64(mode.state.cluster[unit])
        if swapping:
            relocate(tables, side, unit, int64(mode.state.cluster[other]))
            relocate(tables, side, other, home)
        else:
            relocate(tables, side, unit, other_than(tables.rng, home, mode.k))


@jit_inline
def _drift(reading: Reading | None, tables: Tables, side: int, tries: int) -> None:
    if reading is not None:
        drift(tables, side, tries)


@jit_noinline
def heat_up(tables: Tables, side: int) -> None:
    """A few sweeps with noisy costs, which walk across ties and low ridges."""
    heat = 1 + skewed(tables.rng, HOTTEST)
    sweeps = 2 + below(tables.rng, tables.parameters.heat_sweeps)
    for sweep in range(0 if tables.traits.priced else 2):
        each = (side + sweep) % tables.mode_count
        tries = tables.modes[each].units * (tables.modes[each].k > 1) // sweeps
        _drift(tables.reading, tables, each, tries)
    for sweep in range(sweeps if tables.traits.priced else 0):
        sweep_with_noise(
            tables, (side + sweep) % tables.mode_count, heat if 2 * sweep < sweeps else 1
        )
