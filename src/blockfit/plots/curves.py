"""Charts of the sweep, the alpha path and the permutation test."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from blockfit.analysis.diagnostics.judging import Judgement
from blockfit.analysis.inference.permutation import PermutationTest
from blockfit.analysis.inference.resampling import STABLE_JACCARD
from blockfit.analysis.selection.alphas import AlphaPath
from blockfit.analysis.selection.sweep_result import Sweep
from blockfit.core.answer_names import type_names
from blockfit.core.blockmodel import k_text
from blockfit.core.fit import Fit
from blockfit.errors import InputError
from blockfit.plots import style
from blockfit.plots.keys import drawn_entries, key_below
from blockfit.plots.lettering import wrapped

_SWEEP_PANELS = {
    "criterion": "Criterion (lower fits better)",
    "row_stability": "Stability of the weakest {} (Jaccard)",
    "held_out_error": "Held-out error",
    "description_length": "Description length (bits)",
}


def plot_sweep(sweep: Sweep) -> Figure:
    """Draw the criterion with its bounds, and the evidence for choosing k, against k.

    Parameters
    ----------
    sweep : Sweep
        From `blockfit.analysis.sweep`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    table = sweep.table()
    along = table.columns[0]
    groups = [("", table)]
    if along != "k" and (table["row_clusters"] != table["column_clusters"]).any():
        other = "column_clusters"
        if table[along].nunique() == 1:
            along, other = other, along
        groups = [(f"{count} {{{other}}}", part) for count, part in table.groupby(other)]
    nouns = sweep.fits[0].nouns
    kinds = {
        f"{side}_clusters": nouns.cluster(mode).many
        if nouns.cluster(0) != nouns.cluster(1)
        else f"{side} {nouns.cluster(mode).many}"
        for mode, side in enumerate(("row", "column"))
    }
    titles = {
        name: title.format(nouns.cluster(0).one)
        for name, title in _SWEEP_PANELS.items()
        if name in table
    }
    wide = 2 if len(titles) == 4 else len(titles)
    figure = style.new_figure(height=5 if len(titles) == 4 else 3.1)
    panels = dict(zip(titles, np.ravel(figure.subplots(len(titles) // wide, wide)), strict=True))
    left = panels["criterion"]
    proved = (table["status"] == "optimal").all()
    has_bounds = (table["lower_bound"] > 0).any() and not proved
    for number, (label, part) in enumerate(groups):
        # One hue, darker for more clusters, since the lines have an order.
        colour = style.tint("#0b3d6e", 1 - 0.65 * (1 - (number + 1) / len(groups)))
        look = {"color": colour, "marker": style.cluster_marker(number), "ms": 4, "lw": 1.2}
        for name, axes in panels.items():
            meaning = label.format(**kinds) or "The fit at each k"
            axes.plot(part[along], part[name], label=meaning * (axes is left), **look)
        if has_bounds:
            left.plot(
                part[along],
                part["lower_bound"],
                **look | {"ls": ":", "mfc": "none", "ms": 3.5, "lw": 0.8},
            )
    if has_bounds:
        left.plot([], [], ":o", color=style.MUTED, mfc="none", ms=3.5, lw=0.8, label="Lower bound")
    marks: list[tuple[str, Fit | None, str]]
    if sweep.choice is None:
        marks = [("criterion", sweep.elbow, "elbow")]
        marks.append(("description_length", sweep.suggested, "suggested"))
    else:
        line = f"Stable from {STABLE_JACCARD} up" + ("" if sweep.choice.k else "; none is")
        panels["row_stability"].axhline(
            STABLE_JACCARD, color=style.MUTED, ls="--", lw=0.8, label=line
        )
        panels["row_stability"].set_ylim(0, 1.06)
        marks = [("row_stability", sweep.suggested, "suggested")] if sweep.choice.k else []
    for name, fit, word in marks:
        if fit is not None:
            row = table.iloc[sweep.fits.index(fit)]
            _ring(panels[name], row[along], row[name], f"{word.title()}: k = {k_text(fit.k)}")
    x = f"Number of {kinds[along] if groups[0][0] else nouns.cluster(0).many}"
    for name, axes in panels.items():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.margins(0.06, 0.09)
        title = wrapped(titles[name], style.WIDTH / wide - 0.6, style.FONT_SIZE)
        style.tidy(axes, x=x)
        axes.set_title("\n".join(title), loc="left", size=style.FONT_SIZE)
    key_below(figure, drawn_entries(figure), ["Every fit is proved optimal."] * bool(proved))
    return figure


def _ring(axes: Axes, x: float, y: float, label: str) -> None:
    marker = "o" if label.startswith("Suggested") else "s"
    look: dict[str, Any] = {"ms": 9, "mfc": "none", "mec": style.NEGATIVE_BREAK, "mew": 1.2}
    axes.plot(x, y, marker, label=label, **look)


def plot_alpha_path(path: AlphaPath) -> Figure:
    """Draw the optimum against alpha with its breakpoints, and how far the partition drifts.

    Parameters
    ----------
    path : AlphaPath
        From `blockfit.analysis.alpha_path`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    table = path.table()
    alphas = np.r_[table["start"], table["end"].iloc[-1]]
    values = [path.at(alpha).criterion(alpha) for alpha in alphas]
    figure = style.new_figure(height=4.6)
    top, bottom = figure.subplots(2, 1, sharex=True, height_ratios=(3, 2))
    home = path.at(path.reference)
    for axes in (top, bottom):
        label = f"The fit at alpha = {path.reference:g} holds" if axes is top else None
        axes.axvspan(home.start, home.end, color=style.NEGATIVE_FILL, lw=0, label=label)
    word = "Optimum (proved)" if path.proved else "Best criterion found"
    top.plot(alphas, values, color="#888888", lw=1.4, label=word)
    size = 4 if len(alphas) < 40 else 2.2
    top.plot(
        alphas[1:-1], values[1:-1], "o", color=style.INK, ms=size, label="The partition changes"
    )
    top.set_ylim(bottom=0)
    nouns, colours = home.fit.nouns, (style.POSITIVE, style.NEGATIVE_BREAK)
    for column, noun, colour, dashes in zip(
        table.filter(like="ari"), nouns.units, colours, ("-", "--"), strict=False
    ):
        label = f"Agreement on the {noun.many}"
        bottom.stairs(
            table[column], alphas, baseline=None, color=colour, ls=dashes, lw=1.3, label=label
        )
    bottom.set(
        xlim=alphas[[0, -1]], ylim=(min(0, table.filter(like="ari").min(axis=None)) - 0.04, 1.06)
    )
    key_below(figure, drawn_entries(figure))
    style.tidy(top, f"The alpha path, k = {k_text(home.fit.k)}", y="Criterion")
    names = type_names(home.fit.provenance)
    x = f"Alpha, the weight of “{names['N']}” in a “{names['P']}” block"
    style.tidy(bottom, x=x, y=f"Adjusted Rand index\nagainst alpha = {path.reference:g}")
    return figure


def plot_permutation_test(result: PermutationTest | Judgement) -> Figure:
    """Draw where the data's criterion lies among those of the shuffled arrays.

    Parameters
    ----------
    result : PermutationTest or Judgement
        From `blockfit.analysis.permutation_test`, or from `judge` with some shuffles.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    test = result.test if isinstance(result, Judgement) else result
    if test is None:
        raise InputError("There is no permutation test to draw: give some shuffles.")
    figure = style.new_figure(height=2.6)
    axes = figure.subplots()
    span = (min(test.shuffled.min(), test.observed), max(test.shuffled.max(), test.observed))
    label = f"{len(test.shuffled)} shuffled arrays with the same totals"
    axes.hist(test.shuffled, 60, range=span, color=style.POSITIVE_FILL, label=label)
    axes.axvline(test.observed, color=style.NEGATIVE_BREAK, lw=2, label="The data")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    title = f"Permutation test, p = {test.p_value:.2g}"
    style.tidy(axes, title, "Criterion (lower fits better)", "Arrays")
    key_below(figure, drawn_entries(figure))
    return figure
