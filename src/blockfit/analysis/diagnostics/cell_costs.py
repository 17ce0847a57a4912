"""A fit's criterion, cell by cell. Sparse data stay sparse throughout."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from blockfit.analysis.fits import problem_of
from blockfit.core.blocktypes import HOMOGENEITY
from blockfit.core.cells import cell_costs
from blockfit.core.fit import Fit
from blockfit.core.network import dense
from blockfit.core.partition import members

SLAB_CELLS = 1_000_000
FEW_VALUES = 8  # up to so many, counting the cells of each value beats measuring every cell

# From cells' values (NaN if they do not count) and costs, the quantities to add up.
Measure = Callable[[np.ndarray, np.ndarray], list[np.ndarray]]


class Cells(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    costs: np.ndarray


class Totals(NamedTuple):
    """`at_stake` counts the cells that could be inconsistent, which a signed 0 never is."""

    observed: np.ndarray
    at_stake: np.ndarray
    inconsistent: np.ndarray
    cost: np.ndarray


class CellCosts:
    """What each cell adds to the criterion.

    by_cell: for each block, whether its type charges single cells. The cells of a regular,
        functional, dominant or density block are charged nothing here.
    countable: whether counting the charged cells accounts for the whole criterion. Under
        homogeneity nearly every cell deviates a little, so a count says nothing.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.problem = problem_of(fit)
        self.relation = relation = self.problem.relation
        self.network, model = relation.network, relation.model
        self.by_cell = np.zeros(relation.k, bool)
        level = 1 if relation.approach == "binary" else model.sufficient or model.centre or 0
        # [ordinary cells or loops, row cluster, column cluster]: the multipliers of a cell's two
        # costs, and the value that it should have if the block is full.
        self._high, self._low = np.zeros((2, 2, *relation.k))
        self._level = np.full((2, *relation.k), float(level))
        self._members = [members(*mode) for mode in zip(fit.partition, relation.k, strict=True)]
        self._loops = self.network.values.diagonal() if relation.one_mode else np.zeros(0)
        for row, column in np.ndindex(relation.k):
            self._settle(row, column)
        self.countable = bool(self.by_cell.all()) and relation.approach not in HOMOGENEITY
        self.zero_costs = self._costs(np.zeros(relation.k), (0,))

    def _settle(self, row: int, column: int) -> None:
        relation, name = self.relation, self.fit.types[row][column]
        choice = next(c for c in relation.block_weights.choices[row][column] if c.name == name)
        if not choice.options:
            return
        self.by_cell[row, column] = True
        options = np.array(
            [
                [float(part * relation.block_weights.unit) for part in option]
                for option in choice.options
            ]
        )
        floating = relation.approach in HOMOGENEITY and not relation.additive
        if floating and name == "com" and relation.model.centre is None:
            self._level[:, row, column] = self._centre(row, column)
        option = options[0]
        if len(options) > 1:
            loops = self._loops[self._members[0][row]]
            loops = loops[~np.isnan(loops)]
            if floating and len(loops):
                centre = np.mean if relation.approach == "squares" else np.median
                self._level[1, row, column] = centre(loops)
            elif not floating:
                both = cell_costs(self._ties(loops), self._level[1, row, column], relation.approach)
                option = options[np.argmin(options[:, 2:] @ np.sum(both, 1))]
        self._high[:, row, column], self._low[:, row, column] = option[::2], option[1::2]

    def _centre(self, row: int, column: int) -> float:
        if self.relation.approach == "squares":
            return np.nan_to_num(self.fit.description.blocks["means"][row, column])
        cells = self._block(row, column)
        if row == column and self.relation.diagonal in ("separate", "ignore"):
            np.fill_diagonal(cells, np.nan)
        return 0.0 if np.isnan(cells).all() else float(np.nanmedian(cells))

    def _block(self, row: int, column: int) -> np.ndarray:
        return dense(self.network.values[self._members[0][row]][:, self._members[1][column]])

    def _ties(self, values: np.ndarray) -> np.ndarray:
        return np.sign(abs(values)) if self.relation.approach == "binary" else values

    def _costs(self, values: np.ndarray, at: tuple) -> np.ndarray:
        high, low = cell_costs(self._ties(values), self._level[at], self.relation.approach)
        return np.nan_to_num(self._high[at] * high + self._low[at] * low)

    def _cells(
        self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, loops: int
    ) -> Cells:
        partition = self.fit.partition
        at = (loops, partition.rows[rows], partition.columns[columns])
        return Cells(rows, columns, values, self._costs(values, at))

    def _slabs(self) -> Iterator[slice]:
        rows = self.network.shape[0]
        step = max(SLAB_CELLS * rows // max(self.network.stored_count, 1), 1)
        return (slice(first, first + step) for first in range(0, rows, step))

    @cached_property
    def _coded(self) -> tuple[np.ndarray, np.ndarray] | None:
        """(the values, each cell's place among them) of dense two-mode data that have few."""
        if self.network.is_sparse or self.relation.one_mode:
            return None
        cells, values = self.network.stored, np.zeros(0)
        codes = np.empty(cells.shape, np.uint8)
        for slab in self._slabs():
            listed = np.append(values, cells[slab])
            places, found = pd.factorize(listed, use_na_sentinel=False)
            if len(found) > FEW_VALUES:
                return None
            codes[slab], values = places[len(values) :].reshape(-1, cells.shape[1]), found
        return values, codes

    def stored(self) -> Iterator[Cells]:
        """In slabs: every cell that is not a plain 0, and every loop of one-mode data."""
        network, one_mode = self.network, self.relation.one_mode
        for band in self._slabs():
            slab, first = network.values[band], band.start
            if network.is_sparse:
                listed = slab.tocoo()
                rows, columns, values = listed.row + first, listed.col, listed.data
            else:
                rows, columns = slab.nonzero()
                values, rows = slab[rows, columns], rows + first
            kept = rows != columns if one_mode else slice(None)
            yield self._cells(rows[kept], columns[kept], values[kept], 0)
        if one_mode:
            units = np.arange(network.shape[0])
            ignored = self.relation.diagonal == "ignore"
            yield self._cells(units, units, self._loops + (np.nan if ignored else 0), 1)

    def inconsistent(self) -> Iterator[Cells]:
        """Every cell that is charged, zeros in full blocks included."""
        for cells in self.stored():
            yield Cells(*(part[cells.costs > 0] for part in cells))
        for row, column in zip(*self.zero_costs.nonzero(), strict=True):
            holes = self._block(row, column) == 0
            if self.relation.one_mode and row == column:
                np.fill_diagonal(holes, False)
            down, across = holes.nonzero()
            rows, columns = self._members[0][row][down], self._members[1][column][across]
            yield self._cells(rows, columns, np.zeros(len(rows)), 0)

    def sums(self, row_group: np.ndarray, column_group: np.ndarray, measure: Measure) -> np.ndarray:
        """(quantities, row groups, column groups). No group may span two clusters."""
        groups = (row_group, column_group)
        sizes = [np.bincount(group) for group in groups]
        homes = [np.zeros(len(size), np.intp) for size in sizes]
        for home, group, cluster in zip(homes, groups, self.fit.partition, strict=True):
            home[group] = cluster
        width = len(sizes[1])

        def of_one_cell(value: float) -> np.ndarray:
            values = np.full(self.relation.k, value)
            by_block = np.array(measure(values, self._costs(values, (0,))), float)
            return by_block[:, homes[0]][:, :, homes[1]]

        of_zeros = of_one_cell(0.0)
        sums, zeros = np.zeros(of_zeros.shape), np.outer(*sizes)
        if self._coded is not None:
            values, codes = self._coded
            counts = np.zeros((*zeros.shape, len(values)), np.int64)
            for slab in self._slabs():
                places = (row_group[slab, None] * width + column_group) * len(values) + codes[slab]
                np.add.at(counts.reshape(-1), places.ravel(), 1)
            for code, value in enumerate(values):
                sums += of_one_cell(value) * counts[:, :, code]
            return sums
        for cells in self.stored():
            at = row_group[cells.rows] * width + column_group[cells.columns]
            np.subtract.at(zeros.reshape(-1), at, 1)
            for total, quantity in zip(sums, measure(cells.values, cells.costs), strict=True):
                np.add.at(total.reshape(-1), at, quantity.astype(float))
        return sums + of_zeros * zeros

    @cached_property
    def by_block(self) -> Totals:
        return Totals(*self.sums(self.fit.partition.rows, self.fit.partition.columns, self._totals))

    def by_unit(self, mode: int) -> Totals:
        """A one-mode unit answers for the ties that it sends and those that it receives."""
        totals = np.zeros((len(Totals._fields), self.network.shape[mode]))
        for side in (0, 1) if self.relation.one_mode else (mode,):
            groups = list(self.fit.partition)
            groups[side] = np.arange(self.network.shape[side])
            totals += self.sums(groups[0], groups[1], self._totals).sum(2 - side)
        return Totals(*totals)

    def _totals(self, values: np.ndarray, costs: np.ndarray) -> list[np.ndarray]:
        seen = ~np.isnan(values)
        at_stake = abs(values) > 0 if self.relation.approach == "signed" else seen
        return [seen, at_stake, costs > 0, costs]
