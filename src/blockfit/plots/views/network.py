"""A one-mode signed network, drawn on a ring so that labels stay apart."""

from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from blockfit.analysis import Clustering
from blockfit.analysis.views.ties import Ties
from blockfit.core.checks import number
from blockfit.plots import style
from blockfit.plots.keys import Key, sample
from blockfit.plots.ring import Ring
from blockfit.plots.sheet import GAP, MARGIN, Sheet, title_height
from blockfit.plots.views.marks import Groups

MOST_TIES = 1200
_MOST_SORTED = 900  # units that are put beside those with like ties
_SIGNS = {1: (style.POSITIVE, "solid", "Positive"), -1: (style.NEGATIVE, (0, (4, 2)), "Negative")}


def plot_signed_network(
    data: Any, clusters: Any = None, threshold: float = 0, title: str | None = None
) -> Figure:
    """Draw positive ties solid and negative ties dashed, with each cluster on one arc of a ring.

    Of a dense network, each unit's strongest ties of each sign are drawn, and the title says so.

    Parameters
    ----------
    data : Network, path, DataFrame, array, graph or Clustering
        One-mode data, two-mode data (whose rows are projected), or a method's result.
    clusters : Fit, Clustering, Series or dict, optional
        The clusters to show: a result that has them, or each unit's cluster by label.
    threshold : float, default 0
        Draw only ties of this absolute weight or more.
    title : str, optional
        The start of the title; by default the method's name, or "Network".

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    if isinstance(data, Clustering):
        ties, title = data.ties, title or data.method
        clusters = data if clusters is None else clusters
    else:
        ties = Ties.of(data)
    ties = ties.where(abs(ties.weights) >= number(threshold, "threshold", 0))
    groups, units = Groups.of(clusters, ties.labels), len(ties.labels)
    ring, drawn = Ring(_angles(ties, groups), ties.labels.astype(str)), _strongest(ties)
    count = f"{len(ties.weights):,} ties"
    if len(drawn.weights) < len(ties.weights):
        count = f"the strongest {len(drawn.weights):,} of {count}"
    title = f"{title or 'Network'}: {units:,} units, {count}"
    parts = {sign: drawn.where(drawn.weights * sign > 0) for sign in _SIGNS}
    parts = {sign: part for sign, part in parts.items() if len(part.weights)}
    entries = groups.entries()
    entries += [sample(_SIGNS[at][2], color=_SIGNS[at][0], ls=_SIGNS[at][1]) for at in parts]
    notes = ["Stronger ties are wider."] * (len(np.unique(abs(drawn.weights))) > 1)
    key = Key(entries, style.WIDTH - 2 * MARGIN, notes + ring.notes)
    top = title_height(title, style.WIDTH)
    sheet = Sheet(style.WIDTH, top + ring.side + GAP + key.height + MARGIN)
    sheet.title(title, style.WIDTH)
    axes, points = ring.draw(sheet, top), ring.points
    groups.scatter(axes, points, float(np.clip((380 * ring.radius / units) ** 2, 4, 36)))
    for sign, part in reversed(parts.items()):
        chords = PathCollection(
            list(map(_chord, points[part.first], points[part.second])),
            facecolors="none",
            edgecolors=_SIGNS[sign][0],
            linestyles=[_SIGNS[sign][1]],
            linewidths=0.25 + 0.9 * abs(part.weights) / abs(ties.weights).max(),
            alpha=float(np.clip(9 / len(drawn.weights) ** 0.5, 0.25, 0.9)),
        )
        axes.add_collection(chords, autolim=False)
    sheet.key(key, top + ring.side + GAP)
    return sheet.figure


def _angles(ties: Ties, groups: Groups) -> np.ndarray:
    """Clockwise from the top, by cluster; within one, units with like ties stand together."""
    units = len(ties.labels)
    place = np.arange(units)
    if 2 < units <= _MOST_SORTED:
        from scipy.cluster.hierarchy import leaves_list, linkage

        profiles = ties.matrix().toarray()
        np.fill_diagonal(profiles, profiles.max(axis=1))
        profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-300)
        place = leaves_list(linkage(_distances(profiles), "average")).argsort()
    gap = max(1, units / 100) * (1 < len(groups.names) <= 30)
    slots = np.lexsort((place, groups.cluster)).argsort() + gap * groups.cluster
    return np.pi / 2 - 2 * np.pi * (slots + 0.5 + gap / 2) / (units + gap * len(groups.names))


def _distances(profiles: np.ndarray) -> np.ndarray:
    return np.maximum(1 - profiles @ profiles.T, 0)[np.triu_indices(len(profiles), 1)]


def _strongest(ties: Ties) -> Ties:
    if len(ties.weights) <= MOST_TIES:
        return ties
    # A tie's rank is the better of its two ranks among its ends' ties of that sign.
    bundle = np.r_[ties.first, ties.second] * 2 + np.tile(ties.weights > 0, 2)
    order = np.lexsort((-np.tile(abs(ties.weights), 2), bundle))
    rank = np.empty(len(order), int)
    rank[order] = np.arange(len(order)) - np.searchsorted(bundle[order], bundle[order])
    best = np.lexsort((-abs(ties.weights), rank.reshape(2, -1).min(axis=0)))
    return ties.where(best[: max(MOST_TIES, len(ties.labels))])


def _chord(start: np.ndarray, end: np.ndarray) -> Path:
    """Bent towards the centre, so that ties between neighbours stay visible."""
    bend = (start + end) / 2 * max(0.85 - 0.45 * float(np.hypot(*(start - end))), 0)
    return Path([start, bend, end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
