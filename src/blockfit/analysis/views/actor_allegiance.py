"""Allegiance (Rigsby and Solka 2004): how much an actor helps its block."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.analysis.indirect import cut, ward_trees
from blockfit.analysis.views.clustering import numbered
from blockfit.analysis.views.projections import MODES
from blockfit.analysis.views.ties import Ties
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import choice, number, whole
from blockfit.core.fit import Fit
from blockfit.core.network import Network
from blockfit.core.partition import cluster_numbers
from blockfit.core.problem import Problem
from blockfit.data import as_network
from blockfit.errors import InputError
from blockfit.fitting import fit

DEFAULT_MAX_K = 12
SOURCES = ("hierarchy", "fits")


@dataclass(frozen=True, eq=False, repr=False)
class AllegianceCurve:
    """Allegiance at each number of clusters, as `allegiance_curve` gives it.

    Attributes
    ----------
    partitions, allegiance : DataFrame
        Actors by k: each one's cluster, and its allegiance.
    change : DataFrame
        Allegiance less that at the k before; at k = 1, the allegiance itself.
    k : int
        The estimate: the least k with the highest total allegiance.
    alpha : float
        The weight that was used.
    tree : array or None
        SciPy's linkage matrix, if the partitions are cuts of the equivalence clustering.
    """

    partitions: pd.DataFrame
    allegiance: pd.DataFrame
    change: pd.DataFrame
    k: int
    alpha: float
    tree: np.ndarray | None

    @property
    def summed_change(self) -> pd.Series:
        """The change at each k, summed over the actors."""
        return self.change.sum().rename("summed change")

    @property
    def clusters(self) -> pd.Series:
        """The partition at the estimated k."""
        return self.partitions[self.k].rename("cluster")

    def __repr__(self) -> str:
        return f"<Allegiance of {len(self.partitions)} actors: estimated k = {self.k}>"


def allegiance(
    data: Any,
    clusters: Any,
    alpha: float | str = 0.5,
    *,
    threshold: float | None = None,
    mode: str = "rows",
) -> pd.Series:
    """Measure how much each actor helps its cluster.

    A tie is a positive cell that reaches the threshold; in two-mode data, a cell of the projection.
    Loops and missing cells count as neither tie nor absence.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        One-mode ties, or two-mode data, of which a `projection` is used.
    clusters : Fit, Clustering, Series, dict or sequence
        Each actor's cluster.
    alpha : float or "density", default 0.5
        From 0 to 1, or "density" for 1 - density, which suits sparse networks.
    threshold : float, optional
        The least weight of a tie that counts; by default every positive tie does.
    mode : {"rows", "columns"}, default "rows"
        Which units of two-mode data to use.

    Returns
    -------
    Series
        For each actor, alpha x ties sent within its cluster + (1 - alpha) x ties not sent outside
        it.
    """
    graph = _graph(data, threshold, mode)
    return _allegiance(graph, _numbers(clusters, graph, mode), _alpha(alpha, graph))


def allegiance_curve(
    data: Any,
    max_k: int | None = None,
    alpha: float | str = 0.5,
    *,
    over: str | Iterable[Any] = "hierarchy",
    threshold: float | None = None,
    mode: str = "rows",
    seed: int = 1,
    jobs: int | None = None,
) -> AllegianceCurve:
    """Follow allegiance as the number of clusters grows, and estimate that number.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        One-mode ties, or two-mode data, of which a `projection` is used.
    max_k : int, optional
        The curve runs from k = 1 to this; 12 by default.
    alpha : float or "density", default 0.5
        As in `allegiance`.
    over : {"hierarchy", "fits"} or iterable, default "hierarchy"
        "hierarchy" cuts Ward's tree of structural equivalence; "fits" searches, at each k, for the
        partition of highest total allegiance; or give Fits or partitions with different k.
    threshold : float, optional
        The least weight of a tie that counts; by default every positive tie does.
    mode : {"rows", "columns"}, default "rows"
        Which units of two-mode data to use.
    seed : int, default 1
        Seeds the search of "fits".
    jobs : int, optional
        The number of threads; all cores by default.

    Returns
    -------
    AllegianceCurve
        The allegiance at each k, its changes, and the estimate of k.
    """
    graph = _graph(data, threshold, mode)
    alpha, actors, tree = _alpha(alpha, graph), graph.row_labels, None
    counts = range(
        2, min(whole(DEFAULT_MAX_K if max_k is None else max_k, "max_k", 1), len(actors)) + 1
    )
    if not isinstance(over, str):
        groups = [_numbers(each, graph, mode) for each in over]
    elif choice(over, "over", SOURCES) == "fits":
        groups = [_most_allegiant(graph, k, alpha, seed, jobs) for k in counts]
    else:
        (tree,) = ward_trees(Problem(graph, Blockmodel(k=1, blocks="nul,com")))
        groups = [cut(tree, k) for k in counts]
    by_k = {int(group.max()) + 1: group for group in groups}
    if len(by_k) < len(groups):
        raise InputError("Give one partition for each k; two of these have the same number.")
    by_k = dict(sorted((by_k | {1: np.zeros(len(actors), np.intp)}).items()))

    def table(columns: list[pd.Series]) -> pd.DataFrame:
        return pd.concat(columns, axis=1, keys=list(by_k), names=["k"])

    scores = table([_allegiance(graph, group, alpha) for group in by_k.values()])
    totals = scores.sum()
    k = int(totals.index[np.isclose(totals, totals.max(), rtol=1e-12, atol=0)][0])
    if 1 < k == max(by_k) < len(actors):
        logging.getLogger("blockfit").warning(
            "Allegiance still rises at k = %d, the largest tried. Try a larger k, or for a sparse "
            "network set alpha to density.",
            k,
        )
    own_numbers = not isinstance(over, str)
    partitions = [
        pd.Series(group + 1, actors) if own_numbers else numbered(group, actors)
        for group in by_k.values()
    ]
    change = scores - scores.shift(axis=1, fill_value=0)
    return AllegianceCurve(table(partitions), scores, change, k, alpha, tree)


def _graph(data: Any, threshold: float | None, mode: str) -> Network:
    """Ones for ties and NaN for missing cells, with no loops."""
    choice(mode, "mode", MODES)
    network = as_network(data)
    if not network.same_units:
        ties = Ties.of(network, mode).strong(threshold)
        linked = np.zeros((len(ties.labels),) * 2, bool)
        linked[ties.first, ties.second] = True
        return Network(linked | linked.T, ties.labels, ties.labels)
    network = network.aligned()
    cells = sparse.coo_array(network.values)
    least = 0 if threshold is None else number(threshold, "threshold")
    ones = np.where(np.isnan(cells.data), np.nan, (cells.data > 0) & (cells.data >= least))
    matrix = sparse.csr_array(
        (np.where(cells.row == cells.col, 0, ones), cells.coords), cells.shape
    )
    labels = network.row_labels
    return Network(matrix if network.is_sparse else matrix.toarray(), labels, labels)


def _numbers(clusters: Any, graph: Network, mode: str) -> np.ndarray:
    if isinstance(clusters, Fit):
        clusters = getattr(clusters, mode)
    return cluster_numbers(getattr(clusters, "clusters", clusters), graph.row_labels, "actor")


def _alpha(alpha: float | str, graph: Network) -> float:
    if alpha != "density":
        return number(alpha, 'alpha, unless it is "density",', 0, 1)
    pairs = graph.shape[0] * (graph.shape[0] - 1) - np.isnan(graph.stored).sum()
    return float(1 - np.nansum(graph.stored) / max(pairs, 1))


def _allegiance(graph: Network, cluster: np.ndarray, alpha: float) -> pd.Series:
    def inside_and_outside(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = graph.shaped(cells) @ members
        inside = sums[np.arange(len(cluster)), cluster]
        return inside, sums.sum(axis=1) - inside

    members = sparse.csr_array((np.ones(len(cluster)), (np.arange(len(cluster)), cluster)))
    internal, external = inside_and_outside(graph.stored == 1)
    unknown = 0 if graph.missing is None else inside_and_outside(graph.missing)[1]
    absent = len(cluster) - np.bincount(cluster)[cluster] - external - unknown
    return pd.Series(alpha * internal + (1 - alpha) * absent, graph.row_labels, name="allegiance")


def _most_allegiant(
    graph: Network, k: int, alpha: float, seed: int, jobs: int | None
) -> np.ndarray:
    """An absent tie inside a cluster forgoes 1 - alpha, and a tie outside forgoes alpha."""
    alpha = round(alpha, 4)  # short decimals keep the search's integers narrow
    model = Blockmodel(
        k=k,
        image=[["com" if row == column else "nul" for column in range(k)] for row in range(k)],
        penalties={"com": round(1 - alpha, 4), "nul": alpha},
        diagonal="ignore",
    )
    return fit(graph, model, "search", seed=seed, jobs=jobs, restarts=3, effort=0.05).partition.rows
