"""Community detection: Louvain, Girvan-Newman, and signed modularity."""

import logging
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from blockfit.analysis.views.clustering import UNCLASSIFIED, Clustering
from blockfit.analysis.views.ties import Ties
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import number, whole, within_limit
from blockfit.core.network import Network
from blockfit.errors import InputError
from blockfit.fitting import fit

# Girvan-Newman's work grows as units x ties squared.
QUICK_WORK, MOST_WORK = 1.5e8, 5e10
# Louvain is rerun until about this many ties have been visited.
TIES_IN_ALL_RUNS, MOST_RUNS = 80_000, 20
MAX_TIES = 3_000_000
# Signed modularity gives every pair of units a weight, whether or not it has a tie.
MAX_SIGNED_UNITS = 5000
# The search is quickest on whole numbers, so those weights are rounded to this many steps.
WEIGHT_STEPS = 30_000
SEARCH_EFFORT = 0.1


def louvain(
    data: Any,
    threshold: float | None = None,
    mode: str = "rows",
    *,
    resolution: float = 1.0,
    seed: int = 1,
) -> Clustering:
    """Find communities of positive ties by weighted Louvain, as the best of several runs.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        One-mode ties, or two-mode data, of which a `projection` is used.
    threshold : float, optional
        The least weight of a tie that counts; by default every positive tie does.
    mode : {"rows", "columns"}, default "rows"
        Which units of two-mode data to use.
    resolution : float, default 1.0
        Higher values favour smaller communities.
    seed : int, default 1
        Seeds the random draws.

    Returns
    -------
    Clustering
        Units left without a tie form a residual cluster.
    """
    ties = Ties.of(data, mode).strong(threshold)
    return louvain_of(ties, resolution, seed, threshold=threshold)


