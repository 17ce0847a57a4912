"""Rigsby and Solka's plots: the equivalence tree, each actor's change, and the summed change."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from blockfit.analysis import AllegianceCurve
from blockfit.plots import style
from blockfit.plots.keys import key_below, labelled_note, swatch, title_above
from blockfit.plots.views.marks import SIGNED, colour_bar, label_ticks

_MOST_LEAVES = 300


def plot_allegiance(curve: AllegianceCurve) -> Figure:
    """Draw the change of allegiance with k, summed above and by actor below.

    Parameters
    ----------
    curve : AllegianceCurve
        From `blockfit.analysis.allegiance_curve`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    height, steps = float(np.clip(0.12 * len(curve.change), 2, 5.6)), range(curve.change.shape[1])
    figure = style.new_figure(height=height + 3)
    has_tree = curve.tree is not None and 1 < len(curve.change) <= _MOST_LEAVES
    grid = figure.add_gridspec(
        2, 1 + has_tree, height_ratios=(1.3, height), width_ratios=(1, 3)[not has_tree :]
    )
    summed = figure.add_subplot(grid[0, -1])
    actors = figure.add_subplot(grid[1, -1], sharex=summed)

    totals = curve.summed_change
    summed.bar(steps, totals, 0.7, color=np.where(totals >= 0, style.POSITIVE, style.NEGATIVE))
    summed.axhline(0, color=style.MUTED, linewidth=0.6)
    title_above(figure, f"Allegiance at alpha {curve.alpha:.3g}: estimated k = {curve.k}")
    style.tidy(summed, "", "", "Summed change")

    order = np.lexsort(curve.partitions.to_numpy().T[::-1])
    if has_tree:
        order = _draw_tree(figure.add_subplot(grid[1, 0]), curve.tree)
    change = curve.change.iloc[order]
    # The first column is a level and not a change, so it must not set the scale.
    largest = abs(change.iloc[:, 1:].to_numpy()).max(initial=0) or change.to_numpy().max() or 1
    picture = actors.imshow(
        change, SIGNED, vmin=-largest, vmax=largest, aspect="auto", interpolation="none"
    )
    style.tidy(actors, "Change for each actor", "Number of clusters, k")
    every = len(steps) // 16 + 1
    actors.set_xticks(steps[::every], [str(k) for k in change.columns[::every]])
    named = label_ticks(actors.yaxis, change.index, height)
    for axes in (summed, actors):
        after = list(change.columns).index(curve.k) + 0.5
        line = axes.axvline(after, color=style.INK, ls="--", lw=0.8, label="After the estimated k")
    colour_bar(actors, picture, "Change in allegiance", extend="max")
    entries = [swatch(style.POSITIVE, "Allegiance rises"), swatch(style.NEGATIVE, "It falls"), line]
    key_below(figure, entries, labelled_note(named, len(change), "actors"))
    return figure


def _draw_tree(axes: Axes, tree: np.ndarray | None) -> np.ndarray:
    """Returns the actors in the order of the leaves."""
    from scipy.cluster.hierarchy import dendrogram

    layout = dendrogram(tree, no_plot=True)
    rows = (np.array(layout["icoord"]) - 5) / 10  # SciPy puts its leaves at 5, 15, 25
    lines = np.stack([layout["dcoord"], rows], axis=2)
    axes.add_collection(LineCollection(list(lines), colors=style.MUTED, linewidths=0.7))
    axes.set(xlim=(lines[:, :, 0].max() * 1.03 or 1, 0), ylim=(len(layout["leaves"]) - 0.5, -0.5))
    style.tidy(axes, "Equivalence", "Distance")
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    return np.array(layout["leaves"])
