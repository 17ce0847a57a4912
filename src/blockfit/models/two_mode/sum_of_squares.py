"""An exact lower bound from approximate multipliers: the cost, written as a sum of squares.

Let s hold a 0 or 1 for each open label but one reference label of each unit. Costs, counted in
small ticks and lowered by the sign and size multipliers, are `c + b.s + s'Hs`. For any integer
L and w,

    cost >= c + b.s + s'Hs - |L's + w|^2,

and the right side is again a polynomial in s, bounded term by term. Floating point only chooses
L and w, so that almost nothing is left of those terms. The bound is computed in integers: int64,
or float64 where every partial sum is a whole number below 2**53.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from blockfit.models.two_mode.semidefinite import Labelling, Point

# No row of L, and no probing vector, is longer: their products are then exact in float64.
_LONGEST = 2.0**26
_LONGEST_OFFSET = 2.0**35


class Witness(NamedTuple):
    """The integers behind a bound, by label. docs/internals/certificates.md explains each."""

    shift: int
    prices: list[np.ndarray]
    moved: np.ndarray
    own: np.ndarray
    ties: np.ndarray
    offsets: np.ndarray
    rows: np.ndarray
    row_offsets: np.ndarray
    probes: np.ndarray  # (rows, row clusters, squares)


class SquaresBound(NamedTuple):
    """bound: on the cost. rises: (rows, row clusters), in `tick`s: the more that a label costs.
    shift: a good value for the next call.
    """

    bound: Fraction
    rises: np.ndarray
    tick: Fraction
    shift: float
    witness: Witness | None = None

    def possible(self, most: int) -> np.ndarray:
        """The row labels that a solution of at most this cost may have."""
        return self.rises <= min(max(math.floor((most - self.bound) / self.tick), -1), 2**62)


class _Coordinates(NamedTuple):
    """For one mode: each unit's reference label, and its other open labels."""

    reference: np.ndarray  # (units,)
    live: np.ndarray  # (units, clusters) bool
    basis: np.ndarray  # (units, clusters, clusters): what each coordinate adds to the labels


def exact_bound(
    labelling: Labelling, point: Point, shift: float, witness: bool = False
) -> SquaresBound | None:
    """`shift` is added to the columns' diagonal to make it convex. None asks for a larger one."""
    if not all(np.isfinite(part).all() for part in (point.signs, *point.angles, *point.sizes)):
        return None
    try:
        return _exact_bound(labelling, point, shift, witness)
    except np.linalg.LinAlgError:
        return None


