"""Line islands (Zaveršnik and Batagelj 2004)."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from blockfit.analysis.views.clustering import UNCLASSIFIED, Clustering
from blockfit.analysis.views.ties import Ties
from blockfit.core.checks import whole


def line_islands(
    data: Any, min_size: int = 2, max_size: int | None = None, mode: str = "rows"
) -> Clustering:
    """Find the largest islands of an allowed size.

    An island is held together by positive ties that are all stronger than any tie leaving it.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        One-mode ties, or two-mode data, of which a `projection` is used.
    min_size : int, default 2
        The fewest members of an island.
    max_size : int, optional
        The most; half the units by default.
    mode : {"rows", "columns"}, default "rows"
        Which units of two-mode data to use.

    Returns
    -------
    Clustering
        The units in no island form a residual cluster.
    """
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.sparse.csgraph import minimum_spanning_tree

    min_size = whole(min_size, "min_size", 2)
    ties = Ties.of(data, mode).strong()
    units = len(ties.labels)
    max_size = whole(
        max(units // 2, min_size) if max_size is None else max_size, "max_size", min_size
    )
    # The strongest spanning forest has the same components as the network at every water level.
    forest = minimum_spanning_tree(-ties.upper()).tocoo()
    lines = sorted(zip(forest.data.tolist(), forest.row.tolist(), forest.col.tolist(), strict=True))
    land, island = DisjointSet(range(units)), np.full(units, UNCLASSIFIED)
    level = np.zeros(units)
    # Equal ties surface together, or the result would depend on the order of the units.
    for depth, equal in groupby(lines, key=lambda line: line[0]):
        surfaced = list(equal)
        for _, first, second in surfaced:
            land.merge(first, second)
        for root in {land[first] for _, first, _ in surfaced}:
            if min_size <= land.subset_size(root) <= max_size:
                members = list(land.subset(root))
                island[members], level[members] = root, -depth
    found = Clustering.of("Line islands", ties, island)
    levels = [float(level[found.clusters == at][0]) for at in range(1, found.k + 1)]
    details = {"min_size": min_size, "max_size": max_size, "levels": [x for x in levels if x]}
    return replace(found, details=details)
