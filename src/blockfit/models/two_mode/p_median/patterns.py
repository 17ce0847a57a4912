"""The relaxed problem: each column cluster gives every row its own choice of two block types."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from blockfit.core.cells import Layer
from blockfit.models.two_mode.ties import Ties


def relaxed_rates(rates: np.ndarray) -> tuple[int, int] | None:
    """Rates for `high` alone and for `low` alone, such that every type charges at least one.

    None if a type costs nothing, since the bound would then be 0.
    """
    if rates.shape[1] != 2:
        return None
    pairs = rates.tolist()
    if [0, 0] in pairs:
        return None
    only_high = [high for high, low in pairs if not low]
    only_low = [low for high, low in pairs if not high]
    high_rate = min(only_high or [high for high, _ in pairs if high], default=0)
    low_rate = min(only_low or [low for _, low in pairs if low], default=0)
    for high, low in pairs:
        if high < high_rate and low < low_rate:
            # A type that charges both layers lightly lowers the rate that loses less by it.
            if high * low_rate >= low * high_rate:
                high_rate = high
            else:
                low_rate = low
    return (high_rate, low_rate) if high_rate and low_rate else None


def savings_of(
    ties: Ties, rates: tuple[int, int], tile: tuple[slice, slice] = np.s_[:, :]
) -> tuple[np.ndarray, np.ndarray]:
    """What each cell saves by a pattern of 1, and what each column costs at the least."""
    full, empty = (
        rate * Layer(zero, cells[tile]).dense()
        for rate, (zero, cells) in zip(rates, ties.layers, strict=True)
    )
    return empty - full, np.minimum(full, empty).sum(0)


def cost_of_clusters(ties: Ties, rates: tuple[int, int], cluster: np.ndarray) -> int:
    """Of these column clusters with their best patterns."""
    cost = 0
    for members in (np.flatnonzero(cluster == each) for each in np.unique(cluster)):
        full, empty = (
            rate * (cells[:, members].sum(1, dtype=np.int64) + zero * len(members))
            for rate, (zero, cells) in zip(rates, ties.layers, strict=True)
        )
        cost += int(np.minimum(full, empty).sum())
    return cost


class PatternCosts:
    """savings: (rows, columns) int64. A cell pays a positive one where its row's pattern is 0, and
        the size of a negative one where it is 1.
    unavoidable: what the cells cost besides. clusters: the most column clusters.
    typical: the usual size of a saving, which is 1 to the solvers.
    """

    def __init__(self, savings: np.ndarray, unavoidable: int, clusters: int) -> None:
        self.savings, self.unavoidable, self.clusters = savings, unavoidable, clusters
        self.rows, self.columns = savings.shape
        self.total = int(np.abs(self.savings).sum())
        present = self.savings[self.savings != 0].astype(float)
        self.typical = math.sqrt((present**2).mean()) if len(present) else 1.0

    @cached_property
    def preference(self) -> np.ndarray:
        """The savings as the solvers take them."""
        return np.ascontiguousarray(self.savings / self.typical, np.float32)

    def in_fixed_point(self, shift: int) -> np.ndarray:
        """The savings times two to the power of `shift`, with their sizes rounded down."""
        sizes = np.abs(self.savings)
        return np.sign(self.savings) * (sizes << shift if shift >= 0 else sizes >> -shift)
