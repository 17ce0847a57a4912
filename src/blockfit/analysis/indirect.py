"""Indirect blockmodeling: Ward's clustering of each mode, scored by the direct criterion."""

from fractions import Fraction
from itertools import combinations, permutations
from typing import Any

import numpy as np
from scipy import sparse

from blockfit.clock import clock
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import within_limit
from blockfit.core.criterion import score_blocks
from blockfit.core.fit import Fit
from blockfit.core.network import Matrix, dense
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.relation import Relation
from blockfit.core.solver import Outcome
from blockfit.data import as_network
from blockfit.errors import InputError
from blockfit.fitting.result import fit_of

MAX_NUMBERED_BLOCKS = 2_500
MOST_ENUMERATED = 7  # clusters whose every order is tried
NUMBERING_STARTS = 30


def indirect(data: Any, model: Blockmodel) -> Fit:
    """Cut Ward's trees of Euclidean distances at the model's k, and score the result.

    For a pre-specified image the clusters are numbered so as to fit it best.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    model : Blockmodel
        It must settle k, and have no constraints.

    Returns
    -------
    Fit
        It can be the `start` of a direct fit, and its `image` the image of one.
    """
    started = clock()
    problem = Problem(as_network(data), model)
    if problem.free_k:
        raise InputError("Indirect blockmodeling needs k, to know where to cut the tree.")
    if problem.constrained:
        raise InputError("Ward's clustering cannot keep constraints; fit the model directly.")
    trees = zip(ward_trees(problem), problem.modes, strict=True)
    partition = _numbered(problem.relation, Partition(*(cut(tree, mode.k) for tree, mode in trees)))
    outcome = Outcome(partition, Fraction(0), "scored")
    return fit_of(problem, outcome, "indirect", None, clock() - started, {})


def ward_trees(problem: Problem) -> list[np.ndarray]:
    """SciPy linkage matrices: of the rows and the columns, or of the units of one-mode data."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    relation, network = problem.relation, problem.network
    within_limit(max(network.shape), "Ward's clustering")
    cells = np.sign(abs(network.stored)) if relation.approach == "binary" else network.stored
    ties = network.shaped(cells)

    def tree(squares: np.ndarray) -> np.ndarray:
        if len(squares) == 1:
            return np.zeros((0, 4))
        return linkage(np.sqrt(np.maximum(squareform(squares, checks=False), 0)), "ward")

    if relation.one_mode:
        return [tree(_corrected_squares(_filled(ties)))]
    return [tree(_squares(_filled(profiles))) for profiles in (ties, ties.T)]


def cut(tree: np.ndarray, k: int) -> np.ndarray:
    """Exactly k clusters, from 0, even where merges tie in height."""
    units = len(tree) + 1
    root = np.arange(2 * units - 1)
    for step in reversed(range(units - k)):
        root[tree[step, :2].astype(np.intp)] = root[units + step]
    return np.unique(root[:units], return_inverse=True)[1]


def _filled(profiles: Matrix) -> Matrix:
    """A missing cell takes its column's mean, which moves its unit towards no other."""
    if isinstance(profiles, np.ndarray):
        missing, known = np.isnan(profiles), np.nan_to_num(profiles)
        return np.where(missing, known.sum(0) / np.maximum((~missing).sum(0), 1), known)
    profiles = sparse.csr_array(profiles, copy=True)
    missing, (rows, columns) = np.isnan(profiles.data), profiles.shape
    where = profiles.indices[missing]
    totals = np.bincount(profiles.indices, np.nan_to_num(profiles.data), columns)
    means = totals / np.maximum(rows - np.bincount(where, minlength=columns), 1)
    profiles.data[missing] = means[where]
    return profiles


def _squares(profiles: Matrix) -> np.ndarray:
    """The squared distance between every two rows."""
    if isinstance(profiles, np.ndarray):
        profiles = profiles - profiles[0]  # values far from 0 would cancel below
    squares = dense(profiles @ profiles.T)
    lengths = squares.diagonal().copy()
    squares *= -2
    squares += lengths
    squares += lengths[:, None]
    return squares


