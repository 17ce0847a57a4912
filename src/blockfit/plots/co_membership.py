"""How often each pair of units shares a cluster when the data are resampled."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from blockfit.analysis.inference.stability import Confidence, together
from blockfit.analysis.results import counted
from blockfit.plots import style
from blockfit.plots.keys import Key
from blockfit.plots.lettering import fitted, widest
from blockfit.plots.margins import cluster_titles, draw_members
from blockfit.plots.sheet import GAP, MARGIN, Sheet, every, title_height

MOST_LABELS, MOST_UNITS = 46, 1_000
_SHARES = LinearSegmentedColormap.from_list("", ["white", style.POSITIVE_FILL, "#0b3d6e"])


def plot_co_membership(confidence: Confidence, mode: int = 0) -> Figure:
    """Draw the share of resamples that put each pair together, with each cluster framed.

    Parameters
    ----------
    confidence : Confidence
        From `blockfit.analysis.confidence`.
    mode : {0, 1}, default 0
        0 for the rows, 1 for the columns.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    fit, stability = confidence.fit, confidence.stability(mode).to_numpy()
    everyone = np.lexsort((-stability, fit.partition[mode]))
    order = everyone[:: -(-len(everyone) // MOST_UNITS)]
    units, kind = fit.nouns.units[mode], fit.nouns.cluster(mode).one
    labels = fit.labels[mode][everyone].astype(str).tolist()
    is_labelled = len(labels) <= MOST_LABELS
    size = style.KEY_SIZE if len(labels) <= 30 else style.LEAST_SIZE
    labels = [fitted(label, 1.3, size) for label in labels] if is_labelled else labels
    drawn, starts, counts = np.unique(
        fit.partition[mode][order], return_index=True, return_counts=True
    )
    titles, jaccard = cluster_titles(fit, mode), confidence.clusters(mode)["jaccard"].to_numpy()
    captions = [
        f"{fitted(titles[at], 0.65)}: " * is_labelled + f"{jaccard[at]:.2f}" for at in drawn
    ]
    left = MARGIN + (widest(labels, size) + GAP if is_labelled else 1.7)
    right = widest(captions) + GAP + MARGIN
    side = min(style.WIDTH - left - right, max(0.3 * len(order), 2))
    width = max(left + side + right, 4)
    title = f"How often two {units.many} share a {kind}, in "
    title += counted(confidence.resamples, "resample")
    look: dict[str, Any] = {"fill": False, "ec": style.NEGATIVE, "lw": 1.2}
    notes = [
        f"The columns are the same {units.many}, in the same order, with the most stable first. "
        f"The figure at the right is the {kind}'s mean Jaccard index, which is 1 if it always "
        "comes back whole."
    ]
    key = Key([Patch(label=f"A {kind} of the fit", **look)], width - 2 * MARGIN, notes)
    top = title_height(title, width)
    sheet = Sheet(width, top + side + 0.55 + key.height + MARGIN)
    sheet.title(title, width)
    axes = sheet.axes(left, top, side, side)
    shares = together(confidence.draws[-mode][:, order])
    image = axes.imshow(shares, _SHARES, vmin=0, vmax=1, interpolation="none")
    for start, count in zip(starts - 0.5, counts, strict=True):
        axes.add_patch(Rectangle((start, start), count, count, clip_on=False, zorder=3, **look))
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_color(style.RULE)
    edges = top + side * np.r_[starts, len(order)] / len(order)
    if is_labelled:
        for at, label in enumerate(labels):
            sheet.text(left - GAP, top + side * (at + 0.5) / len(labels), label, size, ha="right")
    else:
        sizes = np.bincount(fit.partition[mode])
        firsts = sizes.cumsum() - sizes
        members = [labels[firsts[at] : firsts[at] + sizes[at]] for at in drawn]
        shown = [titles[at] for at in drawn]
        draw_members(sheet, (MARGIN, left), edges, shown, sizes[drawn].tolist(), members)
    step = every(len(drawn), side, 0.1)
    places = style.spread(((edges[:-1] + edges[1:]) / 2)[::step], 0.1, (top, top + side))
    for place, caption in zip(places, captions[::step], strict=True):
        sheet.text(left + side + GAP, place, caption)
    sheet.colour_bar(image, top + side + 0.12, left, "Share of resamples")
    sheet.key(key, top + side + 0.55)
    return sheet.figure
