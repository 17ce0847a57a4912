"""Bar charts and the chain of a diplomatic path."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blockfit.analysis import Centrality, DiplomaticPath
from blockfit.analysis.views.table import DIRECT
from blockfit.core.wording import capital
from blockfit.plots import style
from blockfit.plots.keys import key_below, sample, swatch, title_above
from blockfit.plots.lettering import fitted
from blockfit.plots.views.marks import MOST_IN_KEY, Groups

BARS_IN_A_PANEL = 70
MOST_BARS = 3 * BARS_IN_A_PANEL


def plot_centrality(centrality: Centrality) -> Figure:
    """Draw every unit's score in falling order; of a large network, the two extremes.

    Parameters
    ----------
    centrality : Centrality
        From `blockfit.analysis.eigenvector_centrality`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    scores = centrality.scores.sort_values(ascending=False, kind="stable")
    title = "Eigenvector centrality"
    camps = {"Positive": (style.POSITIVE, scores > 0), "Negative": (style.NEGATIVE, scores < 0)}
    entries = [
        swatch(colour, f"{name} camp ({own.sum():,})") for name, (colour, own) in camps.items()
    ]
    if len(scores) > MOST_BARS:
        scores = pd.concat([scores.iloc[:BARS_IN_A_PANEL], scores.iloc[-BARS_IN_A_PANEL:]])
        title += f": the {BARS_IN_A_PANEL} highest and lowest"
    colours = np.where(scores >= 0, style.POSITIVE, style.NEGATIVE)
    return _bars_in_panels(scores, colours, title, entries)


def plot_actor_allegiance(allegiance: pd.Series, clusters: Any) -> Figure:
    """Draw each actor's allegiance, cluster by cluster; of a large network, the lowest.

    Parameters
    ----------
    allegiance : Series
        From `blockfit.analysis.allegiance`.
    clusters : Fit, Clustering, Series or dict
        The clusters to show: a result that has them, or each unit's cluster by label.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    title = "Allegiance, by cluster"
    if len(allegiance) > MOST_BARS:
        if isinstance(clusters, list | np.ndarray):
            clusters = pd.Series(clusters, allegiance.index)
        allegiance = allegiance.nsmallest(2 * BARS_IN_A_PANEL)
        title += f": the lowest {len(allegiance)}"
    groups = Groups.of(clusters, allegiance.index)
    order = np.lexsort((-allegiance.to_numpy(), groups.cluster))
    cluster, shown = groups.cluster[order], allegiance.iloc[order]
    present = np.unique(cluster).tolist()
    # A number after each name tells the clusters apart where colour cannot.
    shown = shown.set_axis(
        [f"{label} ({at + 1})" for label, at in zip(shown.index, cluster, strict=True)]
    )
    colours = np.array([style.cluster_colour(at) for at in cluster])
    entries = [swatch(style.cluster_colour(at), f"({at + 1}) {groups.title(at)}") for at in present]
    if len(present) > MOST_IN_KEY:
        colours = np.full(len(cluster), style.POSITIVE)
        entries = [swatch(style.POSITIVE, "An actor, with the number of its cluster")]
    return _bars_in_panels(shown, colours, title, entries)


def plot_intermediaries(ranking: pd.Series, top: int = 20) -> Figure:
    """Draw a bar for each of the units that lie on most diplomatic paths.

    Parameters
    ----------
    ranking : Series
        From `blockfit.analysis.intermediaries`.
    top : int, default 20
        How many units to draw.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    shown = ranking.iloc[:top]
    figure = style.new_figure(height=1 + max(0.11 * len(shown), min(0.2 * len(shown), 7.5)))
    axes = figure.add_subplot()
    _bars(axes, shown, style.POSITIVE, "Intermediaries", "Best paths that pass through", "{:,.0f}")
    return figure


