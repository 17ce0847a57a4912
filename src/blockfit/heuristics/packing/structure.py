"""What the search asks about a model. The answers follow from its blocks, never from its name."""

import math
from functools import lru_cache

import numpy as np

from blockfit.core.blocktypes import DOMINANT_TYPES
from blockfit.core.image import Image
from blockfit.core.problem import Problem
from blockfit.core.relation import Relation
from blockfit.heuristics.packing.levels import has_few_levels
from blockfit.heuristics.parameters import Parameters

NO_STEPS = np.zeros((2, 0), np.int64)


def is_counted(relation: Relation) -> bool:
    """Whether `cover` can price the model."""
    network, names = relation.network, relation.names
    if not relation.by_lines or relation.approach != "binary" or network.missing is not None:
        return has_few_levels(relation)
    is_dominant = not names.isdisjoint(DOMINANT_TYPES)
    return "den" not in names and not (
        is_dominant and relation.costs.has_loops and network.values.diagonal().any()
    )


def is_sparse(relation: Relation, parameters: Parameters) -> bool:
    network, cells = relation.network, math.prod(relation.network.shape)
    if cells < parameters.sparse_cells or relation.by_lines:
        return is_counted(relation)
    return network.filled < parameters.sparse_density * cells


def is_symmetric(problem: Problem) -> bool:
    """Whether the numbers of the clusters make no difference."""
    costs = problem.relation.costs
    kinds = costs.kinds
    if costs.has_loops and len(kinds) > 1:  # renumbering keeps a block on or off the diagonal
        kinds = kinds - np.where(np.eye(len(kinds)), kinds[0, 0], kinds[0, 1])
    return not problem.constrained and not np.count_nonzero(kinds)


def is_plain_balance(problem: Problem) -> bool:
    """Whether positive ties belong within the clusters, negative ones between, and that is all."""
    relation = problem.relation
    return (
        relation.diagonal in ("ordinary", "ignore")
        and relation.types[0][:2] == (("P",), ("N",))
        and is_symmetric(problem)
    )


@lru_cache(maxsize=256)
def staircase_steps(types: Image) -> np.ndarray:
    """`Traits.steps`: an order of the clusters in which blocks of two types form a staircase."""
    k, blocks = len(types), {block for row in types for block in row}
    if len(blocks) == 2 and k == len(types[0]):
        for full in blocks:
            is_full = np.array([[block == full for block in row] for row in types])
            rows, columns = np.argsort(-is_full.sum(1)), np.argsort(-is_full.sum(0))
            if (is_full[np.ix_(rows, columns)] == np.tri(k)[::-1]).all():
                return np.array([rows, columns], np.int64)
    return NO_STEPS