def _exact_bound(
    labelling: Labelling, point: Point, shift: float, witness: bool
) -> SquaresBound | None:
    rows, columns = map(_coordinates, labelling.open, point.vectors)
    row_blocks = _in_coordinates(point.angles[0], rows)
    column_blocks = _convex_blocks(point.angles[1], columns, shift)
    diagonal = 4 * max(np.abs(row_blocks).max(), column_blocks.max(), 4.0)
    strongest = float(max(part.max() for part in (point.signs, *point.sizes)))
    dearest = max(labelling.costs.max(), strongest * labelling.typical, 1.0)
    dearest = max(dearest, labelling.settled.max() / 2**10)
    terms = max(2**10, len(rows.live), len(columns.live))
    power = math.floor(
        math.log2(min(2**51 / diagonal / labelling.typical, 2**58 / terms / dearest))
    )
    ticks = 2.0**power * labelling.typical
    polynomial = _polynomial(labelling, point, power, rows, columns)
    constant, row_linear, column_linear, cross, moved, prices = polynomial

    # L has three parts: a small block for each column, what ties those to the rows, and the rows'.
    small = np.rint(np.linalg.cholesky(column_blocks * ticks))
    small_diagonal = (small**2).sum(2)
    if not np.einsum("jbb->jb", small).all() or small_diagonal.max() >= _LONGEST**2:
        return None
    inverse = np.linalg.inv(small)
    ties = np.rint(inverse @ cross)
    flat_ties = ties.reshape(columns.live.size, -1)
    square = flat_ties.T @ flat_ties
    column_linear -= small_diagonal.astype(np.int64)
    column_offset = np.rint(inverse @ (column_linear * columns.live / 2)[:, :, None])[:, :, 0]
    if not (square.max() < _LONGEST**2 and np.linalg.norm(column_offset) < _LONGEST_OFFSET):
        return None
    column_offset = column_offset.astype(np.int64)
    column_linear -= 2 * np.einsum("jab,jb->ja", small.astype(np.int64), column_offset)
    row_linear -= 2 * np.einsum("xr,x->r", flat_ties.astype(np.int64), column_offset.ravel())

    owner, label = np.nonzero(rows.live)
    same = owner[:, None] == owner
    own = row_blocks[owner[:, None], label[:, None], label] * same * ticks
    row_shift = _best_shift((own - square) / ticks, (row_linear - own.diagonal()) / ticks / 2, same)
    metric = same + np.eye(len(same))
    large = np.rint(np.linalg.cholesky(own - square + row_shift * ticks * metric))
    square += large @ large.T
    if not large.diagonal().all() or square.max() >= _LONGEST**2:
        return None
    row_linear -= square.diagonal().astype(np.int64)
    large_inverse = np.linalg.inv(large)
    row_offset = np.rint(large_inverse @ row_linear / 2)
    if not np.linalg.norm(row_offset) < _LONGEST_OFFSET:
        return None
    row_linear -= 2 * (large.astype(np.int64) @ row_offset.astype(np.int64))

    # Two labels of one unit are never both 1, so their products need no bound.
    cross -= small @ ties
    left_over = 2 * _negative_part(cross) + _negative_part(-square * ~same)
    by_label = np.zeros(rows.live.shape, np.int64)
    by_label[rows.live] = row_linear
    left_over += _exact_sum(by_label.min(1)) + _exact_sum((column_linear * columns.live).min(1))
    offsets = [*column_offset.ravel().tolist(), *map(int, row_offset)]
    tick = Fraction(2) ** -power
    rises, probes = _rises(large, large_inverse, row_offset, rows)
    found = SquaresBound(
        (constant - sum(offset**2 for offset in offsets) + left_over) * tick,
        rises,
        tick,
        # The two shifts trade off against each other, and lose least when they are equal.
        max(math.sqrt(shift * max(row_shift, shift / 9)), 1e-4),
    )
    if not witness:
        return found
    return found._replace(
        witness=Witness(
            shift=power,
            prices=prices,
            moved=_by_label(moved, rows, np.int64).reshape(len(moved), *rows.live.shape),
            own=(small * columns.live[:, :, None]).astype(np.int32),
            ties=_by_label(ties, rows, np.int32),
            offsets=column_offset,
            rows=_by_label(large.T, rows, np.int32).T,
            row_offsets=row_offset.astype(np.int64),
            probes=probes.astype(np.int32),
        )
    )


def _by_label(array: np.ndarray, rows: _Coordinates, dtype: type) -> np.ndarray:
    """With the rows' coordinates along the last axis spread out to all labels."""
    wide: np.ndarray = np.zeros((*array.shape[:-1], rows.live.size), dtype)
    wide[..., rows.live.ravel()] = array
    return wide


def _coordinates(mask: np.ndarray, vectors: np.ndarray) -> _Coordinates:
    reference = np.where(mask, vectors[:, :, 0], -np.inf).argmax(1)
    identity = np.eye(mask.shape[1])
    live = mask & (identity[reference] == 0)
    return _Coordinates(reference, live, (identity - identity[reference, :, None]) * live[:, None])


def _in_coordinates(blocks: np.ndarray, mode: _Coordinates) -> np.ndarray:
    return mode.basis.swapaxes(1, 2) @ blocks @ mode.basis


def _convex_blocks(angles: np.ndarray, mode: _Coordinates, shift: float) -> np.ndarray:
    identity = np.eye(angles.shape[1])
    mask = mode.live + identity[mode.reference]
    centring = mask[:, :, None] * (identity - (mask / mask.sum(1, keepdims=True))[:, None])
    lowest = np.linalg.eigvalsh(centring @ angles @ centring)[:, :1, None]
    blocks = _in_coordinates(angles + np.maximum(shift, shift / 2 - lowest) * identity, mode)
    return blocks + identity * ~mode.live[:, None]


