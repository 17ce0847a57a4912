"""Tables drawn as shaded grids."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from blockfit.analysis import TradeOverlap
from blockfit.core.wording import capital
from blockfit.data import as_network
from blockfit.plots import style
from blockfit.plots.keys import Key, labelled_note, swatch, title_above
from blockfit.plots.lettering import fitted, widest
from blockfit.plots.margins import draw_members
from blockfit.plots.sheet import GAP, MARGIN, Sheet, every, title_height
from blockfit.plots.views.marks import SIGNED, Groups, colour_bar, label_ticks

MOST_PIXELS = 1500
MOST_NUMBERED = 15  # communities a side
_LABELS = 1.25 + 2 * GAP  # inches


def plot_ties(data: Any, clusters: Any = None, title: str = "Ties") -> Figure:
    """Draw a matrix of similarities or other ties, with the rows in clusters.

    Missing cells are grey.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    clusters : Fit, Clustering, Series or dict, optional
        The clusters to show: a result that has them, or each unit's cluster by label.
    title : str, default "Ties"
        The title above the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    network = as_network(data)
    square = network.same_units
    table = (network.aligned() if square else network).to_frame()
    groups = Groups.of(clusters, table.index)
    order = np.lexsort((-table.mean(axis=1).fillna(0).to_numpy(), groups.cluster))
    if clusters is not None:
        table = table.iloc[order, order] if square else table.iloc[order]
    rows, columns = table.shape
    is_listed = clusters is not None and rows * style.LEAST_PITCH > style.WIDTH - 2 * _LABELS
    left, below = (
        min(widest(map(style.shortened, labels), style.KEY_SIZE) + 2 * GAP, _LABELS)
        for labels in table.axes
    )
    left, below = MARGIN + (1.8 if is_listed else left), below * (not (is_listed and square))
    wide = min(style.WIDTH - left - 2 * MARGIN, max(0.3 * columns, 2))
    tall = wide if square else float(np.clip(0.15 * rows, 1.5, 5.6))
    width = max(left + wide + 2 * MARGIN, 4)
    notes = labelled_note(-(-rows // every(rows, tall)), rows, "rows") * (not is_listed)
    notes += ["The columns are in the order of the rows."] * (not below)
    entries = [swatch(style.MISSING, "Missing")] * (network.missing is not None)
    key, top = Key(entries, width - 2 * MARGIN, notes), title_height(title, width)
    sheet = Sheet(width, top + tall + below + 0.55 + key.height + MARGIN)
    sheet.title(title, width)
    axes = sheet.axes(left, top, wide, tall)
    largest = max(network.highest, -network.lowest) or 1
    picture = axes.imshow(
        table.to_numpy()[:: rows // MOST_PIXELS + 1, :: columns // MOST_PIXELS + 1],
        SIGNED,
        vmin=-largest,
        vmax=largest,
        aspect="auto",
        interpolation="none",
        extent=(-0.5, columns - 0.5, rows - 0.5, -0.5),
    )
    axes.set(xticks=[], yticks=[])
    sizes = np.bincount(groups.cluster)
    if is_listed:
        edges = top + tall * np.r_[0, sizes.cumsum()] / rows
        members = np.split(table.index.astype(str).to_numpy(), sizes.cumsum()[:-1])
        titles = [groups.title(at) for at in range(len(sizes))]
        lists = [own.tolist() for own in members]
        draw_members(sheet, (MARGIN, left), edges, titles, sizes.tolist(), lists)
    else:
        label_ticks(axes.yaxis, table.index, tall)
    if below:
        label_ticks(axes.xaxis, table.columns, wide, turned=True)
    for edge in sizes.cumsum()[:-1] - 0.5:
        for line in (axes.axhline, axes.axvline)[: 1 + square]:
            line(edge, color=style.INK, linewidth=0.7)
    bar = sheet.colour_bar(picture, top + tall + below + 0.12, left, "Strength of the tie")
    bar.set_xlim(-largest * (network.lowest < 0), largest)
    sheet.key(key, top + tall + below + 0.55)
    return sheet.figure


def plot_jaccard(overlap: TradeOverlap | pd.DataFrame) -> Figure:
    """Draw the Jaccard index of each voting community with each trade community.

    Parameters
    ----------
    overlap : TradeOverlap or DataFrame
        From `blockfit.analysis.trade_overlap` or `jaccard_table`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    title = "Jaccard index"
    table: Any = overlap
    sides: list[Any] = [None, None]
    if isinstance(overlap, TradeOverlap):
        title += (
            f" on {len(overlap.countries.matched)} countries; adjusted Rand index {overlap.ari:.2f}"
        )
        table, sides = overlap.jaccard, [overlap.votes, overlap.trade]
    rows, columns = table.shape
    wide, tall = np.clip(0.6 * columns, 2.2, 4.3), np.clip(0.4 * rows, 1.2, 6)
    figure = style.new_figure(wide + 2.2, tall + 1.4)
    axes = figure.add_subplot()
    picture = axes.imshow(table, SIGNED, vmin=-1, vmax=1, aspect="auto", interpolation="none")
    title_above(figure, title)
    style.tidy(axes, "", *(capital(str(each.name or "")) for each in table.axes[::-1]))
    texts = [
        [
            fitted(
                f"{'residual' if n == side.residual else n} ({side.sizes[n]})"
                if side is not None
                else n,
                1,
            )
            for n in names
        ]
        for names, side in zip(table.axes, sides, strict=True)
    ]
    label_ticks(axes.yaxis, texts[0], tall)
    label_ticks(axes.xaxis, texts[1], wide, widest(texts[1], style.KEY_SIZE) > wide / columns - GAP)
    if max(table.shape) <= MOST_NUMBERED:
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": style.KEY_SIZE}
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            axes.text(
                column, row, f"{value:.2f}", color=style.EMPTY if value > 0.7 else style.INK, **look
            )
    colour_bar(axes, picture, "Jaccard index").ax.set_ylim(0, 1)
    return figure
