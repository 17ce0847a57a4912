"""Perturbations that empty, split or renumber whole clusters."""

from numba import int64

from blockfit.heuristics.costs.blocks import criterion
from blockfit.heuristics.moves.descent import reprice
from blockfit.heuristics.moves.noise import COLD
from blockfit.heuristics.moves.reassign import reassign
from blockfit.heuristics.moves.single import relocate
from blockfit.heuristics.perturbations.aims import cheapest_to_join, nearest_in_density
from blockfit.heuristics.rng import below, other_than, skewed, uniform
from blockfit.heuristics.state.nonlinear import Cover, Medians
from blockfit.heuristics.state.tables import Tables
from blockfit.heuristics.state.updates import pour
from blockfit.jit.decorators import jit_inline, jit_noinline
from blockfit.jit.simd import WIDTH, bits, load, lowest_bit


@jit_noinline
def merge(tables: Tables, side: int, source: int, target: int) -> None:
    mode = tables.modes[side]
    if tables.mode_count == 2 and not mode.limits.on_units and tables.traits.by_sums:
        pour(tables, side, source, target)
    else:
        for unit in range(mode.units):
            if mode.state.cluster[unit] == source:
                relocate(tables, side, unit, target)


@jit_inline
def _small_cluster(tables: Tables, side: int) -> int:
    mode = tables.modes[side]
    cluster = below(tables.rng, mode.k)
    for _ in range(tables.parameters.vacate_rivals):
        rival = below(tables.rng, mode.k)
        if mode.state.size[rival] < mode.state.size[cluster]:
            cluster = rival
    return cluster


@jit_noinline
def vacate(tables: Tables, side: int) -> int:
    """Empty a cluster that will be little missed, and return it."""
    mode, traits, parameters = tables.modes[side], tables.traits, tables.parameters
    cluster, draw = _small_cluster(tables, side), uniform(tables.rng)
    target = other_than(tables.rng, cluster, mode.k)
    if traits.two_types and draw < parameters.vacate_alike:
        cluster, target = cheapest_to_join(tables, side)
    elif not traits.priced and draw < parameters.vacate_as_dense:
        cluster = below(tables.rng, mode.k)
        target = nearest_in_density(tables.reading, tables, side, cluster)
    elif traits.priced and uniform(tables.rng) < parameters.vacate_by_price:
        criterion(tables)
        reprice(tables, side)
        reassign(tables, side, cluster, COLD)
    if mode.state.size[cluster]:
        merge(tables, side, cluster, target)
    return cluster


@jit_noinline
def random_block(tables: Tables, side: int) -> tuple[int, int]:
    """(cluster of this side, cluster of the other): mostly the block of a random cell."""
    mode, others = tables.modes[side], tables.modes[1 - side]
    cluster = int64(mode.state.cluster[below(tables.rng, mode.units)])
    other = int64(others.state.cluster[below(tables.rng, others.units)])
    if uniform(tables.rng) < tables.parameters.any_block:
        cluster = below(tables.rng, mode.k)
    if uniform(tables.rng) < tables.parameters.any_block:
        other = below(tables.rng, others.k)
    return cluster, other


@jit_noinline
def split(tables: Tables, side: int, source: int, target: int, other: int, alone: bool) -> None:
    """Part a cluster by its members' ties into one cluster of the other mode.

    Of a few members, the farthest from the mean moves: `alone`, or with all that lie beyond it.
    """
    mode = tables.modes[side]
    if source == target or mode.state.size[source] < 2:
        return
    ends = tables.modes[below(tables.rng, 2)] if tables.mode_count == 1 else mode
    ties = ends.state.table[
        below(tables.rng, len(tables.costs.slots)) * tables.modes[1 - side].k + other
    ]
    members, count, total = tables.scratch.order, 0, 0.0
    for first in range(0, mode.units, WIDTH):
        found = bits(load(mode.state.cluster, first) == source)
        while found and first + lowest_bit(found) < mode.units:
            members[count] = first + lowest_bit(found)
            total += ties[members[count]]
            count, found = count + 1, found & (found - 1)
    mean, chosen = total / count, members[below(tables.rng, count)]
    parameters = tables.parameters
    rivals = parameters.step_rivals if tables.traits.steps.size else parameters.split_rivals
    for _ in range(1 + below(tables.rng, rivals)):
        rival = members[below(tables.rng, count)]
        if abs(ties[rival] - mean) > abs(ties[chosen] - mean):
            chosen = rival
    cut, direction = float(ties[chosen]), 1.0 if ties[chosen] > mean else -1.0
    relocate(tables, side, chosen, target)
    for unit in members[: 0 if alone or cut == mean else count]:
        if (ties[unit] - cut) * direction >= 0 and mode.state.size[source] > 1:
            relocate(tables, side, unit, target)
    tables.progress.work += 50 + mode.units // 8 + 4 * count


@jit_noinline
def seed_block(
    tables: Tables, side: int, source: int, target: int, other: int, other_target: int
) -> None:
    """Grow a new block inside an old one, around one unit and the ties that set it apart."""
    far = (side + 1) % tables.mode_count
    for turn in range(3):
        if turn == 1:
            split(tables, far, other, other_target, target, turn == 0)
        else:
            split(tables, side, source, target, other_target if turn else other, turn == 0)


@jit_inline
def isolate_outlier(
    medians: Medians | None, tables: Tables, side: int, target: int, other_target: int
) -> bool:
    """Now and then, start the vacant clusters from a cell that lies far out.

    A median takes no notice of such a cell, so no price would ever lead to a block of its own.
    """
    if medians is not None:  # noqa: SIM102  (numba drops the branch only if it stands alone)
        if len(medians.outliers) and uniform(tables.rng) < tables.parameters.outlier_chance:
            cell = medians.outliers[skewed(tables.rng, len(medians.outliers))]
            relocate(tables, side, cell[side], target)
            if other_target >= 0:
                relocate(tables, (side + 1) % tables.mode_count, cell[1 - side], other_target)
            return True
    return False


@jit_inline
def gather_neighbours(
    cover: Cover | None, tables: Tables, side: int, target: int, vacant: int
) -> bool:
    """Now and then, fill the vacant cluster with all that have a tie to a small cluster.

    Their block is then regular and the others beside it are null, which no part of them achieves.
    If the other mode has a `vacant` cluster too, that is the small one, filled at random.
    """
    if cover is not None:  # noqa: SIM102  (numba drops the branch only if it stands alone)
        if uniform(tables.rng) < tables.parameters.neighbours_chance:
            others = tables.modes[1 - side]
            other, ties = _small_cluster(tables, 1 - side), others.sparse
            if vacant >= 0:
                other = vacant
                for _ in range(1 + below(tables.rng, others.units // others.k)):
                    unit = below(tables.rng, others.units)
                    relocate(tables, (side + 1) % tables.mode_count, unit, vacant)
            for unit in range(others.units):
                if others.state.cluster[unit] == other:
                    for at in range(ties.starts[unit], ties.starts[unit + 1]):
                        relocate(tables, side, int64(ties.others[at]), target)
            return True
    return False


@jit_noinline
def swap_clusters(tables: Tables, side: int) -> None:
    mode = tables.modes[side]
    first = below(tables.rng, mode.k)
    second = other_than(tables.rng, first, mode.k)
    for unit in range(mode.units):
        home = mode.state.cluster[unit]
        tables.scratch.order[unit] = second if home == first else first if home == second else home
    for unit in range(mode.units):
        relocate(tables, side, unit, tables.scratch.order[unit])
