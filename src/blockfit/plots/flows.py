"""Where the members of one partition's clusters went in another, with the movers named."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blockfit.analysis.comparison.comparing import Agreement, Comparison
from blockfit.core.fit import Fit
from blockfit.core.nouns import nouns_of
from blockfit.core.typical import typical_order
from blockfit.core.wording import capital
from blockfit.errors import InputError
from blockfit.plots import style
from blockfit.plots.keys import Key, swatch
from blockfit.plots.lettering import LINE, Line, fitted, name_lines
from blockfit.plots.margins import cluster_titles, with_size
from blockfit.plots.raster import UNSETTLED
from blockfit.plots.sheet import GAP, MARGIN, Sheet, column_width, in_columns, title_height

MOST_CLUSTERS = 60
ARROW = " \N{RIGHTWARDS ARROW} "
LIST_COLUMNS = 3
_BAR, _SIDE, _HEAD = 0.09, 1.45, 0.22  # in inches
_BANDS = {"stayed": "#8fb5da", "moved": "#b8500c", "entered or left": "#e3e3e3"}


def plot_flows(comparison: Comparison, mode: str | None = None) -> Figure:
    """Draw a band for each pair of clusters, as wide as their shared units, and list who moved.

    Parameters
    ----------
    comparison : Comparison
        From `blockfit.analysis.compare`, with at most 60 clusters a side.
    mode : {"rows", "columns"}, optional
        Which units to draw; by default the first mode that the two have in common.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    modes = {"rows": comparison.rows, "columns": comparison.columns}
    agreement = modes.get(mode) if mode else comparison.rows or comparison.columns
    if agreement is None:
        raise InputError(f"The two have no {mode} in common.")
    if max(agreement.flows.shape) > MOST_CLUSTERS:
        raise InputError(f"A flow diagram holds {MOST_CLUSTERS} clusters a side.")
    which = int(agreement is not comparison.rows)
    fits = [side for side in comparison.sides if isinstance(side, Fit)]
    nouns = fits[0].nouns if fits else nouns_of({}, one_mode=True)
    counts, kinds, clusters = _table(agreement)
    title = (
        f"{len(agreement.moved):,} of the {nouns.units[which].counted(agreement.shared)} in both "
        f"changed {nouns.cluster(which).one} (adjusted Rand index {agreement.ari:.2f})"
    )
    drawn = [kind for kind in _BANDS if (kinds[counts > 0] == kind).any()]
    is_starred = agreement.units["unsettled"][agreement.moved.index].any()
    notes = ["To move is to part from one's companions, so a split or a merger is no move."]
    notes += [f"Movers are listed by their old and new {nouns.cluster(which).one}."] * bool(
        len(agreement.moved)
    )
    notes += [UNSETTLED.format(nouns.cluster(which).one)] * bool(is_starred)
    entries = [swatch(_BANDS[kind], capital(kind)) for kind in drawn]
    key = Key(entries, style.WIDTH - 2 * MARGIN, notes)
    top = title_height(title, style.WIDTH) + _HEAD
    bottom = top + np.clip(0.46 * max(counts.shape), 2.6, 6.4)
    list_top = bottom + 2 * GAP + key.height + 2 * GAP
    movers = fitted_list(lambda most: _movers(agreement, most), style.HEIGHT - MARGIN - list_top)
    sheet = Sheet(style.WIDTH, list_top + LINE * max(map(len, movers)) + MARGIN)
    sheet.title(title, style.WIDTH)
    scale = 0.72 * (bottom - top) / counts.sum()
    sizes = counts.sum(1), counts.sum(0)
    tops = [top + stacked(scale * size, bottom - top) for size in sizes]
    axes = sheet.canvas()
    _draw_bands(axes, scale * counts, kinds, tops)
    for side, x in enumerate((_SIDE - _BAR, style.WIDTH - _SIDE)):
        heights = scale * sizes[side]
        colours = np.where(clusters[side] < 0, _BANDS["entered or left"], style.INK)
        axes.bar(x, heights, _BAR, tops[side], align="edge", color=colours)
        lines = _captions(comparison, agreement, side, clusters[side], sizes[side], bottom - top)
        tall = LINE * (np.array(list(map(len, lines))) + 0.3 * (len(lines[0]) > 1))
        places = style.spread(tops[side] + heights / 2, tall, (top - GAP, bottom + GAP)) - tall / 2
        edge, align = (x + _BAR + GAP, "left") if side else (x - GAP, "right")
        for own, place in zip(lines, places, strict=True):
            for at, line in enumerate(own):
                y, weight = place + LINE * (at + 0.5), "bold" if line.head else "normal"
                sheet.text(edge, y, line.head or line.text, ha=align, weight=weight)
        heading = fitted(comparison.titles[side], 2.4, style.FONT_SIZE, bold=True)
        sheet.text(x + _BAR / 2, top - 0.14, heading, style.FONT_SIZE, ha="center", weight="bold")
    sheet.key(key, bottom + 2 * GAP)
    sheet.columns(list_top, movers)
    return sheet.figure


