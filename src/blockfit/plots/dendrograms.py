"""Ward's trees, coloured by a fit's clusters."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from scipy.cluster.hierarchy import leaves_list

from blockfit.analysis.fits import problem_of, with_data
from blockfit.analysis.indirect import ward_trees
from blockfit.core.fit import Fit
from blockfit.core.wording import capital
from blockfit.plots import style
from blockfit.plots.keys import key_below, labelled_note, sample, title_above
from blockfit.plots.lettering import fitted
from blockfit.plots.margins import cluster_titles
from blockfit.plots.raster import UNSETTLED, unit_labels
from blockfit.plots.sheet import every

_MIXED = "#999999"
_MOST_KEYED = 16  # clusters that have a colour and a marker of their own
_AROUND = 2.0  # inches of height for all but the tree


def plot_dendrograms(fit: Fit, data: Any = None, *, title: str | None = None) -> Figure:
    """Draw Ward's tree of each mode, with the cut into k and each unit's cluster in the fit.

    For a direct fit this shows where the two methods part: a branch is grey if it mixes clusters.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    title : str, optional
        A title above the figure; none by default.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    trees = ward_trees(problem_of(fit := with_data(fit, data)))
    keys = 0.14 * max(min(max(np.ravel(fit.k)), _MOST_KEYED) // 3 - 2, 0)
    tall = float(np.clip(0.12 * (max(map(len, trees)) + 2), 1.5, style.HEIGHT - _AROUND - keys))
    figure = style.new_figure(height=tall + _AROUND + keys - 0.2 * (not title))
    title_above(figure, title or "")
    for mode, part in enumerate(figure.subfigures(1, len(trees), squeeze=False)[0]):
        _draw_tree(part, trees[mode], fit, mode, tall)
    return figure


def _draw_tree(part: SubFigure, tree: np.ndarray, fit: Fit, mode: int, tall: float) -> None:
    axes, units, names = part.add_subplot(), len(tree) + 1, cluster_titles(fit, mode)
    is_keyed = len(names) <= _MOST_KEYED
    order = leaves_list(tree) if len(tree) else np.zeros(1, int)
    # For leaves and then merges: the place down the page, the height, and the cluster if just one.
    place = np.r_[np.argsort(order), np.zeros(len(tree))]
    height = np.r_[np.zeros(units), tree[:, 2]]
    cluster = np.r_[fit.partition[mode], np.full(len(tree), -1)]
    lines, colours = [], []
    for node, (a, b) in enumerate(tree[:, :2].astype(int), units):
        place[node] = (place[a] + place[b]) / 2
        cluster[node] = cluster[a] if cluster[a] == cluster[b] else -1
        for child in (a, b):
            corner = (height[node], place[child])
            lines.append([(height[child], place[child]), corner, (height[node], place[node])])
            own = style.cluster_colour(cluster[child]) if is_keyed else style.INK
            colours.append(own if cluster[child] >= 0 else _MIXED)
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.7))
    noun, kind = fit.nouns.units[mode].many, fit.nouns.cluster(mode)
    style.tidy(axes, capital(noun), "Ward's distance")
    step, far = every(units + 1, tall), height.max() or 1
    entries = [] if is_keyed else [sample(f"One {kind.one}", color=style.INK, lw=0.9)]
    for at, name in enumerate(names * is_keyed):
        look: dict[str, Any] = {"color": style.cluster_colour(at), "mew": 0}
        look["marker"] = style.cluster_marker(at)
        leaves = place[:units][cluster[:units] == at]
        axes.plot(np.full(len(leaves), -0.025 * far), leaves, ls="none", ms=4 / step**0.5, **look)
        entries.append(sample(style.shortened(name, 20), ls="-", lw=0.9, ms=4, **look))
    if _MIXED in colours:
        entries.append(sample(f"Several {kind.many}", color=_MIXED, lw=0.9))
    if 1 < len(names) < units:
        cut = (tree[-len(names), 2] + tree[1 - len(names), 2]) / 2
        meaning = f"Cut into {len(names)}"
        entries.append(axes.axvline(cut, color=style.INK, ls="--", lw=0.8, label=meaning))
    shown = order[::step]
    labels = unit_labels(fit, mode, shown)
    if not is_keyed:
        labels = [f"{label} ({at + 1})" for label, at in zip(labels, cluster[shown], strict=True)]
    axes.set_yticks(range(0, units, step), [fitted(label, 1.25) for label in labels])
    axes.tick_params(axis="y", length=2 * (step > 1), labelsize=style.LEAST_SIZE)
    axes.spines["left"].set_visible(False)
    axes.set(xlim=(-0.05 * far, 1.03 * far), ylim=(units, -1))
    notes = labelled_note(len(shown), units, noun)
    notes += [UNSETTLED.format(kind.one)] * bool(fit.unsettled[mode][shown].any())
    key_below(part, entries, notes)
