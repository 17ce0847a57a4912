"""Building what the types that do not charge cell by cell keep beside the tables."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from blockfit.core.blocktypes import DOMINANT_TYPES, HOMOGENEITY, LINE_TYPES
from blockfit.core.network import dense
from blockfit.core.relation import Relation
from blockfit.heuristics.packing.costs import Packing
from blockfit.heuristics.packing.levels import LevelPacking
from blockfit.heuristics.packing.structure import is_counted
from blockfit.heuristics.parameters import Parameters
from blockfit.heuristics.state.kinds import APPROACHES, SUMMARIES
from blockfit.heuristics.state.nonlinear import (
    STANDING,
    Counts,
    Cover,
    Lines,
    Medians,
    Reading,
    Side,
)
from blockfit.jit.simd import WIDTH, padded


class Nonlinear:
    """`shapes` asks for room in the state's memory; `parts` builds on the views of that room."""

    def __init__(self, relation: Relation, packing: Packing, parameters: Parameters) -> None:
        self.relation, self.parameters = relation, parameters
        self.slots, self.origin = list(packing.layers), packing.origin
        self.counted = is_counted(relation)
        is_complete_binary = relation.approach == "binary" and relation.network.missing is None
        self.levels = LevelPacking(relation) if self.counted and not is_complete_binary else None
        self.by_cells = relation.by_lines and not self.counted
        self.has_line_types = self.by_cells and not relation.names.isdisjoint(LINE_TYPES)

    def shapes(self) -> dict[Any, Any]:
        relation, k = self.relation, self.relation.k
        shapes: dict[Any, Any] = {}
        if self.levels:
            shapes = {"cost": (k, np.float64)} | self.levels.shapes()
        elif self.counted:
            shapes = {"covered": ((*k, 2), np.float64), "cost": (k, np.float64)}
            is_dominant = not relation.names.isdisjoint(DOMINANT_TYPES)
            shapes["fullest"] = ((*k, 2 * is_dominant), np.float64)
        if self.by_cells:
            bins = self._binned["edges"].shape[1] + 1
            shapes["histogram"] = ((k[0], k[1] + 1, bins, 2), np.float64)
            shapes["held"] = ((2, k[0], k[1] + 1, 2), np.float64)
        if self.has_line_types:
            shapes |= {"moves": ((1,), np.int64), "standing": ((2, max(k)), STANDING)}
        by_max = relation.model.line_summary == "max" and relation.names & {"reg", "rre", "cre"}
        peaks = relation.approach != "binary" and bool(by_max or relation.names & {"rfn", "cfn"})
        for side, units in enumerate(relation.network.shape if self.has_line_types else ()):
            shapes["members", side] = ((k[side], units), np.uint32)
            shapes["position", side] = ((units,), np.uint32)
            shapes["peak", side] = ((k[1 - side] * peaks, padded(units)), np.float64)
            shapes["peak_count", side] = ((k[1 - side] * peaks, padded(units)), np.float64)
        return shapes

    def parts(self, views: dict[Any, np.ndarray]) -> dict[str, Any]:
        """The optional fields of `Tables`."""
        k, reading = self.relation.k, self._reading()
        parts: dict[str, Any] = {"reading": reading}
        if self.levels:
            parts["cover"] = Cover(cost=views["cost"], levels=self.levels.record(views))
        elif self.counted:
            gains, raised = np.zeros((2, 2, max(k), max(k)))
            counts = Counts(
                scaled=reading.scaled,
                covered=views["covered"],
                fullest=views["fullest"],
                gains=gains,
                raised=raised,
                maxima=np.zeros(WIDTH),
            )
            parts["cover"] = Cover(cost=views["cost"], counts=counts)
        if self.by_cells:
            found = np.zeros((k[0], k[1] + 1))
            parts["medians"] = Medians(
                **self._binned, histogram=views["histogram"], found=found, held=views["held"]
            )
        if self.has_line_types:
            parts["lines"] = self._lines(reading, views)
        return parts

    def _reading(self) -> Reading:
        relation, model = self.relation, self.relation.model
        floating = relation.approach in HOMOGENEITY and model.centre is None
        summary = "max" if relation.approach == "binary" else model.line_summary
        return Reading(
            approach=APPROACHES[relation.approach],
            level=math.nan if floating else float(relation.ties.level),
            threshold=float(relation.threshold),
            summary=SUMMARIES[summary],
            scaled=bool(model.scale_lines),
        )

    @cached_property
    def _cells(self) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
        """((by row, by column) padded and without loops, the loops), with NaN for what is not."""
        network, loops = self.relation.network, np.zeros(0)
        cells = dense(network.shaped(self.relation.ties.cells)) - np.float64(self.origin)
        cells[np.isnan(network.dense())] = np.nan
        if self.relation.costs.has_loops:
            loops = cells.diagonal().copy()
            np.fill_diagonal(cells, np.nan)
        return (_padded(cells), _padded(cells.T)), loops

    @cached_property
    def _binned(self) -> dict[str, Any]:
        """The fields of `Medians` that all threads share."""
        relation, limit = self.relation, self.parameters.median_bins
        (both_ways, loops), edges = self._cells, np.zeros((2, 0))
        cells, loops = both_ways[0][:0], loops + (np.nan if relation.diagonal == "ignore" else 0)
        if relation.approach == "absolute":
            cells = both_ways[0][:, : relation.network.shape[1]]
            if relation.diagonal == "separate":
                both = [_edges(cells, limit), _edges(loops, limit)]
            else:
                both = [_edges(np.append(cells, loops), limit)] * 2
            most = max(map(len, both))
            edges = np.array([np.pad(each, (0, most - len(each)), "edge") for each in both])
        bins = _bins(cells, edges[0])
        return {
            "cells": both_ways,
            "bins": (bins, bins.T.copy()),
            "loops": _padded(loops[None]),
            "loop_bins": _bins(loops, edges[1]),
            "edges": edges,
            "outliers": np.ascontiguousarray(_outliers(cells, loops, self.parameters)),
        }

    def _lines(self, reading: Reading, views: dict[Any, np.ndarray]) -> Lines:
        network, (cells, loops) = self.relation.network, self._cells
        first, second = (
            Side(
                cells=cells[side],
                members=views["members", mode.number],
                position=views["position", mode.number],
                peak=views["peak", side],
                peak_count=views["peak_count", side],
                summaries=np.zeros(mode.size + 1),
                lengths=np.zeros(mode.size + 1),
                units=np.zeros(mode.size + 1, np.uint32),
            )
            for side, mode in enumerate(self.relation.modes)
        )
        slots = self.slots
        return Lines(
            sides=(first, second),
            reading=reading,
            layer=np.array([slots.index(slot) if slot in slots else -1 for slot in range(4)]),
            loops=loops,
            complete=network.missing is None,
            moves=views["moves"],
            standing=views["standing"],
            pairs=np.zeros((max(network.shape) + 1, 2)),
        )


