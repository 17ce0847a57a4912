"""How one move updates the tables."""

import numpy as np
from numba import int64, uint64

from blockfit.heuristics.state.tables import Sparse, Tables
from blockfit.jit.decorators import jit_inline, jit_noinline
from blockfit.jit.simd import WIDTH, like, load, store, where

_CACHED_BYTES = 2**22  # the lines of a larger matrix must be fetched from memory


@jit_inline
def sides_of(tables: Tables, side: int) -> range:
    """Where a mode stands: on its own side, or on both in one-mode data."""
    return range(side, side + 3 - tables.mode_count)


@jit_noinline
def spread(tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """Add a unit's ties to (sign 1), or take them from (-1), the other mode's table."""
    mode, table = tables.modes[side], tables.modes[1 - side].state.table
    if len(mode.dense):
        tables.progress.work += _spread_dense(mode.dense, table, mode.k, unit, cluster, sign)
    else:
        tables.progress.work += _spread_sparse(mode.sparse, table, mode.k, unit, cluster, sign)


@jit_inline
def _spread_dense(
    dense: np.ndarray, table: np.ndarray, k: int, unit: int, cluster: int, sign: int
) -> int:
    for layer in range(dense.shape[0]):
        row = layer * k + cluster
        for at in range(0, dense.shape[2], WIDTH):
            cells = like(table, load(dense, (layer, unit, at)))
            store(table, (row, at), load(table, (row, at)) + cells * sign)
    return 10 + dense.shape[0] * dense.shape[2] * table.itemsize // 64


@jit_inline
def _spread_sparse(
    sparse: Sparse, table: np.ndarray, k: int, unit: int, cluster: int, sign: int
) -> int:
    first, end = uint64(sparse.starts[unit]), uint64(sparse.starts[unit + 1])
    others, cells = sparse.others, sparse.cells
    for layer in range(uint64(cells.shape[0])):
        row = uint64(int64(layer) * k + cluster)
        for at in range(first, end):
            table[row, others[at]] += sign * cells[layer, at]
    return 20 + cells.shape[0] * int64(end - first)


@jit_noinline
def tally(tables: Tables, side: int, unit: int, cluster: int, sign: int) -> None:
    """Add a unit to, or take it from, the sizes and block sums of a cluster."""
    tables.modes[side].state.size[cluster] += sign
    for each in sides_of(tables, side):
        table, others = tables.modes[each].state.table, tables.modes[1 - each].k
        sums = tables.state.sums
        for layer in range(len(tables.costs.slots)):
            slot = uint64(tables.costs.slots[layer])
            for other in range(others):
                row, column = (other, cluster) if each else (cluster, other)
                weight = table[uint64(layer * others + other), uint64(unit)]
                sums[uint64(row), uint64(column), slot] += sign * weight
    if tables.mode_count == 1:
        loops, own = tables.costs.loops, tables.state.own
        own[cluster, unit] += sign
        for slot in range(4):
            own[tables.modes[0].k + slot, unit] = loops[slot, unit]
            tables.state.loop_sums[cluster, slot] += sign * loops[slot, unit]


@jit_inline
def transfer(tables: Tables, side: int, unit: int, source: int, target: int) -> None:
    """`tally` and `spread`, out and in, in one pass: the usual move, at twice the speed.

    The loops read their ends from the records at every turn. Otherwise LLVM would unroll them,
    and they are so short that preparing for that would take a third of the move.
    """
    mode, others, sums = tables.modes[side], tables.modes[1 - side], tables.state.flat_sums
    dense, own, table = mode.dense, mode.state.table, others.state.table
    k, far_k = mode.k, others.k
    along, across = (k, 1) if side else (1, far_k)
    layer = 0
    while layer < len(tables.costs.slots):
        leaving, entering, at = layer * k + source, layer * k + target, 0
        while at < others.units:
            cells = like(table, load(dense, (layer, unit, at)))
            store(table, (leaving, at), load(table, (leaving, at)) - cells)
            store(table, (entering, at), load(table, (entering, at)) + cells)
            at += WIDTH
        slot, other = uint64(tables.costs.slots[uint64(layer)]), 0
        while other < others.k:
            weight = own[uint64(layer * far_k + other), uint64(unit)]
            sums[slot, uint64(other * along + source * across)] -= weight
            sums[slot, uint64(other * along + target * across)] += weight
            other += 1
        layer += 1
    mode.state.size[uint64(source)] -= 1
    mode.state.size[uint64(target)] += 1
    line = dense.shape[2] * table.itemsize // 40
    if dense.size * dense.itemsize > _CACHED_BYTES:
        line = 100 + 3 * line
    tables.progress.work += 12 + dense.shape[0] * (far_k + line)


@jit_noinline
def pour(tables: Tables, side: int, source: int, target: int) -> None:
    """Move a whole cluster of a two-mode partition at the price of one unit."""
    mode, table, sums = tables.modes[side], tables.modes[1 - side].state.table, tables.state.sums
    for first in range(0, table.shape[0], mode.k):
        for at in range(0, table.shape[1], WIDTH):
            both = load(table, (first + target, at)) + load(table, (first + source, at))
            store(table, (first + target, at), both)
            store(table, (first + source, at), like(table, 0))
    for other in range(tables.modes[1 - side].k):
        row, column = (other, source) if side else (source, other)
        new_row, new_column = (other, target) if side else (target, other)
        for slot in range(4):
            sums[new_row, new_column, slot] += sums[row, column, slot]
            sums[row, column, slot] = 0
    for at in range(0, mode.units, WIDTH):
        clusters = load(mode.state.cluster, at)
        store(mode.state.cluster, at, where(clusters == source, target, clusters))
    mode.state.size[target] += mode.state.size[source]
    mode.state.size[source] = 0
    tables.progress.work += 50 + (table.shape[1] + mode.units) // 16


@jit_noinline
def copy_memory(tables: Tables, source: int) -> None:
    """From what is in use (0) to what is saved (1), or back."""
    memory = tables.state.memory
    for at in range(0, memory.shape[1], WIDTH):
        store(memory, (1 - source, at), load(memory, (source, at)))
    tables.progress.work += memory.shape[1] // 8
