"""The permuted array, on a page of a given size, with as many labels as can be read there."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blockfit.analysis.comparison.comparing import Comparison
from blockfit.analysis.diagnostics.cell_costs import CellCosts
from blockfit.analysis.fits import with_data
from blockfit.core.checks import number
from blockfit.core.fit import Fit
from blockfit.core.joint_fit import JointFit
from blockfit.core.wording import capital
from blockfit.data.attributes import attributes_of
from blockfit.errors import InputError
from blockfit.fitting.joint import with_networks
from blockfit.plots import style
from blockfit.plots.answers import Picture, categorical_picture, vote_picture
from blockfit.plots.cell_image import CellImage
from blockfit.plots.keys import Key, swatch
from blockfit.plots.lettering import LINE, Line, fitted, name_lines, widest, width_of
from blockfit.plots.margins import cluster_titles, draw_members, with_size
from blockfit.plots.raster import AGAINST, UNSETTLED, raster, unit_labels
from blockfit.plots.sheet import GAP, MARGIN, Sheet, every, title_height
from blockfit.plots.style import KEY_SIZE, LEAST_PITCH

LABEL_CHOICES = ("both", "rows", "columns", "none")
MOST_BINS = 700
MOST_SPARSE_BINS = 250  # coarser, so that a bin with one tie can be seen
SIDES = (8, 100)  # the least and most centimetres that a page may measure
# In inches.
MOST_PITCH, USUAL_HEIGHT, AXIS_TITLE, LEAST_PANEL, GUTTER = 0.24, 5.5, 0.16, 2.85, 0.08


def plot_array(
    fit: Fit | JointFit,
    data: Any = None,
    *,
    labels: str = "both",
    title: str | None = None,
    size: tuple[float, float] | None = None,
) -> Figure:
    """Draw the array in order of cluster, with the most typical members of each cluster first.

    Cells that go against their block are darker. A fit of several relations has an array for each.

    Parameters
    ----------
    fit : Fit or JointFit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    labels : {"both", "rows", "columns", "none"}, default "both"
        Whose names to show. Where a label each would not fit, clusters list their first members.
    title : str, optional
        In place of the usual title; "" for none.
    size : (float, float), optional
        The most width and height, in centimetres. The default is a journal's page, 16.5 by 21.8.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.

    Raises
    ------
    InputError
        If the data cannot be found, or a side of `size` is not between 8 and 100.

    See Also
    --------
    plot_image : Draw only the blocks.
    write_report : Write a page with the array and the checks on it.

    Examples
    --------
    >>> import blockfit
    >>> fit = blockfit.fit("example:supreme-court", blockfit.Blockmodel(k=(2, 2)), seed=1)
    >>> blockfit.plots.save_figure(blockfit.plots.plot_array(fit), "court.svg")
    """
    if isinstance(fit, JointFit):
        heading = f"{title}: " if title else ""
        shown = [
            (each, f"{heading}{style.shortened(name)}, cost {each.criterion:.8g}")
            for name, each in with_networks(fit, data).relations.items()
        ]
        return _figure(shown, labels, size)
    fit = with_data(fit, data)
    return _figure([(fit, headline(fit) if title is None else title)], labels, size)


def plot_arrays(comparison: Comparison, *, labels: str = "rows") -> Figure:
    """Draw the arrays of two fits side by side.

    Parameters
    ----------
    comparison : Comparison
        From `blockfit.analysis.compare`, of two fits.
    labels : {"both", "rows", "columns", "none"}, default "rows"
        Whose names to show.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    if not all(isinstance(side, Fit) for side in comparison.sides):
        raise InputError("Arrays need two fits, not bare partitions; `score` makes a fit of one.")
    sides = zip(comparison.sides, comparison.titles, strict=True)
    shown = [(with_data(fit), f"{style.shortened(name)}: {headline(fit)}") for fit, name in sides]
    return _figure(shown, labels, None)


def headline(fit: Fit) -> str:
    """Such as "9 justices in 3 blocs and 43 cases in 5 groups"."""
    counts = [
        f"{fit.nouns.units[mode].counted(len(fit.labels[mode]))} in "
        + fit.nouns.cluster(mode).counted(len(fit.cluster_names(mode)))
        for mode in range(len(fit.mode_nouns))
    ]
    return " and ".join(counts) + ", proved optimal" * (fit.status == "optimal")


