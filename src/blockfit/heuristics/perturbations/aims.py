"""Where a perturbation is likely to pay: clusters that are alike, and units that fit badly."""

import numpy as np
from numba import int64, uint64

from blockfit.heuristics.costs.blocks import cell_count
from blockfit.heuristics.rng import below
from blockfit.heuristics.state.kinds import HIGH, TIES
from blockfit.heuristics.state.nonlinear import Reading
from blockfit.heuristics.state.tables import Tables
from blockfit.jit.decorators import jit_inline, jit_noinline
from blockfit.jit.simd import WIDTH, like, load, maximum, minimum, store


@jit_inline
def cheapest_to_join(tables: Tables, side: int) -> tuple[int, int]:
    """Of a few clusters, the one that would lose least by joining another, and that other.

    Two blocks lose by joining only if their sums differ in sign, and then the lesser of the two.
    """
    k, far_k, sums = tables.modes[side].k, tables.modes[1 - side].k, tables.state.flat_sums
    lines, (along, across) = tables.scratch.block_lines, (k, 1) if side else (1, far_k)
    for other in range(far_k):
        for cluster in range(k):
            block = uint64(other * along + cluster * across)
            lines[uint64(other), uint64(cluster)] = sums[HIGH, block]
    source, target, least = 0, 1, np.inf
    for _ in range(tables.parameters.alike_rivals):
        cluster = below(tables.rng, k)
        for first in range(0, k, WIDTH):
            zero = losses = like(lines, 0)
            for other in range(far_k):
                ours, theirs = lines[uint64(other), uint64(cluster)], load(lines, (other, first))
                opposed = maximum(theirs * (-1.0 if ours > 0 else 1.0), zero)
                losses += minimum(opposed, abs(ours))
            store(lines, (far_k, 0), losses)
            for rival in range(first, min(first + WIDTH, k)):
                loss = lines[uint64(far_k), uint64(rival - first)]
                if loss < least and rival != cluster:
                    source, target, least = cluster, rival, loss
    tables.progress.work += (tables.parameters.alike_rivals + 4) * (k + 4) * far_k // 5
    return source, target


@jit_inline
def nearest_in_density(reading: Reading | None, tables: Tables, side: int, cluster: int) -> int:
    """The other cluster whose blocks are most like this one's, and so may have the same types."""
    if reading is None:
        return cluster
    nearest, least = cluster, np.inf
    for rival in range(tables.modes[side].k):
        distance = 0.0
        for other in range(tables.modes[1 - side].k):
            ours = _density(tables, side, cluster, other)
            distance += abs(ours - _density(tables, side, rival, other))
        if distance < least and rival != cluster:
            nearest, least = rival, distance
    return nearest


@jit_inline
def _density(tables: Tables, side: int, cluster: int, other: int) -> float:
    row, column = (other, cluster) if side else (cluster, other)
    return tables.state.sums[row, column, TIES] / max(cell_count(tables, row, column), 1.0)


@jit_noinline
def find_misfit(tables: Tables, side: int, rivals: int, bar: float) -> tuple[int, int]:
    """Of a few units, the one whose own ties most oppose the types of its cluster's blocks.

    With it comes the cluster of the other mode in which they do so most. Ties count as
    opposed as far as they fall short of `bar` times those of the cluster's average member.
    """
    mode, others, sums = tables.modes[side], tables.modes[1 - side], tables.state.sums
    misfit, where, most = 0, 0, -1.0
    for _ in range(rivals):
        unit, total, largest, worst = below(tables.rng, mode.units), 0.0, -1.0, 0
        home = int64(mode.state.cluster[uint64(unit)])
        size = mode.state.size[uint64(home)]
        share = bar / size
        for other in range(others.k):
            row, column = (other, home) if side else (home, other)
            blank = tables.costs.zeros[HIGH] * others.state.size[uint64(other)]
            ties = mode.state.table[uint64(other), uint64(unit)] + blank
            block = sums[uint64(row), uint64(column), HIGH] + blank * size
            opposed = max(share * abs(block) - (ties if block > 0 else -ties), 0.0)
            total, worst = total + opposed, other if opposed > largest else worst
            largest = max(largest, opposed)
        if total > most:
            misfit, where, most = unit, worst, total
    tables.progress.work += rivals * (5 + others.k)
    return misfit, where