def _polynomial(
    labelling: Labelling, point: Point, power: int, rows: _Coordinates, columns: _Coordinates
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """c, b for the rows, b for the columns, and H (columns, clusters, row coordinates). Then, for
    a witness, each column's part of the rows' b, and each mode's prices for joining a cluster.
    """
    halves = np.maximum(point.signs, 0) * np.float64(-labelling.typical)
    halves += labelling.costs
    halves *= 2.0 ** (power - 1)
    halves = np.floor(halves, out=halves).reshape(*columns.live.shape, -1)
    each_column = np.arange(len(halves))
    references = np.arange(len(rows.live)) * rows.live.shape[1] + rows.reference
    at_references = halves.take(references, 2)
    cross = halves.take(np.flatnonzero(rows.live), 2)
    cross -= np.repeat(at_references, rows.live.sum(1), 2)
    row_linear = cross[each_column, columns.reference]
    cross -= row_linear[:, None]
    cross *= columns.live[:, :, None]
    settled = labelling.settled << power if power >= 0 else labelling.settled >> -power
    (row_price, column_price), (row_credit, column_credit) = zip(
        *(
            _size_prices(multipliers * (2.0**power * labelling.typical), limits)
            for multipliers, limits in zip(point.sizes, labelling.sizes, strict=True)
        ),
        strict=True,
    )
    column_linear = 2 * at_references.astype(np.int64).sum(2) + settled + column_price
    constant = column_linear[each_column, columns.reference]
    column_linear -= constant[:, None]
    moved = 2 * row_linear.astype(np.int64)
    row_base = row_price[rows.reference]
    return (
        _exact_sum(constant) + _exact_sum(row_base) + row_credit + column_credit,
        moved.sum(0) + (row_price - row_base[:, None])[rows.live],
        column_linear,
        cross,
        moved,
        [row_price, column_price],
    )


def _size_prices(multipliers: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, int]:
    """A price for joining each cluster, and a constant: at most 0 in all, within the limits."""
    fewest, most = np.maximum(multipliers, 0).astype(np.int64)
    return most - fewest, fewest.astype(object) @ limits[0] - most.astype(object) @ limits[1]


def _best_shift(matrix: np.ndarray, linear: np.ndarray, same: np.ndarray) -> float:
    """The multiple of each row's squared length that makes `matrix` convex at the least loss."""
    count = same.sum(1)
    whiten = np.eye(len(same)) - same * ((1 - (count + 1) ** -0.5) / count)
    values, vectors = np.linalg.eigh(whiten @ matrix @ whiten)
    pull, drift = linear @ whiten @ vectors, whiten.sum(0) @ vectors
    shifts = np.geomspace(1e-5, 30, 80)[:, None] - values[0]
    return float(shifts[((pull - shifts * drift) ** 2 / (values + shifts)).sum(1).argmin(), 0])


def _rises(
    large: np.ndarray, inverse: np.ndarray, offset: np.ndarray, rows: _Coordinates
) -> tuple[np.ndarray, np.ndarray]:
    """For each label, a bound on the rows' squares given it, |y|^2 >= 2 v.y - |v|^2, and its v."""
    units, clusters = rows.live.shape
    unit, label = np.arange(units)[:, None], np.arange(clusters)
    directions = np.zeros((units, clusters, len(large)))
    directions[rows.live] = inverse.T
    directions[unit[:, 0], rows.reference] = directions.sum(1)
    lengths = np.maximum(np.linalg.norm(directions, axis=2), 1e-100)
    reach = np.clip((rows.live + directions @ offset) / lengths, 1e3 - _LONGEST, _LONGEST - 1e3)
    probes = np.rint(directions * (reach / lengths)[:, :, None])
    linear = np.zeros((units, clusters, units, clusters), np.int64)
    linear[:, :, rows.live] = (probes.reshape(-1, len(large)) @ large.T).reshape(
        units, clusters, -1
    )
    least = linear.min(3)
    if least.min() < -(2**60) // units:
        return np.zeros(rows.live.shape, np.int64), probes
    given = least.sum(2) - least[unit, label, unit] + linear[unit, label, unit, label]
    whole = probes.astype(np.int64)
    rises = 2 * (given + whole @ offset.astype(np.int64)) - (whole**2).sum(2)
    return np.maximum(rises, 0), probes


def _negative_part(errors: np.ndarray) -> int:
    """The sum of the negative entries, which are whole numbers; rounded down if that is vast."""
    value = float(np.minimum(errors, 0).sum())
    return int(value) if value > -(2**52) else 2 * int(value)


def _exact_sum(integers: np.ndarray) -> int:
    return sum(integers.tolist())
