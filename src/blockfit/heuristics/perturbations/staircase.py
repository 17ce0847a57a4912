"""The perturbation for a staircase. Steps are counted from the fullest row and column."""

import numpy as np

from blockfit.heuristics.costs.blocks import block_sum, cell_count
from blockfit.heuristics.perturbations.clusters import merge, seed_block
from blockfit.heuristics.rng import below, other_than, uniform
from blockfit.heuristics.state.kinds import HIGH
from blockfit.heuristics.state.tables import Tables
from blockfit.jit.decorators import jit_noinline


@jit_noinline
def _rotate(tables: Tables, side: int, vacant: int, wanted: int) -> None:
    """Renumber the steps between, so that `wanted` becomes the vacant one."""
    steps = tables.traits.steps[side]
    while vacant != wanted:
        neighbour = vacant + (1 if wanted > vacant else -1)
        merge(tables, side, steps[neighbour], steps[vacant])
        vacant = neighbour


@jit_noinline
def move_a_step(tables: Tables, side: int) -> None:
    """Take one step out of a staircase, and cut another in two."""
    k, far, parameters = tables.modes[side].k, 1 - side, tables.parameters
    here, there = tables.traits.steps[side], tables.traits.steps[far]
    # Rows `old` and `old + 1` differ only on the columns `k - 1 - old`, so one block must give in.
    old, upper, least = 0, False, np.inf
    for _ in range(parameters.step_candidates):
        candidate = below(tables.rng, k - 1)
        is_upper = candidate > 0 and uniform(tables.rng) < 0.5
        row, column = here[candidate + 1 - is_upper], there[k - 1 - candidate]
        row, column = (column, row) if side else (row, column)
        loss = abs(block_sum(tables, row, column, HIGH, cell_count(tables, row, column)))
        if loss < least:
            old, upper, least = candidate, is_upper, loss
    merge(tables, side, here[old + 1], here[old])
    merge(tables, far, there[k - 1 - old], there[k - old if upper else k - 2 - old])
    # The new step is wanted where the corner of an old one is mixed.
    new, most = 0, -np.inf
    for _ in range(parameters.step_places):
        candidate = below(tables.rng, k - 1)
        row = here[candidate + (candidate > old)]
        column = there[k - 2 - candidate + (candidate < old)]
        row, column = (column, row) if side else (row, column)
        cells = cell_count(tables, row, column)
        mixed = cells * tables.costs.cost_scale - abs(block_sum(tables, row, column, HIGH, cells))
        if mixed > most:
            new, most = candidate, mixed
    _rotate(tables, side, old + 1, new + 1)
    _rotate(tables, far, k - 1 - old, k - 1 - new)
    # The new step is cut from the clusters beside it, around a unit that may come from afar.
    source = new + 2 if new + 2 < k and uniform(tables.rng) < parameters.step_from_below else new
    other = k - new if new and uniform(tables.rng) < parameters.step_from_below else k - 2 - new
    if uniform(tables.rng) < parameters.step_from_afar:
        source = other_than(tables.rng, new + 1, k)
    seed_block(tables, side, here[source], here[new + 1], there[other], there[k - 1 - new])
