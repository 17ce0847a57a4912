"""Diplomatic paths (Magu and Mateos 2018): chains of like-minded states between two others."""

import difflib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.views.path_search import NOBODY, best_paths
from blockfit.analysis.views.similarity import THRESHOLD, similarity_of
from blockfit.core.checks import number, whole, within_limit
from blockfit.errors import InputError

MAX_EDGES = 6
MAX_UNITS_FOR_ALL_PAIRS = 1000


@dataclass(frozen=True)
class DiplomaticPath:
    """The best chain between two units. It is false if there is none.

    Attributes
    ----------
    source, target : label
        The two ends.
    max_edges, threshold : number
        As they were given to `diplomatic_path`.
    path : tuple
        The units from source to target; empty if there is no path.
    similarities : tuple of float
        That of each edge.
    mean : float or None
        Their mean; None if there is no path.
    edges_needed : int or None
        If there is no path, the fewest edges that join the two at this threshold; None if no number
        would.
    threshold_needed : float or None
        If there is no path, the highest threshold at which one within `max_edges` exists; None if
        no threshold would give one.
    """

    source: Any
    target: Any
    max_edges: int
    threshold: float | None
    path: tuple[Any, ...] = ()
    similarities: tuple[float, ...] = ()
    mean: float | None = None
    edges_needed: int | None = None
    threshold_needed: float | None = None

    @property
    def steps(self) -> pd.DataFrame:
        """A DataFrame with a row for each edge: from, to and similarity."""
        ends = {"from": self.path[:-1], "to": self.path[1:], "similarity": self.similarities}
        return pd.DataFrame(ends, pd.RangeIndex(1, len(self.similarities) + 1, name="step"))

    def __bool__(self) -> bool:
        return bool(self.path)

    def __str__(self) -> str:
        if self.path:
            return f"{' - '.join(map(str, self.path))}: mean similarity {self.mean:.3f}"
        text = f"No path of at most {self.max_edges} edge{'s' * (self.max_edges > 1)} joins "
        text += f"{self.source} and {self.target}"
        text += "." if self.threshold is None else f" at similarity {self.threshold:g} or more."
        if self.edges_needed:
            text += f" The shortest has {self.edges_needed} edges."
        else:
            text += " Nor does a longer one."
        if self.threshold_needed is not None:
            # Rounded down, so that the figure shown does give a path.
            lower = np.floor(self.threshold_needed * 1e3) / 1e3
            text += f" At threshold {lower:g} there is one of at most {self.max_edges}."
        return text


def diplomatic_path(
    data: Any, source: Any, target: Any, max_edges: int = 3, threshold: float | None = THRESHOLD
) -> DiplomaticPath:
    """Find the simple path between two units with the highest mean similarity.

    The search is exact. Of equal paths the shortest wins, and then the first by label.

    Parameters
    ----------
    data : Network, path or DataFrame
        Votes, or a square table of similarities.
    source, target : label
        The two ends.
    max_edges : int, default 3
        The most edges that a path may have, up to 6.
    threshold : float or None, default 0.55
        The least similarity that counts as an edge. None keeps every tie.

    Returns
    -------
    DiplomaticPath
        The path, or else what would give one.
    """
    max_edges = whole(max_edges, "max_edges", 1, MAX_EDGES)
    labels, similarity, weights = _prepared(data, threshold)
    start, end = _position(labels, source), _position(labels, target)
    if start == end:
        raise InputError(f"A path needs two different units, not {str(source)!r} twice.")
    source, target = labels[[start, end]].tolist()
    question = (source, target, max_edges, threshold)
    # Searching from the earlier label gives one answer for both directions.
    paths, _ = best_paths(weights, np.array([min(start, end)]), max(start, end), max_edges)
    path = paths[0][paths[0] != NOBODY][:: 1 if start < end else -1]
    if not len(path):
        return DiplomaticPath(
            *question,
            edges_needed=_fewest_edges(weights, start, end),
            threshold_needed=_widest(similarity, start, end, max_edges),
        )
    steps = similarity[path[:-1], path[1:]]
    return DiplomaticPath(
        *question, tuple(labels[path].tolist()), tuple(steps.tolist()), float(steps.mean())
    )