def _corrected_squares(ties: Matrix) -> np.ndarray:
    """Over ties sent and received; the four cells within a pair are compared crosswise."""
    squares = _squares(ties)
    squares += _squares(ties.T)
    loops = ties.diagonal()
    for unit, loop in enumerate(loops):
        sent, received = dense(ties[[unit]])[0], dense(ties[:, [unit]])[:, 0]
        squares[unit] += (loop - loops) ** 2 + (sent - received) ** 2
        squares[unit] -= sum((a - b) ** 2 for a in (loop, loops) for b in (sent, received))
    return squares


def _numbered(relation: Relation, partition: Partition) -> Partition:
    if relation.block_weights.symmetric:
        return partition
    if relation.k[0] * relation.k[1] > MAX_NUMBERED_BLOCKS:
        raise InputError(
            f"Ward's clusters can be matched to an image of at most {MAX_NUMBERED_BLOCKS:,} blocks."
        )
    costs = _placement_costs(relation, partition)
    if relation.one_mode:
        rows = columns = _best_joint_places(costs)
    elif relation.k[0] <= relation.k[1]:
        rows, columns = _best_places(costs)
    else:
        columns, rows = _best_places(costs.transpose(2, 3, 0, 1))
    return Partition(rows[partition.rows], columns[partition.columns])


def _placement_costs(relation: Relation, partition: Partition) -> np.ndarray:
    """[row cluster, its place in the image, column cluster, its place]: that block's cost."""
    model, names = relation.model, sorted(relation.names)
    free = model.replace(
        image="free", blocks=names, approach=relation.approach, block_penalties=None
    )
    scores = score_blocks(Relation(relation.network, free, *relation.modes), partition)
    by_type = np.array(scores.type_costs, float)
    costs = np.empty(np.repeat(relation.k, 2))
    for row, column in np.ndindex(relation.k):
        allowed = [names.index(name) for name in relation.types[row][column]]
        penalty = model.block_penalties[row][column] if model.block_penalties else 1
        costs[:, row, :, column] = by_type[:, :, allowed].min(2) * penalty
    return costs


def _orders(k: int) -> list[np.ndarray]:
    """Every order if there are few, and otherwise a fixed sample to improve on."""
    if k <= MOST_ENUMERATED:
        return list(np.array(list(permutations(range(k)))))
    random = np.random.default_rng(0)
    return [random.permutation(k) for _ in range(NUMBERING_STARTS)]


def _best_places(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Given one mode's places, the other's are an assignment problem."""
    from scipy.optimize import linear_sum_assignment

    def other_mode(table: np.ndarray, places: np.ndarray) -> tuple[float, np.ndarray]:
        prices = table[np.arange(len(places)), places].sum(0)
        chosen = linear_sum_assignment(prices)
        return prices[chosen].sum(), chosen[1]

    def settled(rows: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        value, columns = other_mode(costs, rows)
        while len(rows) > MOST_ENUMERATED:
            moved = other_mode(costs.transpose(2, 3, 0, 1), columns)[1]
            lower, answer = other_mode(costs, moved)
            if lower >= value:
                break
            value, rows, columns = lower, moved, answer
        return value, rows, columns

    return min(map(settled, _orders(len(costs))), key=lambda found: found[0])[1:]


def _best_joint_places(costs: np.ndarray) -> np.ndarray:
    """One-mode data: rows and columns move together."""
    clusters = np.arange(len(costs))

    def total(places: np.ndarray) -> float:
        return costs[clusters[:, None], places[:, None], clusters, places].sum()

    def settled(places: np.ndarray) -> np.ndarray:
        value, improved = total(places), len(places) > MOST_ENUMERATED
        while improved:
            improved = False
            for a, b in combinations(clusters, 2):
                swapped = places.copy()
                swapped[[a, b]] = places[[b, a]]
                if (lower := total(swapped)) < value:
                    value, places, improved = lower, swapped, True
        return places

    return min(map(settled, _orders(len(costs))), key=total)
