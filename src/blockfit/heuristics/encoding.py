"""A problem as the fewest and narrowest layers of numbers that the search can price it from."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from blockfit.core.blocktypes import HOMOGENEITY
from blockfit.core.cells import Layer
from blockfit.core.criterion import observed_cells
from blockfit.core.network import narrowest
from blockfit.core.partition import line_sums
from blockfit.core.problem import Problem
from blockfit.heuristics.cover import COUNTED_TYPES
from blockfit.heuristics.kinds import KINDS, LINEAR
from blockfit.heuristics.state import HIGH, LOW, SEEN, TIES

# Below this share of ties, following them one by one beats adding whole rows sixteen at a time.
SPARSE_DENSITY = 0.04
SPARSE_CELLS = 100_000
# (cells, tables, bits of a cell). Each is compiled apart; floats are exact up to 2**53.
_WIDTHS: list[tuple[Any, Any, int]] = [
    (np.int8, np.int16, 7),
    (np.int16, np.int32, 15),
    (np.float64, np.float64, 53),
]


class Encoding(NamedTuple):
    layers: dict[int, Any]  # slot: deviations from its zero, with loops
    zeros: np.ndarray
    loops: np.ndarray | None  # (4, units)
    choices: np.ndarray
    kinds: np.ndarray
    factors: np.ndarray
    constant: float
    unit: Fraction  # of the search's values
    most: float  # above any criterion
    tolerance: float
    grain: float  # what one typical tie costs
    dearest: float  # the most that one cell costs; infinite unless costs are linear
    cell_type: Any
    table_type: Any
    is_sparse: bool


def encode(problem: Problem) -> Encoding:
    return _linear(problem) if problem.additive else _nonlinear(problem)


def is_counted(problem: Problem) -> bool:
    """Whether `cover` can price the model."""
    complete = problem.approach == "binary" and problem.network.missing is None
    return problem.by_lines and complete and problem.names <= COUNTED_TYPES


def is_sparse(problem: Problem) -> bool:
    network, cells = problem.network, math.prod(problem.network.shape)
    if cells < SPARSE_CELLS or problem.by_lines:
        return is_counted(problem)
    return network.filled < SPARSE_DENSITY * cells


def _linear(problem: Problem) -> Encoding:
    costs, thin = problem.costs, is_sparse(problem)
    factors, constant = costs.options.astype(np.float64), 0.0
    high, low = factors[..., 0], factors[..., 1]
    multiplier, dearest_high, dearest_low = max(factors.max(), 1), high.max(), low.max()
    largest = costs.largest * int(multiplier)
    loops = None
    if problem.one_mode:
        loops = np.vstack([costs.loops(), np.zeros((2, problem.network.shape[0]))])
    zeros = np.zeros(4)
    is_high = (high == dearest_high) & (low == 0)
    if (is_high | ((high == 0) & (low == dearest_low))).all():
        # Every block is of one of two types: charge the low one, and then the difference.
        a, b, kind = int(dearest_high), int(dearest_low), narrowest(2 * largest)
        first, second = (layer.deviations.astype(kind, copy=False) for layer in costs[:2])
        layers = {HIGH: (first * a if a != 1 else first) - (second * b if b != 1 else second)}
        zeros[HIGH] = a * costs.high.zero
        constant = b * (_total(second) - (0 if loops is None else loops[LOW].sum()))
        factors[..., 0], factors[..., 1] = is_high, 0
    else:
        layers = {HIGH: costs.high.deviations, LOW: costs.low.deviations}
        zeros[HIGH] = costs.high.zero
    line = max(problem.network.shape)
    if thin:
        layers = {slot: sparse.csr_array(layer) for slot, layer in layers.items()}
        line = line if costs.high.zero else sum(map(_longest_line, layers.values()))
    reach = 2 * largest * (line + 8) * (1 + problem.one_mode)
    cell_type, table_type = next(
        (cells, table)
        for cells, table, bits in _WIDTHS
        if 2 * largest < 2**bits and reach < 2 ** (2 * bits + 1)
    )
    return Encoding(
        layers,
        zeros,
        loops,
        costs.option_counts,
        np.zeros(factors.shape[:3], np.int8),
        factors,
        float(constant),
        costs.unit,
        2.0 * largest * math.prod(problem.network.shape) + 1,
        0.0,
        float(max(_typical(layers[HIGH]) * max(factors[..., 0].max(), 1), 1)),
        float(largest),
        cell_type,
        table_type,
        thin,
    )


def _nonlinear(problem: Problem) -> Encoding:
    network, model, thin = problem.network, problem.model, is_sparse(problem)
    homogeneous = problem.approach in HOMOGENEITY
    kinds, factors, counts = _choices(problem)
    ties = problem.weights.cells
    # With com blocks alone, all weighted alike, the sum of squares is the same for any partition.
    centred = (
        problem.approach == "squares"
        and problem.names == {"com"}
        and (model.centre, model.block_penalties) == (None, None)
    )
    if centred and not thin and not network.is_sparse:
        ties = ties - np.round(ties.flat[:: ties.size // 101 + 1].mean())  # or sums would cancel
        ties = ties if network.missing is None else ties * ~network.missing
        low = Layer(0, ties * ties)
    else:
        low = problem.layers.low
    slots = {TIES: Layer(0, network.shaped(ties)), LOW: low}
    if network.missing is not None or problem.one_mode:
        slots[SEEN] = observed_cells(problem)
    if model.centre is not None or not (
        homogeneous or problem.names.isdisjoint(("com", "rdo", "cdo"))
    ):
        slots[HIGH] = problem.layers.high
    zeros, loops = np.zeros(4), np.zeros((4, network.shape[0]))
    zeros[SEEN] = 1
    for slot, layer in slots.items():
        zeros[slot] = layer.zero
        if problem.one_mode:
            loops[slot] = layer.diagonal()
    if problem.one_mode and not homogeneous:
        loops[HIGH] = problem.layers.high.diagonal()  # a separate diagonal may be read as full
    weight, low_total, constant = max(factors.max(), 1.0), _total(low.deviations), 0.0
    if centred:
        constant = weight * (low_total - loops[LOW].sum()) * bool(factors.any())
    spread = low.deviations
    if problem.approach == "absolute" and "com" in problem.names and not network.is_sparse:
        spread = ties - np.median(ties.flat[:: ties.size // 101 + 1])
    if centred or is_counted(problem) or (problem.approach, problem.names) == ("absolute", {"com"}):
        del slots[LOW]
    if is_counted(problem):
        slots.pop(HIGH, None)
    if network.missing is None:
        slots.pop(SEEN, None)
    power = 2 if problem.approach == "squares" else 1
    cells = math.prod(network.shape)
    scale = weight * (low_total + cells * abs(float(problem.weights.level)) ** power)
    return Encoding(
        {
            slot: sparse.csr_array(layer.deviations) if thin else layer.deviations
            for slot, layer in slots.items()
        },
        zeros,
        loops if problem.one_mode else None,
        counts,
        kinds,
        factors,
        constant,
        problem.tariff.unit / problem.weights.scale**power,
        4 * scale * (max(network.shape) ** power if problem.by_lines else 1) or 1.0,
        1e-12 * scale,
        weight * _typical(spread),
        math.inf,
        np.float64,
        np.float64,
        thin,
    )


def _choices(problem: Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(kinds, factors, counts) of every block's choices."""
    homogeneous = problem.approach in HOMOGENEITY
    tariff = problem.tariff
    alike = 2 * tariff.kinds + np.eye(*problem.k, dtype=int) * problem.one_mode
    _, first, kind_of_block = np.unique(alike, return_index=True, return_inverse=True)
    blocks = []
    for at in first:
        block: list[tuple[Any, ...]] = []
        for choice in tariff.choices[at // problem.k[1]][at % problem.k[1]]:
            if choice.name == "dnc" or (choice.options and not homogeneous):
                block += [(LINEAR, *option) for option in choice.options]
            else:
                block.append((KINDS[choice.name], choice.weight, 0, 0, 0))
        blocks.append(sorted(block))  # cheap kinds first, so that dear ones can stop early
    counts = np.array([len(block) for block in blocks])
    table = np.array([block + block[-1:] * (counts.max() - len(block)) for block in blocks], float)
    table = table[kind_of_block]
    return table[..., 0].astype(np.int8), table[..., 1:].copy(), counts[kind_of_block]


def _total(matrix: Any) -> float:
    return float(line_sums(matrix, np.zeros(matrix.shape[0], np.intp), 1).sum())


def _typical(matrix: Any) -> float:
    """The mean size of a sample of the non-zero cells."""
    cells = (matrix if isinstance(matrix, np.ndarray) else matrix.data).ravel()
    sample = cells[:: cells.size // 211 + 1]
    return float(abs(sample).sum()) / max(int(np.count_nonzero(sample)), 1)


def _longest_line(layer: sparse.csr_array) -> int:
    return int(max(np.diff(layer.indptr).max(), np.bincount(layer.indices, minlength=1).max()))