def _edges(values: np.ndarray, limit: int) -> np.ndarray:
    """Every distinct value. If those are too many: quantiles, and what follows the widest gaps."""
    values = np.sort(values[~np.isnan(values)])
    edges = np.unique(values) if values.size else np.zeros(1)
    if len(edges) > limit:
        half = limit // 2
        quantiles = values[np.linspace(0, len(values) - 1, half).astype(int)]
        return np.union1d(quantiles, edges[1:][np.diff(edges).argsort(kind="stable")[-half:]])
    return edges


def _outliers(cells: np.ndarray, loops: np.ndarray, parameters: Parameters) -> np.ndarray:
    """(row, column) of the cells that lie far from the median, the farthest first."""
    if len(loops) and cells.size:
        cells = np.where(np.eye(len(loops), dtype=bool), loops, cells)
    seen = cells[~np.isnan(cells)]
    if not seen.size:
        return np.zeros((0, 2), np.int64)
    distances = np.nan_to_num(abs(cells - np.median(seen)))
    far = np.argwhere(distances > parameters.outlying * distances.mean())
    return far[np.argsort(-distances[tuple(far.T)], kind="stable")[: parameters.most_outliers]]


def _bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    bins = np.where(np.isnan(values), len(edges), np.searchsorted(edges, values, "right") - 1)
    return np.ascontiguousarray(bins, np.int16)


def _padded(cells: np.ndarray) -> np.ndarray:
    wide = np.full((len(cells), padded(cells.shape[1])), np.nan)
    wide[:, : cells.shape[1]] = cells
    return wide
