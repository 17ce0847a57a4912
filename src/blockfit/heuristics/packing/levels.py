"""Ties as a few levels of strength, for `costs.levels`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.core.relation import Relation
from blockfit.heuristics.state.nonlinear import Levels, LevelSide

# A block's price takes a step for each, so with many more its members' lines are quicker.
MOST_LEVELS = 64
_TYPES = frozenset({"nul", "com", "dnc", "reg", "rre", "cre"})


def has_few_levels(relation: Relation) -> bool:
    """Whether `costs.levels` can price the model."""
    model, approach = relation.model, relation.approach
    by_peaks = approach == "binary" or (approach == "valued" and model.line_summary == "max")
    if not (relation.by_lines and by_peaks and relation.names <= _TYPES):
        return False
    if relation.network.missing is not None and not model.scale_lines:
        return False
    return len(_strengths(relation)) <= MOST_LEVELS


def _strengths(relation: Relation) -> np.ndarray:
    """Of each level, from no tie to a full one."""
    cells, full = relation.ties.cells, relation.ties.level
    return np.union1d(pd.unique(cells[(cells > 0) & (cells < full)]), [0, full])


class LevelPacking:
    """`shapes` and `record` serve as those of `Nonlinear` do."""

    def __init__(self, relation: Relation) -> None:
        self.relation, network = relation, relation.network
        strengths = _strengths(relation)
        self.shortfall = (strengths[-1] - strengths).astype(np.float64)
        ties = sparse.csr_array(network.shaped(relation.ties.cells), copy=True)
        ties.data = strengths[:-1].searchsorted(ties.data).astype(np.uint8)
        missing = network.shape if network.missing is None else network.shaped(network.missing)
        gaps = sparse.csr_array(missing, dtype=bool, copy=True)
        self.loops, self.loop_is_missing = np.zeros(0, np.uint8), np.zeros(0, bool)
        if relation.one_mode:
            self.loops, self.loop_is_missing = ties.diagonal(), gaps.diagonal()
            ties.data[ties.indices == ties.tocoo().row] = 0
        ties.eliminate_zeros()
        gaps.eliminate_zeros()
        self.lists = [_lists(ties, gaps), _lists(ties.tocsc(), gaps.tocsc())]

    def shapes(self) -> dict[Any, Any]:
        k, count = self.relation.k, len(self.shortfall)
        shapes: dict[Any, Any] = {
            "lines": ((*k, 2, count), np.float64),
            "spared": ((*k, 3), np.float64),
            "filled": (k, np.float64),
        }
        for side, units in enumerate(self.relation.network.shape):
            shapes["home", side] = ((units,), np.int16)
            shapes["held", side] = ((units, k[1 - side], count), np.int32)
            shapes["peak", side] = ((units, k[1 - side]), np.uint8)
        return shapes

    def record(self, views: dict[Any, np.ndarray]) -> Levels:
        k, network = self.relation.k, self.relation.network
        first, second = (
            LevelSide(
                **self.lists[side],
                home=views["home", side],
                held=views["held", side],
                peak=views["peak", side],
                raised=np.zeros((k[side], k[1 - side], len(self.shortfall))),
                spared=np.zeros((k[side], k[1 - side], 3)),
                filled=np.zeros(k[1 - side]),
            )
            for side in (0, 1)
        )
        return Levels(
            sides=(first, second),
            shortfall=self.shortfall,
            scaled=bool(self.relation.model.scale_lines),
            loops=self.loops,
            loop_is_missing=self.loop_is_missing,
            lines=views["lines"],
            spared=views["spared"],
            filled=views["filled"],
            sent=np.zeros(len(self.loops) * (network.missing is not None), np.uint8),
        )


def _lists(ties: Any, gaps: Any) -> dict[str, np.ndarray]:
    return {
        "starts": ties.indptr.astype(np.uint64),
        "others": ties.indices.astype(np.uint32),
        "levels": ties.data,
        "gap_starts": gaps.indptr.astype(np.uint64),
        "gaps": gaps.indices.astype(np.uint32),
    }