def _figure(shown: list[tuple[Fit, str]], labels: str, size: tuple[float, float] | None) -> Figure:
    if labels not in LABEL_CHOICES:
        raise InputError(f"labels must be one of {', '.join(LABEL_CHOICES)}, not {labels!r}.")
    width, height = (style.WIDTH, style.HEIGHT) if size is None else page_inches(size)
    across = min(len(shown), max(int(width / LEAST_PANEL), 1))
    step = width / across
    room = step - GUTTER * (across > 1), max(height / -(-len(shown) // across), LEAST_PANEL)
    panels = [_Panel(fit, labels, title, room) for fit, title in shown]
    rows = [panels[at : at + across] for at in range(0, len(panels), across)]
    heights = [max(each.height for each in row) for row in rows]
    sheet = Sheet(width if across > 1 else max(each.width for each in panels), sum(heights))
    for at, row in enumerate(rows):
        for place, panel in enumerate(row):
            panel.draw(sheet, place * step, sum(heights[:at]))
    return sheet.figure


def page_inches(size: Any) -> list[float]:
    if np.shape(size) != (2,):
        raise InputError(f"size must be a width and a height in centimetres, not {size!r}.")
    sides = [number(side, "size", 0) for side in size]
    if not all(SIDES[0] <= side <= SIDES[1] for side in sides):
        raise InputError("The width and the height must lie between {} and {} cm.".format(*SIDES))
    return [side / 2.54 for side in sides]


def picture_of(fit: Fit) -> Picture:
    network = fit.network
    assert network is not None
    is_sparse = np.count_nonzero(network.stored) < 0.05 * np.prod(network.shape, dtype=float)
    rows, columns = (
        MOST_SPARSE_BINS if is_sparse and units > MOST_BINS else MOST_BINS
        for units in network.shape
    )
    if fit.approach == "categorical":
        return categorical_picture(fit, (rows, columns))
    if votes := vote_picture(charges := CellCosts(fit), (rows, columns)):
        return votes
    plain = raster(charges, (rows, columns))
    ties = abs(plain.means) if fit.approach == "binary" else plain.means
    signs = np.where(ties > 0, 1, -1) * (plain.broken > 0) if plain.marked else None
    return Picture(plain.axes, plain.colours, plain.key, [], signs)


class _Panel:
    """One array with its labels and key. Sizes are in inches, and pairs are (rows, columns).

    A mode's units have a label each (`labels`), or are listed by cluster, or are not `named`.
    """

    def __init__(self, fit: Fit, labels: str, title: str, room: tuple[float, float]) -> None:
        self.fit, self.title, self.picture = fit, title, picture_of(fit)
        self.named = [labels in ("both", name) for name in ("rows", "columns")]
        self.sizes = [np.bincount(cluster).tolist() for cluster in fit.partition]
        self.longest = min(0.27 * room[0], 1.9)  # of a label, and of the margin
        # The most labels that leave the array its room.
        for each in ((True, True), (True, False), (False, True), (False, False)):
            if self._lay_out(each, *room):
                break

    def _lay_out(self, each: tuple[bool, bool], width: float, height: float) -> bool:
        """Whether the page holds a label for each unit of these modes."""
        fit, axes = self.fit, self.picture.axes
        modes = zip(each, self.named, axes, (height, width), strict=True)
        if any(own and (not named or x.binned or x.bins * LEAST_PITCH > side)
               for own, named, x, side in modes):  # fmt: skip
            return False
        if fit.one_mode and all(self.named) and each == (False, True):
            return False
        self.names = [
            [fitted(name, 0.6 * self.longest, KEY_SIZE, True) for name in fit.cluster_names(mode)]
            for mode in (0, 1)
        ]
        texts = [unit_labels(fit, m, axes[m].order) if each[m] else [] for m in (0, 1)]
        self.label_size = KEY_SIZE if max(map(len, texts)) <= 5 * width else style.LEAST_SIZE
        self.labels = [
            [fitted(text, longest, self.label_size) for text in own]
            for own, longest in zip(texts, (self.longest, 0.7 * self.longest), strict=True)
        ]
        before, below = (widest(own, self.label_size) + GAP for own in self.labels)
        if not each[0]:
            captions = (f"{title} ({max(self.sizes[0]):,})" for title in cluster_titles(fit, 0))
            bare = widest(captions, bold=True) + 0.2
            before = self.longest * 1.1 if self.named[0] else min(bare, self.longest)
        self.left = MARGIN + AXIS_TITLE + before
        right = MARGIN + (widest(self.names[0], KEY_SIZE, True) + GAP) * each[0]
        wide = min(width - self.left - right, axes[1].bins * MOST_PITCH)
        self.width = min(width, max(self.left + wide + right, 4.5))
        signs, has_room = self.picture.signs, min(wide / axes[1].bins, 0.6 * height / axes[0].bins)
        self.signed = signs is not None and bool(signs.any()) and has_room >= LEAST_PITCH
        self.signed &= not any(axis.binned for axis in axes)
        self.key = self._key(each)
        is_listed = self.named[1] and not each[1] and not fit.one_mode
        self.list = self._column_list(int(0.17 * height / LINE)) if is_listed else []
        self.upright = widest(self.names[1], KEY_SIZE, True) + GAP > wide / len(self.names[1])
        self.upright &= bool(fit.names[1])
        if self.upright and self.list:  # which has the names in full
            self.upright, self.names[1] = False, [str(at + 1) for at in range(len(self.list))]
        self.above = (widest(self.names[1], KEY_SIZE, True) if self.upright else 0.1) + 2 * GAP
        self.top = title_height(self.title, self.width) + AXIS_TITLE + self.above
        foot = below + GAP + (LINE * len(self.list) + GAP) * bool(self.list)
        most = max(height - self.top - foot - self.key.height - MARGIN, 0.5)
        wanted = max(USUAL_HEIGHT * width / style.WIDTH, axes[0].bins * LEAST_PITCH * 1.1 * each[0])
        wanted = most if self.named[0] and not each[0] and axes[0].bins < 250 else wanted
        tall = min(most, wanted, axes[0].bins * MOST_PITCH)
        self.sides = [min(most, wide)] * 2 if fit.one_mode else [tall, wide]
        self.key_top = self.top + self.sides[0] + foot
        self.height = self.key_top + self.key.height + MARGIN
        least = LEAST_PITCH * self.label_size / style.LEAST_SIZE
        return all(len(self.labels[mode]) * least <= self.sides[mode] for mode in (0, 1))

    def _key(self, each: tuple[bool, bool]) -> Key:
        fit, axes, nouns = self.fit, self.picture.axes, self.fit.nouns
        notes = list(self.picture.notes)
        if any(axis.binned for axis in axes):
            rows, columns = (nouns.units[m].counted(np.diff(axes[m].starts).max()) for m in (0, 1))
            notes.append(f"Each spot blends the colours of up to {rows} by {columns}.")
        if self.signed:
            notes.append(f"Each + or \N{MINUS SIGN} is a {nouns.cell.one} that goes {AGAINST}.")
        starred = [m for m in (0, 1) if self.named[m] and fit.unsettled[m].any()]
        if starred := [mode for mode in starred if each[mode] or not mode]:
            kinds = dict.fromkeys(nouns.cluster(mode).one for mode in starred)
            notes.append(UNSETTLED.format(" or ".join(kinds)))
        entries = [swatch(colour, capital(meaning)) for colour, meaning in self.picture.key]
        return Key(entries, self.width - 2 * MARGIN, notes)

    def _members(self, mode: int) -> list[np.ndarray]:
        return np.split(self.picture.axes[mode].order, np.cumsum(self.sizes[mode])[:-1])

    def _column_list(self, most: int) -> list[Line]:
        """A line for each cluster, with the title of its most typical column or else labels."""
        fit, width = self.fit, self.width - 2 * MARGIN
        if len(self.sizes[1]) > most:
            return []
        known, lines = attributes_of(fit.network, fit.labels[1], 1), []
        kind = capital(fit.nouns.cluster(1).one)
        for at, members in enumerate(self._members(1)):
            name, given = f"{kind} {at + 1}", fit.cluster_names(1)[at]
            name += f", {given}" * (given != str(at + 1))
            head = with_size(name, len(members), 0.7 * width, style.LEAST_SIZE, bold=True)
            first = known["title"].iloc[members[0]] if "title" in known else None
            if isinstance(first, str) and first.strip():
                label = str(fit.labels[1][members[0]])
                if "id" in known:  # which tells apart the roll calls on one resolution
                    number = known["id"].iloc[members[0]]
                    label = label.replace(f" [{number}]", f" (roll call {number})")
                text = f"such as {label}, {first}"
                room = width - width_of(f"{head} ", bold=True)
                lines.append(Line(head, fitted(text, room, keep_end=False)))
            else:
                lines += name_lines(head, fit.labels[1][members].astype(str).tolist(), width, 1)
        return lines

    def draw(self, sheet: Sheet, offset: float, down: float) -> None:
        left, top, (tall, wide) = offset + self.left, down + self.top, self.sides
        self._draw_cells(sheet.axes(left, top, wide, tall))
        sheet.title(self.title, self.width, offset, down)
        rows, columns = self._axis_titles()
        sheet.text(offset + MARGIN, top + tall / 2, rows, KEY_SIZE, rotation=90, va="center")
        middle = max(left + wide / 2, offset + MARGIN + width_of(columns, KEY_SIZE) / 2)
        sheet.text(middle, top - self.above - AXIS_TITLE / 2, columns, KEY_SIZE, ha="center")
        self._draw_rows(sheet, offset + MARGIN + AXIS_TITLE, left, top)
        self._draw_columns(sheet, left, top)
        sheet.lines(offset + MARGIN, down + self.key_top - GAP - LINE * len(self.list), self.list)
        sheet.key(self.key, down + self.key_top, offset + MARGIN)

    def _axis_titles(self) -> list[str]:
        """Each as full as its side has room for."""
        nouns, titles = self.fit.nouns, []
        for mode, side in enumerate(self.sides):
            units, cluster = capital(nouns.units[mode].many), nouns.cluster(mode).one
            forms = (f"{units} by {cluster}, the most typical first", f"{units} by {cluster}")
            fitting = (form for form in forms if width_of(form, KEY_SIZE) <= side)
            titles.append(next(fitting, fitted(units, max(side, 0.6), KEY_SIZE)))
        return titles

    def _draw_cells(self, axes: Axes) -> None:
        picture = self.picture
        rows, columns = picture.axes
        extent = (0, columns.bins, rows.bins, 0)
        cells = CellImage(axes, extent=extent, origin="upper", interpolation="none")
        cells.set_data(picture.colours)
        axes.add_image(cells)
        axes.set(xticks=[], yticks=[])

        def rule(down: np.ndarray, across: np.ndarray, **look: Any) -> None:
            axes.hlines(down, 0, columns.bins, **look)
            axes.vlines(across, 0, rows.bins, **look)

        cell = min(self.sides[0] / rows.bins, self.sides[1] / columns.bins) * 72
        if cell >= 6:  # points: room for a grid to follow
            rule(np.arange(rows.bins), np.arange(columns.bins), colors="white", lw=cell / 28)
        for marker, sign in (("+", 1), ("_", -1)) * self.signed:
            down, across = np.nonzero(np.asarray(picture.signs) == sign)
            look: dict[str, Any] = {"marker": marker, "c": "white", "lw": cell / 14}
            axes.scatter(across + 0.5, down + 0.5, (cell * 0.45) ** 2, **look)
        thickness = 0.8 if max(len(rows.edges), len(columns.edges)) < 30 else 0.3
        rule(rows.edges[1:-1], columns.edges[1:-1], colors=style.INK, lw=thickness)
        axes.spines[:].set_linewidth(thickness)
        axes.set(xlim=extent[:2], ylim=extent[2:])

    def _draw_rows(self, sheet: Sheet, margin: float, left: float, top: float) -> None:
        axis, (tall, wide) = self.picture.axes[0], self.sides
        edges = top + axis.edges * tall / axis.bins
        if not self.labels[0]:
            members = [unit_labels(self.fit, 0, own) * self.named[0] for own in self._members(0)]
            titles = cluster_titles(self.fit, 0)
            draw_members(sheet, (margin, left), edges, titles, self.sizes[0], members)
            return
        for at, label in enumerate(self.labels[0]):
            y = top + (at + 0.5) * tall / axis.bins
            sheet.text(left - GAP, y, label, self.label_size, ha="right")
        for _, y, name in _placed(self.names[0], edges, 0.11):
            sheet.text(left + wide + GAP, y, name, KEY_SIZE, weight="bold")

    def _draw_columns(self, sheet: Sheet, left: float, top: float) -> None:
        axis, (tall, wide) = self.picture.axes[1], self.sides
        look: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor"}
        for at, label in enumerate(self.labels[1]):
            x = left + (at + 0.5) * wide / axis.bins
            sheet.text(x, top + tall + GAP, label, self.label_size, ha="right", **look)
        space = 0.11 if self.upright else widest(self.names[1], KEY_SIZE, True) + 0.03
        look = look if self.upright else {"ha": "center", "va": "baseline"}
        placed = _placed(self.names[1], left + axis.edges * wide / axis.bins, space)
        for _, x, name in placed:
            sheet.text(x, top - 1.8 * GAP, name, KEY_SIZE, weight="bold", **look)
        sheet.rules([[(middle, top), (x, top - 1.2 * GAP)] for middle, x, _ in placed])


def _placed(names: list[str], edges: np.ndarray, space: float) -> list[tuple[float, float, str]]:
    """(a cluster's middle, its name's place, the name); every so many if they cannot all fit."""
    step = every(len(names), edges[-1] - edges[0], space)
    middles = ((edges[:-1] + edges[1:]) / 2)[::step]
    places = style.spread(middles, space, (edges[0], edges[-1]))
    return list(zip(middles, places, names[::step], strict=True))