def stacked(heights: np.ndarray, room: float) -> np.ndarray:
    """The tops of bars that are spread over this room with equal gaps."""
    spare = room - heights.sum()
    gaps = np.linspace(0, spare, len(heights)) if len(heights) > 1 else spare / 2
    return heights.cumsum() - heights + gaps


def fitted_list(paragraphs: Callable[[int], list[list[Line]]], height: float) -> list[list[Line]]:
    """Columns of a list, whose paragraphs each get as many lines as the height allows."""
    room = max(int(height / LINE), 2)
    for most in (room, 12, 8, 6, 4, 3, 2, 1):
        columns = in_columns(own := paragraphs(most), LIST_COLUMNS)
        if max(map(len, columns)) <= room:
            return columns
    kept = len(own)
    while max(map(len, columns)) > room:
        kept = min(kept - 1, room * LIST_COLUMNS)
        rest = Line("", "There is no room for the other moves.")
        columns = in_columns([*own[:kept], [rest]], LIST_COLUMNS)
    return columns


def _movers(agreement: Agreement, most: int) -> list[list[Line]]:
    units, width = agreement.units, column_width(LIST_COLUMNS)
    lists = []
    for pair, group in agreement.moved.groupby(["first", "second"], observed=True):
        way = ARROW.join(fitted(name, 0.36 * width, bold=True) for name in pair)
        stars = units["unsettled"][group.index]
        lists.append((way, [f"{label}{'*' * star}" for label, star in stars.items()]))
    lists += [("Entered", agreement.entered), ("Left", agreement.left)]
    return [
        name_lines(f"{head} ({len(names):,})", names, width, most) for head, names in lists if names
    ]


def _captions(
    comparison: Comparison,
    agreement: Agreement,
    side: int,
    clusters: np.ndarray,
    sizes: np.ndarray,
    room: float,
) -> list[list[Line]]:
    """Each bar's name and size, and under them its most typical members if those are known."""
    fit, mode = comparison.sides[side], int(agreement is not comparison.rows)
    width, lines = _SIDE - _BAR - GAP - MARGIN, min(int(room / LINE / len(clusters)) - 1, 2)
    names = list(map(str, agreement.flows.axes[side]))
    members: Sequence[list[str]] = [[]] * len(names)
    if isinstance(fit, Fit):
        names = cluster_titles(fit, mode)
        if fit.network is not None and lines > 0:
            labels = fit.labels[mode][typical_order(fit, mode)].astype(str).to_numpy()
            ends = np.bincount(fit.partition[mode]).cumsum()[:-1]
            members = [part.tolist() for part in np.split(labels, ends)]
    names.append(("Entered", "Left")[side])
    return [
        [Line(with_size(names[at], size, width, style.LEAST_SIZE, bold=True))]
        + (name_lines("", members[at], width, lines) if at >= 0 and members[at] else [])
        for at, size in zip(clusters, sizes, strict=True)
    ]


def _table(agreement: Agreement) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Counts and kinds of band, and each side's clusters, with -1 for units that it lacks.

    The second side is sorted by where its members came from, so that few bands cross.
    """
    units, flows = agreement.units, agreement.flows
    at = tuple(units[side].cat.codes.to_numpy() for side in ("first", "second"))
    # A unit that is absent has code -1, which stands for the extra row or column.
    counts = np.zeros(np.add(flows.shape, 1), int)
    np.add.at(counts, at, 1)
    kinds = np.full(counts.shape, "entered or left")
    change = units["change"].to_numpy()
    kinds[at] = np.where(np.isin(change, ("stayed", "moved")), change, "entered or left")
    origin = np.arange(len(flows)) @ counts[:-1, :-1] / np.maximum(counts[:-1, :-1].sum(0), 1)
    origin[counts[:-1, :-1].sum(0) == 0] = len(flows)
    rows = np.array([each for each in (*range(len(flows)), -1) if counts[each].any()])
    columns = np.array([c for c in (*np.argsort(origin, kind="stable"), -1) if counts[:, c].any()])
    chosen = np.ix_(rows, columns)
    return counts[chosen], kinds[chosen], [rows, columns]


def _draw_bands(axes: Axes, widths: np.ndarray, kinds: np.ndarray, tops: list[np.ndarray]) -> None:
    starts = tops[0][:, None] + widths.cumsum(1) - widths
    ends = tops[1] + widths.cumsum(0) - widths
    for band in zip(*widths.nonzero(), strict=True):
        kind = str(kinds[band])
        layer = {"stayed": 2, "moved": 3}.get(kind, 1)
        edges = (_SIDE, starts[band]), (style.WIDTH - _SIDE, ends[band])
        axes.fill(*band_outline(*edges, widths[band]).T, color=_BANDS[kind], lw=0, zorder=layer)


def band_outline(start: tuple[float, float], end: tuple[float, float], width: float) -> np.ndarray:
    """The corners of a band whose top edge eases from one point to another."""
    share = np.linspace(0, 1, 60)
    top = start + np.column_stack([share, share * share * (3 - 2 * share)]) * np.subtract(
        end, start
    )
    return np.concatenate([top, top[::-1] + np.array([0, width])])
