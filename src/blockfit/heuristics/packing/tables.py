"""Building the arrays of `Tables`: the data once, and the state and work space for each thread."""

import copy
import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from blockfit.core.constraints import Rules, groups
from blockfit.core.network import dense
from blockfit.core.problem import Problem
from blockfit.heuristics.moves.noise import noise_table
from blockfit.heuristics.packing.costs import pack
from blockfit.heuristics.packing.nonlinear import Nonlinear
from blockfit.heuristics.packing.structure import NO_STEPS, is_sparse, is_symmetric, staircase_steps
from blockfit.heuristics.parameters import Parameters
from blockfit.heuristics.rng import Generator
from blockfit.heuristics.state.kinds import HIGH
from blockfit.heuristics.state.tables import (
    FAULT,
    STRETCH,
    Limits,
    Mode,
    ModeState,
    Prices,
    Progress,
    Scratch,
    Sparse,
    State,
    Tables,
    Traits,
)
from blockfit.jit.decorators import kernel
from blockfit.jit.simd import WIDTH, padded, transpose_tile


class Allocator:
    """`size` is the work of one pass over the data."""

    def __init__(self, problem: Problem, parameters: Parameters, exchanges: bool) -> None:
        self.problem, self.parameters = problem, parameters
        self.relation = relation = problem.relation
        self.shape, self.bounds_swaps = relation.network.shape, exchanges and relation.additive
        self.thin = thin = is_sparse(relation, parameters)
        self.packing = packing = pack(relation, thin)
        self._lay_out()
        self.limits = [limits_of(mode.rules, mode.size) for mode in problem.modes]
        nonlinear = None if relation.additive else Nonlinear(relation, packing, parameters)
        self.nonlinear = nonlinear
        self.by_medians = bool(nonlinear and nonlinear.by_cells and not nonlinear.has_line_types)
        by_means = relation.approach == "squares" and not relation.by_lines
        priced, two_modes = (
            relation.additive or by_means or self.by_medians,
            len(problem.modes) == 2,
        )
        self.traits = Traits(
            priced=priced,
            drifting=bool(not relation.additive or np.count_nonzero(packing.costs.zeros)),
            by_sums=not relation.by_lines,
            simple=two_modes and not thin and not relation.by_lines,
            two_types=bool(
                two_modes
                and relation.additive
                and len(packing.layers) == 1
                and packing.costs.choices.min() == 2
            ),
            symmetric=is_symmetric(problem),
            steps=staircase_steps(relation.types) if priced and two_modes else NO_STEPS,
        )

    def tables(self, halt: np.ndarray) -> Tables:
        k, parameters, loops = self.relation.k, self.parameters, self.relation.costs.has_loops
        memory, views = carve(self._shapes())
        first, second = self._mode(0, views), self._mode(1, views)
        own = first.state.features[2 * len(first.state.table) :][: (k[0] + 4) * loops]
        nodes, blocks, sums = max(k) + 1, k[0] * k[1], views["sums"]
        return Tables(
            modes=(first, second),
            mode_count=len(self.problem.modes),
            costs=self.packing.costs,
            traits=self.traits,
            parameters=parameters.packed,
            noise=noise_table(parameters.first_climb, parameters.last_climb),
            state=State(
                memory=memory,
                sums=sums[:, :blocks].T.reshape(*k, 4),
                flat_sums=sums,
                loop_sums=views["loop_sums"],
                own=own,
            ),
            scratch=Scratch(
                chosen=np.zeros(padded(blocks), np.int16)[:blocks].reshape(k),
                choice=np.zeros(WIDTH, np.int16),
                order=np.empty(max(self.shape) + 1, np.int64),
                block_lines=np.zeros((nodes, padded(max(k)))),
                faults=np.empty(blocks + 1, FAULT),
                arcs=np.empty((nodes + 1, nodes)),
                arc_units=np.empty((nodes + 1, nodes), np.int64),
                swap_bounds=np.empty((max(self.shape) * self.bounds_swaps, max(k))),
            ),
            progress=Progress(halt=halt),
            rng=Generator(),
            **(self.nonlinear.parts(views) if self.nonlinear else {}),
        )

    def merged(self, layers: dict[int, Any]) -> "Allocator":
        """The same model, without constraints, on layers that have a line for each group."""
        coarse = copy.copy(self)
        coarse.packing, coarse.shape = self.packing._replace(layers=layers), layers[HIGH].shape
        coarse.limits = [
            replaced(limits, loose=_all_loose(units))
            for limits, units in zip(self.limits, coarse.shape, strict=True)
        ]
        coarse._lay_out()
        return coarse

    def _lay_out(self) -> None:
        kind = self.packing.cell_type
        if self.thin:
            self.dense, self.sparse = [np.zeros((0, 0, 0), kind)] * 2, self._sparse_matrices()
        else:
            self.dense, self.sparse = self._dense_matrices(), [_no_ties(kind)] * 2
        self.size = self.sparse[0].cells.size * 2 + self.dense[0].nbytes // 16

    def _shapes(self) -> dict[Any, Any]:
        """The shape and type of each array that a move changes."""
        relation, k, loops = self.relation, self.relation.k, self.relation.costs.has_loops
        shapes: dict[Any, Any] = {"sums": ((4, padded(k[0] * k[1])), np.float64)}
        for mode in self.problem.modes:
            features = len(self.packing.layers) * sum(k[1 - side] for side in relation.sides(mode))
            features += (mode.k + 4) * loops + mode.k * self.by_medians
            width = padded(self.shape[mode.number])
            shapes["features", mode.number] = (features, width), self.packing.table_type
            shapes["cluster", mode.number] = (width,), np.int16
            shapes["size", mode.number] = (mode.k,), np.int64
        shapes["loop_sums"] = (k[0] * loops, 4), np.float64
        return shapes | (self.nonlinear.shapes() if self.nonlinear else {})

    def _mode(self, side: int, views: dict[Any, np.ndarray]) -> Mode:
        mode, kind = self.relation.modes[side], self.packing.table_type
        k, features = mode.k, views["features", mode.number]
        rows = len(self.packing.layers) * self.relation.k[1 - side]
        return Mode(
            units=self.shape[side],
            k=k,
            dense=self.dense[side],
            sparse=self.sparse[side],
            limits=self.limits[mode.number],
            state=ModeState(
                cluster=views["cluster", mode.number],
                size=views["size", mode.number],
                table=features[self.relation.sides(mode).index(side) * rows :][:rows],
                features=features,
            ),
            prices=Prices(
                price=np.zeros((k, len(features)), kind),
                offset=np.zeros(k, kind),
                step_ends=np.zeros(k, np.uint32),
                step_feature=np.empty(k * len(features) + 1, np.uint32),
                step_price=np.empty(k * len(features) + 1, kind),
                costs=np.zeros((k, -(-features.shape[1] // STRETCH) * STRETCH), kind),
            ),
        )

    def _dense_matrices(self) -> list[np.ndarray]:
        (rows, columns), layers = self.shape, self.packing.layers
        kind = self.packing.cell_type
        # One allocation, since fresh pages cost more than filling them.
        both = np.zeros((2, len(layers) * padded(rows) * padded(columns)), kind)
        by_row = both[0].reshape(len(layers), padded(rows), -1)
        by_column = both[1].reshape(len(layers), padded(columns), -1)
        for at, layer in enumerate(layers.values()):
            by_row[at, :rows, :columns] = dense(layer)
            if self.relation.costs.has_loops:
                np.fill_diagonal(by_row[at], 0)
            _transpose(by_row[at], by_column[at])
        return [by_row, by_column]

    def _sparse_matrices(self) -> list[Sparse]:
        """All layers share one list of cells, so that a move follows it once."""
        layers = list(self.packing.layers.values())
        pattern = layers[0]
        if len(layers) > 1:
            pattern = sum((layer != 0 for layer in layers[1:]), layers[0] != 0)
        rows = np.repeat(np.arange(self.shape[0], dtype=np.uint32), np.diff(pattern.indptr))
        cells = np.zeros((len(layers), pattern.nnz), self.packing.cell_type)
        for at, layer in enumerate(layers if pattern.nnz else []):
            cells[at] = layer.data if layer is pattern else layer[rows, pattern.indices]
        if self.relation.costs.has_loops:
            cells[:, rows == pattern.indices] = 0
        places = np.arange(pattern.nnz, dtype=np.uint32)
        turned = sparse.csr_array((places, pattern.indices, pattern.indptr), self.shape).tocsc()
        return [
            Sparse(
                starts=matrix.indptr.astype(np.int64),
                others=matrix.indices.astype(np.uint32),
                cells=values,
            )
            for matrix, values in ((pattern, cells), (turned, cells.take(turned.data, axis=1)))
        ]


def replaced(record: Any, **changes: Any) -> Any:
    """Records are named tuples, which the type checker cannot see."""
    return record._replace(**changes)


@lru_cache
def _no_ties(cell_type: Any) -> Sparse:
    cells = np.zeros((0, 0), cell_type)
    return Sparse(starts=np.zeros(0, np.int64), others=np.zeros(0, np.uint32), cells=cells)


@kernel
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(0, source.shape[0], WIDTH):
        for column in range(0, source.shape[1], WIDTH):
            transpose_tile(source, (row, column), target, (column, row))


def carve(shapes: dict[Any, Any]) -> tuple[np.ndarray, dict[Any, np.ndarray]]:
    """(State.memory, arrays of these shapes and types within its first half)"""
    starts, end = {}, 0
    for name, (shape, kind) in shapes.items():
        starts[name] = end
        end += -(-math.prod(shape) * np.dtype(kind).itemsize // 128) * 128
    spare = np.zeros(end // 4 + 8, np.int64)
    aligned = -spare.__array_interface__["data"][0] % 64 // 8  # vectors then never straddle a line
    memory = spare[aligned : aligned + end // 4].reshape(2, -1)
    views: dict[Any, np.ndarray] = {
        name: np.ndarray(shape, kind, memory, starts[name])
        for name, (shape, kind) in shapes.items()
    }
    return memory, views


def _packed(loose: np.ndarray) -> np.ndarray:
    mask = np.zeros(padded(len(loose)), bool)
    mask[: len(loose)] = loose
    return np.packbits(mask, bitorder="little").view("<u2").astype(np.int64)


@lru_cache(maxsize=16)
def _all_loose(units: int) -> np.ndarray:
    return _packed(np.ones(units, bool))


def limits_of(rules: Rules, units: int) -> Limits:
    if rules.allowed is None and not len(rules.together) and not len(rules.apart):
        return Limits(min_size=rules.min_size, max_size=rules.max_size, loose=_all_loose(units))
    group = groups(rules, units)
    allowed = np.ones((group.max() + 1, len(rules.min_size)), bool)
    if rules.allowed is not None:
        np.logical_and.at(allowed, group, rules.allowed)
    allowed = allowed[group]
    order = np.argsort(group, kind="stable")
    is_first = np.diff(group[order], prepend=-1) > 0
    ring = np.empty(units, np.int64)
    ring[order] = np.roll(order, -1)
    ring[order[np.roll(is_first, -1)]] = order[is_first]
    both_ways = np.vstack([rules.apart, rules.apart[:, ::-1]])
    apart = sparse.csr_array((np.ones(len(both_ways)), tuple(both_ways.T)), (units, units))
    loose = allowed.all(1) & (ring == np.arange(units)) & (np.diff(apart.indptr) == 0)
    leaders = order[is_first]
    return Limits(
        min_size=rules.min_size,
        max_size=rules.max_size,
        loose=_packed(loose),
        on_units=True,
        allowed=allowed,
        ring=ring,
        apart_starts=apart.indptr.astype(np.int64),
        apart=apart.indices.astype(np.int64),
        bound=leaders[~loose[leaders] & (allowed[leaders].sum(1) > 1)],
    )