def louvain_of(ties: Ties, resolution: float, seed: int, **details: Any) -> Clustering:
    import networkx as nx

    resolution, count = number(resolution, "resolution", 0), len(_with_ties(ties).weights)
    if count > MAX_TIES:
        raise InputError(f"Louvain is limited to {MAX_TIES:,} ties, and here there are {count:,}.")
    graph = nx.from_scipy_sparse_array(ties.upper())
    random = np.random.default_rng(whole(seed, "seed", 0))
    seeds = random.integers(2**32, size=np.clip(TIES_IN_ALL_RUNS // count, 1, MOST_RUNS)).tolist()
    runs = (nx.community.louvain_communities(graph, resolution=resolution, seed=s) for s in seeds)
    best, modularity = _most_modular(ties, runs, resolution)
    details |= {"resolution": resolution, "seed": seed, "modularity": modularity}
    return _communities("Louvain", ties, best, details)


def girvan_newman(
    data: Any, threshold: float | None = None, k: int | None = None, mode: str = "rows"
) -> Clustering:
    """Find communities by cutting the ties of highest betweenness, one at a time.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        One-mode ties, or two-mode data, of which a `projection` is used.
    threshold : float, optional
        The positive ties that reach it make the binary network that is cut. By default it is the
        lowest that leaves a network sparse enough to cut quickly.
    k : int, optional
        The number of communities, the residual apart; by default that of highest modularity.
    mode : {"rows", "columns"}, default "rows"
        Which units of two-mode data to use.

    Returns
    -------
    Clustering
        Units left without a tie form a residual cluster.
    """
    ties = _with_ties(Ties.of(data, mode).strong(threshold))
    if threshold is None:
        threshold = _lowest_threshold(ties, QUICK_WORK)
        ties = ties.strong(threshold)
    linked = int((~ties.isolated()).sum())
    work = linked * len(ties.weights) ** 2
    if work > MOST_WORK:
        raise InputError(
            f"Girvan-Newman is too slow for {len(ties.weights):,} ties among {linked:,} units. "
            "Raise the threshold, or use Louvain or signed communities."
        )
    if work > 10 * QUICK_WORK:
        logging.getLogger("blockfit").info(
            "Girvan-Newman is slow on %d ties; a higher threshold is quicker.", len(ties.weights)
        )
    binary = ties._replace(weights=np.ones(len(ties.weights)))
    levels: Iterable[Any] = _girvan_newman_levels(binary)
    if k is not None:
        coarsest = next(iter(levels))
        whole(k, "k, for the network at this threshold,", len(coarsest), linked)
        levels = [next(level for level in chain([coarsest], levels) if len(level) == k)]
    best, modularity = _most_modular(binary, levels)
    details = {"threshold": threshold, "modularity": modularity}
    return _communities("Girvan-Newman", ties, best, details)


def _girvan_newman_levels(ties: Ties) -> Iterator[Iterable[set[int]]]:
    """The components of the linked units, at first and after each split."""
    import networkx as nx
    import rustworkx

    pairs = list(zip(ties.first.tolist(), ties.second.tolist(), strict=True))
    # rustworkx finds betweenness far sooner than networkx, on a copy that loses the same ties.
    copy = rustworkx.PyGraph()
    _, linked_only = np.unique(pairs, return_inverse=True)
    copy.extend_from_edge_list(list(map(tuple, linked_only.reshape(-1, 2).tolist())))

    def most_between(_: nx.Graph) -> tuple[int, int]:
        # One thread and rounding, so that the first of equal ties is cut on every machine.
        found = rustworkx.edge_betweenness_centrality(copy, False, len(ties.labels) + 1)
        edge = list(found.keys())[np.fromiter(found.values(), float).round(6).argmax()]
        copy.remove_edge_from_index(edge)
        return pairs[edge]

    graph = nx.Graph(pairs)
    yield list(nx.connected_components(graph))
    yield from nx.community.girvan_newman(graph, most_between)


def signed_communities(
    data: Any,
    mode: str = "rows",
    *,
    resolution: float = 1.0,
    negative_resolution: float = 1.0,
    seed: int = 1,
    jobs: int | None = None,
) -> Clustering:
    """Find Traag and Bruggeman's (2009) communities of positive and negative ties.

    They have more positive and less negative weight inside than the units' positive and negative
    degrees lead one to expect.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        One-mode ties, or two-mode data, of which a `projection` is used.
    mode : {"rows", "columns"}, default "rows"
        Which units of two-mode data to use.
    resolution, negative_resolution : float, default 1.0
        What the expected positive weight, and the expected negative weight, are multiplied by.
    seed : int, default 1
        Seeds the random draws.
    jobs : int, optional
        The number of threads; all cores by default.

    Returns
    -------
    Clustering
        Units without a tie form a residual cluster.
    """
    ties = _with_ties(Ties.of(data, mode))
    details = {
        "resolution": number(resolution, "resolution", 0),
        "negative_resolution": number(negative_resolution, "negative_resolution", 0),
        "seed": seed,
    }
    within_limit(len(ties.labels), "The search for signed communities", MAX_SIGNED_UNITS)
    # The outer product of each of these is a sign's expected weights.
    friendly, hostile = _expected(ties, 1, resolution), _expected(ties, -1, negative_resolution)
    gains = ties.matrix().toarray() - np.outer(friendly, friendly) + np.outer(hostile, hostile)
    np.fill_diagonal(gains, 0)
    # The most gain inside clusters is the least imbalance of the network of gains.
    steps = np.round(gains / (abs(gains).max() or 1) * WEIGHT_STEPS)
    network, model = Network(steps, signed=True), Blockmodel(image="balance")
    best = fit(network, model, "search", seed=seed, jobs=jobs, effort=SEARCH_EFFORT).partition.rows
    modularity = _modularity(ties, best, resolution, negative_resolution)
    return _communities("Signed communities", ties, best, details | {"modularity": modularity})


def _most_modular(
    ties: Ties, partitions: Iterable[Iterable[set[int]]], resolution: float = 1.0
) -> tuple[np.ndarray, float]:
    """Each unit's community in the first partition of highest modularity, and that modularity."""

    def scored(communities: Iterable[set[int]]) -> tuple[np.ndarray, float]:
        membership = np.zeros(len(ties.labels), int)
        for community, units in enumerate(communities):
            membership[list(units)] = community
        return membership, _modularity(ties, membership, resolution)

    return max(map(scored, partitions), key=lambda each: round(each[1], 12))


def _modularity(
    ties: Ties, membership: np.ndarray, resolution: float, negative_resolution: float = 1.0
) -> float:
    """Traag and Bruggeman's, which is Newman's where no tie is negative."""
    inside = ties.weights[membership[ties.first] == membership[ties.second]].sum()
    friendly = np.bincount(membership, _expected(ties, 1, resolution))
    hostile = np.bincount(membership, _expected(ties, -1, negative_resolution))
    gain = 2 * inside - friendly @ friendly + hostile @ hostile
    return float(gain / (2 * abs(ties.weights).sum()))


def _expected(ties: Ties, sign: int, resolution: float) -> np.ndarray:
    weights, units = np.maximum(sign * ties.weights, 0), len(ties.labels)
    degrees = np.bincount(ties.first, weights, units) + np.bincount(ties.second, weights, units)
    return degrees * math.sqrt(resolution / (degrees.sum() or 1))


def _communities(method: str, ties: Ties, membership: Any, details: dict[str, Any]) -> Clustering:
    group = np.where(ties.isolated(), UNCLASSIFIED, membership)
    return Clustering.of(method, ties, group, **details, n_ties=len(ties.weights))


def _with_ties(ties: Ties) -> Ties:
    if not len(ties.weights):
        raise InputError("No tie is left to find communities in; is the threshold too high?")
    return ties


def _lowest_threshold(ties: Ties, work: float) -> float:
    most = int(math.sqrt(work / len(ties.labels)))
    values, counts = np.unique(ties.weights, return_counts=True)
    affordable = values[counts[::-1].cumsum()[::-1] <= most]
    return float(affordable[0] if len(affordable) else values[-1])
