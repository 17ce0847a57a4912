"""The network as points and lines: two columns for two-mode data, a circle for one-mode."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from blockfit.analysis.diagnostics.cell_costs import CellCosts, Cells
from blockfit.analysis.fits import with_data
from blockfit.core.answer_names import type_names
from blockfit.core.fit import Fit
from blockfit.core.typical import typical_order
from blockfit.core.wording import capital
from blockfit.errors import InputError
from blockfit.plots import style
from blockfit.plots.arrays import headline
from blockfit.plots.keys import Key, labelled_note, sample
from blockfit.plots.lettering import LINE, fitted, widest
from blockfit.plots.margins import cluster_titles, with_size
from blockfit.plots.raster import AGAINST, UNSETTLED, unit_labels
from blockfit.plots.ring import Ring
from blockfit.plots.sheet import GAP, MARGIN, Sheet, every, title_height

# Beyond the first, lines hide each other, and the clusters are drawn in place of the units.
CLEAR_TIES, MOST_TIES, MOST_POINTS = 1_200, 50_000, 300
_CLEAR_COLUMN, _CLEAR_RING = 65, 150  # units that a page can label
_TALLEST = 7.3  # inches
# By (inconsistent, negative): colour, dashes and relative width.
_LINES = {
    (False, False): (style.POSITIVE_FILL, "solid", 1),
    (False, True): (style.NEGATIVE, (0, (3, 1.5)), 1),
    (True, False): (style.POSITIVE_BREAK, "solid", 1.7),
    (True, True): (style.NEGATIVE_BREAK, (0, (3, 1.5)), 1.7),
}


class _Points(NamedTuple):
    labels: list[str]
    clusters: np.ndarray
    ranks: np.ndarray  # their places in line, with gaps between clusters of units
    areas: np.ndarray
    names: list[str]  # of the clusters, where the labels do not give them

    @property
    def clearance(self) -> float:
        """Inches from a point to its label."""
        return (3 + self.areas.max() ** 0.5 / 2) / 72


def plot_graph(
    fit: Fit, data: Any = None, *, units: bool | None = None, title: str | None = None
) -> Figure:
    """Draw the fit as points and lines: two columns for two-mode data, a circle for one-mode.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    units : bool, optional
        Draw every unit and tie, or else the clusters, joined by lines as wide as their blocks have
        ties. By default, the units if the drawing would be clear.
    title : str, optional
        In place of the usual title; "" for none.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    charges = CellCosts(fit := with_data(fit, data))
    count = int((abs(charges.network.stored) > 0).sum())
    if units is None:
        clear = _CLEAR_RING if fit.one_mode else _CLEAR_COLUMN
        units = count <= CLEAR_TIES and max(charges.network.shape) <= clear
    sizes = charges.network.shape if units else charges.problem.k
    if max(sizes) > MOST_POINTS or (units and count > MOST_TIES):
        raise InputError(
            f"A drawing holds {MOST_POINTS} points a mode and {MOST_TIES:,} ties. Draw the array."
        )
    points, ties, widths = _units(charges) if units else _clusters(charges)
    directed = fit.one_mode and not charges.problem.relation.undirected
    kind = fit.nouns.cluster(0).one
    notes = [
        f"A point's area shows its number of members, and a line's width how many of the block's "
        f"{'ties' if fit.nouns.cell.one == 'cell' else fit.nouns.cell.many} are of its kind."
    ] * (not units)
    notes += ["Stronger ties are wider."] * bool(units and len(np.unique(widths)) > 1)
    notes += ["Ties run clockwise along each arc."] * directed
    notes += [UNSETTLED.format(kind)] * (units and any(map(np.any, fit.unsettled)))
    drawing = _Circle(points[0], fit) if fit.one_mode else _Columns(points, fit)
    key = Key(
        _tie_entries(ties, fit) + drawing.entries, style.WIDTH - 2 * MARGIN, notes + drawing.notes
    )
    title = headline(fit) if title is None else title
    top = title_height(title, style.WIDTH)
    sheet = Sheet(style.WIDTH, top + drawing.height + 2 * GAP + key.height + MARGIN)
    sheet.title(title, style.WIDTH)
    _draw_ties(*drawing.draw(sheet, top), ties, widths, directed, fit)
    sheet.key(key, top + drawing.height + 2 * GAP)
    return sheet.figure


