"""The one place where ties become costs.

Every type that charges cells one by one is made of two costs a cell: `high`, paid in a block
that should be full or positive, and `low`, paid in one that should be empty or negative.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from blockfit.core.blockmodel import Blockmodel
from blockfit.core.network import Matrix, Network, dense, narrowest
from blockfit.core.partition import Partition, block_sums

# Sums stay exact in float64, which the MIP solver and the search's totals use.
LARGEST_TOTAL = 2**50


@lru_cache(maxsize=4096)
def decimal(number: float) -> Fraction:
    """A float read by its shortest decimal, so that 0.1 is one tenth."""
    return Fraction(repr(float(number)))


class Ties(NamedTuple):
    """The stored cells as the approach reads them, times `scale`; missing cells hold 0.

    They are integers where the data are short decimals, and otherwise floats (or Fractions, on
    request). `level`, on the same scale, is the value of a full tie or the fixed centre.
    """

    cells: np.ndarray
    level: Any
    scale: int
    largest: Any


class Layer(NamedTuple):
    """A cost for each cell: `zero + deviations[row, column]`. Ties of 0 have no deviation."""

    zero: Any
    deviations: Matrix

    def dense(self) -> np.ndarray:
        return _wide(dense(self.deviations)) + self.zero

    def diagonal(self) -> np.ndarray:
        return _wide(self.deviations.diagonal()) + self.zero

    def total(self) -> Any:
        return self.deviations.sum() + self.zero * math.prod(self.deviations.shape)

    def block_sums(self, partition: Partition, k: tuple[int, ...]) -> np.ndarray:
        sums = block_sums(self.deviations, partition, k)
        if self.zero:
            sizes = np.bincount(partition.rows, minlength=k[0])
            cells = np.outer(sizes, np.bincount(partition.columns, minlength=k[1]))
            sums = sums + self.zero * cells.astype(sums.dtype)
        return sums


def _wide(cells: np.ndarray) -> np.ndarray:
    return cells.astype(np.int64) if cells.dtype.kind == "i" else cells


def ties_of(network: Network, model: Blockmodel, approach: str, exact: bool = False) -> Ties:
    """`exact` gives a dense array of Fractions where floats would be needed."""
    if approach == "binary":
        return Ties(((network.stored > 0) | (network.stored < 0)).view(np.int8), 1, 1, 1)
    level = decimal((model.sufficient if approach == "valued" else model.centre) or 0)
    if (decimals := network.decimals) is not None:
        scale = math.lcm(decimals.denominator, level.denominator)
        factor = scale // decimals.denominator
        largest = max(decimals.largest, 1) * factor + abs(int(level * scale))
        cost = largest**2 if approach == "squares" else largest
        if cost * math.prod(network.shape) < 2**62:
            cells = decimals.integers.astype(narrowest(cost), copy=False)
            return Ties(cells * factor if factor > 1 else cells, int(level * scale), scale, largest)
    size = max(network.highest, -network.lowest) + abs(float(level))
    if exact:
        fractions = np.frompyfunc(decimal, 1, 1)(np.nan_to_num(network.dense()))
        return Ties(fractions, level, 1, size)
    cells = network.stored if network.missing is None else np.nan_to_num(network.stored)
    return Ties(cells, float(level), 1, size)


def cell_costs(ties: Any, level: Any, approach: str) -> tuple[Any, Any]:
    """(high, low) for ties of any numeric type."""
    if approach == "signed":
        # Comparing with an array is many times faster than with a scalar on narrow integers.
        low = np.zeros_like(ties)
        np.maximum(ties, low, out=low)
        return low - ties, low
    if approach == "squares":
        return (ties - level) ** 2, ties**2
    if approach == "absolute":
        return abs(ties - level), abs(ties)
    return np.maximum(level - ties, ties * 0), ties


def layers_of(network: Network, ties: Ties, approach: str) -> tuple[Layer, ...]:
    """(high, low), before alpha and penalties, on the ties' scale or for squares its square."""
    fractions = ties.cells.dtype == object
    missing = np.isnan(network.dense()) if fractions else network.missing
    high, low = cell_costs(ties.cells, ties.level, approach)
    zero = abs(ties.level) ** (2 if approach == "squares" else 1)
    if zero:
        high = (high if missing is None else high * ~missing) - zero
    if not fractions:
        high, low = network.shaped(high), network.shaped(low)
    return Layer(zero, high), Layer(0, low)


def layer_sums(
    layers: Sequence[Layer], partition: Partition, k: tuple[int, ...], has_loops: bool
) -> np.ndarray:
    """(row clusters, column clusters, 2 x layers): each layer over ordinary cells, then loops."""
    totals = [layer.block_sums(partition, k) for layer in layers]
    sums = np.zeros((*k, 2 * len(layers)), totals[0].dtype)
    for at, layer in enumerate(layers):
        sums[:, :, at] = totals[at]
        if has_loops:
            loops = sums[:, :, len(layers) + at]
            np.add.at(loops, (partition.rows, partition.rows), layer.diagonal())
            sums[:, :, at] -= loops
    return sums
