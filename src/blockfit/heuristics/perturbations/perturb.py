"""One step of the iterated search on tables."""

from blockfit.heuristics.moves.descent import descend
from blockfit.heuristics.moves.single import relocate
from blockfit.heuristics.parameters import Mix
from blockfit.heuristics.perturbations.aims import find_misfit
from blockfit.heuristics.perturbations.clusters import (
    gather_neighbours,
    isolate_outlier,
    merge,
    random_block,
    seed_block,
    split,
    swap_clusters,
    vacate,
)
from blockfit.heuristics.perturbations.staircase import move_a_step
from blockfit.heuristics.perturbations.units import (
    flip_block,
    heat_up,
    scatter,
    shift_border,
    transfer_alike,
)
from blockfit.heuristics.rng import below, other_than, uniform
from blockfit.heuristics.state.tables import Tables
from blockfit.jit.decorators import jit_noinline

RESPLIT, SEED, BLOCK, STEP, SWAP, FLIP, BORDER, SCATTER, HEAT, TRANSFER = range(len(Mix._fields))


@jit_noinline
def perturb(tables: Tables, kind: int) -> None:
    """Disturb the partition in one of the ways of `Mix`, and descend again."""
    side = below(tables.rng, tables.mode_count)
    if tables.modes[side].k == 1:
        side = (side + 1) % tables.mode_count
    far = (side + 1) % tables.mode_count
    if tables.modes[side].k == 1:
        return
    if kind <= BLOCK:
        target = vacate(tables, side)
        other_target = vacate(tables, far) if kind == BLOCK and tables.modes[far].k > 1 else -1
        source, other = random_block(tables, side)
        if not tables.traits.symmetric and uniform(tables.rng) < tables.parameters.renumber:
            wanted = other_than(tables.rng, target, tables.modes[side].k)
            merge(tables, side, wanted, target)
            target = wanted
        parameters = tables.parameters
        chance, rivals, bar = parameters.misfit_chance, parameters.misfit_rivals, 0.0
        if kind == BLOCK:
            chance, rivals = parameters.misfit_block, parameters.block_rivals
            bar = parameters.block_bar
        if tables.traits.two_types and uniform(tables.rng) < chance:
            unit, other = find_misfit(tables, side, rivals, bar)
            relocate(tables, side, unit, target)
            if other_target >= 0:
                split(tables, far, other, other_target, target, kind == SEED)
        elif not (
            isolate_outlier(tables.medians, tables, side, target, other_target)
            or gather_neighbours(tables.cover, tables, side, target, other_target)
        ):
            if other_target >= 0:
                seed_block(tables, side, source, target, other, other_target)
            else:
                split(tables, side, source, target, other, kind == SEED)
    elif kind == STEP:
        move_a_step(tables, side)
    elif kind == SWAP:
        swap_clusters(tables, side)
    elif kind == FLIP:
        flip_block(tables, side)
    elif kind == HEAT:
        heat_up(tables, side)
    elif kind == BORDER:
        shift_border(tables, side)
    elif kind == TRANSFER:
        transfer_alike(tables, side)
    else:
        scatter(tables, side)
    stay = (
        kind <= SEED
        and tables.traits.symmetric
        and uniform(tables.rng) < tables.parameters.same_mode_first
    )
    descend(tables, side if stay else far, tables.traits.priced)