def _units(charges: CellCosts) -> tuple[list[_Points], Cells, np.ndarray]:
    fit = charges.fit
    cells = Cells(*map(np.concatenate, zip(*charges.stored(), strict=True)))
    ties = Cells(*(part[abs(cells.values) > 0] for part in cells))
    if fit.approach not in ("signed", "binary"):
        ties = ties._replace(costs=ties.costs * 0)
    points = [
        _Points(
            unit_labels(fit, mode, np.arange(len(cluster))),
            cluster,
            typical_order(fit, mode).argsort() + max(len(cluster) / 60, 0.8) * cluster,
            np.full(len(cluster), 36 if len(cluster) <= 50 else 14),
            cluster_titles(fit, mode),
        )
        for mode, cluster in enumerate(fit.partition)
    ]
    strength = abs(ties.values) / abs(ties.values).max(initial=1e-300)
    width = np.clip(14 / max(len(strength), 1) ** 0.5, 0.12, 1.1)
    return points, ties, (0.4 + 0.6 * strength) * width


def _clusters(charges: CellCosts) -> tuple[list[_Points], Cells, np.ndarray]:
    fit = charges.fit
    types = np.array(fit.types)
    counts = np.nan_to_num(fit.description.blocks["densities"]) * charges.by_block.observed
    rows, columns = (counts * ~np.isin(types, ("nul", "dnc"))).nonzero()
    signs = np.where(types[rows, columns] == "N", -1, 1)
    points = []
    for mode, cluster in enumerate(fit.partition):
        sizes = np.bincount(cluster)
        areas = 30 + 330 * sizes / sizes.max()
        titles = zip(cluster_titles(fit, mode), sizes, strict=True)
        labels = [with_size(title, size, 1.5, style.KEY_SIZE) for title, size in titles]
        points.append(_Points(labels, np.arange(len(sizes)), np.arange(len(sizes)), areas, []))
    widths = 0.4 + 6 * counts[rows, columns] / max(counts.max(), 1)
    return points, Cells(rows, columns, signs, signs * 0), widths


def _draw_points(axes: Axes, places: np.ndarray, areas: np.ndarray, marker: str) -> None:
    """All in black, since colour is kept for the ties."""
    x, y = places.T
    axes.scatter(x, y, areas, style.INK, marker=marker, ec="white", lw=0.6, zorder=5)


