"""A bound for very large dense arrays: the signs of a blockmodel are a matrix of low rank.

Let W hold what each cell saves in a full block, and S the sign of its block. The cells that
disagree with S cost (sum |W| - <W, S>) / 2, and S has rank r = min(k) at most. Take any positive
weights b on the columns, any matrices T and L, and let

    R = (W diag(b)) (W diag(b))' - TT' + LL',   d_i >= R_ii + sum of |R_ij| over j other than i.

Then R is below diag(d) by Gershgorin's theorem. Project on the columns of diag(d)^(1/2) S, and
Cauchy and Schwarz give

    <W, S>^2 <= (sum of d_i) (sum of 1 / b_j^2) (r + sum of |T_i|^2 / d_i).

Floating point only chooses b, T and L. The bound is computed in integers: int64, or float64 where
every partial sum is a whole number below 2**53.
"""

from __future__ import annotations

import itertools
import math

import numpy as np

from blockfit.core.threads import WorkerPool, serial_algebra
from blockfit.models.incumbent import Incumbent
from blockfit.models.two_mode.p_median.patterns import savings_of
from blockfit.models.two_mode.parameters import SPECTRAL
from blockfit.models.two_mode.ties import Ties

# The weighted savings of a row have at most this squared length, which leaves room for L.
_ROW_SQUARE = 2**40
_SAVING_BITS, _FRACTION_BITS = 7, 64

Tile = tuple[slice, slice]


class SpectralBound:
    """Adds the bounds of tiles, which share no cell. Neighbours in the data often have the same
    cells missing, as in one parliament, so tiles keep the data's order.
    """

    name = "spectral_bound"

    def __init__(self, ties: Ties, rates: tuple[int, int], rank: int, incumbent: Incumbent) -> None:
        self.ties, self.rank, self.incumbent = ties, rank, incumbent
        # Savings of unlike sizes are far from any matrix of signs, so both get the lower rate.
        self._rate = min(rates)
        self.bound = self.root_bound = self.work = self.nodes = 0
        rows, columns = map(_spans, ties.shape, (SPECTRAL.rows, SPECTRAL.columns))
        self._tiles = list(itertools.product(rows, columns))

    @property
    def spent(self) -> bool:
        return not self._tiles

    @property
    def work_to_finish(self) -> int:
        return sum(map(_work, self._tiles))

    def advance(self, work: float, pool: WorkerPool, _work_left: float = math.inf) -> None:
        began = self.work
        with serial_algebra():
            while self._tiles and self.work - began < work and not self.incumbent.must_stop():
                tiles, self._tiles = self._tiles[: pool.jobs], self._tiles[pool.jobs :]
                self.bound = self.root_bound = self.bound + sum(pool.map(self._solve, tiles))
                self.work += sum(map(_work, tiles))

    def _solve(self, tile: Tile) -> int:
        savings, unavoidable = savings_of(self.ties, (1, 1), tile)
        return self._rate * (int(unavoidable.sum()) + least_disagreement(savings, self.rank))


def _spans(count: int, longest: int) -> list[slice]:
    parts = -(-count // longest)
    return [slice(count * at // parts, count * (at + 1) // parts) for at in range(parts)]


def _work(tile: Tile) -> int:
    rows, columns = (span.stop - span.start for span in tile)
    return int(rows * columns * (15 + rows / 50) + rows**2 * (50 + rows / 10)) + 500 * columns


def least_disagreement(savings: np.ndarray, rank: int) -> int:
    """At most the sum of |savings| over the cells that differ from any signs of this rank."""
    sizes = np.abs(savings)
    # Smaller savings can only lower the bound.
    shift = max(int(sizes.max()).bit_length() - _SAVING_BITS, 0)
    if shift:
        sizes >>= shift
        savings = np.sign(savings) * sizes
    row_sizes, column_sizes = sizes.sum(1), sizes.sum(0)
    rows, columns = np.flatnonzero(row_sizes), np.flatnonzero(column_sizes)
    if min(len(rows), len(columns)) <= rank:
        return 0
    # As in correspondence analysis, so that units with few ties count for little.
    weights = np.sqrt(column_sizes[columns].min() / column_sizes[columns])
    heaviest = math.isqrt(_ROW_SQUARE // len(columns)) // int(sizes.max())
    weights = np.ceil(weights * max(heaviest, 1))
    weighted = savings.take(rows, 0).take(columns, 1) * weights
    gram = weighted @ weighted.T
    leading, squares = _factors(gram, np.sqrt(row_sizes[rows]), rank)
    agreement = most_agreement(gram, weights, leading, squares, rank)
    total = int(row_sizes.sum())
    return 0 if agreement is None else max(total - agreement + 1, 0) // 2 << shift


def _factors(gram: np.ndarray, scales: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """T and L, in whole numbers, for which R is nearly a multiple of diag(scales^2)."""
    values, vectors = np.linalg.eigh(gram / scales / scales[:, None])
    # Above 0, or rounding alone would decide the d_i.
    level = max(values[-rank], 1e-4 * values[-1])
    vectors = np.rint(scales[:, None] * vectors * np.sqrt(np.abs(values - level)))
    return vectors[:, values > level], vectors[:, values < level]


def most_agreement(
    gram: np.ndarray, weights: np.ndarray, leading: np.ndarray, squares: np.ndarray, rank: int
) -> int | None:
    """The limit on <W, S> for whole b, T and L. None if the numbers are too large to be exact."""
    products = gram, leading @ leading.T, squares @ squares.T
    # No entry or partial sum of such a product exceeds its diagonal.
    if not all(each.diagonal().max() < min(2**52, 2**61 // len(gram)) for each in products):
        return None
    gram, leading, squares = (each.astype(np.int64) for each in products)
    rest = gram - leading + squares
    limits = np.abs(rest).sum(1) - np.abs(rest.diagonal()) + rest.diagonal()
    limits = np.maximum(limits, 1).tolist()
    one = 1 << _FRACTION_BITS
    of_columns = sum(one // int(weight) ** 2 + 1 for weight in weights.tolist())
    lengths = zip(leading.diagonal().tolist(), limits, strict=True)
    projected = rank * one + sum(length * one // limit + 1 for length, limit in lengths)
    return math.isqrt(sum(limits) * of_columns * projected) >> _FRACTION_BITS
