"""Smaller problems, in which a group of units is one unit whose ties are the group's sums.

They have the number types of the whole problem, so the same compiled search takes them.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from blockfit.heuristics.packing.tables import Allocator
from blockfit.heuristics.state.kinds import HIGH
from blockfit.jit.sums import add_dense_rows


class Coarse(NamedTuple):
    allocator: Allocator
    group: np.ndarray  # of each unit, rows and then columns, as a place in a coarse partition

    def restrict(self, clusters: np.ndarray) -> np.ndarray:
        """Of a partition that parts no group."""
        coarse = np.empty(sum(self.allocator.shape), np.int32)
        coarse[self.group] = clusters
        return coarse


def can_coarsen(allocator: Allocator) -> bool:
    """Costs must add up over units, and no rule may count or name them."""
    problem, traits = allocator.problem, allocator.traits
    return len(problem.modes) == 2 and not traits.drifting and not problem.constrained


class Coarsener:
    def __init__(self, allocator: Allocator) -> None:
        self.allocator, self.packing = allocator, allocator.packing
        self.long_side = int(allocator.shape[1] > allocator.shape[0])
        kind, self.most_in_line = self.packing.cell_type, self.packing.most_in_line
        self.most_in_cell = np.inf if kind is np.float64 else np.iinfo(kind).max

    def agreed(self, partitions: list[np.ndarray]) -> Coarse:
        """The units of the longer mode that all these partitions keep together, as groups."""
        side, shape = self.long_side, self.allocator.shape
        clusters = np.array([np.split(each, shape[:1])[side] for each in partitions])
        order, place = np.lexsort(clusters), np.arange(shape[side])
        first = np.diff(clusters[:, order], prepend=-1).any(0)
        first |= (place - np.maximum.accumulate(place * first)) % self._largest_group == 0
        groups = [np.arange(units) for units in shape]
        groups[side][order] = np.cumsum(first) - 1
        if self.allocator.thin:
            return self.merge(groups)
        lines, layers = self.allocator.dense[side], {}
        for slot, layer in zip(self.packing.layers, lines, strict=True):
            sums = np.zeros((first.sum(), lines.shape[2]), self.packing.table_type)
            add_dense_rows(layer[: shape[side]], groups[side], sums)
            layers[slot] = sums[:, : shape[1 - side]].T if side else sums[:, : shape[1]]
        return self._coarse(groups, layers)

    @cached_property
    def _largest_group(self) -> int:
        """Whose sums still fit the number types."""
        layers, shape = self.packing.layers.values(), self.allocator.shape
        largest = max(max(float(max(layer.max(), -layer.min())) for layer in layers), 1)
        room = min(self.most_in_cell, self.most_in_line / min(shape))
        return int(min(max(room // largest, 1), max(shape)))

    def merge(self, groups: list[np.ndarray]) -> Coarse:
        """Of sparse layers."""
        wide = np.float64 if self.packing.cell_type is np.float64 else np.int32
        rows, columns = (
            sparse.csr_array((np.ones(len(group), wide), (group, np.arange(len(group)))))
            for group in groups
        )
        layers = {
            slot: sparse.csr_array(rows @ (columns @ layer.T).T)
            for slot, layer in self.packing.layers.items()
        }
        return self._coarse(groups, layers)

    def _coarse(self, groups: list[np.ndarray], sums: dict[int, Any]) -> Coarse:
        layers = {slot: self._narrowed(each) for slot, each in sums.items()}
        group = np.concatenate([groups[0], groups[0].max() + 1 + groups[1]])
        return Coarse(self.allocator.merged(layers), group)

    def _narrowed(self, sums: Any) -> Any:
        """Sums that are too large are cut down. They still outweigh the single ties beside them."""
        cells, most = sums.data if self.allocator.thin else sums, self.most_in_cell
        while most < np.inf:
            np.clip(cells, -most, most, out=cells)
            if most == 1 or max(abs(sums).sum(axis).max() for axis in (0, 1)) <= self.most_in_line:
                break
            most //= 2
        return sums


def one_sided_groups(allocator: Allocator) -> Coarse | None:
    """Each mode's units that have only ties of the usual sign as one, if most units are such.

    All of them fit a cluster that has only blocks of that sign. Apart, they would drift into
    every cluster that costs them nothing, and there stand in the way of other moves.
    """
    if not (allocator.thin and allocator.traits.two_types and can_coarsen(allocator)):
        return None
    layer = allocator.packing.layers[HIGH]
    unusual = min(layer < 0, layer > 0, key=lambda ties: ties.nnz)
    mixed = [unusual.sum(1 - side) > 0 for side in range(2)]
    counts = [int(each.sum()) for each in mixed]
    few = sum(counts) <= (1 - allocator.parameters.one_sided_share) * sum(allocator.shape)
    if not few or any(np.less(counts, allocator.relation.k)):
        return None
    return Coarsener(allocator).merge([np.cumsum(each) * each - each.all() for each in mixed])
