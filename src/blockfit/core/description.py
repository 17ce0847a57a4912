"""What a fit says about its blocks and units beyond the criterion."""

from collections.abc import Callable, Iterable
from importlib import metadata
from platform import python_version
from typing import Any, NamedTuple

import numpy as np

from blockfit.core.cells import Layer
from blockfit.core.criterion import BlockScores
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.relation import Relation

# For the rows and the columns, which units fit another cluster just as well.
Tied = Callable[[], Iterable[np.ndarray]]

BLOCK_TABLES = ("block_costs", "densities", "positive_densities", "negative_densities", "means")


class Description(NamedTuple):
    blocks: dict[str, np.ndarray]  # BLOCK_TABLES; NaN where a block has no observed cell
    tied: tuple[np.ndarray, np.ndarray]  # bool for each row and each column
    provenance: dict[str, Any]
    versions: dict[str, str]


def describe(problem: Problem, partition: Partition, score: BlockScores, tied: Tied) -> Description:
    rows, columns = tied()
    provenance = problem.network.provenance | {"checksum": problem.network.checksum}
    tables = block_tables(problem.relation, partition, score)
    return Description(tables, (rows, columns), provenance, versions())


def block_tables(
    relation: Relation, partition: Partition, score: BlockScores
) -> dict[str, np.ndarray]:
    network = relation.network

    def sums(cells: Layer) -> np.ndarray:
        ordinary, loops = np.moveaxis(relation.sums(partition, cells), 2, 0)
        return ordinary + loops * (relation.diagonal == "ordinary")

    observed = sums(relation.observed()).astype(float)
    observed[observed == 0] = np.nan

    def mean(cells: np.ndarray) -> np.ndarray:
        return sums(Layer(0, network.shaped(cells))) / observed

    # Whole weights are read in their narrow form, since a copy of the floats is large.
    decimals = network.decimals
    if decimals and decimals.denominator == 1 and decimals.largest < 2**7:
        weights = decimals.integers
    else:
        weights = np.nan_to_num(network.stored)
    positive = mean((weights > 0).view(np.int8))
    negative = mean((weights < 0).view(np.int8))
    densities = mean((weights != 0).view(np.int8))
    if relation.approach == "signed":
        densities = np.where(np.array(score.image) == "P", positive, densities)
        densities = np.where(np.array(score.image) == "N", negative, densities)
    if relation.answers:
        densities = np.where(np.isnan(observed), np.nan, 0.0)
        for name, layer in zip(relation.answers.names, relation.layers, strict=True):
            densities = np.where(np.array(score.image) == name, sums(layer) / observed, densities)
    costs = np.array([[float(cost * score.unit) for cost in row] for row in score.block_costs])
    tables = costs, densities, positive, negative, mean(weights)
    return dict(zip(BLOCK_TABLES, tables, strict=True))


def versions() -> dict[str, str]:
    packages = ("blockfit", "numba", "numpy", "ortools", "pyomo", "highspy")
    return {"python": python_version()} | {name: metadata.version(name) for name in packages}
