"""A relation's costs as the fewest and narrowest layers that the search can price from."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from blockfit.core.blocktypes import HOMOGENEITY
from blockfit.core.cells import Layer
from blockfit.core.network import Matrix, narrowest
from blockfit.core.partition import line_sums
from blockfit.core.relation import Relation
from blockfit.heuristics.packing.structure import is_counted
from blockfit.heuristics.state.kinds import (
    DIAGONALS,
    EMPTY,
    EVEN,
    HIGH,
    KINDS,
    LINEAR,
    LOW,
    ROW_DOMINANT,
    SEEN,
    TIES,
)
from blockfit.heuristics.state.tables import PackedCosts
from blockfit.jit.simd import padded

_NO_LOOPS, _NO_RATES = np.zeros((4, 0)), np.zeros((2, 0))
_NOISE = 8  # ties: more than a noisy sweep adds to a cost
# Steps of the golden ratio fall into no rhythm with the length of a row.
_SAMPLED = np.arange(200) * (math.sqrt(5) - 1) / 2 % 1
# (cells, tables, bits of a cell). Each is compiled apart; floats are exact up to 2**53.
_WIDTHS: list[tuple[Any, Any, int]] = [
    (np.int8, np.int16, 7),
    (np.int16, np.int32, 15),
    (np.float64, np.float64, 53),
]


class Packing(NamedTuple):
    layers: dict[int, Any]  # slot: deviations from its zero, with loops
    costs: PackedCosts
    unit: Fraction  # of the search's values
    cell_type: Any = np.float64
    table_type: Any = np.float64
    most_in_line: float = math.inf  # the sizes of a line's cells may add up to this
    origin: float = 0.0  # what has been subtracted from every cell


def pack(relation: Relation, thin: bool) -> Packing:
    """`thin` asks for sparse layers."""
    return _linear(relation, thin) if relation.additive else _nonlinear(relation, thin)


def _linear(relation: Relation, thin: bool) -> Packing:
    costs, shape = relation.costs, relation.network.shape
    options = costs.options.astype(np.float64)
    factors, rates, multiplier, pair = _linear_factors(options.tobytes(), options.shape)
    largest, constant = costs.largest * multiplier, 0.0
    loops = np.vstack([costs.loops(), np.zeros((2, shape[0]))]) if costs.has_loops else _NO_LOOPS
    zeros = np.zeros(4)
    # With one layer and nothing beside it, a unit's cost is the sum of a part of its line. So is
    # the difference of two of its costs, up to signs. Otherwise either can be twice as large.
    span = largest * (1 if pair and not costs.has_loops and not costs.high.zero else 2)
    if pair:
        (a, b), kind = pair, narrowest(span)
        first, second = (layer.deviations.astype(kind, copy=False) for layer in costs.layers)
        layers = {HIGH: (first * a if a != 1 else first) - (second * b if b != 1 else second)}
        zeros[HIGH] = a * costs.high.zero
        constant = b * (_total(second) - (loops[LOW].sum() if costs.has_loops else 0))
    else:
        layers = {HIGH: costs.high.deviations, LOW: costs.low.deviations}
        zeros[HIGH] = costs.high.zero
    line = max(shape)
    if thin:
        layers = {slot: sparse.csr_array(layer) for slot, layer in layers.items()}
        line = line if costs.high.zero else sum(map(_longest_line, layers.values()))
    reach = span * (line + _NOISE) * (1 + costs.has_loops)
    cell_type, table_type, bits = next(
        (cells, table, bits)
        for cells, table, bits in _WIDTHS
        if span < 2**bits and reach < 2 ** (2 * bits + 1) - 1
    )
    ceiling = 1e300 if table_type is np.float64 else 2.0 ** (2 * bits + 1) - 1
    packed = PackedCosts(
        slots=np.array(list(layers)),
        zeros=zeros,
        loops=loops,
        loop_rule=DIAGONALS[relation.diagonal or "ignore"],
        choices=costs.option_counts,
        kinds=np.zeros(factors.shape[:3], np.int8),
        factors=factors,
        constant=float(constant),
        tolerance=0.0,
        violation=2.0 * largest * math.prod(shape) + 1,
        ceiling=ceiling,
        cost_scale=float(max(typical(layers[HIGH]) * max(factors[..., 0].max(), 1), 1)),
        # Their two cells are priced in four wrong blocks, and so are two cells without a tie.
        interplay=(16.0 if zeros[HIGH] else 8.0) * largest * costs.has_loops,
        rates=_NO_RATES if costs.has_loops or zeros[HIGH] else rates,
    )
    most_in_line = ceiling - _NOISE * span
    if span > largest:
        most_in_line = ceiling / 2 / max(factors.max(), 1) / len(layers)
    return Packing(layers, packed, costs.unit, cell_type, table_type, most_in_line)


@lru_cache(maxsize=256)
def _linear_factors(
    options: bytes, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, int, tuple[int, int] | None]:
    """(factors, rates, the largest multiplier, those of `high` and `low` if one layer will do)"""
    factors = np.frombuffer(options).reshape(shape).copy()
    high, low = factors[..., 0], factors[..., 1]
    multiplier, pair = int(max(factors.max(), 1)), (int(high.max()), int(low.max()))
    is_high = (high == pair[0]) & (low == 0)
    if not (is_high | ((high == 0) & (low == pair[1]))).all():
        return factors, _NO_RATES, multiplier, None
    # Every block is of one of two types: charge the low one, and then the difference.
    factors[..., 0], factors[..., 1] = is_high, 0
    rates = np.zeros((2, padded(shape[0] * shape[1])))
    rates[:, : shape[0] * shape[1]] = is_high[..., 0].ravel(), is_high[..., -1].ravel()
    return factors, rates if shape[2] <= 2 else _NO_RATES, multiplier, pair


def _nonlinear(relation: Relation, thin: bool) -> Packing:
    network, model, costs = relation.network, relation.model, relation.costs
    homogeneous = relation.approach in HOMOGENEITY
    kinds, factors, counts = _choices(relation)
    counted = is_counted(relation)
    ties, low, origin = relation.ties.cells, costs.low, 0.0
    power = 2 if relation.approach == "squares" else 1
    own_centres = homogeneous and model.centre is None and np.isin(kinds, (EVEN, LINEAR)).all()
    if own_centres and not thin and not network.is_sparse:
        # Such blocks cost the same wherever 0 lies, and far from it their sums would cancel.
        origin = _middle(ties, network.missing)
        ties = ties - origin if network.missing is None else (ties - origin) * ~network.missing
        low = Layer(0, abs(ties) ** power)
    # If every block pays alike for its squares, their sum is the same for any partition.
    constant_squares = own_centres and power == 2 and np.ptp(factors[..., 0]) == 0
    slots = {TIES: Layer(0, network.shaped(ties)), LOW: low}
    if network.missing is not None or costs.has_loops:
        slots[SEEN] = relation.observed()
    pays_high = factors[..., 0][kinds == LINEAR].any() or (kinds >= ROW_DOMINANT).any()
    if (model.centre is not None or pays_high) and not counted:
        slots[HIGH] = costs.high
    zeros, loops = np.zeros(4), np.zeros((4, network.shape[0] * costs.has_loops))
    zeros[SEEN] = 1
    for slot, layer in slots.items():
        zeros[slot] = layer.zero
        if costs.has_loops:
            loops[slot] = layer.diagonal()
    if costs.has_loops and not homogeneous:
        loops[HIGH] = costs.high.diagonal()  # a separate diagonal may be read as full
    weight, low_total, constant = max(factors.max(), 1.0), _total(low.deviations), 0.0
    if constant_squares:
        constant = factors[0, 0, 0, 0] * (low_total - loops[LOW].sum())
    if constant_squares or counted or (own_centres and power == 1):
        del slots[LOW]
    if network.missing is None or counted:
        slots.pop(SEEN, None)
    cells = math.prod(network.shape)
    scale = weight * (low_total + cells * abs(float(relation.ties.level)) ** power)
    packed = PackedCosts(
        slots=np.array(list(slots)),
        zeros=zeros,
        loops=loops,
        loop_rule=DIAGONALS[relation.diagonal or "ignore"],
        choices=counts,
        kinds=kinds,
        factors=factors,
        constant=float(constant),
        # Sums of whole numbers do not drift as units move to and fro.
        tolerance=(1e-14 if relation.ties.cells.dtype.kind == "i" else 1e-12) * scale,
        violation=4 * scale * (max(network.shape) ** power if relation.by_lines else 1) or 1.0,
        ceiling=1e300,
        cost_scale=weight * typical(low.deviations),
        interplay=math.inf,
    )
    layers = {
        slot: sparse.csr_array(layer.deviations) if thin else layer.deviations
        for slot, layer in slots.items()
    }
    return Packing(layers, packed, costs.unit, origin=origin)


def _choices(relation: Relation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(kinds, factors, counts) of every block's choices."""
    costs, homogeneous = relation.costs, relation.approach in HOMOGENEITY
    alike = 2 * costs.kinds + np.eye(*relation.k, dtype=int) * costs.has_loops
    _, first, kind_of_block = np.unique(alike, return_index=True, return_inverse=True)
    blocks = []
    for at in first:
        block: list[tuple[Any, ...]] = []
        for choice in costs.choices[at // relation.k[1]][at % relation.k[1]]:
            if choice.name == "dnc" or (choice.options and not homogeneous):
                block += [(LINEAR, *option) for option in choice.options]
            else:
                block.append((KINDS[choice.name], choice.weight, 0, 0, 0))
        if relation.model.centre is None:  # no centre is better than a block's own
            even = min((weight for kind, weight, *_ in block if kind == EVEN), default=math.inf)
            block = [each for each in block if each[0] != EMPTY or each[1] < even]
        blocks.append(sorted(block))  # cheap kinds first, so that costly ones can stop early
    counts = np.array([len(block) for block in blocks])
    table = np.array([block + block[-1:] * (counts.max() - len(block)) for block in blocks], float)
    table = table[kind_of_block]
    return table[..., 0].astype(np.int8), table[..., 1:].copy(), counts[kind_of_block]


def _total(matrix: Matrix) -> float:
    return float(line_sums(matrix, np.zeros(matrix.shape[0], np.intp), 1).sum())


def sample_of(cells: np.ndarray) -> np.ndarray:
    return cells.take((_SAMPLED * cells.size).astype(np.intp)) if cells.size else cells


def _middle(cells: np.ndarray, missing: np.ndarray | None) -> float:
    sample = sample_of(cells if missing is None else cells[~missing])
    return float(np.sort(sample)[len(sample) // 2]) if sample.size else 0.0


def typical(matrix: Any) -> float:
    """The mean size of a sample of the non-zero cells."""
    sample = sample_of(matrix if isinstance(matrix, np.ndarray) else matrix.data)
    return float(abs(sample).sum()) / max(int(np.count_nonzero(sample)), 1)


def _longest_line(layer: sparse.csr_array) -> int:
    return int(max(np.diff(layer.indptr).max(), np.bincount(layer.indices, minlength=1).max()))
