"""A study's figures. Each takes the rows from `measures.marked`."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from blockfit.experiments.summaries import measures, tables
from blockfit.plots import style
from blockfit.plots.keys import key_below, sample, swatch, title_above
from blockfit.plots.lettering import fitted, widest

MOST_PANELS, PANELS_A_PAGE = 36, 12
_PROVED = "#e8e8e8"
_DASHES = ("-", "--", ":", "-.")
Looks = dict[str, dict[str, Any]]


def figures(rows: pd.DataFrame) -> dict[str, Figure]:
    """Those that the results allow, by file name."""
    methods, proved = rows["method"].unique(), rows[rows["proved"]]
    looks = {method: _look(number) for number, method in enumerate(methods)}
    if proved.empty:
        return {}
    drawn = {
        **_effects(rows, looks),
        "gap-profile": _gap_profile(proved, looks),
        "performance-profile": _curves(
            measures.performance_ratios(proved),
            "ratio",
            looks,
            "Performance profile",
            "Time until the method stopped, as a multiple of the fastest method's",
            "Proved instances solved within that time",
        ),
        "time-to-target": _curves(
            measures.times_to_target(proved),
            "seconds",
            looks,
            "Time to target",
            "Seconds until the optimum was found",
            "Share of proved instances",
        ),
        "restarts": _restarts(rows, looks),
    }
    return {name: figure for name, figure in drawn.items() if figure is not None}


def _look(number: int) -> dict[str, Any]:
    return {
        "color": style.cluster_colour(number),
        "marker": style.cluster_marker(number),
        "linestyle": _DASHES[number // len(style.PALETTE) % len(_DASHES)],
        "markersize": 4,
        "linewidth": 1.3,
    }


def _entries(looks: Looks) -> list[Any]:
    return [sample(style.shortened(method), **look) for method, look in looks.items()]


def _share_axis(axes: Axes) -> None:
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=style.RULE, linewidth=0.5)


def _curves(
    rows: pd.DataFrame, column: str, looks: Looks, title: str, x: str, y: str
) -> Figure | None:
    """For each method, the share of instances with a value of at most x."""
    finite = rows[column][np.isfinite(rows[column])].clip(lower=1e-6)
    if finite.empty:
        return None
    looks = {method: looks[method] for method in rows["method"].unique()}
    figure = style.new_figure(height=4)
    axes = figure.add_subplot(xscale="log" if finite.max() > 20 * finite.min() else "linear")
    _steps(axes, rows, column, looks, np.geomspace(finite.min(), finite.max() * 1.5, 600))
    # The default labels are mathematics, which these figures show as plain text.
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    style.tidy(axes, title, x, y)
    key_below(figure, _entries(looks))
    return figure


def _steps(axes: Axes, rows: pd.DataFrame, column: str, looks: Looks, grid: np.ndarray) -> None:
    for number, (method, runs) in enumerate(rows.groupby("method", sort=False)):
        reached = measures.shares_within(runs, column, grid)
        marks = (number * 75 // len(looks), 75)  # staggered, so that equal curves both show
        axes.plot(grid, reached, drawstyle="steps-post", markevery=marks, **looks[method])
    _share_axis(axes)


def _gap_profile(proved: pd.DataFrame, looks: Looks) -> Figure:
    gaps = proved["relative_gap"].mask(proved["hit"], 0.0).fillna(np.inf)
    widest = max(gaps[np.isfinite(gaps)].quantile(0.95), 0.01) if np.isfinite(gaps).any() else 1
    figure = style.new_figure(height=4)
    axes = figure.add_subplot()
    _steps(axes, proved.assign(gap=gaps), "gap", looks, np.linspace(0, widest, 600))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    style.tidy(axes, "Gap profile", "Gap to the optimum", "Proved instances within that gap")
    key_below(figure, _entries(looks))
    return figure


def _restarts(rows: pd.DataFrame, looks: Looks) -> Figure | None:
    """A family's curve comes from its longest runs, so it has the name and look of their method."""
    needed = measures.restarts_needed(rows)
    counted = rows[~rows["to_optimum"]].sort_values("runs", na_position="first", kind="stable")
    needed["method"] = needed["family"].map(counted.groupby("family")["method"].last())
    title, y = "Restarts needed for 99% success", "Proved instances for which they suffice"
    return _curves(needed, "needed", looks, title, "Restarts", y)


def _effects(rows: pd.DataFrame, looks: Looks) -> dict[str, Figure]:
    """A figure for each page of panels."""
    panels = [
        (key, [(names["level"], runs) for names, runs in parts])
        for key, parts in itertools.groupby(
            tables.levels(rows), lambda part: (part[0]["group"], part[0]["factor"])
        )
    ][:MOST_PANELS]
    pages = [panels[at : at + PANELS_A_PAGE] for at in range(0, len(panels), PANELS_A_PAGE)]
    return {
        "effects" + f"-{number}" * (number > 1): _effects_page(page, looks)
        for number, page in enumerate(pages, 1)
    }


def _effects_page(panels: list[Any], looks: Looks) -> Figure:
    across = min(len(panels), 3)
    down, wide = math.ceil(len(panels) / across), style.WIDTH / across - 0.6
    figure = style.new_figure(height=1.85 * down + 1.1)
    for at, ((group, factor), parts) in enumerate(panels):
        axes = figure.add_subplot(down, across, at + 1)
        _effect(axes, [runs for _, runs in parts], looks)
        labels = [fitted(label, 0.75, style.KEY_SIZE) for label, _ in parts]
        crowded = widest(labels, style.KEY_SIZE) > 0.85 * wide / len(parts)
        axes.set_xticks(range(len(parts)), labels, rotation=90 * crowded)
        style.tidy(axes, y="" if at % across else "Solved")
        title = fitted(f"{group}: {factor}", wide, style.FONT_SIZE)
        axes.set_title(title, loc="left", size=style.FONT_SIZE)
    title_above(figure, "Share of proved instances solved, with 95% intervals")
    key_below(figure, [*_entries(looks), swatch(_PROVED, "Share of instances that were proved")])
    return figure


def _effect(axes: Axes, parts: list[pd.DataFrame], looks: Looks) -> None:
    places = np.arange(len(parts))
    axes.bar(places, [measures.mean(runs, "proved") for runs in parts], 0.7, color=_PROVED)
    for number, (method, look) in enumerate(looks.items()):
        points = np.full((3, len(parts)), np.nan)
        for at, runs in enumerate(parts):
            own = runs[runs["proved"] & (runs["method"] == method)]
            if len(own):
                points[:, at] = measures.mean(own, "solved"), *measures.interval(own, "solved")
        beside = (number - (len(looks) - 1) / 2) * 0.4 / len(looks)
        errors = abs(points[1:] - points[0])
        axes.errorbar(places + beside, points[0], errors, elinewidth=0.7, **look)
    _share_axis(axes)
    axes.set_axisbelow(True)