class _Columns:
    def __init__(self, modes: list[_Points], fit: Fit) -> None:
        self._modes, slots = modes, max(points.ranks.max() + 1 for points in modes)
        pitch = 0.15 if modes[0].names else 0.45
        self.height = float(np.clip(slots * pitch, 2, _TALLEST))
        self._size = style.KEY_SIZE if self.height / slots > 0.11 else style.LEAST_SIZE
        self._steps = [every(points.ranks.max() + 1, self.height) for points in modes]
        self.entries, self.notes = [], []
        for points, step, noun, marker in zip(
            modes, self._steps, fit.nouns.units, "os", strict=True
        ):
            self.entries.append(sample(capital(noun.many), marker=marker, color=style.INK, ms=4))
            count = len(points.labels)
            self.notes += labelled_note(-(-count // step), count, noun.many)

    def draw(self, sheet: Sheet, top: float) -> tuple[Axes, list[np.ndarray]]:
        axes, places = sheet.canvas(), []
        for side, (points, step) in enumerate(zip(self._modes, self._steps, strict=True)):
            labels = [fitted(label, 1.5, self._size) for label in points.labels]
            names = [fitted(name, 0.8, style.KEY_SIZE, bold=True) for name in points.names]
            inward, edge = 1 - 2 * side, style.WIDTH - MARGIN if side else MARGIN
            beside = (widest(names, style.KEY_SIZE, bold=True) + 3 * GAP) * bool(names)
            start = edge + inward * (beside + widest(labels, self._size))
            heights = top + self.height * (points.ranks + 0.5) / (points.ranks.max() + 1)
            places.append(np.c_[np.full(len(labels), start + inward * points.clearance), heights])
            _draw_points(axes, places[-1], points.areas, "os"[side])
            for at in points.ranks.argsort()[::step]:
                sheet.text(start, heights[at], labels[at], self._size, ha=("right", "left")[side])
            x, last, spans = edge + inward * (beside - 1.5 * GAP), -np.inf, []
            for cluster, name in enumerate(names):
                own = heights[points.clusters == cluster]
                spans.append([(x, own.min() - 0.04), (x, own.max() + 0.04)])
                if own.mean() - last > 1.1 * LINE:
                    look: dict[str, Any] = {"ha": ("left", "right")[side], "weight": "bold"}
                    sheet.text(edge, last := own.mean(), name, style.KEY_SIZE, **look)
            sheet.rules(spans)
        return axes, places


class _Circle:
    """Clusters of units go by their markers, or by the labels if there are too few markers."""

    def __init__(self, points: _Points, fit: Fit) -> None:
        self._points, labels = points, points.labels
        marked = points.names if len(points.names) <= len(style.MARKERS) else []
        if points.names and not marked:
            pairs = zip(labels, points.clusters, strict=True)
            labels = [f"{label} ({cluster + 1})" for label, cluster in pairs]
        turns = (points.ranks + 0.5) / (points.ranks.max() + 1 + bool(points.names))
        self._ring = Ring(np.pi / 2 - 2 * np.pi * turns, labels, points.clearance)
        self.height, self.notes = self._ring.side, self._ring.notes
        kind, self._is_marked = fit.nouns.cluster(0), bool(marked)
        plain = f"{fit.nouns.row.many}, with their {kind.one}" if points.names else kind.many
        self.entries = [
            sample(style.shortened(name), marker=style.cluster_marker(at), color=style.INK, ms=4)
            for at, name in enumerate(marked or [capital(plain)])
        ]

    def draw(self, sheet: Sheet, top: float) -> tuple[Axes, list[np.ndarray]]:
        axes, points, places = self._ring.draw(sheet, top), self._points, self._ring.points
        kinds = points.clusters * self._is_marked
        for kind in np.unique(kinds):
            own = kinds == kind
            _draw_points(axes, places[own], points.areas[own], style.cluster_marker(kind))
        return axes, [places, places]


def _tie_entries(ties: Cells, fit: Fit) -> list[Line2D]:
    names = (
        type_names(fit.provenance) if fit.approach == "signed" else {"P": "tie", "N": "negative"}
    )
    entries = []
    for (inconsistent, negative), (colour, dashes, scale) in _LINES.items():
        if (((ties.costs > 0) == inconsistent) & ((ties.values < 0) == negative)).any():
            meaning = capital(names["PN"[negative]]) + f", {AGAINST}" * inconsistent
            entries.append(sample(meaning, color=colour, ls=dashes, lw=1.2 * scale))
    return entries


def _draw_ties(
    axes: Axes, places: list[np.ndarray], ties: Cells, widths: np.ndarray, directed: bool, fit: Fit
) -> None:
    start, end = places[0][ties.rows], places[1][ties.columns]
    along = np.linspace(0, 1, 16 if fit.one_mode else 2)[:, None, None]
    paths = start + along * (end - start)
    if directed:  # arcs, so that a tie and its answer do not coincide
        paths += 0.4 * along * (1 - along) * ((end - start) @ [[0, 1], [-1, 0]])
    if fit.one_mode:
        loops, turn = ties.rows == ties.columns, 2 * np.pi * along
        across = start[loops] @ [[0, 1], [-1, 0]]
        paths[:, loops] += 0.11 * ((np.cos(turn) - 1) * start[loops] + np.sin(turn) * across)
    for (inconsistent, negative), (colour, dashes, scale) in _LINES.items():
        chosen = ((ties.costs > 0) == inconsistent) & ((ties.values < 0) == negative)
        if fit.one_mode and not directed:
            chosen &= ties.rows <= ties.columns
        if chosen.any():
            lines = list(paths[:, chosen].swapaxes(0, 1))
            look: dict[str, Any] = {"color": colour, "linestyle": dashes}
            axes.add_collection(LineCollection(lines, linewidths=widths[chosen] * scale, **look))