def diplomatic_paths(
    data: Any, max_edges: int = 3, threshold: float | None = THRESHOLD
) -> pd.DataFrame:
    """Find the best path of every pair, once.

    Parameters
    ----------
    data : Network, path or DataFrame
        Votes, or a square table of similarities.
    max_edges : int, default 3
        The most edges that a path may have, up to 6.
    threshold : float or None, default 0.55
        The least similarity that counts as an edge. None keeps every tie.

    Returns
    -------
    DataFrame
        `mean`, `edges` and `path` by source and target. A pair with no path has NaN, 0 and an empty
        tuple.
    """
    max_edges = whole(max_edges, "max_edges", 1, MAX_EDGES)
    labels, similarity, weights = _prepared(data, threshold)
    within_limit(len(labels), "The search for all paths", MAX_UNITS_FOR_ALL_PAIRS)
    ends = range(len(labels))
    paths = np.vstack([best_paths(weights, np.arange(end), end, max_edges)[0] for end in ends])
    targets, sources = np.tril_indices(len(labels), -1)
    taken = paths[:, 1:] != NOBODY
    edges = taken.sum(axis=1)
    totals = np.where(taken, similarity[paths[:, :-1], paths[:, 1:]], 0).sum(axis=1)
    names, routes = labels.to_numpy(object), np.empty(len(paths), object)
    routes.fill(())
    for count in range(1, max_edges + 1):
        steps = names[paths[edges == count, : count + 1].T]
        routes[edges == count] = np.fromiter(zip(*steps, strict=True), object)
    table = {
        "mean": totals / np.where(edges, edges, np.nan),
        "edges": edges,
        "path": routes,
    }
    index = pd.MultiIndex([labels, labels], [sources, targets], names=["source", "target"])
    return pd.DataFrame(table, index).iloc[np.lexsort((targets, sources))]


def intermediaries(data: Any, max_edges: int = 3, threshold: float | None = THRESHOLD) -> pd.Series:
    """Count, for each unit, the other pairs whose best path passes through it.

    Parameters
    ----------
    data : Network, path or DataFrame
        Votes, similarities, or the table from `diplomatic_paths`, whose paths are then taken as
        they are.
    max_edges : int, default 3
        The most edges that a path may have, up to 6.
    threshold : float or None, default 0.55
        The least similarity that counts as an edge. None keeps every tie.

    Returns
    -------
    Series
        The counts by label, most first.
    """
    found = isinstance(data, pd.DataFrame) and data.index.names == ["source", "target"]
    paths = data if found else diplomatic_paths(data, max_edges, threshold)
    between = pd.Series([unit for path in paths["path"] for unit in path[1:-1]], dtype=object)
    counts = between.value_counts().reindex(paths.index.levels[0].rename(None), fill_value=0)
    return counts.sort_values(ascending=False, kind="stable").rename("paths")


def _prepared(data: Any, threshold: float | None) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Sorted labels, similarities with -inf for no tie, and the search's weights."""
    least = -np.inf if threshold is None else number(threshold, "threshold")
    table = similarity_of(data)
    order = table.index.argsort()
    similarity = np.nan_to_num(table.to_numpy()[np.ix_(order, order)], nan=-np.inf)
    np.fill_diagonal(similarity, -np.inf)
    largest = abs(similarity[np.isfinite(similarity)]).max(initial=0) or 1
    weights = np.where(similarity >= least, similarity / largest, -np.inf)
    return table.index[order], similarity, np.ascontiguousarray(weights)


def _position(labels: pd.Index, label: Any) -> int:
    names = [str(name) for name in labels]
    if str(label) in names:
        return names.index(str(label))
    close = difflib.get_close_matches(str(label).title(), names, 1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"The data have no unit labelled {str(label)!r}.{hint}")


def _fewest_edges(weights: np.ndarray, start: int, end: int) -> int | None:
    from scipy.sparse.csgraph import shortest_path

    edges = shortest_path(np.isfinite(weights), unweighted=True, indices=start)[end]
    return int(edges) if np.isfinite(edges) else None


def _widest(similarity: np.ndarray, start: int, end: int, max_edges: int) -> float | None:
    """The strongest that the weakest tie of a path can be."""
    weakest = similarity[start]
    for _ in range(max_edges - 1):
        weakest = np.maximum(weakest, np.minimum(weakest[:, None], similarity).max(axis=0))
    return float(weakest[end]) if np.isfinite(weakest[end]) else None
