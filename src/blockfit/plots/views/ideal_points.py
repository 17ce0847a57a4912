"""Ideal points, marked by bloc."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from blockfit.analysis.views.ideal_points.scaling import IdealPoints
from blockfit.core.wording import capital
from blockfit.plots import style
from blockfit.plots.views.marks import Groups
from blockfit.plots.views.point_labels import label_points


def plot_ideal_points(found: IdealPoints, clusters: Any = None) -> Figure:
    """Draw the first two dimensions in the unit circle, or a lone one against the voters' rank.

    Parameters
    ----------
    found : IdealPoints
        From `blockfit.analysis.nominate`.
    clusters : Fit, Clustering, Series or dict, optional
        The clusters to show: a result that has them, or each unit's cluster by label.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    table = found.rows.iloc[:, :2]
    placed = table.notna().all(axis=1).to_numpy()
    groups, points = Groups.of(clusters, table.index), table.to_numpy()[placed]
    figure = style.new_figure(height=6.3)
    axes = figure.add_subplot()
    fit = found.fits.iloc[-1]
    title = f"W-NOMINATE: {fit['classified']:.1%} of votes classified, APRE {fit['APRE']:.2f}"
    names = [f"{capital(name)} (weight {found.weights[name]:.2f})" for name in table.columns]
    if len(names) == 1:
        points = np.column_stack([points, table[placed].rank()])
        style.tidy(axes, title, "Dimension 1", "Rank")
        axes.set_xlim(-1.25, 1.25)
    else:
        style.tidy(axes, title, *names)
        axes.add_patch(Circle((0, 0), 1, fill=False, color=style.RULE, linewidth=1, zorder=0))
        axes.set(xlim=(-1.25, 1.25), ylim=(-1.08, 1.08), aspect="equal")
    groups = groups._replace(cluster=groups.cluster[placed])
    groups.scatter(axes, points, 22)
    label_points(figure, axes, points, table.index[placed], groups.cluster)
    return figure