def plot_path(path: DiplomaticPath) -> Figure:
    """Draw the chain of units with each tie's similarity, or the reason that there is none.

    Parameters
    ----------
    path : DiplomaticPath
        From `blockfit.analysis.diplomatic_path`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    stops = path.path or (path.source, path.target)
    figure = style.new_figure(style.WIDTH / 2, min(1.1 + 0.42 * len(stops), style.HEIGHT))
    axes = figure.add_subplot()
    title_above(figure, f"Diplomatic path: mean similarity {path.mean:.3f}" if path else str(path))
    axes.set_axis_off()
    axes.set(xlim=(-0.6, 2.4), ylim=(len(stops) - 0.6, -0.4))
    entries: dict[str, Any] = {}
    for at, similarity in enumerate(path.similarities):
        look: dict[str, Any] = (
            {"color": style.POSITIVE} if similarity > 0 else {"color": style.NEGATIVE, "ls": "--"}
        )
        meaning = "Similarity" if similarity > 0 else "Similarity of 0 or less"
        (entries[meaning],) = axes.plot([0, 0], [at, at + 1], zorder=1, label=meaning, **look)
        axes.text(-0.1, at + 0.5, f"{similarity:.3f}", ha="right", va="center", size=style.KEY_SIZE)
    for at, stop in enumerate(stops):
        is_end = at in (0, len(stops) - 1)
        meaning, fill = ("End", style.INK) if is_end else ("Intermediary", style.EMPTY)
        look = {"marker": "o", "mfc": fill, "mec": style.INK, "ms": 6}
        axes.plot(0, at, ls="none", **look)
        entries[meaning] = sample(meaning, **look)
        name = fitted(stop, 2.2, style.FONT_SIZE)
        axes.text(0.14, at, name, va="center", size=style.FONT_SIZE)
    key_below(figure, list(entries.values()))
    return figure


def plot_method_table(table: pd.DataFrame) -> Figure:
    """Draw each method's criterion, adjusted Rand index and time, with the direct fit darker.

    Parameters
    ----------
    table : DataFrame
        From `blockfit.analysis.method_table`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    table = table[table["criterion"].notna()]
    counts = table.filter(like="clusters").to_numpy().tolist()
    names = [
        f"{name} ({','.join(map(str, k))})" for name, k in zip(table.index, counts, strict=True)
    ]
    measures = ["criterion", *table.filter(like="ARI").columns, "seconds"]
    figure = style.new_figure(height=1.1 + 0.22 * len(table))
    colours = np.where(table.index.str.startswith(DIRECT), style.POSITIVE, style.POSITIVE_FILL)
    for axes, measure in zip(figure.subplots(1, len(measures), sharey=True), measures, strict=True):
        form = "{:,.7g}" if measure == "criterion" else "{:.2f}"
        _bars(axes, table[measure].set_axis(names), colours, "", capital(measure), form, 2.2)
        axes.set_xticks([])
        axes.spines["bottom"].set_visible(False)
        axes.xaxis.set_label_position("top")
    entries = [
        swatch(style.POSITIVE, "The direct fit"),
        swatch(style.POSITIVE_FILL, "Other methods"),
    ]
    notes = ["Brackets give the numbers of clusters."]
    notes += ["ARI is the adjusted Rand index against the direct fit."]
    key_below(figure, entries, notes)
    return figure


def _bars_in_panels(
    values: pd.Series, colours: np.ndarray, title: str, entries: list[Any]
) -> Figure:
    panels = math.ceil(len(values) / BARS_IN_A_PANEL)
    each = math.ceil(len(values) / panels)
    figure = style.new_figure(height=1.6 + max(0.1 * each, min(0.22 * each, 3)))
    title_above(figure, title)
    key_below(figure, entries)
    for at, axes in enumerate(figure.subplots(1, panels, sharex=True, squeeze=False)[0]):
        part = slice(at * each, (at + 1) * each)
        _bars(
            axes,
            values.iloc[part],
            colours[part],
            "",
            capital(str(values.name)),
            longest=1.15,
        )
        axes.tick_params(
            axis="y", labelsize=style.LEAST_SIZE if each > 24 or panels > 1 else style.KEY_SIZE
        )
        axes.locator_params(axis="x", nbins=6 // panels)
        axes.axvline(0, color=style.MUTED, linewidth=0.6)
        axes.set_ylim(each - 0.4, -0.6)
    return figure


def _bars(
    axes: Axes,
    values: pd.Series,
    colours: Any,
    title: str,
    measure: str,
    form: str | None = None,
    longest: float = 2,
) -> None:
    bars = axes.barh(range(len(values)), values, 0.72, color=colours)
    style.tidy(axes, title, measure)
    axes.set_yticks(
        range(len(values)), [fitted(name, longest, style.KEY_SIZE) for name in values.index]
    )
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(values) - 0.4, -0.6)
    if form:
        axes.bar_label(bars, fmt=form, padding=2, fontsize=style.LEAST_SIZE)
        low, high = min(values.min(), 0), max(values.max(), 0) or 1
        axes.set_xlim(low - 0.4 * (high - low) * (low < 0), high + 0.55 * (high - low))
