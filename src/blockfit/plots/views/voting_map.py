"""The voting map: units as points, marked by cluster."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from blockfit.analysis import Correspondence
from blockfit.core.fit import Fit
from blockfit.core.wording import capital
from blockfit.errors import InputError
from blockfit.plots import style
from blockfit.plots.keys import title_above
from blockfit.plots.views.marks import Groups
from blockfit.plots.views.point_labels import label_points


def plot_voting_map(
    coordinates: Any, clusters: Any = None, *, columns: bool = False, title: str = "Voting map"
) -> Figure:
    """Draw the first two dimensions, with as many labels as fit without touching.

    Parameters
    ----------
    coordinates : Correspondence or DataFrame
        From `blockfit.analysis.multiple_correspondence`, or any table of coordinates by label.
    clusters : Fit, Clustering, Series or dict, optional
        The clusters to show: a result that has them, or each unit's cluster by label.
    columns : bool, default False
        Also mark a Correspondence's columns, each at the centre of its yes votes.
    title : str, default "Voting map"
        The title above the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    ours = isinstance(coordinates, Correspondence)
    table = (coordinates.rows if ours else pd.DataFrame(coordinates)).select_dtypes("number")
    table = table.iloc[:, :2].dropna()
    if table.empty:
        raise InputError("The voting map needs a table with columns of coordinates.")
    names = [capital(style.shortened(name, 60)) for name in table.columns]
    if ours:
        names = [
            f"{name} ({share:.0%} of inertia)"
            for name, share in zip(names, coordinates.shares[table.columns], strict=True)
        ]
    points = _plane(table)
    figure = style.new_figure(height=6.4 if len(names) > 1 else 3)
    axes = figure.add_subplot()
    style.tidy(axes, "", *names)
    title_above(figure, title)
    for line in (axes.axhline, axes.axvline):
        line(0, color=style.RULE, linewidth=0.6, zorder=0)
    if ours and columns:
        x, y = _plane(coordinates.columns).T
        meaning = capital(clusters.nouns.column.many) if isinstance(clusters, Fit) else "Columns"
        axes.scatter(x, y, 9, style.MISSING, marker="+", linewidths=0.6, label=meaning)
    groups = Groups.of(clusters, table.index)
    groups.scatter(axes, points, 22)
    axes.margins(0.1)
    if len(names) == 1:
        axes.set_yticks([])
    label_points(figure, axes, points, table.index, groups.cluster)
    return figure


def _plane(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([table.to_numpy(float), np.zeros(len(table))])[:, :2]
